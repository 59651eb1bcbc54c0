"""Checks on a validation: how much random folds flatter, and what models of nothing score."""

from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.parallel import ordered_map
from rangecast.progress import SILENT, Progress
from rangecast.sdm.fitting.evaluation import Evaluation
from rangecast.sdm.fitting.procedure import Procedure
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.folds.resampling import Resample
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.scores.metrics import roc_auc
from rangecast.sdm.scores.scoring import Part, scores, weighted_mean
from rangecast.sdm.seeds import derive_seed

_MOST_RESIDUALS = 2_000


def fold_gap(
    sample: Sample, plan: Plan, procedure: Procedure, found: Evaluation, threads: int = 1
) -> tuple[float, float] | None:
    """The AUC of the chosen parameters on random and on spatial folds, by the same quick fits."""
    if plan.contrast is None:
        return None

    def tested(fold: Resample) -> Part:
        pair = sample.split(fold.training(len(sample)), fold.test)
        return Part(procedure.quick_test(*pair, found.tuned), 0)

    def auc(folds: list[Resample]) -> float:
        return scores(list(ordered_map(tested, folds, threads)), ["auc"])["auc"]

    return auc(plan.contrast[0]), auc(plan.contrast[1])


@dataclass(frozen=True)
class NullTest:
    auc: float
    """Of the real records, by the same quick fits as the null models."""
    null_aucs: Floats

    @property
    def p(self) -> float:
        return float((1 + (self.null_aucs >= self.auc).sum()) / (1 + len(self.null_aucs)))


def null_test(
    sample: Sample,
    plan: Plan,
    procedure: Procedure,
    found: Evaluation,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> NullTest:
    """Models fitted to random presences, scored on the real held-out ones (Bohl et al. 2019)."""

    def auc(replicate: int) -> float:
        random, aucs = np.random.default_rng(derive_seed(procedure.seed, "null", replicate)), []
        for split, test in zip(plan.tests, found.tests, strict=True):
            training, held_out = sample.split(split.training, split.test)
            training = _meaningless(training, random) if replicate else training
            aucs.append(roc_auc(procedure.quick_test(training, held_out, test.tuned)))
        return weighted_mean(aucs, found.tests)

    aucs, count = [], plan.settings.null_models + 1
    for one in ordered_map(auc, range(count), threads):
        aucs.append(one)
        progress(len(aucs) / count)
    return NullTest(aucs[0], np.array(aucs[1:]))


def _meaningless(sample: Sample, random: np.random.Generator) -> Sample:
    if not sample.background:
        other = sample.take(random.permutation(len(sample)))
        return replace(sample, present=other.present, amount=other.amount, effort=other.effort)
    zeros = np.flatnonzero(~sample.present)
    chosen = random.choice(
        zeros, sample.presences, p=sample.weight[zeros] / sample.weight[zeros].sum()
    )
    # The group's sites follow the real presences, which therefore stay, as weightless zeros.
    real = np.flatnonzero(sample.present) if sample.group else chosen[:0]
    rows = sample.take(np.concatenate([chosen, zeros, real]))
    present = np.arange(len(rows)) < len(chosen)
    rows = replace(rows, weight=np.where(rows.present, 1e-9, rows.weight))
    return replace(rows, present=present, weight=np.where(present, 1, rows.weight))


def residual_rows(sample: Sample, known: Ints, seed: int) -> Ints:
    """Rows whose residuals average 0 under a right model: with background, as many as presences."""
    random = np.random.default_rng(derive_seed(seed, "residuals"))
    if not sample.background:
        return np.sort(random.permutation(known)[:_MOST_RESIDUALS])
    presences, zeros = known[sample.present[known]], known[~sample.present[known]]
    count = min(len(presences), len(zeros), _MOST_RESIDUALS // 2)
    chances = sample.weight[zeros] / sample.weight[zeros].sum()
    drawn = random.choice(zeros, count, replace=False, p=chances)
    return np.sort(np.append(random.permutation(presences)[:count], drawn))

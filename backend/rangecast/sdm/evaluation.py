"""Tuning, scoring on rows that no choice has seen, and the final fit."""

from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Floats
from rangecast.progress import SILENT, Progress
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.importance import auc_drops
from rangecast.sdm.metrics import METRICS, Confusion, Scored, ScoreMetric
from rangecast.sdm.model import Model
from rangecast.sdm.sample import Sample
from rangecast.sdm.seeds import derive_seed
from rangecast.sdm.tuning.search import Procedure, Tuned


@dataclass(frozen=True)
class Test:
    """One held-out part, as predicted by a model tuned, fitted and cut without it."""

    scored: Scored
    threshold: float
    auc_drops: dict[str, float]

    @property
    def presences(self) -> int:
        return int(self.scored.present.sum())


@dataclass(frozen=True)
class Evaluation:
    model: Model
    """Fitted on every row."""
    tuned: Tuned
    tests: list[Test]
    held_out_prediction: Floats
    """For each row of the sample; NaN for rows that were never held out."""


def evaluate(
    sample: Sample,
    plan: Plan,
    procedure: Procedure,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Evaluation:
    nested = len(plan.tests) > 1
    share = 1 / (len(plan.tests) + (1 if nested else 0.25))
    prediction = np.full(len(sample), np.nan, np.float32)
    tests = []
    for index, split in enumerate(plan.tests):
        stage = f"Testing on held-out part {index + 1} of {len(plan.tests)}" if nested else "Tuning"
        part = progress.part(index * share, (index + 1) * share, stage)
        training, held_out = sample.take(split.training), sample.take(split.test)
        tuned = procedure.tune(training, split.folds, threads=threads, progress=part.part(0, 0.8))
        model = procedure.fit(training, tuned.winner, part.part(0.8, 1))
        prediction[split.test] = score = model.predict(held_out.columns)
        scored = Scored(held_out.present, score, held_out.weight, held_out.loss_weight)
        drops = auc_drops(model, held_out, scored, derive_seed(procedure.seed, "shuffle", index))
        tests.append(Test(scored, model.threshold, drops))

    last = progress.part(len(plan.tests) * share, 1, "Fitting on all records")
    if nested:
        tuned = procedure.tune(
            sample, plan.final.folds, threads=threads, progress=last.part(0, 0.8)
        )
        last = last.part(0.8, 1)
    return Evaluation(procedure.fit(sample, tuned.winner, last), tuned, tests, prediction)


def scores(tests: list[Test]) -> dict[str, float]:
    """Every metric over the held-out parts.

    Each part has a model of its own, on a scale of its own, so predictions are never ranked across
    parts: scores are averaged by presences, and the counts at each part's threshold are added up.
    """
    counts = sum((test.scored.confusion(test.threshold) for test in tests), Confusion())
    return {
        name: weighted_mean([metric.compute(test.scored) for test in tests], tests)
        if isinstance(metric, ScoreMetric)
        else metric.compute(counts)
        for name, metric in METRICS.items()
    }


def weighted_mean(values: list[float], tests: list[Test]) -> float:
    return float(np.average(values, weights=[test.presences for test in tests]))

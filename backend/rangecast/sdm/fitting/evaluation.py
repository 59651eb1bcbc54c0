"""Tuning, scoring on rows that no choice has seen, and the final fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.parallel import ordered_map
from rangecast.progress import SILENT, Progress
from rangecast.sdm.explain.importance import falls_when_shuffled
from rangecast.sdm.fitting.model import Memo, Model
from rangecast.sdm.fitting.procedure import WHOLE, Procedure, Trained, Tuned
from rangecast.sdm.folds.plan import Plan, Split
from rangecast.sdm.folds.resampling import Resample
from rangecast.sdm.samples.sample import Landscape, Sample
from rangecast.sdm.scores.scored import Scored
from rangecast.sdm.scores.scoring import Part, weighted_mean
from rangecast.sdm.seeds import derive_seed


@dataclass(frozen=True)
class Test(Part):
    """One held-out part, as predicted by a model tuned, fitted and cut without it."""

    rows: Ints
    explained: Model
    tuned: Tuned
    falls: dict[str, float]
    forms: dict[str, Part]
    """The same rows, as each form of that model predicted them."""


@dataclass(frozen=True)
class Evaluation:
    trained: Trained
    """Fitted on every row."""
    tuned: Tuned
    tests: list[Test]
    training: Part
    validation: list[Part]
    """The winner on each of its tuning folds."""
    held_out_prediction: Floats
    """For each row of the sample; NaN for rows that were never held out."""
    out_of_fold_prediction: Floats
    """The same, filled in from the tuning folds."""

    @property
    def model(self) -> Model:
        return self.trained.models[WHOLE]

    def held_out(self, sample: Sample) -> Scored:
        """Each row that was held out, once."""
        rows = ~np.isnan(self.held_out_prediction)
        score, weight = self.held_out_prediction[rows], sample.weight[rows]
        return Scored(sample.present[rows], score, weight, sample.loss_weight[rows])

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each predictor's fall in held-out AUC."""
        return {
            name: weighted_mean([test.falls[name] for test in self.tests], self.tests)
            for name in self.tests[0].falls
        }


def judge(
    model: Model,
    sample: Sample,
    rows: Ints,
    blocks: Ints | None,
    landscape: Landscape | None,
    score: Floats | None = None,
) -> Scored:
    """`score` holds the model's predictions for these rows, if they are known already."""
    own = replace(sample, group=None).take(rows)
    return Scored(
        own.present,
        model.predict(own.inputs) if score is None else score,
        own.weight,
        own.loss_weight,
        None if blocks is None else blocks[rows],
        landscape.beside(rows, model.predict) if landscape else None,
    )


def evaluate(
    sample: Sample,
    plan: Plan,
    procedure: Procedure,
    *,
    landscape: Landscape | None = None,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Evaluation:
    retuned = plan.final is not plan.tests[0]
    share, blocks = 1 / (len(plan.tests) + (1 if retuned else 0.25)), plan.block_of
    tests = []
    for index, split in enumerate(plan.tests):
        stage = (
            f"Testing on held-out part {index + 1} of {len(plan.tests)}" if retuned else "Tuning"
        )
        part = progress.part(index * share, (index + 1) * share, stage)
        seed = derive_seed(procedure.seed, "shuffle", index)
        tests.append(_tested(sample, split, procedure, blocks, landscape, seed, threads, part))

    last = progress.part(len(plan.tests) * share, 1, "Fitting on all records")
    tuned = tests[0].tuned
    if retuned:
        tuned = procedure.tune(
            sample, plan.final.folds, threads=threads, progress=last.part(0, 0.8)
        )
        last = last.part(0.8, 1)
    trained = procedure.fit(sample, tuned, threads=threads, progress=last)
    model = trained.models[WHOLE]
    seen = judge(model, sample, np.arange(len(sample)), blocks, landscape)
    fitted = replace(seen, training_presences=seen.score[seen.present])

    validation = [
        Part(replace(scored, block=None if blocks is None else blocks[rows]), model.threshold)
        for scored, rows in zip(tuned.whole.folds, _tuning_rows(plan), strict=True)
    ]
    held_out, filled = predictions_by_row(WHOLE, len(sample), plan, tests, tuned)
    return Evaluation(
        trained, tuned, tests, Part(fitted, model.threshold), validation, held_out, filled
    )


def _tested(
    sample: Sample,
    split: Split,
    procedure: Procedure,
    blocks: Ints | None,
    landscape: Landscape | None,
    seed: int,
    threads: int,
    progress: Progress,
) -> Test:
    training, held_out = sample.split(split.training, split.test)
    tuning = 0.2 if split.refits else 0.8
    tuned = procedure.tune(
        training, split.folds, threads=threads, progress=progress.part(0, tuning)
    )
    fitting = progress.part(tuning, tuning + 0.2)
    models = procedure.fit(training, tuned, threads=threads, progress=fitting).models
    model, scores = models[WHOLE], _predictions(models, held_out)
    scored = judge(model, sample, split.test, blocks, landscape, scores[WHOLE])
    explained = models[procedure.explained]
    drops = falls_when_shuffled(explained, held_out, seed, threads, quantity=procedure.quantity)
    if split.refits:
        scores = _refitted(sample, split, procedure, tuned, threads, progress.part(0.4, 1))
    forms = {
        name: Part(replace(scored, score=score, landscape=None), models[name].threshold)
        for name, score in scores.items()
    }
    seen = model.predict(training.take(training.present).inputs)
    scored = replace(scored, score=scores[WHOLE], training_presences=seen)
    return Test(scored, model.threshold, split.test, explained, tuned, drops, forms)


def _predictions(models: dict[str, Model], rows: Sample) -> dict[str, Floats]:
    memo: Memo = {}
    return {name: model.predict(rows.inputs, memo) for name, model in models.items()}


def _refitted(
    sample: Sample,
    split: Split,
    procedure: Procedure,
    tuned: Tuned,
    threads: int,
    progress: Progress,
) -> dict[str, Floats]:
    def predict(fold: Resample) -> dict[str, Floats]:
        training, held_out = sample.split(fold.training(len(sample)), fold.test)
        return _predictions(procedure.fit(training, tuned).models, held_out)

    scores = {name: np.full(len(sample), np.nan, np.float32) for name in tuned.forms}
    for done, (fold, found) in enumerate(
        zip(split.refits, ordered_map(predict, split.refits, threads), strict=True)
    ):
        for name, score in found.items():
            scores[name][fold.test] = score
        progress(done / len(split.refits))
    return {name: score[split.test] for name, score in scores.items()}


def predictions_by_row(
    form: str, count: int, plan: Plan, tests: list[Test], tuned: Tuned
) -> tuple[Floats, Floats]:
    """A form's held-out predictions, and the same filled in from the tuning folds."""
    tested = [test.forms[form].scored for test in tests]
    held_out = _by_row(count, [test.rows for test in tests], tested)
    inner = _by_row(count, _tuning_rows(plan), tuned.forms[form].folds)
    return held_out, np.where(np.isnan(held_out), inner, held_out)


def _tuning_rows(plan: Plan) -> list[Ints]:
    return [plan.final.training[fold.test] for fold in plan.final.folds]


def _by_row(count: int, rows: list[Ints], parts: list[Scored]) -> Floats:
    """The mean, for a row that several parts hold."""
    at, score = np.concatenate(rows), np.concatenate([part.score for part in parts])
    with np.errstate(invalid="ignore"):
        return (np.bincount(at, score, count) / np.bincount(at, minlength=count)).astype(np.float32)

"""One candidate's predictions for the folds that it has met so far."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from rangecast.arrays import Floats
from rangecast.parallel import ordered_map
from rangecast.sdm.fitting.blending import calibration
from rangecast.sdm.fitting.components import Component, Rows
from rangecast.sdm.folds.resampling import Resample
from rangecast.sdm.learners.base import LEAST_GAIN
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.samples.targets import Amount, OneClass
from rangecast.sdm.scores.metrics import OWN_DEVIANCE, Metric, own_loss
from rangecast.sdm.scores.scored import Scored, pooled, ratio
from rangecast.sdm.scores.thresholds import Threshold
from rangecast.sdm.tuning.tunable import Parameters

Stage = tuple[Parameters, Floats]


@dataclass(frozen=True)
class Fold:
    rows: Rows
    held_out: Sample
    loss_weight: Floats
    _matrices: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, resample: Resample, seed: int) -> "Fold":
        training, held_out = sample.split(resample.training(len(sample)), resample.test)
        return cls(Rows(training, seed), held_out, sample.loss_weight[resample.test])

    def stages(self, component: Component, *, quick: bool, shared: bool) -> Iterator[Stage]:
        """`shared` says that other candidates have this recipe, so its work is worth keeping."""
        prepared = self.rows.prepared(component, keep=shared)
        kept = self._matrices if shared else {}
        if id(prepared) not in kept:
            kept[id(prepared)] = np.ascontiguousarray(prepared.recipe.matrix(self.held_out.inputs))
        training = self.rows.training(component, prepared, quick=quick)
        yield from component.learner.stages(training, kept[id(prepared)])

    def scored(self, prediction: Floats, target: Amount | OneClass | None = None) -> Scored:
        return self.held_out.scored(prediction, self.loss_weight, target)


@dataclass(frozen=True)
class Standing:
    """A candidate at its best size, judged on the folds so far."""

    candidate: int
    parameters: Parameters
    folds: list[Scored]
    """As the learner gave them, before any calibration."""
    merits: Floats
    """The metric on each fold, signed so that higher is better."""
    explained: float
    """The share of out-of-fold deviance explained."""
    flat: bool
    grows: bool = True
    """Whether the learner is fitted step by step, and so can be unfinished."""
    threshold: float = 0.5
    aicc: float | None = None

    @property
    def mean(self) -> float:
        return float(self.merits.mean())

    @property
    def standard_error(self) -> float:
        return float(self.merits.std(ddof=1) / np.sqrt(len(self.merits)))


@dataclass
class Trial:
    candidate: int
    parameters: Parameters
    component: Component
    folds: list[Fold] = field(default_factory=list)
    stages: list[tuple[Parameters, list[Floats]]] = field(default_factory=list)
    """For each size of the learner, its parameters and its predictions for each fold."""

    def extend(
        self, folds: Sequence[Fold], *, quick: bool, threads: int, heartbeat: Callable[[], None]
    ) -> None:
        """Fit on more folds. The first folds decide how far the learner is worth growing."""
        shared = not any("." in name for name in self.parameters)
        paths = [fold.stages(self.component, quick=quick, shared=shared) for fold in folds]
        first, losses = not self.folds, list[float]()
        self.folds.extend(folds)

        def advance(path: Iterator[Stage]) -> Stage | None:
            heartbeat()
            return next(path, None)

        for stage in count():
            if not (steps := list(filter(None, ordered_map(advance, paths, threads)))):
                break
            if first:
                self.stages.append((steps[0][0], []))
            self.stages[stage][1].extend(prediction for _, prediction in steps)
            if not self.stages[stage][0] or (not first and stage + 1 == len(self.stages)):
                break
            if first:
                loss, null = own_loss(pooled(self._judged(stage)))
                losses.append(loss)
                if self.component.learner.has_grown_enough(losses, null):
                    break

    def standing(self, metric: Metric, rule: Threshold) -> Standing:
        judged = [self._judged(stage) for stage in range(len(self.stages))]
        losses, nulls = zip(*(own_loss(pooled(folds)) for folds in judged), strict=True)
        best = next((i for i, loss in enumerate(losses) if loss <= min(losses) + LEAST_GAIN), 0)
        size, predictions = self.stages[best]
        threshold = 0.5
        if (together := pooled(judged[best])).observed:
            metric = OWN_DEVIANCE
        else:
            # Each candidate is cut where it does best: a rare species may never reach 0.5.
            threshold = rule.choose(together)
        return Standing(
            self.candidate,
            self.parameters | size,
            self._raw(best),
            np.array([metric.merit(fold, threshold) for fold in judged[best]]),
            explained=float(np.nan_to_num(1 - ratio(losses[best], nulls[best]))),
            flat=any(np.ptp(prediction) == 0 for prediction in predictions),
            grows=bool(size),
            threshold=threshold,
        )

    def _raw(self, stage: int) -> list[Scored]:
        pairs = zip(self.folds, self.stages[stage][1], strict=True)
        return [fold.scored(prediction, self.component.target) for fold, prediction in pairs]

    def _judged(self, stage: int) -> list[Scored]:
        """On the scale that the finished model will have."""
        folds = self._raw(stage)
        if self.component.calibrated or self.folds[0].held_out.background:
            return folds
        assumed = self.component.learner.assumed_prevalence
        return calibration(pooled(folds), assumed).of_folds([folds])

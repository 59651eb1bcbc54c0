"""One candidate's predictions for the folds that it has met so far."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.learners.base import Estimator, Parameters
from rangecast.sdm.metrics import Metric, deviance_explained, log_loss
from rangecast.sdm.recipes import Step, fit_recipe
from rangecast.sdm.sample import Sample
from rangecast.sdm.scored import Scored, pooled
from rangecast.sdm.thresholds import max_tss_threshold

# Growth stops after this many stages without a gain in log loss of at least this much.
PATIENCE = 2
LEAST_GAIN = 1e-4


@dataclass(frozen=True)
class Fold:
    """Both sides of a fold, through a recipe that learned from the training side alone."""

    training: Sample
    training_matrix: Floats
    held_out: Sample
    held_out_matrix: Floats
    loss_weight: Floats

    @classmethod
    def of(
        cls, training: Sample, held_out: Sample, loss_weight: Floats, recipe: Sequence[Step]
    ) -> "Fold":
        fitted = fit_recipe(recipe, training)
        return cls(
            training,
            np.ascontiguousarray(fitted.matrix(training.columns)),
            held_out,
            np.ascontiguousarray(fitted.matrix(held_out.columns)),
            loss_weight,
        )

    def stages(self, estimator: Estimator, *, quick: bool) -> Iterator[tuple[Parameters, Floats]]:
        training = self.training
        return estimator.stages(
            self.training_matrix,
            training.present,
            training.weight,
            self.held_out_matrix,
            quick=quick,
        )

    def scored(self, prediction: Floats) -> Scored:
        return Scored(self.held_out.present, prediction, self.held_out.weight, self.loss_weight)


@dataclass(frozen=True)
class Standing:
    """A candidate at its best size, judged on the folds so far."""

    candidate: int
    parameters: Parameters
    folds: list[Scored]
    merits: Floats
    """The metric on each fold, signed so that higher is better."""
    explained: float
    """The share of out-of-fold deviance explained."""
    flat: bool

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
    folds: list[Fold] = field(default_factory=list)
    stages: list[tuple[Parameters, list[Floats]]] = field(default_factory=list)
    """For each size of the learner, its parameters and its predictions for each fold."""

    def extend(
        self,
        folds: Sequence[Fold],
        estimator: Callable[[Parameters, int], Estimator],
        *,
        quick: bool,
        heartbeat: Callable[[], None],
    ) -> None:
        """Fit on more folds. The first folds decide how far the learner is worth growing."""
        paths = [
            fold.stages(estimator(self.parameters, len(self.folds) + index), quick=quick)
            for index, fold in enumerate(folds)
        ]
        first = not self.folds
        self.folds.extend(folds)
        lowest, last_gain = np.inf, 0
        for stage, steps in enumerate(zip(*paths, strict=True)):
            heartbeat()
            if first:
                self.stages.append((steps[0][0], []))
            self.stages[stage][1].extend(prediction for _, prediction in steps)
            if first and (loss := self._loss(stage)) < lowest - LEAST_GAIN:
                lowest, last_gain = loss, stage
            if (stage - last_gain >= PATIENCE) if first else (stage + 1 == len(self.stages)):
                break

    def standing(self, metric: Metric) -> Standing:
        losses = [self._loss(stage) for stage in range(len(self.stages))]
        best = next(i for i, loss in enumerate(losses) if loss <= min(losses) + LEAST_GAIN)
        size, predictions = self.stages[best]
        together = pooled(scored := self._scored(best))
        # Each candidate is cut where it does best: a rare species may never reach 0.5.
        threshold = max_tss_threshold(together)
        return Standing(
            self.candidate,
            self.parameters | size,
            scored,
            np.array([metric.merit(fold, threshold) for fold in scored]),
            explained=deviance_explained(together),
            flat=any(np.ptp(prediction) == 0 for prediction in predictions),
        )

    def _scored(self, stage: int) -> list[Scored]:
        return list(map(Fold.scored, self.folds, self.stages[stage][1]))

    def _loss(self, stage: int) -> float:
        return log_loss(pooled(self._scored(stage)))

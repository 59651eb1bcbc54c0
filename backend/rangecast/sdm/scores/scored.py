"""Predictions beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.sdm.samples.targets import Observed


def ratio(numerator: Any, denominator: Any) -> Any:
    """NaN where the denominator is 0."""
    return np.divide(numerator, np.where(denominator == 0, np.nan, denominator))


@dataclass(frozen=True)
class Confusion:
    """Weighted counts, or arrays of them."""

    tp: Any = 0.0
    fp: Any = 0.0
    fn: Any = 0.0
    tn: Any = 0.0

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(
            self.tp + other.tp, self.fp + other.fp, self.fn + other.fn, self.tn + other.tn
        )

    @property
    def total(self) -> Any:
        return self.tp + self.fp + self.fn + self.tn


@dataclass(frozen=True)
class Scored:
    """Rows whose truth is known. `loss_weight` is used by losses only."""

    present: Bools
    score: Floats
    weight: Floats
    loss_weight: Floats
    block: Ints | None = None
    landscape: "Scored | None" = None
    """What presences are expected from. Without it, the zeros stand for the landscape."""
    training_presences: Floats | None = None
    """The same model's scores for the presences that it was fitted to."""
    observed: Observed | None = None
    """Where the score stands for an amount."""
    order: Ints | None = field(default=None, repr=False)
    """From the highest score down, if that is known already."""

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(-self.score, kind="stable") if self.order is None else self.order

    @cached_property
    def curve(self) -> tuple[Floats, Floats, Floats]:
        """Each distinct score from the highest down, with the presences and zeros at or above."""
        order = self._order
        score, weight, present = self.score[order], self.weight[order], self.present[order]
        last = np.append(score[1:] != score[:-1], True)
        return score[last], np.cumsum(weight * present)[last], np.cumsum(weight * ~present)[last]

    @property
    def prevalence(self) -> float:
        """As losses see it."""
        return float(np.average(self.present, weights=self.loss_weight))

    def confusion(self, threshold: float) -> Confusion:
        predicted = self.score >= threshold
        tn, fp, fn, tp = np.bincount(2 * self.present + predicted, self.weight, minlength=4)
        return Confusion(float(tp), float(fp), float(fn), float(tn))

    def confusions(self, thresholds: Floats) -> Confusion:
        scores, tp, fp = self.curve
        above = np.searchsorted(-scores, -thresholds.astype(scores.dtype), "right")
        hits, alarms = np.append(0, tp)[above], np.append(0, fp)[above]
        return Confusion(hits, alarms, tp[-1] - hits, fp[-1] - alarms)

    def repeated(self, times: Ints) -> "Scored":
        """As if each row had been drawn so many times."""
        return replace(
            self,
            weight=self.weight * times,
            loss_weight=self.loss_weight * times,
            order=self._order,
        )


def pooled(parts: Sequence[Scored]) -> Scored:
    names = ("present", "score", "weight", "loss_weight")
    present, score, weight, loss = (
        np.concatenate([getattr(one, n) for one in parts]) for n in names
    )
    landscapes = [part.landscape for part in parts if part.landscape]
    observed = None
    if amounts := [part.observed for part in parts if part.observed]:
        response, offset = np.hstack([(one.response, one.offset) for one in amounts])
        observed = Observed(amounts[0].target, response, offset)
    landscape = pooled(landscapes) if landscapes else None
    return Scored(present, score, weight, loss, landscape=landscape, observed=observed)

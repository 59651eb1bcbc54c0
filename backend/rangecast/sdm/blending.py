"""Ways to make one prediction of several, and learning their weights from held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rangecast.arrays import Floats
from rangecast.sdm.metrics import roc_auc
from rangecast.sdm.options import OneOf, Option
from rangecast.sdm.scored import Scored, pooled

BLENDS = {
    "mean": Option("Mean", "Every member counts the same. Hard to beat."),
    "median": Option("Median", "The middle prediction, which one wild member cannot move."),
    "weighted": Option("Weighted mean", "Members count by how far their AUC exceeds 0.5."),
    "committee": Option("Committee", "The share of members that call a place suitable."),
    "stacked": Option("Stacked", "A logistic regression on the members' logits, none negative."),
}
_ARITHMETIC = {
    "mean": Option("Mean", "Weighted."),
    "median": Option("Median", "Unweighted."),
    "logit": Option("Logit", "The weighted sum of logits, plus the shift."),
    "votes": Option("Votes", "The weight of the parts that reach their cuts."),
}
EDGE = 1e-6
# A forest's 0 is far less certain than its logit claims, so calibration picks among these.
_EDGES = (EDGE, 0.003, 0.03, 0.15)
# A slope this far above 0 keeps a member's ranking, however badly it did on a few folds.
_LEAST_SLOPE = 0.05
_PULL_TO_EQUAL = 1.0


def logit(prediction: Floats, edge: float = EDGE) -> Floats:
    """Of the prediction squeezed to lie at least `edge` from 0 and 1."""
    bounded = edge + (1 - 2 * edge) * prediction.astype(float)
    return np.asarray(np.log(bounded / (1 - bounded)))


def expit(value: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(value / 2))


class Combination(BaseModel):
    """Plain data, stored in `model.zip`."""

    model_config = ConfigDict(allow_inf_nan=False)
    arithmetic: Annotated[str, OneOf(_ARITHMETIC)]
    weights: list[float]
    shift: float = 0.0
    edge: float = Field(EDGE, gt=0, lt=0.5)
    cuts: list[float] = []

    def apply(self, predictions: Sequence[Floats]) -> Floats:
        if self.arithmetic == "median":
            return np.asarray(np.median(predictions, axis=0), np.float32)
        if self.arithmetic == "votes":
            pairs = zip(predictions, self.cuts, strict=True)
            predictions = [(part >= np.float32(cut)).astype(float) for part, cut in pairs]
        if self.arithmetic == "logit":
            predictions = [logit(part, self.edge) for part in predictions]
        total = np.full(len(predictions[0]), self.shift)
        for weight, term in zip(self.weights, predictions, strict=True):
            total += weight * term
        return (expit(total) if self.arithmetic == "logit" else total.clip(0, 1)).astype(np.float32)

    def of_folds(self, parts: Sequence[Sequence[Scored]]) -> list[Scored]:
        return [
            replace(fold[0], score=self.apply([part.score for part in fold]))
            for fold in zip(*parts, strict=True)
        ]


def learn_combination(
    method: str,
    parts: Sequence[Sequence[Scored]],
    weights: Sequence[float] | None,
    cut: Callable[[Scored], float],
) -> Combination:
    """`parts` holds each part's out-of-fold predictions, fold by fold."""
    if method == "stacked":
        return stack([pooled(folds) for folds in parts])
    if method == "weighted":
        weights = [max(1e-6, float(np.mean([roc_auc(f) for f in own])) - 0.5) for own in parts]
    shares = np.ones(len(parts)) if weights is None else np.array(weights, float)
    return Combination(
        arithmetic={"weighted": "mean", "committee": "votes"}.get(method, method),
        weights=(shares / shares.sum()).tolist(),
        cuts=[cut(pooled(folds)) for folds in parts] if method == "committee" else [],
    )


def stack(parts: Sequence[Scored]) -> Combination:
    """Of one part, this is Platt's calibration. The intercept is free, so the mean is right."""
    # Squeezing must earn its place, as one more parameter does under AIC.
    fits = [_stacked(parts, edge) for edge in _EDGES]
    return min(fits, key=lambda fit: fit[0] + (fit[1].edge > EDGE))[1]


def _stacked(parts: Sequence[Scored], edge: float) -> tuple[float, Combination]:
    from scipy.optimize import minimize

    logits = np.column_stack([logit(part.score, edge) for part in parts])
    present, weight, equal = parts[0].present, parts[0].loss_weight, 1 / len(parts)
    centre = np.average(logits, axis=0, weights=weight)
    logits -= centre

    def loss(free: Floats) -> tuple[float, Floats]:
        shift, slopes = free[0], free[1:]
        linear = shift + logits @ slopes
        error, pull = weight * (expit(linear) - present), _PULL_TO_EQUAL * (slopes - equal)
        value = weight @ (np.logaddexp(0, linear) - present * linear) + pull @ (slopes - equal) / 2
        return float(value), np.append(error.sum(), error @ logits + pull)

    start = np.append(logit(np.array([parts[0].prevalence])), np.full(len(parts), equal))
    bounds = [(None, None)] + [(_LEAST_SLOPE * equal, None)] * len(parts)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    slopes, shift = found.x[1:].tolist(), found.x[0] - centre @ found.x[1:]
    return found.fun, Combination(arithmetic="logit", weights=slopes, shift=shift, edge=edge)

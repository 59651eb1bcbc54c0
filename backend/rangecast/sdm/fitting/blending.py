"""Ways to make one prediction of several, and learning their weights from held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rangecast.arrays import Floats
from rangecast.sdm.linear import families
from rangecast.sdm.options import OneOf, Option
from rangecast.sdm.samples.targets import Amount, Scale
from rangecast.sdm.scores.metrics import own_loss, roc_auc
from rangecast.sdm.scores.scored import Scored, pooled, ratio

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
    "share": Option("Share", "The first part's share of the parts' sum."),
    "delta": Option("Delta", "The chance of presence times the amount where present."),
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
    scale: Scale | None = None

    def apply(self, predictions: Sequence[Floats]) -> Floats:
        if self.arithmetic == "median":
            return np.asarray(np.median(predictions, axis=0), np.float32)
        if self.arithmetic == "share":
            floored = np.maximum(predictions, np.float32(EDGE))
            return np.asarray(floored[0] / floored.sum(axis=0))
        if self.arithmetic == "delta":
            return self._delta(*predictions)
        if self.arithmetic == "votes":
            pairs = zip(predictions, self.cuts, strict=True)
            predictions = [(part >= np.float32(cut)).astype(float) for part, cut in pairs]
        if self.arithmetic == "logit":
            predictions = [logit(part, self.edge) for part in predictions]
        total = np.full(len(predictions[0]), self.shift)
        for weight, term in zip(self.weights, predictions, strict=True):
            total += weight * term
        return (expit(total) if self.arithmetic == "logit" else total.clip(0, 1)).astype(np.float32)

    def _delta(self, presence: Floats, positive: Floats) -> Floats:
        """`shift` is half the residual variance, which turns a median into a mean."""
        if self.scale is None:
            raise ValueError("a delta model needs its scale")
        amount = presence * self.scale.unlinked(self.scale.linked(positive) + self.shift)
        return expit(self.scale.logit_of(amount)).astype(np.float32)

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
    if method in ("delta", "widened"):
        return (_delta if method == "delta" else _widened)(pooled(parts[-1]))
    if method == "weighted":
        weights = [max(1e-6, _skill(own)) for own in parts]
    # Amounts are averaged on the scale of their link.
    if parts[0][0].observed and method != "median":
        method = "logit"
    shares = np.ones(len(parts)) if weights is None else np.array(weights, float)
    return Combination(
        arithmetic={"weighted": "mean", "committee": "votes"}.get(method, method),
        weights=(shares / shares.sum()).tolist(),
        cuts=[cut(pooled(folds)) for folds in parts] if method == "committee" else [],
    )


def _skill(folds: Sequence[Scored]) -> float:
    if folds[0].observed:
        return float(1 - ratio(*own_loss(pooled(folds))))
    return float(np.nanmean([roc_auc(fold) for fold in folds])) - 0.5


def _errors(scored: Scored) -> tuple[Amount, Floats]:
    if scored.observed is None:
        raise ValueError("These rows have no amounts.")
    return scored.observed.target, scored.observed.response - logit(scored.score)


def _delta(positives: Scored) -> Combination:
    target, errors = _errors(positives)
    variance = np.average((target.scale.spread * errors) ** 2, weights=positives.loss_weight)
    return Combination(arithmetic="delta", weights=[1, 1], shift=variance / 2, scale=target.scale)


def _widened(quantiles: Scored) -> Combination:
    """Conformalised quantile regression (Romano et al. 2019), one side at a time."""
    target, errors = _errors(quantiles)
    side, level = (1, target.quantile) if target.quantile > 0.5 else (-1, 1 - target.quantile)
    rank = min(len(errors), int(np.ceil((len(errors) + 1) * level))) - 1
    # A little further, so that rounding leaves no tie, such as a zero, outside.
    shift = side * (np.sort(side * errors)[rank] + 1e-3)
    return Combination(arithmetic="logit", weights=[1], shift=shift)


def stack(parts: Sequence[Scored]) -> Combination:
    """Of one part, this is Platt's calibration. The intercept is free, so the mean is right."""
    # Squeezing must earn its place, as one more parameter does under AIC.
    fits = [_stacked(parts, edge) for edge in (_EDGES[:1] if parts[0].observed else _EDGES)]
    return min(fits, key=lambda fit: fit[0] + (fit[1].edge > EDGE))[1]


def calibration(scored: Scored, prevalence: float | None = None) -> Combination:
    """Platt's, moved by Bayes' rule to another prevalence if one is given."""
    platt = stack([scored])
    if prevalence is None:
        return platt
    assumed, own = logit(np.array([prevalence, scored.prevalence]))
    return platt.model_copy(update={"shift": float(platt.shift + assumed - own)})


def _stacked(parts: Sequence[Scored], edge: float) -> tuple[float, Combination]:
    from scipy.optimize import minimize

    logits = np.column_stack([logit(part.score, edge) for part in parts])
    present, weight, equal = parts[0].present, parts[0].loss_weight, 1 / len(parts)
    centre = np.average(logits, axis=0, weights=weight)
    logits -= centre
    observed = parts[0].observed
    # Amounts scatter more or less than their likelihood assumes.
    unit = max(own_loss(parts[0])[0], 1e-9) if observed else 1

    def loss(free: Floats) -> tuple[float, Floats]:
        shift, slopes = free[0], free[1:]
        linear = shift + logits @ slopes
        local = observed.local(linear) if observed else families.logit(linear, present * 1.0)
        error, pull = -weight * local.score / unit, _PULL_TO_EQUAL * (slopes - equal)
        value = weight @ local.deviance / unit / 2 + pull @ (slopes - equal) / 2
        return float(value), np.append(error.sum(), error @ logits + pull)

    flat = observed.constant(weight) if observed else logit(np.array([parts[0].prevalence]))
    start = np.append(flat, np.full(len(parts), equal))
    bounds = [(None, None)] + [(_LEAST_SLOPE * equal, None)] * len(parts)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    slopes, shift = found.x[1:].tolist(), found.x[0] - centre @ found.x[1:]
    return found.fun, Combination(arithmetic="logit", weights=slopes, shift=shift, edge=edge)

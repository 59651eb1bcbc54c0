"""Scores of predicted amounts and classes. An undefined score is NaN."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.linear.families import negative_binomial
from rangecast.sdm.options import Option
from rangecast.sdm.scores import rates
from rangecast.sdm.scores.scored import Confusion, ratio
from rangecast.sdm.selection.collinearity import spearman


@dataclass(frozen=True)
class Amounts:
    observed: Floats
    predicted: Floats
    """For the rows' own effort."""
    effort: Floats
    counted: bool
    """Whether the deviance is Poisson's, as suits amounts that cannot be negative."""

    def take(self, rows: Ints) -> "Amounts":
        return Amounts(self.observed[rows], self.predicted[rows], self.effort[rows], self.counted)

    @property
    def constant(self) -> "Amounts":
        """The same rate everywhere."""
        rate = self.observed.sum() / self.effort.sum()
        return Amounts(self.observed, rate * self.effort, self.effort, self.counted)


def rmse(rows: Amounts) -> float:
    return float(np.sqrt(np.mean((rows.observed - rows.predicted) ** 2)))


def deviance(rows: Amounts) -> float:
    if not rows.counted:
        return rmse(rows) ** 2
    # One prediction of 0 where something was found would otherwise outweigh all the rest.
    linear = np.log(np.maximum(rows.predicted, 1e-4 * rows.observed.mean() or 1e-12))
    return float(negative_binomial(np.inf)(linear, rows.observed).deviance.mean())


def deviance_explained(rows: Amounts) -> float:
    return float(1 - ratio(deviance(rows), deviance(rows.constant)))


@dataclass(frozen=True)
class AmountScore(Option):
    compute: Callable[[Amounts], float]


AMOUNT_SCORES = {
    "rmse": AmountScore("RMSE", "The root of the mean squared error: lower is better.", rmse),
    "mae": AmountScore(
        "MAE",
        "The mean absolute error: lower is better.",
        lambda rows: float(np.abs(rows.observed - rows.predicted).mean()),
    ),
    "r2": AmountScore(
        "R²",
        "The share of variance explained. Below 0 is worse than the mean.",
        lambda rows: float(1 - ratio(rmse(rows) ** 2, rows.observed.var())),
    ),
    "deviance": AmountScore(
        "Deviance", "Per row: Poisson's, or for continuous values the squared error.", deviance
    ),
    "amount_explained": AmountScore(
        "Deviance explained", "Against the same rate everywhere.", deviance_explained
    ),
    "rank_correlation": AmountScore(
        "Rank correlation",
        "Spearman's, of observed with predicted.",
        lambda rows: float(spearman(np.column_stack([rows.observed, rows.predicted]))[0, 1]),
    ),
}


def confusion_matrix(observed: Ints, predicted: Ints, classes: int) -> Floats:
    """Observed × predicted."""
    counts = np.bincount(observed * classes + predicted, minlength=classes**2)
    return counts.reshape(classes, classes).astype(float)


def multiclass_mcc(counts: Floats) -> float:
    """Gorodkin's (2004)."""
    total, observed, predicted = counts.sum(), counts.sum(axis=1), counts.sum(axis=0)
    spread = (total**2 - observed @ observed) * (total**2 - predicted @ predicted)
    return float(ratio(total * counts.trace() - observed @ predicted, np.sqrt(spread)))


def each_against_the_rest(counts: Floats) -> Confusion:
    hits, observed, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    rest = counts.sum() - observed - predicted + hits
    return Confusion(hits, predicted - hits, observed - hits, rest)


def multiclass_sedi(counts: Floats) -> float:
    """The mean of the classes' tempered SEDI. One that is never predicted counts as 0."""
    return float(np.nan_to_num(rates.tempered_sedi(each_against_the_rest(counts))).mean())


@dataclass(frozen=True)
class ClassScore(Option):
    compute: Callable[[Floats], float]


CLASS_SCORES = {
    "multiclass_mcc": ClassScore("Multiclass MCC", "0 is chance, 1 is perfect.", multiclass_mcc),
    "multiclass_sedi": ClassScore(
        "Multiclass SEDI", "Each class counts the same, however rare.", multiclass_sedi
    ),
    "multiclass_accuracy": ClassScore(
        "Accuracy",
        "The share given the right class.",
        lambda counts: float(counts.trace() / counts.sum()),
    ),
}

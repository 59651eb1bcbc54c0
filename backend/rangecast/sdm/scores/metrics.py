"""Scores of predictions against presences and zeros. An undefined score is NaN."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.options import Option
from rangecast.sdm.scores.boyce import boyce_index
from rangecast.sdm.scores.rates import (
    false_negative_rate,
    false_positive_rate,
    kappa,
    mcc,
    sedi,
    sensitivity,
    specificity,
    tempered_sedi,
    tss,
)
from rangecast.sdm.scores.scored import Confusion, Scored, ratio


def roc_auc(scored: Scored) -> float:
    """The chance that a presence outranks a zero, a tie counting one half."""
    _, tp, fp = scored.curve
    return float(ratio(np.trapezoid(np.append(0, tp), np.append(0, fp)), tp[-1] * fp[-1]))


def pr_auc(scored: Scored) -> float:
    """The trapezoid area under precision against recall, from recall 0 and precision 1."""
    _, tp, fp = scored.curve
    precision = np.nan_to_num(ratio(tp, tp + fp), nan=1)
    return float(ratio(np.trapezoid(np.append(1, precision), np.append(0, tp)), tp[-1]))


def average_precision(scored: Scored) -> float:
    """The mean precision at the presences. Unlike the trapezoid, it gains nothing from ties."""
    _, tp, fp = scored.curve
    return float(ratio(np.diff(tp, prepend=0) @ np.nan_to_num(ratio(tp, tp + fp)), tp[-1]))


def _log_likelihoods(scored: Scored) -> Floats:
    score = scored.score.astype(float)
    return np.asarray(np.log(np.where(scored.present, score, 1 - score).clip(1e-15)))


def log_loss(scored: Scored) -> float:
    return float(-np.average(_log_likelihoods(scored), weights=scored.loss_weight))


def brier(scored: Scored) -> float:
    errors = scored.score.astype(float) - scored.present
    return float(np.average(errors**2, weights=scored.loss_weight))


def deviance_explained(scored: Scored) -> float:
    """Against the best constant, which is these rows' own prevalence."""
    share = scored.prevalence
    if not 0 < share < 1:
        return np.nan
    return float(1 + log_loss(scored) / (share * np.log(share) + (1 - share) * np.log(1 - share)))


def own_loss(scored: Scored) -> tuple[float, float]:
    """By the likelihood of what was fitted: the prediction's, and the best constant's."""
    if (observed := scored.observed) is None:
        return (loss := log_loss(scored)), loss / (1 - deviance_explained(scored))
    weight, score = scored.loss_weight, scored.score.astype(float).clip(1e-12, 1 - 1e-8)
    logits = np.log(score / (1 - score)), np.full(len(score), observed.constant(weight))
    own, null = (ratio(weight @ observed.local(one).deviance, weight.sum()) for one in logits)
    return float(own), float(null)


def block_log_likelihoods(scored: Scored) -> tuple[Ints, Floats]:
    """Each block, and the mean Bernoulli log-likelihood of its rows."""
    if scored.block is None:
        return np.empty(0, int), np.empty(0)
    blocks, own = np.unique(scored.block, return_inverse=True)
    totals = np.bincount(own, _log_likelihoods(scored) * scored.loss_weight)
    return blocks, ratio(totals, np.bincount(own, scored.loss_weight))


def block_log_likelihood(scored: Scored) -> float:
    by_block = block_log_likelihoods(scored)[1]
    return float(by_block.mean()) if len(by_block) else np.nan


def omission_below(percentile: float) -> Callable[[Scored], float]:
    def omission(scored: Scored) -> float:
        if scored.training_presences is None:
            return np.nan
        cut = float(np.percentile(scored.training_presences, percentile))
        return float(false_negative_rate(scored.confusion(cut)))

    return omission


_ONE_CLASS = "The rows hold only presences, or only zeros."


@dataclass(frozen=True)
class ScoreMetric(Option):
    """Judges the continuous predictions."""

    compute: Callable[[Scored], float]
    higher_is_better: bool = True
    undefined: str = _ONE_CLASS

    def merit(self, scored: Scored, threshold: float) -> float:
        """A value to rank candidates by: higher is better."""
        return float(np.nan_to_num(self.compute(scored))) * (1 if self.higher_is_better else -1)


@dataclass(frozen=True)
class ThresholdMetric(Option):
    """Judges the suitable / unsuitable split. `ranking` stands in for it between candidates."""

    compute: Callable[[Confusion], Any]
    higher_is_better: bool = True
    undefined: str = _ONE_CLASS
    ranking: Callable[[Confusion], Any] | None = None

    def merit(self, scored: Scored, threshold: float) -> float:
        # Undefined means that every row got the same class, which is no skill.
        value = np.nan_to_num((self.ranking or self.compute)(scored.confusion(threshold)))
        return float(value if self.higher_is_better else -value)


Metric = ScoreMetric | ThresholdMetric
OWN_DEVIANCE = ScoreMetric(
    "Deviance", "Of the amounts: lower is better.", lambda scored: own_loss(scored)[0], False
)
_UNTRAINED = "The training presences' scores are not at hand."

METRICS: dict[str, Metric] = {
    "auc": ScoreMetric(
        "AUC", "How often a presence outranks a zero: 0.5 is chance, 1 is perfect.", roc_auc
    ),
    "average_precision": ScoreMetric(
        "Average precision",
        "Area under the precision–recall steps. Chance is the share of presences.",
        average_precision,
    ),
    "boyce": ScoreMetric(
        "Boyce index",
        "Whether presences grow denser in the landscape as the prediction rises: 0 is chance.",
        boyce_index,
        undefined="The predictions hardly vary, so there is no trend to measure.",
    ),
    "tss": ThresholdMetric(
        "TSS", "Share of presences found minus share of zeros called suitable: 0 is chance.", tss
    ),
    "mcc": ThresholdMetric(
        "MCC",
        "Correlation of predicted and observed classes: 0 is chance, 1 is perfect.",
        mcc,
        undefined="Every row was given the same class.",
    ),
    "sedi": ThresholdMetric(
        "SEDI",
        "Skill that stays informative for rare species: 0 is chance.",
        sedi,
        undefined="None or all of the presences, or of the zeros, were called suitable.",
        ranking=tempered_sedi,
    ),
    "pr_auc": ScoreMetric(
        "PR AUC",
        "Precision–recall area by trapezoids. Ties inflate it, so prefer average precision.",
        pr_auc,
    ),
    "kappa": ThresholdMetric("Kappa", "Agreement beyond chance. It falls with prevalence.", kappa),
    "f1": ThresholdMetric(
        "F1",
        "The harmonic mean of sensitivity and PPV.",
        lambda c: ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn),
    ),
    "accuracy": ThresholdMetric(
        "Accuracy",
        "The share classed rightly. It misleads for a rare species.",
        lambda c: ratio(c.tp + c.tn, c.total),
    ),
    "balanced_accuracy": ThresholdMetric(
        "Balanced accuracy", "The mean of sensitivity and specificity.", lambda c: (tss(c) + 1) / 2
    ),
    "sensitivity": ThresholdMetric(
        "Sensitivity", "The share of presences called suitable.", sensitivity
    ),
    "specificity": ThresholdMetric(
        "Specificity", "The share of zeros called unsuitable.", specificity
    ),
    "ppv": ThresholdMetric(
        "PPV",
        "The share of presences among the rows called suitable.",
        lambda c: ratio(c.tp, c.tp + c.fp),
        undefined="No row was called suitable.",
    ),
    "npv": ThresholdMetric(
        "NPV",
        "The share of zeros among the rows called unsuitable.",
        lambda c: ratio(c.tn, c.tn + c.fn),
        undefined="No row was called unsuitable.",
    ),
    "false_positive_rate": ThresholdMetric(
        "False positive rate", "The share of zeros called suitable.", false_positive_rate, False
    ),
    "false_negative_rate": ThresholdMetric(
        "False negative rate",
        "The share of presences missed: the omission rate.",
        false_negative_rate,
        False,
    ),
    "omission_minimum": ScoreMetric(
        "Omission, minimum",
        "The share of presences below the lowest training presence. Far above 0 is overfitting.",
        omission_below(0),
        False,
        _UNTRAINED,
    ),
    "omission_10": ScoreMetric(
        "Omission, 10%",
        "The share below the training presences' 10th percentile. Far above 0.1 is overfitting.",
        omission_below(10),
        False,
        _UNTRAINED,
    ),
    "log_loss": ScoreMetric(
        "Log loss", "Penalises confident mistakes: lower is better.", log_loss, False
    ),
    "brier": ScoreMetric("Brier score", "The mean squared error: lower is better.", brier, False),
    "deviance_explained": ScoreMetric(
        "Deviance explained",
        "The share of a constant's log loss that is saved.",
        deviance_explained,
    ),
    "block_log_likelihood": ScoreMetric(
        "Block log-likelihood",
        "The mean over spatial blocks, so that a well-sampled one counts no more: higher is "
        "better.",
        block_log_likelihood,
        undefined="The records have no coordinates, so there are no blocks.",
    ),
}
# The others can be won by calling everything suitable, or nothing, or need more than a fold has.
FOR_TUNING = (
    "auc",
    "average_precision",
    "pr_auc",
    "boyce",
    "tss",
    "mcc",
    "sedi",
    "kappa",
    "f1",
    "balanced_accuracy",
    "log_loss",
    "brier",
)
FOR_CANDIDATES = METRICS | {"deviance": OWN_DEVIANCE}

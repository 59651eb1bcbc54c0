"""Scores of predictions against presences and zeros. An undefined score is NaN."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Bools, Floats
from rangecast.sdm.options import Option


@dataclass(frozen=True)
class Scored:
    """Predictions for rows whose truth is known. `loss_weight` is used by losses only."""

    present: Bools
    score: Floats
    weight: Floats
    loss_weight: Floats

    def curve(self) -> tuple[Floats, Floats, Floats]:
        """Each distinct score from the highest down, with the presences and zeros at or above."""
        order = np.argsort(-self.score, kind="stable")
        score, weight, present = self.score[order], self.weight[order], self.present[order]
        last = np.append(score[1:] != score[:-1], True)
        return score[last], np.cumsum(weight * present)[last], np.cumsum(weight * ~present)[last]

    def confusion(self, threshold: float) -> "Confusion":
        predicted = self.score >= threshold
        tn, fp, fn, tp = np.bincount(2 * self.present + predicted, self.weight, minlength=4)
        return Confusion(float(tp), float(fp), float(fn), float(tn))


@dataclass(frozen=True)
class Confusion:
    tp: float = 0
    fp: float = 0
    fn: float = 0
    tn: float = 0

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(
            self.tp + other.tp, self.fp + other.fp, self.fn + other.fn, self.tn + other.tn
        )

    @property
    def hit_rate(self) -> float:
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def false_alarm_rate(self) -> float:
        return _ratio(self.fp, self.fp + self.tn)


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else np.nan


def roc_auc(scored: Scored) -> float:
    """The chance that a presence outranks a zero, a tie counting one half."""
    _, tp, fp = scored.curve()
    return _ratio(float(np.trapezoid(np.append(0, tp), np.append(0, fp))), tp[-1] * fp[-1])


def pr_auc(scored: Scored) -> float:
    """The trapezoid area under precision against recall, from recall 0 and precision 1."""
    _, tp, fp = scored.curve()
    return _ratio(float(np.trapezoid(np.append(1, tp / (tp + fp)), np.append(0, tp))), tp[-1])


def log_loss(scored: Scored) -> float:
    score = scored.score.astype(float)
    likelihood = np.where(scored.present, score, 1 - score).clip(1e-15)
    return float(-np.average(np.log(likelihood), weights=scored.loss_weight))


def tss(counts: Confusion) -> float:
    return counts.hit_rate - counts.false_alarm_rate


def mcc(counts: Confusion) -> float:
    tp, fp, fn, tn = counts.tp, counts.fp, counts.fn, counts.tn
    return _ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def sedi(counts: Confusion) -> float:
    """The symmetric extremal dependence index (Ferro & Stephenson 2011)."""
    hit, alarm = counts.hit_rate, counts.false_alarm_rate
    if not (0 < hit < 1 and 0 < alarm < 1):
        return np.nan
    logs = np.log([alarm, hit, 1 - alarm, 1 - hit])
    return float(logs @ [1, -1, -1, 1] / logs.sum())


def tempered_sedi(counts: Confusion) -> float:
    """SEDI for ranking candidates, which its degenerate ends cannot win.

    With no misses, SEDI tends to 1 however much of the map is called suitable, and clipping
    keeps that reward. One imaginary presence and one zero, each classed without skill, keep
    both rates off 0 and 1 and leave a classifier without skill at 0.
    """
    called = (counts.tp + counts.fp) / (counts.tp + counts.fp + counts.fn + counts.tn)
    return sedi(counts + Confusion(called, called, 1 - called, 1 - called))


@dataclass(frozen=True)
class ScoreMetric(Option):
    """Judges the continuous predictions."""

    compute: Callable[[Scored], float]
    higher_is_better: bool = True

    def merit(self, scored: Scored, threshold: float) -> float:
        """A value to rank candidates by: higher is better."""
        return self.compute(scored) * (1 if self.higher_is_better else -1)


@dataclass(frozen=True)
class ThresholdMetric(Option):
    """Judges the suitable / unsuitable split. `ranking` stands in for it between candidates."""

    compute: Callable[[Confusion], float]
    ranking: Callable[[Confusion], float] | None = None
    higher_is_better: bool = True

    def merit(self, scored: Scored, threshold: float) -> float:
        # Undefined means that every row got the same class, which is no skill.
        return float(np.nan_to_num((self.ranking or self.compute)(scored.confusion(threshold))))


Metric = ScoreMetric | ThresholdMetric

METRICS: dict[str, Metric] = {
    "auc": ScoreMetric(
        "AUC", "How often a presence outranks a zero: 0.5 is chance, 1 is perfect.", roc_auc
    ),
    "pr_auc": ScoreMetric(
        "PR AUC", "Area under the precision–recall curve. Chance is the share of presences.", pr_auc
    ),
    "tss": ThresholdMetric(
        "TSS", "Share of presences found minus share of zeros called suitable: 0 is chance.", tss
    ),
    "mcc": ThresholdMetric(
        "MCC", "Correlation of predicted and observed classes: 0 is chance, 1 is perfect.", mcc
    ),
    "sedi": ThresholdMetric(
        "SEDI",
        "Skill that stays informative for rare species: 0 is chance. Undefined when none or all "
        "of the presences, or of the zeros, are called suitable.",
        sedi,
        ranking=tempered_sedi,
    ),
    "log_loss": ScoreMetric(
        "Log loss", "Penalises confident mistakes: lower is better.", log_loss, False
    ),
}

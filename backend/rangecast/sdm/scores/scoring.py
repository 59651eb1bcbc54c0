"""Every metric over several held-out parts, with intervals and baselines."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.scores.metrics import METRICS, ScoreMetric, ThresholdMetric
from rangecast.sdm.scores.scored import Confusion, Scored

REPLICATES = 200
WITH_INTERVALS = (
    "auc", "average_precision", "pr_auc", "boyce",
    *(n for n, one in METRICS.items() if isinstance(one, ThresholdMetric))
)  # fmt: skip
BASELINES = {
    "coin_flip": "Coin flip",
    "no_skill": "No skill",
    "always_present": "Always present",
    "always_absent": "Always absent",
}


@dataclass(frozen=True)
class Part:
    """Rows as one model predicted them, and where that model cuts."""

    scored: Scored
    threshold: float

    @cached_property
    def presences(self) -> float:
        return float(self.scored.weight[self.scored.present].sum())


def confusion_of(parts: Sequence[Part]) -> Confusion:
    return sum((part.scored.confusion(part.threshold) for part in parts), Confusion())


def weighted_mean(values: Sequence[float], parts: Sequence[Part]) -> float:
    """By presences, over the parts for which it is defined."""
    weights = np.array([part.presences for part in parts]) * ~np.isnan(values)
    return float(np.nan_to_num(values) @ weights / weights.sum()) if weights.any() else np.nan


def scores(parts: Sequence[Part], names: Collection[str] = tuple(METRICS)) -> dict[str, float]:
    """Each part has a model of its own, on a scale of its own, so predictions are never ranked
    across parts: scores are averaged, and the counts at each part's threshold are added up."""
    counts = confusion_of(parts)
    return {
        name: weighted_mean([metric.compute(part.scored) for part in parts], parts)
        if isinstance(metric := METRICS[name], ScoreMetric)
        else float(metric.compute(counts))
        for name in names
    }


def baselines(parts: Sequence[Part]) -> dict[str, dict[str, float]]:
    """What classifiers that see no predictor are expected to score on the same rows."""
    counts = confusion_of(parts)
    p, found = (counts.tp + counts.fn) / counts.total, {}
    for name, calls in zip(BASELINES, (0.5, p, 1.0, 0.0), strict=True):
        expected = Confusion(p * calls, (1 - p) * calls, p * (1 - calls), (1 - p) * (1 - calls))
        flat = []
        for part in parts:
            constant = part.scored.prevalence if name == "no_skill" else calls
            rows = part.scored
            score = np.full(len(rows.score), constant)
            flat.append(
                Part(Scored(rows.present, score, rows.weight, rows.loss_weight, rows.block), 0)
            )
        found[name] = scores(flat) | {
            n: float(one.compute(expected))
            for n, one in METRICS.items()
            if isinstance(one, ThresholdMetric)
        }
        # The trapezoid from precision 1 would credit a constant with more.
        found[name]["pr_auc"] = p
        if calls in (0, 1):
            found[name] |= dict.fromkeys(
                ("log_loss", "deviance_explained", "block_log_likelihood"), np.nan
            )
    return found


def replicates(parts: Sequence[Part], units: Sequence[Ints], seed: int) -> dict[str, Floats]:
    """The scores when whole units, such as blocks, are drawn with replacement."""
    distinct = np.unique(np.concatenate(units))
    places, random = [np.searchsorted(distinct, own) for own in units], np.random.default_rng(seed)
    rows = []
    for _ in range(REPLICATES):
        times = np.bincount(
            random.integers(len(distinct), size=len(distinct)), minlength=len(distinct)
        )
        drawn = [
            replace(part, scored=part.scored.repeated(times[at]))
            for part, at in zip(parts, places, strict=True)
        ]
        rows.append(scores(drawn, WITH_INTERVALS))
    found = {name: np.array([row[name] for row in rows]) for name in WITH_INTERVALS}
    # Resampling roughens the Boyce curve, which pulls every replicate towards 0.
    if len(known := found["boyce"][~np.isnan(found["boyce"])]):
        shift = scores(parts, ["boyce"])["boyce"] - np.median(known)
        found["boyce"] = (found["boyce"] + shift).clip(-1, 1)
    return found


def interval(values: Floats, units: int) -> tuple[float, float] | None:
    """95%, with the percentiles widened for few units (Hesterberg 2015)."""
    from scipy.special import ndtr, stdtrit

    known = values[~np.isnan(values)]
    if units < 3 or len(known) < 0.8 * len(values):
        return None
    tail = ndtr(stdtrit(units - 1, 0.025) * (units / (units - 1)) ** 0.5)
    low, high = np.quantile(known, [tail, 1 - tail])
    return float(low), float(high)

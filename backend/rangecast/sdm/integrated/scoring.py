"""Scores for each source, and their composites as isdmtools defines them. Undefined is NaN."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.integrated.sources import Source
from rangecast.sdm.scores.metrics import METRICS, ScoreMetric
from rangecast.sdm.scores.scored import Scored
from rangecast.sdm.scores.thresholds import max_tss_threshold

BACKGROUND = 1000
ROC_SCORES, ERROR_SCORES = ("auc", "tss", "accuracy"), ("rmse", "mae")
OVERALL = {"total_roc": ROC_SCORES, "total_error": ERROR_SCORES}


@dataclass(frozen=True)
class SourceScores:
    name: str
    size: int
    """Without background."""
    scores: dict[str, float]


def with_background(source: Source, observed: Floats, radius: float, seed: int) -> Source:
    """A presence-only source's records, and up to 1,000 of its integration points.

    They are drawn by area, from those over `radius` from every `observed` place (rows × EAST,
    NORTH). Any other source is returned as it is.
    """
    from scipy.spatial import KDTree

    points: Ints = np.flatnonzero(~source.observed)
    points = points[KDTree(observed).query(source.matrix[points, -2:])[0] > radius]
    if len(points) > BACKGROUND:
        share = source.exposure[points] / source.exposure[points].sum()
        points = np.random.default_rng(seed).choice(points, BACKGROUND, replace=False, p=share)
    return source.take(np.append(np.flatnonzero(source.observed), points))


def score_source(source: Source, predicted: Floats) -> SourceScores:
    """Given a prediction for each row: `Joint.expected`, with exposure 1 for presence-only rows.

    A positive count is a presence. TSS is its maximum, and accuracy is at that cut.
    """
    present, ones = source.response > 0, np.ones(len(predicted))
    scores = dict.fromkeys(ROC_SCORES + ERROR_SCORES, np.nan)
    if present.any() and not present.all():
        scored = Scored(present, predicted.astype(np.float32), ones, ones)
        counts = scored.confusion(max_tss_threshold(scored))
        for name in ROC_SCORES:
            metric = METRICS[name]
            scores[name] = float(
                metric.compute(scored)
                if isinstance(metric, ScoreMetric)
                else metric.compute(counts)
            )
    if source.kind == "counts" and len(predicted):
        error = predicted - source.response
        scores |= {"rmse": float(np.sqrt(np.mean(error**2))), "mae": float(np.abs(error).mean())}
    return SourceScores(source.name, int(source.observed.sum()), scores)


def composite(sources: Sequence[SourceScores]) -> dict[str, float]:
    """Each score's mean over the sources that have it, by size, and the two overall scores."""
    means = {}
    for name in ROC_SCORES + ERROR_SCORES:
        known = [one for one in sources if not np.isnan(one.scores[name])]
        total = sum(one.size for one in known)
        means[name] = sum(one.size * one.scores[name] for one in known) / total if total else np.nan
    return means | {
        key: float(np.mean([means[n] for n in parts])) for key, parts in OVERALL.items()
    }

"""The continuous Boyce index (Hirzel et al. 2006), with ecospat's windows."""

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.scores.scored import Scored, ratio

WINDOWS = 100


def boyce_curve(scored: Scored) -> tuple[Floats, Floats]:
    """Each window's centre, and its share of the presences over its share of the landscape."""
    scores, tp, fp = scored.curve
    spread, landscape = scores, fp
    if scored.landscape:
        spread, hits, others = scored.landscape.curve
        landscape = hits + others
    found, expected = (
        values[np.diff(tally, prepend=0) > 0]
        for values, tally in ((scores, tp), (spread, landscape))
    )
    if not (len(found) and len(expected)):
        return np.empty(0), np.empty(0)
    width = (float(expected[0]) - float(expected[-1])) / 10
    low, high = float(min(found[-1], expected[-1])), float(max(found[0], expected[0]))
    starts = low + np.arange(WINDOWS) * ((high - width - low) / WINDOWS)

    def share(values: Floats, tally: Floats) -> Floats:
        tally, falling = np.append(0, tally), -values.astype(float)
        upper, lower = (
            np.searchsorted(falling, -(starts + width)),
            np.searchsorted(falling, -starts, "right"),
        )
        return np.asarray((tally[lower] - tally[upper]) / tally[-1])

    observed, usual = share(scores, tp), share(spread, landscape)
    return starts + width / 2, np.where(
        (usual == 0) & (observed > 0), np.inf, ratio(observed, usual)
    ).round(10)


def boyce_index(scored: Scored) -> float:
    """Spearman's correlation of that ratio with the prediction."""
    ratios = boyce_curve(scored)[1]
    ratios = ratios[~np.isnan(ratios)]
    # Of equal neighbours the last is kept.
    ratios = ratios[np.append(ratios[:-1] != ratios[1:], True)[: len(ratios)]]
    if len(ratios) < 2:
        return np.nan
    ordered = np.sort(ratios)
    ranks = np.searchsorted(ordered, ratios) + np.searchsorted(ordered, ratios, "right")
    return float(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1])

"""Choosing where suitable begins."""

import numpy as np

from rangecast.sdm.metrics import Scored


def max_tss_threshold(scored: Scored) -> float:
    """The cut with the highest TSS, midway to the next score below.

    Every cut in that gap classes these rows alike, and the middle is safest for a refitted
    model. The result is a float32, like the maps, so `>=` agrees at any precision.
    """
    scores, tp, fp = scored.curve()
    skill = tp / tp[-1] - fp / fp[-1]
    best = int(np.flatnonzero(skill >= skill.max() - 1e-12)[-1])
    if best + 1 == len(scores):
        return float(np.float32(scores[best]))
    middle = np.float32((float(scores[best]) + float(scores[best + 1])) / 2)
    return float(middle if middle > scores[best + 1] else np.float32(scores[best]))

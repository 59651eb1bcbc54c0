"""How evenly records cover an area, and how far two models agree on it."""

import numpy as np

from rangecast.arrays import Bools, Floats
from rangecast.sdm.samples.space import Space, some_rows

EVEN_GAP = 0.05
_FEWEST, _MOST, _DRAWS = 5, 200, 10


def gap_share(records: Space, area: Space, weight: Floats) -> float | None:
    """The share of the area that is far from every record.

    `area` holds points that each stand for their `weight`. Far is what only `EVEN_GAP` of the area
    would be from as many records drawn by that weight, so even sampling gives about `EVEN_GAP`
    whatever the number of records. None if there are too few points to tell.
    """
    rows = np.flatnonzero(weight > 0)
    # Few records, so that only gaps of some size count, and most points are left to measure from.
    count = min(len(records), _MOST, len(rows) // 4)
    if count < _FEWEST:
        return None
    random, chances, even = np.random.default_rng(0), weight[rows] / weight[rows].sum(), []
    for _ in range(_DRAWS):
        drawn = random.choice(rows, count, replace=False, p=chances)
        others = random.choice(rows, 1000, p=chances)
        others = others[~np.isin(others, drawn)]
        even.append(area[others].nearest(area[drawn])[0])
    if not len(distances := np.concatenate(even)):
        return None
    found = area[rows].nearest(records[some_rows(len(records), count)])[0]
    return float(chances[found > np.quantile(distances, 1 - EVEN_GAP) * (1 + 1e-6)].sum())


def range_overlap(first: Bools, second: Bools) -> float:
    """Sørensen's index. Two empty ranges agree on no place, so they give 0."""
    return float(2 * (first & second).sum() / max(1, first.sum() + second.sum()))

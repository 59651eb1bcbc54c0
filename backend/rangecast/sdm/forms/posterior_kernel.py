"""Every draw of a posterior over trees, for a block of rows.

A map needs tens of thousands of trees, of two or three leaves each. A split is therefore one
branch-free loop over 16-bit integers, which compiles to vector instructions.
"""

import numpy as np
from numba import njit

from rangecast.arrays import Ints
from rangecast.sdm.forms.posterior import DEPTH


@njit(nogil=True, cache=True)
def sum_draws(
    bins: Ints,
    base: Ints,
    ends: Ints,
    feature: Ints,
    cut: Ints,
    depth: Ints,
    side: Ints,
    step: Ints,
) -> Ints:
    """Draws × rows, from `bins` of features × rows and the arrays of a `Posterior`."""
    rows, zero = bins.shape[1], np.int16(0)
    sums = np.empty((len(base), rows), np.int16)
    # At the latest split of each depth, a row went left (0) or right (1), or was elsewhere (2).
    went = np.zeros((DEPTH, rows), np.int16)
    start = 0
    for draw in range(len(base)):
        total = sums[draw]
        for i in range(rows):
            total[i] = base[draw]
        for split in range(start, ends[draw]):
            column, limit, amount = bins[feature[split]], np.int16(cut[split]), step[split]
            level, wanted = np.int64(depth[split]), np.int16(side[split])
            here = went[level]
            if level:
                above = went[level - 1]
                for i in range(rows):
                    way = np.int16(column[i] > limit)
                    way = way if above[i] == wanted else np.int16(2)
                    here[i] = way
                    total[i] += amount if way == 1 else zero
            else:
                for i in range(rows):
                    goes = column[i] > limit
                    here[i] = goes
                    total[i] += amount if goes else zero
        start = ends[draw]
    return sums

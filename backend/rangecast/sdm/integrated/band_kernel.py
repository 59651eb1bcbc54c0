"""The entries of a banded matrix's inverse that lie within the band (Takahashi's recursion)."""

import numpy as np
from numba import njit

from rangecast.arrays import Floats


@njit(nogil=True, cache=True, fastmath={"contract", "reassoc"})
def inverse_in_band(factor: Floats) -> Floats:
    """`factor[j, k]` is entry (j + k, j) of the lower Cholesky factor, and so of the result."""
    size, width = factor.shape
    inverse, sums = np.zeros((size, width)), np.empty(width)
    for j in range(size - 1, -1, -1):
        reach, column = min(width, size - j), factor[j]
        sums[:] = 0.0
        for k in range(1, reach):
            # Each stored entry serves on both sides of the diagonal.
            known, below, out = inverse[j + k, 1:], column[k + 1 : reach], sums[k + 1 : reach]
            own, total = column[k], 0.0
            for i in range(len(below)):
                total += known[i] * below[i]
                out[i] += known[i] * own
            sums[k] += total + inverse[j + k, 0] * own
        total = 1 / column[0]
        for k in range(1, reach):
            inverse[j, k] = -sums[k] / column[0]
            total -= inverse[j, k] * column[k]
        inverse[j, 0] = total / column[0]
    return inverse

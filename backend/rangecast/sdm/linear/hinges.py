"""Sums over every hinge of every feature in one pass, without forming any hinge."""

import numpy as np
from numba import njit

from rangecast.arrays import Floats, Ints


class Hinges:
    def __init__(self, columns: Floats, knots: Floats) -> None:
        """Features × rows, and features × at most 256 rising knots that start at the minimum."""
        self.knots, self._columns = knots, np.ascontiguousarray(columns, np.float32)
        self._bins = np.empty(columns.shape, np.uint8)
        for bins, own, values in zip(self._bins, knots, self._columns, strict=True):
            bins[:] = np.searchsorted(own, values, "right") - 1

    def sums(self, values: Floats) -> Floats:
        """Σ value × (x − knot)ᵖ over the rows where x ≥ knot, as p (0, 1, 2) × features × knots."""
        return _sums(self._columns, self._bins, self.knots, values)


@njit(nogil=True, cache=True)
def _sums(columns: Floats, bins: Ints, knots: Floats, values: Floats) -> Floats:
    sums = np.zeros((3, knots.shape[0], knots.shape[1]))
    for f in range(len(knots)):
        flat, linear, square, own = sums[0, f], sums[1, f], sums[2, f], knots[f]
        for i in range(len(values)):
            k = bins[f, i]
            above = columns[f, i] - own[k]
            flat[k] += values[i]
            linear[k] += values[i] * above
            square[k] += values[i] * above * above
        for k in range(len(own) - 2, -1, -1):
            gap = own[k + 1] - own[k]
            square[k] += square[k + 1] + gap * (2 * linear[k + 1] + gap * flat[k + 1])
            linear[k] += linear[k + 1] + gap * flat[k + 1]
            flat[k] += flat[k + 1]
    return sums

"""Counting presences among each row's nearest points.

Search trees gain little beyond a few dimensions, so every distance is computed, in loops that
compile to vector instructions.
"""

import numpy as np
from numba import njit

from rangecast.arrays import Floats, Ints


@njit(nogil=True, cache=True)
def count_neighbours(rows: Floats, points: Floats, presences: int, wanted: int) -> Ints:
    """For each row, the presences among its `wanted` nearest points, and how many those are.

    `points` is features × points, with the presences first. Ties for the last place all count.
    """
    counts = np.empty((len(rows), 2), np.int32)
    squares = np.empty(points.shape[1], np.float32)
    # Positive floats sort as their bits do, so halving a range of bits ends on an exact answer.
    bits = squares.view(np.int32)
    for row in range(len(rows)):
        for i in range(len(squares)):
            squares[i] = 0
        for f in range(len(points)):
            value, column = rows[row, f], points[f]
            for i in range(len(squares)):
                squares[i] += (column[i] - value) * (column[i] - value)
        low, high, found = -1, 2**31 - 1, len(bits)
        while high - low > 1 and found > wanted:
            middle = (low + high) // 2
            within = _within(bits, middle)
            if within >= wanted:
                high, found = middle, within
            else:
                low = middle
        counts[row, 0], counts[row, 1] = _within(bits[:presences], high), found
    return counts


@njit(nogil=True, cache=True)
def _within(bits: Ints, limit: int) -> int:
    count, narrow = np.int32(0), np.int32(limit)
    for i in range(len(bits)):
        count = np.int32(count + (bits[i] <= narrow))
    return int(count)

"""Evaluating terms over a block of rows at a time, in loops that compile to vector instructions."""

import numpy as np
from numba import njit

from rangecast.arrays import Floats, Ints
from rangecast.sdm.forms.basis import LOG, LOG1P, PLAIN, SQRT, STEP

BLOCK = 512
# Without clamping, a logarithm may be asked of a value that has none.
_TINY = 1e-45


@njit(inline="always")
def _clip(value: float, low: float, high: float) -> float:
    value = value if value > low else low
    return value if value < high else high


@njit(nogil=True, cache=True)
def _product(block: Floats, codes: Ints, shapes: Floats, out: Floats, piece: Floats) -> None:
    """Fill `out` with the product of these pieces. `piece` is room to work in."""
    for i in range(BLOCK):
        out[i] = 1.0
    for p in range(len(codes)):
        values, kind = block[codes[p, 0]], codes[p, 1]
        origin, scale, floor, ceiling = shapes[p, 0], shapes[p, 1], shapes[p, 2], shapes[p, 3]
        if kind == STEP:
            for i in range(BLOCK):
                out[i] *= values[i] >= origin
            continue
        if kind in (LOG, LOG1P):
            for i in range(BLOCK):
                piece[i] = np.log(max(values[i] + (kind == LOG1P), _TINY))
        elif kind == SQRT:
            for i in range(BLOCK):
                piece[i] = np.sqrt(max(values[i], 0.0))
        else:
            for i in range(BLOCK):
                piece[i] = values[i]
        for _ in range(codes[p, 2]):
            for i in range(BLOCK):
                out[i] *= _clip((piece[i] - origin) * scale, floor, ceiling)


@njit(nogil=True, cache=True)
def _load(block: Floats, columns: Floats, start: int, size: int, ranges: Floats) -> None:
    for f in range(len(columns)):
        values, row = columns[f, start : start + size], block[f]
        low, high = ranges[f, 0], ranges[f, 1]
        for i in range(size):
            row[i] = _clip(values[i], low, high)


@njit(nogil=True, cache=True)
def each_term(columns: Floats, starts: Ints, codes: Ints, shapes: Floats) -> Floats:
    """Terms × rows, given features × rows."""
    features, rows = columns.shape
    result = np.empty((len(starts) - 1, rows))
    block, term, piece = np.zeros((features, BLOCK)), np.empty(BLOCK), np.empty(BLOCK)
    unbounded = np.full((features, 2), np.inf)
    unbounded[:, 0] = -np.inf
    for start in range(0, rows, BLOCK):
        size = min(BLOCK, rows - start)
        _load(block, columns, start, size, unbounded)
        for t in range(len(result)):
            first, last, out = starts[t], starts[t + 1], result[t, start : start + size]
            _product(block, codes[first:last], shapes[first:last], term, piece)
            for i in range(size):
                out[i] = term[i]
    return result


@njit(nogil=True, cache=True, fastmath={"contract"})
def sum_terms(
    columns: Floats,
    starts: Ints,
    codes: Ints,
    shapes: Floats,
    coefficients: Floats,
    term_range: Floats,
    feature_range: Floats,
) -> Floats:
    features, rows = columns.shape
    total = np.empty(rows)
    block, term, piece = np.zeros((features, BLOCK)), np.empty(BLOCK), np.empty(BLOCK)
    # Most terms are one piece of at most third power. Those on one ramp merge into one cubic.
    cubics, merged = np.zeros((len(coefficients), 3)), np.zeros(len(coefficients), np.bool_)
    head = -1
    for t in range(len(coefficients)):
        p, free = starts[t], term_range[t, 0] == -np.inf and term_range[t, 1] == np.inf
        if free and starts[t + 1] == p + 1 and codes[p, 1] == PLAIN and codes[p, 2] <= 3:
            q = starts[max(head, 0)]
            if head < 0 or codes[p, 0] != codes[q, 0] or (shapes[p] != shapes[q]).any():
                head = t
            cubics[head, codes[p, 2] - 1] += coefficients[t]
            merged[t] = True

    sums = np.empty(BLOCK)
    for start in range(0, rows, BLOCK):
        size = min(BLOCK, rows - start)
        _load(block, columns, start, size, feature_range)
        for i in range(BLOCK):
            sums[i] = 0.0
        for t in range(len(coefficients)):
            p, last = starts[t], starts[t + 1]
            a, b, c = cubics[t, 0], cubics[t, 1], cubics[t, 2]
            if not merged[t]:
                _product(block, codes[p:last], shapes[p:last], term, piece)
                a, low, high = coefficients[t], term_range[t, 0], term_range[t, 1]
                for i in range(BLOCK):
                    sums[i] += a * _clip(term[i], low, high)
            elif a != 0 or b != 0 or c != 0:
                values = block[codes[p, 0]]
                origin, scale, low, high = shapes[p, 0], shapes[p, 1], shapes[p, 2], shapes[p, 3]
                for i in range(BLOCK):
                    u = _clip((values[i] - origin) * scale, low, high)
                    sums[i] += u * (a + u * (b + u * c))
        for i in range(size):
            total[start + i] = sums[i]
    return total

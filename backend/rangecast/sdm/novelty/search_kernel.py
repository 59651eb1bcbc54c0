"""Distances from rows to points that are held in boxed leaves.

`points` is leaves × axes × slots, `boxes` is (low, high) × axes × leaves, and `start` is
leaves × slots: 0 for a point that counts and infinity for one that does not. Axes come in fours.

Boxes and points are summed in the same order, without fastmath. Rounding is monotonic, so a box
is never further than a point in it, and pruning changes no answer.
"""

from typing import Any

import numpy as np
from numba import njit

from rangecast.arrays import Bools, Floats, Ints

# The rows that are measured from an anchor at once.
RUN = 32
# Far more than float32 loses in a distance, so that the triangle inequality still holds.
SLACK = 1.001
# And than it loses in turning a row, as a share of the row's length.
TURNING_SLACK = 1e-5


@njit(nogil=True, cache=True, inline="always")
def _turn(features: Floats, row: int, rotation: Floats, rows: Floats, place: int) -> None:
    for axis in range(rows.shape[1]):
        rows[place, axis] = 0
    for f in range(0, len(features), 4):
        w, x = features[f, row], features[f + 1, row]
        y, z = features[f + 2, row], features[f + 3, row]
        for axis in range(rows.shape[1]):
            pair = rotation[f, axis] * w + rotation[f + 1, axis] * x
            rows[place, axis] += pair + (rotation[f + 2, axis] * y + rotation[f + 3, axis] * z)


@njit(nogil=True, cache=True)
def rotated(features: Floats, rotation: Floats) -> Floats:
    """Rows × axes. Unlike BLAS, this rounds a row the same way wherever it stands."""
    rows = np.empty((features.shape[1], rotation.shape[1]), features.dtype)
    for row in range(len(rows)):
        _turn(features, row, rotation, rows, row)
    return rows


@njit(nogil=True, cache=True, inline="always")
def _least(squares: Floats, bits: Ints, count: int) -> float:
    """Positive floats sort as their bits do, and only a minimum of integers is vectorised."""
    least = bits[0]
    for i in range(count):
        least = min(least, bits[i])
    bits[-1] = least
    return squares[-1]  # type: ignore[no-any-return]


@njit(nogil=True, cache=True, inline="always")
def _to_boxes(rows: Floats, row: int, boxes: Floats, bounds: Floats) -> None:
    for i in range(boxes.shape[2]):
        bounds[i] = 0
    for f in range(0, rows.shape[1], 4):
        w, x, y, z = rows[row, f], rows[row, f + 1], rows[row, f + 2], rows[row, f + 3]
        for i in range(boxes.shape[2]):
            a = _held(w, boxes[0, f, i], boxes[1, f, i]) - w
            b = _held(x, boxes[0, f + 1, i], boxes[1, f + 1, i]) - x
            c = _held(y, boxes[0, f + 2, i], boxes[1, f + 2, i]) - y
            d = _held(z, boxes[0, f + 3, i], boxes[1, f + 3, i]) - z
            bounds[i] += (a * a + b * b) + (c * c + d * d)


@njit(nogil=True, cache=True)
def _held(value: float, low: float, high: float) -> float:
    value = low if value < low else value
    return high if value > high else value


@njit(nogil=True, cache=True, inline="always")
def _to_points(
    rows: Floats, row: int, points: Floats, start: Floats, leaf: int, squares: Floats
) -> None:
    for i in range(points.shape[2]):
        squares[i] = start[leaf, i]
    for f in range(0, rows.shape[1], 4):
        w, x, y, z = rows[row, f], rows[row, f + 1], rows[row, f + 2], rows[row, f + 3]
        for i in range(points.shape[2]):
            a, b = points[leaf, f, i] - w, points[leaf, f + 1, i] - x
            c, d = points[leaf, f + 2, i] - y, points[leaf, f + 3, i] - z
            squares[i] += (a * a + b * b) + (c * c + d * d)


@njit(nogil=True, cache=True)
def nearest(
    rows: Floats, points: Floats, boxes: Floats, start: Floats, own: Ints, limit: float, kind: Ints
) -> tuple[Floats, Ints]:
    """Each row's least squared distance, and how many are at most `limit`.

    `own` is empty, or gives each row a slot to ignore. `kind` has integers as wide as the floats.
    """
    leaves, _, slots = points.shape
    found, counts = np.empty(len(rows), rows.dtype), np.zeros(len(rows), np.int32)
    bounds, squares = np.empty(leaves + 1, rows.dtype), np.empty(slots + 1, rows.dtype)
    bound_bits, bits = bounds.view(kind.dtype), squares.view(kind.dtype)
    for row in range(len(rows)):
        _to_boxes(rows, row, boxes, bounds)
        closest, first = _least(bounds, bound_bits, leaves), 0
        while bounds[first] > closest:
            first += 1
        best, count = np.inf, 0
        for step in range(leaves):
            # The closest box goes first, as what it holds rules out most others.
            leaf = first if step == 0 else 0 if step == first else step
            if bounds[leaf] >= best and bounds[leaf] > limit:
                continue
            _to_points(rows, row, points, start, leaf, squares)
            if len(own) and own[row] // slots == leaf:
                squares[own[row] % slots] = np.inf
            least = _least(squares, bits, slots)
            best = min(best, least)
            if least <= limit:
                for i in range(slots):
                    count += squares[i] <= limit
        found[row], counts[row] = best, count
    return found, counts


@njit(nogil=True, cache=True)
def any_within(
    features: Floats,
    rotation: Floats,
    points: Floats,
    boxes: Floats,
    start: Floats,
    limit: float,
    kind: Ints,
) -> Bools:
    """Whether any squared distance is at most `limit`. Fastest if each row is like the last."""
    leaves, axes, slots = points.shape
    count, real = features.shape[1], features.dtype
    found, turned, moved = np.zeros(count, np.bool_), np.empty((1, axes), real), np.empty(RUN, real)
    bounds, squares = np.empty(leaves + 1, real), np.empty(slots + 1, real)
    bound_bits, bits = bounds.view(kind.dtype), squares.view(kind.dtype)
    # A row closer than `clear` to the row `anchor` has the same answer.
    hit, anchor, clear, reach, row = 0, 0, 0.0, np.sqrt(max(limit, 0.0)), 0
    while row < count:
        if clear > 0:
            size, same = min(RUN, count - row), 0
            for i in range(size):
                moved[i] = 0
            for f in range(axes):
                origin = features[f, anchor]
                for i in range(size):
                    step = features[f, np.uint64(row + i)] - origin
                    moved[i] += step * step
            while same < size and moved[same] < clear * clear:
                found[row + same] = found[anchor]
                same += 1
            row += same
            if same == size:
                continue
        _turn(features, row, rotation, turned, 0)
        least = np.inf
        if row and found[row - 1]:
            _to_points(turned, 0, points, start, hit, squares)
            least = _least(squares, bits, slots)
        if least > limit:
            _to_boxes(turned, 0, boxes, bounds)
            if _least(bounds, bound_bits, leaves) <= limit:
                # Leaves that are stored close to the last hit also lie close to it.
                for turn in range(leaves):
                    leaf = hit + (turn // 2 if turn % 2 == 0 else -(turn + 1) // 2)
                    leaf += leaves if leaf < 0 else -leaves if leaf >= leaves else 0
                    if bounds[leaf] <= limit:
                        _to_points(turned, 0, points, start, leaf, squares)
                        bounds[leaf] = _least(squares, bits, slots)
                        if bounds[leaf] <= limit:
                            hit = leaf
                            break
            least = bounds[hit] if bounds[hit] <= limit else np.inf
            if least > limit:
                least = _least(bounds, bound_bits, leaves)
        found[row], distance, length = least <= limit, np.sqrt(least), 0.0
        for f in range(axes):
            length += abs(turned[0, f])
        clear = reach / SLACK - distance * SLACK if found[row] else distance / SLACK - reach * SLACK
        anchor, clear = row, clear - TURNING_SLACK * length
        row += 1
    return found


@njit(nogil=True, cache=True)
def standardise(values: Floats, centre: float, factor: float, furthest: float, out: Floats) -> None:
    """`centre` and `factor` have `out`'s precision. A gap becomes 0."""
    for i in range(len(out)):
        value: Any = out.dtype.type(values[i])
        scaled = (value - centre) * factor
        scaled = _held(scaled, -furthest, furthest)
        out[i] = scaled if values[i] - values[i] == 0 and scaled == scaled else 0


@njit(nogil=True, cache=True, fastmath={"reassoc"})
def total_distance(rows: Floats, points: Floats, start: Floats, count: int) -> float:
    """The sum over all rows and the first `count` points."""
    leaves, _, slots = points.shape
    squares, total = np.empty(slots, rows.dtype), 0.0
    for leaf in range(leaves):
        for row in range(len(rows)):
            _to_points(rows, row, points, start, leaf, squares)
            for i in range(min(slots, count - leaf * slots)):
                total += np.sqrt(squares[i])
    return total

"""Exact neighbour search among the training rows.

Predictors are correlated, so the points are turned to their principal axes, where boxes fit them
tightly, and split into leaves as in a k-d tree. A row is measured against every box at once, and
then against the points of the few boxes that could matter.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from rangecast.arrays import Bools, Floats, Ints

LEAF = 64
MOST_PAIRS = 5000**2
NO_ROWS = np.empty(0, np.int64)


def padded(features: int) -> int:
    """The kernels take features four at a time. The spare ones are zero."""
    return 4 * max(1, ceil(features / 4))


def _leaf_order(points: Floats, rows: Ints) -> Ints:
    if len(rows) <= LEAF:
        return rows
    own, half = points[rows], LEAF * ceil(len(rows) / LEAF / 2)
    widest = own[:: len(rows) // LEAF].var(axis=0).argmax()
    parts = np.split(rows[own[:, widest].argpartition(half)], [half])
    return np.concatenate([_leaf_order(points, part) for part in parts])


@dataclass(frozen=True, eq=False)
class Search:
    """Features are centred, `padded` × rows, and all float32 or all float64."""

    rotation: Floats
    rows: Floats
    """The turned points, in the order given."""
    slots: Ints
    """Where each of them stands in the leaves."""
    points: Floats
    boxes: Floats
    start: Floats

    @classmethod
    def among(cls, features: Floats) -> Self:
        from rangecast.sdm.novelty.search_kernel import rotated

        wide = features.astype(float)
        rotation = np.ascontiguousarray(np.linalg.eigh(wide @ wide.T)[1], features.dtype)
        rows = rotated(features, rotation)
        order = _leaf_order(rows, np.arange(len(rows)))
        filled = np.pad(order, (0, -len(order) % LEAF), "edge")
        points = rows[filled].reshape(-1, LEAF, len(features)).transpose(0, 2, 1).copy()
        boxes = np.array([points.min(axis=2).T, points.max(axis=2).T], order="C")
        start = np.where(np.arange(len(filled)) < len(order), 0, np.inf).astype(rows.dtype)
        return cls(rotation, rows, order.argsort(), points, boxes, start.reshape(-1, LEAF))

    @property
    def _kind(self) -> Ints:
        return np.empty(0, f"i{self.rows.itemsize}")

    def largest_square(self, accepted: Callable[[Floats], object]) -> float:
        """The last squared distance that is accepted, to the bit, or −1 if not even 0 is."""
        floats, ints = self.rows.dtype, self._kind.dtype

        def square(bits: int) -> Floats:
            return np.array(bits, ints).view(floats)

        finite = range(int(np.array(np.inf, floats).view(ints)))
        count = bisect_left(finite, True, key=lambda bits: not accepted(square(bits)))
        return float(square(count - 1)) if count else -1.0

    def nearest(self, features: Floats, limit: float = -1.0) -> tuple[Floats, Ints]:
        """Squared distances to the nearest point, and the points within a squared `limit`."""
        from rangecast.sdm.novelty.search_kernel import nearest, rotated

        rows = rotated(features, self.rotation)
        return nearest(rows, self.points, self.boxes, self.start, NO_ROWS, limit, self._kind)

    def any_within(self, features: Floats, limit: float) -> Bools:
        from rangecast.sdm.novelty.search_kernel import any_within

        leaves = self.points, self.boxes, self.start
        return any_within(features, self.rotation, *leaves, limit, self._kind)

    def nearest_other(self, training: Ints, test: Ints) -> Floats:
        """Squared distances from the `test` points to the `training` ones, never to themselves."""
        from rangecast.sdm.novelty.search_kernel import nearest

        start = np.full_like(self.start, np.inf)
        start.ravel()[self.slots[training]] = 0
        rows, own = self.rows[test], self.slots[test]
        return nearest(rows, self.points, self.boxes, start, own, -1.0, self._kind)[0]

    def mean_distance(self) -> float:
        """Between distinct points. Beyond `MOST_PAIRS`, from an even sample of each leaf to all."""
        from rangecast.sdm.novelty.search_kernel import total_distance

        count = len(self.rows)
        rows = self.rows[self.slots % min(ceil(count**2 / MOST_PAIRS), LEAF) == 0]
        total = total_distance(rows, self.points, self.start, count)
        return total / (len(rows) * max(count - 1, 1))

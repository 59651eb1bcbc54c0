"""The largest patches of touching cells, found window by window."""

from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats, Ints
from rangecast.geo.grid import Grid

_NONE = -1


@dataclass(frozen=True)
class Found:
    amounts: Floats
    cell: int
    """One that lies well inside it."""
    pieces: dict[Window, list[int]]
    """Its labels in each window, as `labelled` gives them."""


def labelled(cells: Bools) -> Ints:
    """Cells that share a side or a corner get the same number, from 1."""
    from scipy import ndimage

    return np.asarray(ndimage.label(cells, np.ones((3, 3)))[0])


class Patches:
    """Give it every window, row by row. It keeps only pieces that could be among the largest."""

    def __init__(self, grid: Grid, most: int) -> None:
        self._grid, self._most = grid, most
        self._pieces: list[tuple[Window, int, int]] = []
        self._amounts: list[Floats] = []
        self._joins = [np.empty((2, 0), int)]
        self._above, self._top, self._bottom = np.full((3, grid.width), _NONE)
        self._west, self._east = np.full((2, grid.height), _NONE)

    def add(self, window: Window, cells: Bools, amounts: Floats) -> None:
        """`amounts` are layers to add up over each patch. The first is its size."""
        labels, (rows, columns) = labelled(cells), window.toslices()
        sums = np.array([np.bincount(labels.ravel(), one.ravel()) for one in amounts]).T
        rim = (labels[0], labels[-1], labels[:, 0], labels[:, -1])
        largest = np.argsort(-sums[1:, 0])[: self._most] + 1
        kept = np.setdiff1d(np.concatenate([*rim, largest]), 0)
        number = np.full(len(sums), _NONE)
        number[kept] = len(self._pieces) + np.arange(len(kept))
        deepest = self._grid.cells_in(window).ravel()[_deepest(labels)[kept]]
        self._pieces += [
            (window, *one) for one in zip(kept.tolist(), deepest.tolist(), strict=True)
        ]
        self._amounts.append(np.asarray(sums[kept], np.float64))

        self._top[columns], self._bottom[columns] = number[labels[0]], number[labels[-1]]
        if window.col_off:
            self._join(self._east[rows], number[labels[:, 0]])
        else:
            self._west[rows] = number[labels[:, 0]]
        self._east[rows] = number[labels[:, -1]]
        if columns.stop == self._grid.width:
            self._join(self._above, self._top)
            self._above = self._bottom.copy()

    def _join(self, one: Ints, other: Ints) -> None:
        pairs = np.hstack([(one, other), (one[1:], other[:-1]), (one[:-1], other[1:])])
        self._joins.append(np.unique(pairs[:, (pairs != _NONE).all(0)], axis=1))

    def largest(self) -> list[Found]:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        if not (count := len(self._pieces)):
            return []
        if self._grid.encircles:
            self._join(self._west, self._east)
        joins, amounts = np.hstack(self._joins), np.vstack(self._amounts)
        touching = coo_array((np.ones(joins.shape[1]), tuple(joins)), (count, count))
        patch = connected_components(touching, directed=False)[1]
        found = []
        for one in np.argsort(-np.bincount(patch, amounts[:, 0]), kind="stable")[: self._most]:
            own, pieces = np.flatnonzero(patch == one), dict[Window, list[int]]()
            for window, label, _ in (self._pieces[at] for at in own):
                pieces.setdefault(window, []).append(label)
            cell = self._pieces[own[amounts[own, 0].argmax()]][2]
            found.append(Found(amounts[own].sum(0), cell, pieces))
        return found


def _deepest(labels: Ints) -> Ints:
    """For each label, the flat position of a cell that is farthest from its edge."""
    from scipy import ndimage

    depth = ndimage.distance_transform_cdt(np.pad(labels > 0, 1))[1:-1, 1:-1].astype(np.int64)
    best = np.zeros(labels.max() + 1, np.int64)
    np.maximum.at(best, labels.ravel(), depth.ravel() * labels.size + np.arange(labels.size))
    return best % labels.size

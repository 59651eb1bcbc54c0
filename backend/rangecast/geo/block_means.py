"""Averaging whole blocks of cells, which GDAL's warper does several times more slowly."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from affine import Affine
from numpy.typing import DTypeLike, NDArray
from rasterio.windows import Window

from rangecast.arrays import Floats
from rangecast.geo.grid import Grid

_CELLS_AT_A_TIME, _MOST_CELLS = 1_000_000, 8_000_000


def probes_along(cells: float) -> int:
    """How many points along its side tell whether a cell made of so many is mostly covered."""
    # An odd number of points cannot tie, so half-covered cells do not all fall one way.
    return 3 if cells < 12 else 5


def split(grid: Grid, factor: int) -> Grid:
    finer = grid.transform @ Affine.scale(1 / factor)
    return Grid(grid.crs, finer, grid.width * factor, grid.height * factor)


def whole_factor(fine: Grid, coarse: Grid) -> int:
    """How many of the fine cells lie exactly along a coarse one's side, if several do; or 0."""
    factor = round(coarse.resolution[0] / fine.resolution[0])
    # With degrees against metres, the ratio is huge and means nothing.
    return factor if 1 < factor <= fine.width and split(coarse, factor).offset_in(fine) else 0


def block_means(read: Callable[[Window], Floats], window: Window, factor: int) -> Floats:
    """Of the fine cells that have data, in blocks that mostly do. `window` counts blocks."""
    left, top, width, height = window.flatten()
    side = probes_along(factor**2)
    probed = (2 * np.arange(side) + 1) * factor // (2 * side)
    means = np.full((height, width), np.nan, np.float32)
    # With a very fine layer, even one row of blocks would not fit in memory.
    across = min(width, max(1, _MOST_CELLS // factor**2))
    down = max(1, _CELLS_AT_A_TIME // (across * factor**2))
    for row, column in product(range(0, height, down), range(0, width, across)):
        part = means[row : row + down, column : column + across]
        values = read(Window(*(factor * n for n in (left + column, top + row, *part.shape[::-1]))))
        known = ~np.isnan(values)
        if not known.any():
            continue
        np.copyto(values, 0, where=~known)
        sums = _sums(values, factor, range(factor), np.float64)
        counts = _sums(known, factor, range(factor), np.int32)
        covered = _sums(known, factor, probed.tolist(), np.uint8) > side**2 // 2
        np.divide(sums, counts, out=part, where=covered, casting="same_kind")
    return means


def _sums(cells: NDArray[Any], factor: int, lines: Sequence[int], kind: DTypeLike) -> Floats:
    """Over these rows and columns of each block."""
    down = np.zeros((len(cells) // factor, cells.shape[1]), kind)
    for line in lines:
        down += cells[line::factor]
    return np.asarray(sum(down[:, line::factor] for line in lines))

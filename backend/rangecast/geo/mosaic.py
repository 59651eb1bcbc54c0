"""One grid around maps that were cut from the same layers, each to its own extent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from rangecast.geo.crs import same_crs
from rangecast.geo.grid import Grid

# Of a cell, over the whole width of a map.
_TOLERANCE = 0.01


@dataclass(frozen=True)
class Mosaic:
    grid: Grid
    places: list[list[Window]]
    """Where each map lies in it: twice, if the mosaic goes round the globe and cuts it in two."""

    def overlaps(self, index: int, window: Window) -> list[Window]:
        """The window in the rows and columns of one map, for each of its places that it meets."""
        left, top, width, height = window.flatten()
        return [
            Window(left - place.col_off, top - place.row_off, width, height)
            for place in self.places[index]
            if -width < left - place.col_off < place.width
            and -height < top - place.row_off < place.height
        ]


def _cells_per_turn(grid: Grid) -> int | None:
    t = grid.transform
    if grid.crs is None or not grid.crs.is_geographic or t.b or t.d or t.a <= 0:
        return None
    return round(360 / t.a) if abs(360 / t.a - round(360 / t.a)) < _TOLERANCE else None


def start_in(grid: Grid, other: Grid) -> tuple[int, int] | None:
    """The row and column of `other` at which `grid` starts, however far off, if cells coincide."""
    if not same_crs(grid.crs, other.crs):
        return None
    corners = np.array([[0, 0], [grid.width, 0], [0, grid.height]])
    moved = np.array([~other.transform @ (grid.transform @ tuple(one)) for one in corners])
    column, row = start = moved[0].round()
    return (int(row), int(column)) if np.abs(moved - corners - start).max() < _TOLERANCE else None


def mosaic_of(grids: Sequence[Grid]) -> Mosaic:
    """The narrowest grid that holds them all. Raises ValueError unless their cells coincide."""
    starts = [start_in(grid, grids[0]) for grid in grids]
    if None in starts:
        raise ValueError(starts.index(None))
    tops, lefts = np.array(starts).T
    heights, widths = np.array([(grid.height, grid.width) for grid in grids]).T
    first, turn = lefts.min(), _cells_per_turn(grids[0])
    width = (lefts + widths).max() - first
    if turn:
        # Any map's western edge may be the mosaic's.
        spans = {left: ((lefts - left) % turn + widths).max() for left in sorted(lefts)}
        first = min(spans, key=lambda left: min(spans[left], turn))
        lefts, width = first + (lefts - first) % turn, min(spans[first], turn)
    top, height = tops.min(), (tops + heights).max() - tops.min()
    places = [
        [
            Window(int(left - first - shift), int(row - top), grid.width, grid.height)
            for shift in ((0, turn) if turn and left - first + grid.width > width else (0,))
        ]
        for row, left, grid in zip(tops, lefts, grids, strict=True)
    ]
    return Mosaic(grids[0].part(Window(int(first), int(top), int(width), int(height))), places)

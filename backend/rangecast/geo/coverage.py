"""The exact share of each cell that polygons cover."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import CRS
from rasterio.windows import Window
from scipy.sparse import csr_array

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.grid import Grid
from rangecast.geo.regions import KM_PER_DEGREE, Shapes, polygons_in, widened

# Over this many degrees, an edge bends by about half a metre in a projection.
_STEP = 0.05
_ROUNDING = 1e-9
_MOST_COVERED_CELLS = 20_000_000


@dataclass(frozen=True)
class Cover:
    """One shape within one window. `values[cover.cells]` lines up with `share`."""

    index: int
    cells: tuple[slice, slice]
    share: Floats


@dataclass(frozen=True)
class CoveredAreas:
    """For some shapes, the area that each covers of each of a window's cells."""

    shapes: list[int]
    areas: csr_array

    def of(self, cells: Bools) -> Floats:
        """The area of these cells in each shape."""
        return np.asarray(self.areas @ cells.ravel())


class Coverage:
    """Valid polygons in degrees, laid on a grid. They may overlap. Threads may share it."""

    def __init__(self, shapes: Sequence[shapely.Geometry], grid: Grid) -> None:
        if grid.crs is None:
            raise InputError("The layers have no CRS, so no polygon can be placed. Give them one.")
        place = _on_degrees if grid.crs.is_geographic else _on_projection
        parts, self._owner = place(*polygons_in(shapes), grid, grid.crs)
        self._parts = shapely.orient_polygons(parts)
        self._boxes = shapely.bounds(self._parts).reshape(-1, 4)

    @property
    def on_grid(self) -> Ints:
        """The shapes that may reach the grid."""
        return np.unique(self._owner)

    def within(self, window: Window) -> Iterator[Cover]:
        """Each shape that reaches the window, in order."""
        corner = np.array([window.col_off, window.row_off])
        size = (window.width, window.height)
        low = np.floor(self._boxes[:, :2] - corner).clip(0, size).astype(int)
        high = np.ceil(self._boxes[:, 2:] - corner).clip(0, size).astype(int)
        near = np.flatnonzero((high > low).all(1))
        near = near[np.argsort(self._owner[near], kind="stable")]
        owners, starts = np.unique(self._owner[near], return_index=True)
        for index, own in zip(owners, np.split(near, starts[1:]), strict=False):
            (left, top), (right, bottom) = low[own].min(0), high[own].max(0)
            xy, ring = shapely.get_coordinates(
                shapely.get_rings(self._parts[own]), return_index=True
            )
            xy, joined = xy - corner - (left, top), ring[1:] == ring[:-1]
            share = _shares(xy[:-1][joined], xy[1:][joined], right - left, bottom - top)
            if share.any():
                yield Cover(int(index), (slice(top, bottom), slice(left, right)), share)

    def areas(self, window: Window, cell_areas: Floats) -> Iterator[CoveredAreas]:
        """The shapes that reach the window: all at once, unless very many overlap."""
        numbers = np.arange(cell_areas.size, dtype=np.int32).reshape(cell_areas.shape)
        covers = self.within(window)
        while True:
            shapes, cells, areas, starts = [], [], [], [0]
            for cover in covers:
                inside = cover.share > 0
                shapes.append(cover.index)
                cells.append(numbers[cover.cells][inside])
                areas.append((cell_areas[cover.cells] * cover.share)[inside])
                starts.append(starts[-1] + len(cells[-1]))
                if starts[-1] > _MOST_COVERED_CELLS:
                    break
            if not shapes:
                return
            parts = np.concatenate(areas), np.concatenate(cells), starts
            yield CoveredAreas(shapes, csr_array(parts, shape=(len(shapes), cell_areas.size)))

    def total(self, window: Window) -> Floats:
        """The shares of all shapes added up. Merge shapes first to count overlaps once."""
        total = np.zeros((window.height, window.width))
        for cover in self.within(window):
            total[cover.cells] += cover.share
        return total


def _shares(start: Floats, end: Floats, width: int, height: int) -> Floats:
    """By Green's theorem: each edge adds or takes away the area to its right, row by row."""
    low, high = np.minimum(start, end), np.maximum(start, end)
    matter = (high[:, 1] > 0) & (low[:, 1] < height) & (low[:, 0] < width)
    start, run, low, high = start[matter], (end - start)[matter], low[matter], high[matter]
    every = np.arange(len(start))
    edges, along = [every, every], [np.zeros(len(every)), np.ones(len(every))]
    for axis, size in enumerate((width, height)):
        first = np.maximum(np.floor(low[:, axis]) + 1, 0)
        crossed = (np.minimum(np.ceil(high[:, axis]), size + 1) - first).clip(0).astype(int)
        edge = np.repeat(every, crossed)
        line = first[edge] + np.arange(len(edge)) - (np.cumsum(crossed) - crossed)[edge]
        edges.append(edge)
        along.append((line - start[edge, axis]) / run[edge, axis])
    edge, at = np.concatenate(edges), np.concatenate(along)
    order = np.lexsort((at, edge))
    edge, at = edge[order], at[order]
    # Between two crossings, an edge lies within one cell.
    x, y = (start[edge[1:]] + run[edge[1:]] * ((at[1:] + at[:-1]) / 2)[:, None]).T
    rise = -run[edge[1:], 1] * np.diff(at)
    kept = (edge[1:] == edge[:-1]) & (y >= 0) & (y < height)
    x, rise = x[kept].clip(0, width), rise[kept]
    cell = y[kept].astype(int) * (width + 2) + x.astype(int)
    steps = np.bincount(
        np.append(cell, cell + 1),
        np.append(rise * (1 - x % 1), rise * (x % 1)),
        height * (width + 2),
    )
    share = steps.reshape(height, -1)[:, :width].cumsum(1, dtype=float)
    share[share < _ROUNDING] = 0
    return share.clip(max=1)


def _on_degrees(parts: Shapes, owner: Ints, grid: Grid, crs: CRS) -> tuple[Shapes, Ints]:
    t = grid.transform
    coarse = t.b == t.d == 0 and abs(t.e) > _STEP

    def in_cells(xy: Floats, turn: int) -> Floats:
        x, y = transform(xy[:, 0], xy[:, 1], WGS84, crs)
        x = xy[:, 0] + wrap_longitude(x - xy[:, 0]) + turn
        column, row = ~t @ (x, y)
        if coarse:
            # More of a cell's area lies in its half nearer the equator.
            top, bottom = (
                np.sin(np.radians((t.f + t.e * (np.floor(row) + side)).clip(-90, 90)))
                for side in (0, 1)
            )
            span = np.where(bottom == top, np.inf, bottom - top)
            row = np.floor(row) + (np.sin(np.radians(y)) - top) / span
        return np.column_stack([column, row])

    west, _, east, _ = grid.bounds
    boxes, placed, owners = shapely.bounds(parts).reshape(-1, 4), [], []
    for turn in (-360, 0, 360):
        near = (boxes[:, 0] + turn < east + 3) & (boxes[:, 2] + turn > west - 3)
        own = shapely.segmentize(parts[near], _STEP) if coarse else parts[near]
        placed.append(shapely.transform(own, lambda xy, turn=turn: in_cells(xy, turn)))
        owners.append(owner[near])
    return np.concatenate(placed), np.concatenate(owners)


def _on_projection(parts: Shapes, owner: Ints, grid: Grid, crs: CRS) -> tuple[Shapes, Ints]:
    """Only what is near the grid is projected, in pieces that do not cross the projection's cut."""

    def in_cells(xy: Floats) -> Floats:
        x, y = transform(xy[:, 0], xy[:, 1], WGS84, crs)
        if np.isnan(x).any():
            raise InputError(
                "Some polygons reach beyond what the layers' projection can show. Clip them to "
                "the map in a GIS."
            )
        return np.column_stack(~grid.transform @ (x, y))

    bounds = grid.lonlat_bounds or (-180, -90, 180, 90)
    west, south, east, north = widened(bounds, 0.05 * KM_PER_DEGREE * (bounds[3] - bounds[1]))
    cut = float(wrap_longitude(np.array(_central_longitude(crs) + 180)))
    placed, owners = [], []
    for turn in (0, 360):
        for left, right in ((-180, cut - _ROUNDING), (cut + _ROUNDING, cut + 360 - _ROUNDING)):
            left, right = max(left, west - turn), min(right, east - turn)
            if left < right:
                box = shapely.box(left, south, right, north)
                pieces, source = polygons_in(shapely.intersection(parts, box))
                placed.append(shapely.transform(shapely.segmentize(pieces, _STEP), in_cells))
                owners.append(owner[source])
    return np.concatenate(placed), np.concatenate(owners)


def _central_longitude(crs: CRS) -> float:
    operation = (crs.source_crs or crs if crs.is_bound else crs).coordinate_operation
    for one in operation.params if operation else ():
        if one.name.lower().startswith("longitude of"):
            return float(np.degrees(float(one.value) * one.unit_conversion_factor))
    return 0.0

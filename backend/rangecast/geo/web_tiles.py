"""A raster's values at the pixels of a web-map tile.

Pixels find their cells as records do, so a tile shows what a click on it reports, across 180° too.
Setting up GDAL's warper for each tile would cost more than all of this, and holds the GIL.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import product
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache
from rasterio.io import DatasetReader

from rangecast.arrays import Floats
from rangecast.geo.crs import WGS84, Bounds, same_crs, transform
from rangecast.geo.files import grid_of, open_raster
from rangecast.geo.grid import Grid

SIZE = 256
_LATTICE = np.linspace(0, SIZE, 17)
_PIXELS = np.arange(SIZE) + 0.5
# Interpolates from the lattice to the pixels.
_SPREAD = np.array(
    [np.interp(_PIXELS, _LATTICE, hat) for hat in np.eye(len(_LATTICE))], np.float32
).T
# Neighbouring tiles and zooms share blocks. An open file would cache them too, but would keep a
# deleted result on the disk.
_BLOCK = 256
_blocks: LRUCache[tuple[Path, int, int, int], Floats] = LRUCache(64 * 2**20, lambda b: b.nbytes)
_blocks_lock = Lock()


@lru_cache(maxsize=512)
def _layout(path: Path) -> tuple[Grid, list[int]]:
    """A file's grid, and its overviews' factors. Stored files never change."""
    with open_raster(path) as file:
        return grid_of(file), file.overviews(1)


def _open(path: Path, level: int) -> DatasetReader:
    """Level 0 is the full grid, and the others are its overviews."""
    overview = {"overview_level": level - 1} if level else {}
    return open_raster(path, None, GEOREF_SOURCES="NONE", **overview)


@lru_cache(maxsize=2048)
def _shape(path: Path, level: int) -> tuple[int, int]:
    with _open(path, level) as file:
        return file.height, file.width


def _degrees(z: int, x: int, y: int, pixels: Floats) -> tuple[Floats, Floats]:
    longitude = (x + pixels / SIZE) / 2**z * 360 - 180
    return longitude, np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * (y + pixels / SIZE) / 2**z))))


def tile_bounds(z: int, x: int, y: int) -> Bounds:
    (west, east), (north, south) = _degrees(z, x, y, np.array([0.0, SIZE]))
    return west, south, east, north


def _cells(grid: Grid, z: int, x: int, y: int, pixels: Floats) -> Floats:
    """The fractional rows and columns under a square of pixel positions."""
    if grid.crs is None:
        raise ValueError("Tiles need a CRS.")
    east, north = np.meshgrid(*_degrees(z, x, y, pixels))
    return np.array(grid.row_and_column(*transform(east, north, WGS84, grid.crs)))


def _pixel_cells(grid: Grid, z: int, x: int, y: int) -> tuple[Floats, Sequence[Floats], float]:
    """An origin, the pixels' rows and columns from it, and how many cells a pixel spans."""
    if same_crs(grid.crs, WGS84) and grid.transform.b == grid.transform.d == 0:
        # Rows follow latitude alone, and columns longitude, so one line of each is enough.
        rows, columns = grid.row_and_column(*_degrees(z, x, y, _PIXELS))
        span = min(np.abs(np.diff(rows)).mean(), 360 / (SIZE * 2**z * abs(grid.transform.a)))
        return np.zeros(2), (rows[:, None], columns), float(span)
    lattice = _cells(grid, z, x, y, _LATTICE)
    step = np.min([np.hypot(*np.diff(lattice, axis=axis)).mean() for axis in (1, 2)])
    bend = np.max([np.abs(np.diff(lattice, 2, axis=axis)).max() for axis in (1, 2)])
    # Interpolation errs by an eighth of the bend: here, by under a tenth of a pixel.
    if bend < 0.025 * step:
        origin = np.floor(lattice.min(axis=(1, 2), keepdims=True))
        cells = _SPREAD @ (lattice - origin).astype(np.float32) @ _SPREAD.T
        return origin.ravel(), list(cells), step / _LATTICE[1]
    exact = np.nan_to_num(_cells(grid, z, x, y, _PIXELS), nan=-1)
    inside = (exact.min(axis=0) >= 0) & (exact[0] < grid.height) & (exact[1] < grid.width)
    spans = np.hypot(*np.diff(exact))[inside[:, 1:]]
    return np.zeros(2), list(exact), float(np.median(spans)) if len(spans) else np.inf


def _bordered_window(path: Path, level: int, rows: range, columns: range) -> Floats:
    """These cells, inside a border of NaN."""
    window: Floats = np.full((len(rows) + 2, len(columns) + 2), np.nan, np.float32)
    starts = (range(one.start // _BLOCK * _BLOCK, one.stop, _BLOCK) for one in (rows, columns))
    with ExitStack() as closing:
        file = None
        for top, left in product(*starts):
            with _blocks_lock:
                block = _blocks.get(key := (path, level, top, left))
            if block is None:
                file = file or closing.enter_context(_open(path, level))
                spans = (top, top + _BLOCK), (left, left + _BLOCK)
                block = file.read(1, window=spans, out_dtype="float32")
                block[block == file.nodata] = np.nan
                with _blocks_lock:
                    _blocks[key] = block
            down, across = top - rows.start, left - columns.start
            part = block[max(0, -down) : rows.stop - top, max(0, -across) : columns.stop - left]
            window[1 + max(0, down) :, 1 + max(0, across) :][: len(part), : part.shape[1]] = part
    return window


def tile_values(path: Path, z: int, x: int, y: int) -> Floats:
    """SIZE × SIZE values, from the overview that suits the zoom; NaN where there are none."""
    grid, factors = _layout(path)
    origin, cells, cells_per_pixel = _pixel_cells(grid, z, x, y)
    level = sum(factor <= cells_per_pixel for factor in factors)
    spans, indices = [], []
    for start, offsets, size, full in zip(
        origin, cells, _shape(path, level), (grid.height, grid.width), strict=True
    ):
        scale = size / full
        first, last = (
            int(min(max((start + end) * scale, 0), size - 1))
            for end in (offsets.min(), offsets.max())
        )
        spans.append(range(first, last + 1))
        # Counted from the border, where outside pixels land.
        offsets *= scale
        offsets += float(start * scale - first + 1)
        indices.append(offsets.clip(0, last - first + 2, out=offsets).astype(np.int32))
    window, (rows, columns) = _bordered_window(path, level, *spans), indices
    if columns.ndim == 1:
        return window.take(columns, axis=1).take(rows[:, 0], axis=0)
    return np.asarray(window.take(rows * window.shape[1] + columns))

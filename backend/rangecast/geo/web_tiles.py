"""A raster's values at the pixels of a web-map tile.

Pixels find their cells as records do, so a tile shows what a click on it reports, across 180° too.
Setting up GDAL's warper for each tile would cost more than all of this, and holds the GIL.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

from rangecast.arrays import Floats
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.files import grid_of, open_raster
from rangecast.geo.grid import Grid

SIZE = 256
_LATTICE = np.linspace(0, SIZE, 17)
_PIXELS = np.arange(SIZE) + 0.5
# Interpolates from the lattice to the pixels.
_SPREAD = np.array(
    [np.interp(_PIXELS, _LATTICE, hat) for hat in np.eye(len(_LATTICE))], np.float32
).T


@lru_cache(maxsize=512)
def _layout(path: Path) -> tuple[Grid, list[int]]:
    """A file's grid, and its overviews' factors. Stored files never change."""
    with open_raster(path) as file:
        return grid_of(file), file.overviews(1)


def _cells(grid: Grid, z: int, x: int, y: int, pixels: Floats) -> Floats:
    """The fractional rows and columns under a square of pixel positions."""
    if grid.crs is None:
        raise ValueError("Tiles need a CRS.")
    longitude = (x + pixels / SIZE) / 2**z * 360 - 180
    latitude = np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * (y + pixels / SIZE) / 2**z))))
    east, north = np.meshgrid(longitude, latitude)
    return np.array(grid.row_and_column(*transform(east, north, WGS84, grid.crs)))


def _pixel_cells(grid: Grid, z: int, x: int, y: int) -> tuple[Floats, Floats, float]:
    """An origin, each pixel's row and column from it, and how many cells a pixel spans."""
    lattice = _cells(grid, z, x, y, _LATTICE)
    step = np.min([np.hypot(*np.diff(lattice, axis=axis)).mean() for axis in (1, 2)])
    bend = np.max([np.abs(np.diff(lattice, 2, axis=axis)).max() for axis in (1, 2)])
    # Interpolation errs by an eighth of the bend: here, by under a tenth of a pixel.
    if bend < 0.025 * step:
        origin = np.floor(lattice.min(axis=(1, 2), keepdims=True))
        return (
            origin,
            _SPREAD @ (lattice - origin).astype(np.float32) @ _SPREAD.T,
            step / _LATTICE[1],
        )
    exact = np.nan_to_num(_cells(grid, z, x, y, _PIXELS), nan=-1)
    inside = (exact.min(axis=0) >= 0) & (exact[0] < grid.height) & (exact[1] < grid.width)
    spans = np.hypot(*np.diff(exact))[inside[:, 1:]]
    return np.zeros((2, 1, 1)), exact, float(np.median(spans)) if len(spans) else np.inf


def tile_values(path: Path, z: int, x: int, y: int) -> Floats:
    """SIZE × SIZE values, from the overview that suits the zoom; NaN where there are none."""
    grid, factors = _layout(path)
    origin, cells, cells_per_pixel = _pixel_cells(grid, z, x, y)
    coarser = sum(factor <= cells_per_pixel for factor in factors)
    level = {"overview_level": coarser - 1} if coarser else {}
    with open_raster(path, None, GEOREF_SOURCES="NONE", **level) as file:
        spans, indices = [], []
        for start, offsets, size, full in zip(
            origin.ravel(), cells, file.shape, (grid.height, grid.width), strict=True
        ):
            scale = size / full
            first = int(np.clip((start + offsets.min()) * scale, 0, size - 1))
            last = int(np.clip((start + offsets.max()) * scale, 0, size - 1))
            spans.append((first, last + 1))
            # Counted from a border of no data around the window, where outside pixels land.
            offsets *= scale
            offsets += float(start * scale - first + 1)
            indices.append(offsets.clip(0, last - first + 2, out=offsets).astype(np.int32))
        window = file.read(1, window=tuple(spans), out_dtype="float32")
        window[window == file.nodata] = np.nan
    bordered: Floats = np.pad(window, 1, constant_values=np.nan)
    return np.asarray(bordered.take(indices[0] * bordered.shape[1] + indices[1]))

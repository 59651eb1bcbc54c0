"""One band's values on any grid: cut out where the cells coincide, otherwise warped."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.enums import MaskFlags, Resampling
from rasterio.errors import RasterioIOError
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError
from rangecast.geo.areas import typical_cell_area
from rangecast.geo.block_means import block_means, probes_along, split, whole_factor
from rangecast.geo.crs import transform
from rangecast.geo.files import open_raster
from rangecast.geo.grid import OUTSIDE, Grid

# What files that declare no no-data value use for it.
_CUSTOMARY_NO_DATA = {"int16": -32768, "uint16": 65535, "int32": -(2**31), "uint32": 2**32 - 1}
_ANY_TYPES_NO_DATA = -9999
# Headers often round float32's lowest value, so that it no longer equals the cells'.
_HUGE = 1e30


@dataclass(frozen=True)
class Layer:
    """One band of a raster file."""

    name: str
    path: Path
    band: int
    grid: Grid
    categorical: bool = False
    tiled: bool = True
    overview: int | None = None
    """Which of the file's overviews to read instead, counting from 0. `grid` is then its own."""


BLANK, _NO_FILE = "constant (no layers)", Path(os.devnull)


def blank_layer(grid: Grid) -> Layer:
    """0 everywhere. It gives a model without predictors its cells."""
    return Layer(BLANK, _NO_FILE, 1, grid)


@dataclass(frozen=True)
class _Coding:
    """How a band's numbers are stored."""

    markers: list[float]
    masked: bool
    scale: float
    offset: float

    @classmethod
    def of(cls, file: rasterio.DatasetReader, layer: Layer) -> "_Coding":
        index = layer.band - 1
        return cls(
            [marker for marker in _no_data(file, layer) if abs(marker) <= 2 * _HUGE],
            MaskFlags.per_dataset in file.mask_flag_enums[index],
            file.scales[index],
            file.offsets[index],
        )


@dataclass(frozen=True)
class _Probe:
    """A finer layer as seen at `side` × `side` points in each cell."""

    view: WarpedVRT
    side: int


class Reader:
    """One thread's open files."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._open = ExitStack()
        self._files: dict[Path, rasterio.DatasetReader] = {}
        self._views: dict[tuple[Path, int], WarpedVRT | tuple[int, int]] = {}
        self._codings: dict[tuple[Path, int], _Coding] = {}
        self._probes: dict[tuple[Path, int], _Probe] = {}
        self._finer: dict[tuple[Path, int], tuple[Reader, int] | None] = {}

    def read(self, layer: Layer, window: Window) -> Floats:
        """NaN where the layer has no data. The window may reach beyond the grid."""
        if layer.path == _NO_FILE:
            return np.zeros((window.height, window.width), np.float32)
        if (key := (layer.path, layer.band)) not in self._finer:
            factor = 0 if layer.categorical else whole_factor(layer.grid, self._grid)
            self._finer[key] = (Reader(split(self._grid, factor)), factor) if factor else None
        if finer := self._finer[key]:
            return block_means(partial(finer[0].read, layer), window, finer[1])
        if layer.path not in self._files:
            level = {} if layer.overview is None else {"overview_level": layer.overview}
            self._files[layer.path] = open_raster(layer.path, None, **level)
            self._open.callback(self._files[layer.path].close)
        file = self._files[layer.path]
        if key not in self._views:
            self._codings[key] = _Coding.of(file, layer)
            self._views[key] = self._grid.offset_in(layer.grid) or self._resampled(layer, file)
        view = self._views[key]
        source, grid, (down, across) = (
            (file, layer.grid, view) if isinstance(view, tuple) else (view, self._grid, (0, 0))
        )
        top, height, width = window.row_off + down, window.height, window.width
        values = np.empty((0, 0), np.float32)
        within = 0 <= window.col_off + across <= grid.width - width
        for turn in (-1, 0, 1) if not within and grid.encircles else (0,):
            left = window.col_off + across + turn * grid.width
            rows = max(top, 0), min(top + height, grid.height)
            columns = max(left, 0), min(left + width, grid.width)
            if rows[0] < rows[1] and columns[0] < columns[1]:
                part = Window(columns[0], rows[0], columns[1] - columns[0], rows[1] - rows[0])
                found = self._cells(layer, file, source, part)
                if key in self._probes and not np.isnan(found).all():
                    found[~self._mostly_covered(layer, file, self._probes[key], part)] = np.nan
                if found.shape == (height, width):
                    return found
                if not values.size:
                    values = np.full((height, width), np.nan, np.float32)
                values[rows[0] - top : rows[1] - top, columns[0] - left : columns[1] - left] = found
        return values if values.size else np.full((height, width), np.nan, np.float32)

    def _cells(
        self, layer: Layer, file: rasterio.DatasetReader, view: WarpedVRT, window: Window
    ) -> Floats:
        coding = self._codings[layer.path, layer.band]
        try:
            stored = view.read(layer.band, window=window)
            with np.errstate(over="ignore"):
                values: Floats = stored.astype(np.float32, copy=False)
            if view is file and coding.masked:
                values[file.read_masks(layer.band, window=window) == 0] = np.nan
        except RasterioIOError:
            raise InputError(
                f"The file of layer “{layer.name}” is damaged or cut short. "
                "Download or export it again."
            ) from None
        missing = (values < -_HUGE) | (values > _HUGE)
        for marker in coding.markers:
            missing |= stored == marker
        if missing.all():
            values.fill(np.nan)
        elif missing.any():
            np.copyto(values, np.float32(np.nan), where=missing)
        if (coding.scale, coding.offset) != (1, 0):
            values = (values.astype(float) * coding.scale + coding.offset).astype(np.float32)
        return values

    def _mostly_covered(
        self, layer: Layer, file: rasterio.DatasetReader, probe: _Probe, window: Window
    ) -> Bools:
        """GDAL gives a value to a cell with any data at all, which would widen every coast."""
        fine = Window(*(probe.side * number for number in window.flatten()))
        known = ~np.isnan(self._cells(layer, file, probe.view, fine))
        by_row = known.reshape(window.height, probe.side, -1).sum(axis=1, dtype=np.uint8)
        count = sum(by_row[:, column :: probe.side] for column in range(probe.side))
        return np.asarray(count > probe.side**2 // 2)

    def _resampled(self, layer: Layer, file: rasterio.DatasetReader) -> WarpedVRT:
        own, wanted = _cell_area_at(layer.grid, self._grid), typical_cell_area(self._grid)
        if not own < wanted / 2:
            return self._warped(layer, file, Resampling.nearest)
        side = probes_along(wanted / own if own else np.inf)
        view = self._warped(layer, file, Resampling.nearest, side)
        self._probes[layer.path, layer.band] = _Probe(view, side)
        return self._warped(
            layer, file, Resampling.mode if layer.categorical else Resampling.average
        )

    def _warped(
        self, layer: Layer, file: rasterio.DatasetReader, resampling: Resampling, split: int = 1
    ) -> WarpedVRT:
        """Onto the grid, with each of its cells cut into `split` × `split`."""
        # GDAL warps only between named systems; for two plain grids any one will do.
        source, target = (
            grid.crs.to_wkt() if grid.crs else "EPSG:3857" for grid in (layer.grid, self._grid)
        )
        if layer.grid.wraps or self._grid.wraps:
            source = layer.grid.warping_crs
        # It takes one marker only, and a raster's corner is where its marker usually shows.
        markers, corner = (
            _no_data(file, layer),
            file.read(layer.band, window=((0, 1), (0, 1))).item(),
        )
        warped = WarpedVRT(
            file,
            src_crs=source,
            src_nodata=corner if corner in markers else markers[0],
            crs=target,
            transform=self._grid.transform @ Affine.scale(1 / split),
            width=self._grid.width * split,
            height=self._grid.height * split,
            resampling=resampling,
            dtype="float32",
            nodata=np.nan,
            tolerance=0.001,
            UNIFIED_SRC_NODATA="NO",
        )
        self._open.callback(warped.close)
        return warped

    def close(self) -> None:
        self._open.close()
        for reader, _ in filter(None, self._finer.values()):
            reader.close()


def overview_for(layer: Layer, grid: Grid) -> Layer:
    """The layer's overview whose cells are most like the grid's, or else the layer itself."""
    if layer.path == _NO_FILE:
        return layer
    with open_raster(layer.path) as file:
        factors = np.array(file.overviews(layer.band), float)
    own, wanted = _cell_area_at(layer.grid, grid), typical_cell_area(grid)
    if (level := int(np.count_nonzero(own * factors**2 < 2 * wanted)) - 1) < 0:
        return layer
    with open_raster(layer.path, None, overview_level=level) as file:
        height, width = file.shape
    scale = Affine.scale(layer.grid.width / width, layer.grid.height / height)
    coarse = Grid(layer.grid.crs, layer.grid.transform @ scale, width, height)
    return replace(layer, grid=coarse, overview=level)


def _cell_area_at(grid: Grid, other: Grid) -> float:
    """The area of a cell of `grid` in the middle of `other`: degrees shrink towards the poles."""
    if grid.crs is None or other.crs is None:
        return typical_cell_area(grid)
    middle = other.position(np.array([other.height / 2]), np.array([other.width / 2]))
    (cell,) = grid.cell_at(*transform(*middle, other.crs, grid.crs))
    window = Window(cell % grid.width, cell // grid.width, 1, 1)
    return typical_cell_area(grid if cell == OUTSIDE else grid.part(window))


def _no_data(file: rasterio.DatasetReader, layer: Layer) -> list[float]:
    if (declared := file.nodatavals[layer.band - 1]) is not None:
        return [float(declared)]
    extreme = _CUSTOMARY_NO_DATA.get(file.dtypes[layer.band - 1])
    return [_ANY_TYPES_NO_DATA] if extreme is None else [extreme, _ANY_TYPES_NO_DATA]

"""Layers on one grid, read window by window so that memory does not grow with the raster."""

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import rasterio
from rasterio.enums import MaskFlags, Resampling
from rasterio.errors import RasterioIOError
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from rangecast.arrays import Bools, Columns, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.areas import typical_cell_area
from rangecast.geo.files import open_raster
from rangecast.geo.grid import OUTSIDE, Grid
from rangecast.parallel import ordered_map
from rangecast.progress import SILENT, Progress

Result = TypeVar("Result")

WINDOW_SIDE = 512
GDAL_CACHE_BYTES = 128 * 2**20
# What files that declare no no-data value use for it.
_CUSTOMARY_NO_DATA = {"int16": -32768, "uint16": 65535, "int32": -(2**31), "uint32": 2**32 - 1}
_ANY_TYPES_NO_DATA = -9999


@dataclass(frozen=True)
class Layer:
    """One band of a raster file."""

    name: str
    path: Path
    band: int
    grid: Grid
    categorical: bool = False
    tiled: bool = True


@dataclass(frozen=True)
class Patch:
    """The layers' values in one window; NaN where a layer has no data."""

    window: Window
    values: Columns

    def complete(self) -> Bools:
        """The cells where every layer has data. Only these are modelled and mapped."""
        complete = np.ones((self.window.height, self.window.width), dtype=bool)
        for values in self.values.values():
            complete &= ~np.isnan(values)
        return complete


@dataclass(frozen=True)
class Stack:
    """Layers as they appear on `grid`; those stored on another grid are warped as they are read."""

    layers: Sequence[Layer]
    grid: Grid

    @property
    def window_shape(self) -> tuple[int, int]:
        """Squares for tiled files; whole rows for striped ones, or each strip is decoded often."""
        if all(layer.tiled for layer in self.layers):
            return WINDOW_SIDE, WINDOW_SIDE
        return max(1, WINDOW_SIDE**2 // self.grid.width), self.grid.width

    def windows(self) -> list[Window]:
        return self.grid.windows(*self.window_shape)

    def scan(
        self,
        work: Callable[[Patch], Result],
        *,
        threads: int = 1,
        progress: Progress = SILENT,
        windows: Sequence[Window] | None = None,
    ) -> Generator[Result, None, None]:
        """Apply `work` to each window, in order. All map work goes through here."""
        windows = self.windows() if windows is None else windows
        # A GDAL data set serves one thread at a time.
        readers: dict[int, _Reader] = {}

        def read_and_work(window: Window) -> Result:
            thread = threading.get_ident()
            if thread not in readers:
                readers[thread] = _Reader(self.grid)
            values = {layer.name: readers[thread].read(layer, window) for layer in self.layers}
            return work(Patch(window, values))

        rasterio.env.set_gdal_config("GDAL_CACHEMAX", GDAL_CACHE_BYTES)
        try:
            with closing(ordered_map(read_and_work, windows, threads)) as results:
                for done, result in enumerate(results, 1):
                    yield result
                    progress(done / len(windows))
        finally:
            for reader in readers.values():
                reader.close()

    def values_at(self, cells: Ints, *, threads: int = 1) -> Columns:
        """Each layer's value in the given cells, from the very windows that maps are made of."""
        height, width = self.window_shape
        rows, columns = np.divmod(cells, self.grid.width)
        owner = rows // height * -(-self.grid.width // width) + columns // width
        order = np.flatnonzero(cells != OUTSIDE)
        order = order[np.argsort(owner[order], kind="stable")]
        needed, starts = np.unique(owner[order], return_index=True)
        every_window = self.windows()
        patches = self.scan(
            lambda patch: patch, threads=threads, windows=[every_window[i] for i in needed]
        )
        found: Columns = {
            layer.name: np.full(len(cells), np.nan, np.float32) for layer in self.layers
        }
        for patch, points in zip(patches, np.split(order, starts)[1:], strict=True):
            at = rows[points] - patch.window.row_off, columns[points] - patch.window.col_off
            for name, values in patch.values.items():
                found[name][points] = values[at]
        return found


class _Reader:
    """One thread's open files."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._open = ExitStack()
        self._files: dict[Path, rasterio.DatasetReader] = {}
        self._views: dict[str, rasterio.DatasetReader | WarpedVRT] = {}

    def read(self, layer: Layer, window: Window) -> Floats:
        if layer.path not in self._files:
            self._files[layer.path] = open_raster(layer.path)
            self._open.callback(self._files[layer.path].close)
        file, index = self._files[layer.path], layer.band - 1
        if layer.name not in self._views:
            self._views[layer.name] = self._view(layer, file)
        view = self._views[layer.name]
        try:
            stored = view.read(layer.band, window=window)
            with np.errstate(over="ignore"):
                values: Floats = stored.astype(np.float32)
            if view is file and MaskFlags.per_dataset in file.mask_flag_enums[index]:
                values[file.read_masks(layer.band, window=window) == 0] = np.nan
        except RasterioIOError:
            raise InputError(
                f"The file of layer “{layer.name}” is damaged or cut short. "
                "Download or export it again."
            ) from None
        # Headers often round float32's lowest value, so that it no longer equals the cells'.
        values[np.abs(values) > 1e30] = np.nan
        for marker in _no_data(file, layer):
            values[stored == marker] = np.nan
        scale, offset = file.scales[index], file.offsets[index]
        if (scale, offset) != (1, 0):
            values = (values.astype(float) * scale + offset).astype(np.float32)
        return values

    def _view(self, layer: Layer, file: rasterio.DatasetReader) -> rasterio.DatasetReader:
        if layer.grid.matches(self._grid):
            return file
        resampling = Resampling.nearest
        if typical_cell_area(layer.grid) < typical_cell_area(self._grid) / 2:
            resampling = Resampling.mode if layer.categorical else Resampling.average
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
            transform=self._grid.transform,
            width=self._grid.width,
            height=self._grid.height,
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


def _no_data(file: rasterio.DatasetReader, layer: Layer) -> list[float]:
    if (declared := file.nodatavals[layer.band - 1]) is not None:
        return [float(declared)]
    extreme = _CUSTOMARY_NO_DATA.get(file.dtypes[layer.band - 1])
    return [_ANY_TYPES_NO_DATA] if extreme is None else [extreme, _ANY_TYPES_NO_DATA]

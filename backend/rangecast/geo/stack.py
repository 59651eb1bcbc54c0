"""Layers on one grid, read window by window so that memory does not grow with the raster."""

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np
import rasterio
from rasterio.windows import Window

from rangecast.arrays import Bools, Columns, Floats, Ints
from rangecast.geo.crs import Bounds
from rangecast.geo.formulas import Formula
from rangecast.geo.grid import OUTSIDE, Grid
from rangecast.geo.reading import Layer, Reader, overview_for
from rangecast.geo.regions import Region
from rangecast.parallel import ordered_map
from rangecast.progress import SILENT, Progress

Result = TypeVar("Result")

WINDOW_SIDE = 512
_SQUARE = 32
GDAL_CACHE_BYTES = 128 * 2**20


@dataclass(frozen=True)
class Rule:
    """Keeps the cells where a formula is true. Its layers carry the names that it uses."""

    formula: Formula
    layers: Sequence[Layer]


@dataclass(frozen=True)
class Patch:
    """The layers' values in one window; NaN where a layer has no data."""

    window: Window
    values: Columns

    def complete(self) -> Bools:
        """The cells where every layer has data. Only these are modelled and mapped."""
        complete = np.ones(next(iter(self.values.values())).shape, dtype=bool)
        for values in self.values.values():
            complete &= ~np.isnan(values)
        return complete


def compact_order(cells: Bools) -> Ints:
    """The flat indices of the marked cells, in small squares. Like cells are quicker to predict."""
    order = _squares(*cells.shape)
    return order if cells.all() else order[cells.take(order)]


@lru_cache(maxsize=8)
def _squares(height: int, width: int) -> Ints:
    rows, columns = np.ogrid[:height, :width]
    square = rows // _SQUARE * width + columns // _SQUARE
    order = np.argsort(square, axis=None, kind="stable")
    order.flags.writeable = False
    return order


@dataclass(frozen=True)
class Stack:
    """Layers as they appear on `grid`; those stored on another grid are warped as they are read.

    Layers that share a name, such as time slices or tiles, are blended into one. Cells outside
    `region`, or that fail `rule`, have no data.
    """

    layers: Sequence[Layer]
    grid: Grid
    region: Region | None = None
    rule: Rule | None = None

    @cached_property
    def by_name(self) -> dict[str, list[Layer]]:
        return _by_name(self.layers)

    def within(self, region: Region | None, bounds: Bounds | None = None) -> "Stack | None":
        """Cropped to the region, or to `bounds`. None if that leaves no cell."""
        bounds = bounds or (region.bounds if region else None)
        grid = self.grid.cropped(bounds) if bounds else self.grid
        return replace(self, grid=grid, region=region) if grid else None

    def overview(self, factor: int) -> "Stack":
        """Coarser, and read from the files' overviews: quick, but only good for a glance."""
        grid = self.grid.coarsened(factor)

        def coarser(layers: Sequence[Layer]) -> list[Layer]:
            return [overview_for(layer, grid) for layer in layers]

        rule = self.rule and replace(self.rule, layers=coarser(self.rule.layers))
        return Stack(coarser(self.layers), grid, self.region, rule)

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
        margin: int = 0,
    ) -> Generator[Result, None, None]:
        """Apply `work` to each window, in order. All map work goes through here.

        With a margin, a patch's values reach that many cells beyond its window on every side.
        """
        windows = self.windows() if windows is None else windows
        # A GDAL data set serves one thread at a time.
        readers: dict[int, Reader] = {}

        def read_and_work(window: Window) -> Result:
            thread = threading.get_ident()
            if thread not in readers:
                readers[thread] = Reader(self.grid)
            return work(self._patch(readers[thread], window, margin))

        rasterio.env.set_gdal_config("GDAL_CACHEMAX", GDAL_CACHE_BYTES)
        try:
            with closing(ordered_map(read_and_work, windows, threads)) as results:
                for done, result in enumerate(results, 1):
                    yield result
                    progress(done / len(windows))
        finally:
            for reader in readers.values():
                reader.close()

    def _patch(self, reader: Reader, window: Window, margin: int) -> Patch:
        left, top, width, height = window.flatten()
        wide = Window(left - margin, top - margin, width + 2 * margin, height + 2 * margin)

        def read(named: dict[str, list[Layer]]) -> Columns:
            return {
                name: _blend(
                    [reader.read(one, wide) for one in same], categorical=same[0].categorical
                )
                for name, same in named.items()
            }

        kept = inside = self.region.covers(self.grid, wide) if self.region else None
        if inside is not None and not inside.any():
            nothing = np.full(inside.shape, np.nan, np.float32)
            return Patch(window, dict.fromkeys(self.by_name, nothing))
        if self.rule:
            passes = (
                np.nan_to_num(self.rule.formula.evaluate(read(_by_name(self.rule.layers)))) != 0
            )
            kept = passes if inside is None else passes & inside
        values = read(self.by_name)
        if kept is not None:
            for cells in values.values():
                cells[~kept] = np.nan
        return Patch(window, values)

    def values_at(self, cells: Ints, *, threads: int = 1) -> Columns:
        """Each layer's value in the given cells, from the very windows that maps are made of."""
        height, width = self.window_shape
        rows, columns = np.divmod(cells, self.grid.width)
        owner = rows // height * -(-self.grid.width // width) + columns // width
        order = np.flatnonzero(cells != OUTSIDE)
        order = order[np.argsort(owner[order], kind="stable")]
        needed, starts = np.unique(owner[order], return_index=True)
        every_window, groups = self.windows(), np.split(order, starts)[1:]
        windows = [every_window[i] for i in needed]
        # Only warping and outlines could depend on the window.
        if not (self.region or self.rule) and all(self.grid.matches(o.grid) for o in self.layers):
            windows = [_around(rows[points], columns[points]) for points in groups]
        patches = self.scan(lambda patch: patch, threads=threads, windows=windows)
        found: Columns = {name: np.full(len(cells), np.nan, np.float32) for name in self.by_name}
        for patch, points in zip(patches, groups, strict=True):
            at = rows[points] - patch.window.row_off, columns[points] - patch.window.col_off
            for name, values in patch.values.items():
                found[name][points] = values[at]
        return found


def _around(rows: Ints, columns: Ints) -> Window:
    top, left = int(rows.min()), int(columns.min())
    return Window(left, top, int(columns.max()) + 1 - left, int(rows.max()) + 1 - top)


def _by_name(layers: Sequence[Layer]) -> dict[str, list[Layer]]:
    named: dict[str, list[Layer]] = {}
    for layer in layers:
        named.setdefault(layer.name, []).append(layer)
    return named


def _blend(slices: list[Floats], *, categorical: bool) -> Floats:
    """The mean, or the commonest class, of those that have data."""
    if len(slices) == 1:
        return slices[0]
    if categorical:
        classes = np.unique(slices)
        classes = np.append(classes[~np.isnan(classes)], np.float32(np.nan))
        votes = np.array([sum(one == code for one in slices) for code in classes])
        return np.asarray(classes[np.where(votes.any(axis=0), votes.argmax(axis=0), -1)])
    with np.errstate(invalid="ignore"):
        total = sum(np.nan_to_num(one).astype(float) for one in slices)
        return np.asarray(total / sum(~np.isnan(one) for one in slices), np.float32)

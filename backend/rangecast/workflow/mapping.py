"""Predicting over layers, window by window."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats, take
from rangecast.errors import InputError
from rangecast.geo.areas import cell_areas
from rangecast.geo.cog import BYTE_NO_DATA, cog_writer
from rangecast.geo.grid import Grid
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import SILENT, Progress
from rangecast.workflow.model_file import PortableModel


@dataclass
class MapTotals:
    cells: int = 0
    mapped_km2: float = 0.0
    range_km2: float = 0.0
    range_touches_edge: bool = False
    cells_lost: Counter[str] = field(default_factory=Counter)
    """For each layer, the cells that it lacks although another layer has them."""
    novel_cells: Counter[str] = field(default_factory=Counter)
    """For each predictor, the mapped cells with values that training never saw."""

    def add(self, other: "MapTotals") -> None:
        self.cells += other.cells
        self.mapped_km2 += other.mapped_km2
        self.range_km2 += other.range_km2
        self.range_touches_edge |= other.range_touches_edge
        self.cells_lost += other.cells_lost
        self.novel_cells += other.novel_cells


def write_maps(
    portable: PortableModel,
    stack: Stack,
    suitability_path: Path,
    range_path: Path | None = None,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> MapTotals:
    """The stack's layers must carry the predictors' names."""
    model, grid = portable.model, stack.grid

    def predict(patch: Patch) -> tuple[Window, Floats, MapTotals]:
        complete = patch.complete()
        columns = take(patch.values, complete)
        suitability = np.full(complete.shape, np.nan, np.float32)
        suitability[complete] = model.predict(columns)
        part = MapTotals(cells=int(complete.sum()))
        missing = {name: np.isnan(values) for name, values in patch.values.items()}
        nowhere = int(np.logical_and.reduce(list(missing.values())).sum())
        for predictor in portable.predictors:
            part.cells_lost[predictor.name] = int(missing[predictor.name].sum()) - nowhere
            part.novel_cells[predictor.name] = predictor.count_novel(columns[predictor.name])
        if range_path and part.cells:
            suitable = suitability >= model.threshold
            part.range_touches_edge = _on_edge(suitable, patch.window, grid)
            if grid.crs:
                areas = cell_areas(grid, patch.window)
                part.mapped_km2 = float(areas[complete].sum())
                part.range_km2 = float(areas[suitable].sum())
        return patch.window, suitability, part

    totals = MapTotals()
    with ExitStack() as files:
        write = files.enter_context(
            cog_writer(suitability_path, stack, portable.output, threads=threads)
        )
        write_range = range_path and files.enter_context(
            cog_writer(range_path, stack, "range", dtype="uint8", threads=threads)
        )
        for window, suitability, part in stack.scan(predict, threads=threads, progress=progress):
            totals.add(part)
            write(window, suitability)
            if write_range:
                classes = (suitability >= model.threshold).astype(np.uint8)
                classes[np.isnan(suitability)] = BYTE_NO_DATA
                write_range(window, classes)
        if not totals.cells:
            raise InputError(
                "No cell has data in every layer, so there is nothing to map. "
                "Check that the layers cover the same area."
            )
    return totals


def _on_edge(suitable: Bools, window: Window, grid: Grid) -> bool:
    (top, bottom), (left, right) = window.toranges()
    west, _, east, _ = grid.bounds
    encircles = grid.crs is not None and grid.crs.is_geographic and east - west > 359.9
    sides = [(top == 0, suitable[0]), (bottom == grid.height, suitable[-1])]
    if not encircles:
        sides += [(left == 0, suitable[:, 0]), (right == grid.width, suitable[:, -1])]
    return any(outermost and cells.any() for outermost, cells in sides)

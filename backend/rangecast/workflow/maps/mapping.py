"""Predicting over layers, window by window."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rasterio.windows import Window

from rangecast.arrays import Bools, Columns, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.areas import cell_areas
from rangecast.geo.cog import BYTE_NO_DATA, cog_writer
from rangecast.geo.grid import Grid
from rangecast.geo.regions import Region
from rangecast.geo.stack import Patch, Stack, compact_order
from rangecast.intake.layers import read_layers
from rangecast.progress import SILENT, Progress
from rangecast.sdm.fitting.model import Model
from rangecast.workflow.fitting.assessment import LEVELS
from rangecast.workflow.models.model_file import PortableModel

# A whole window's temporary arrays go back to the system each time, and threads queue to get them.
_CELLS_AT_A_TIME = 32_768


@dataclass
class MapTotals:
    cells: int = 0
    range_touches_edge: bool = False
    mapped_km2: float = 0.0
    range_km2: float = 0.0
    range_km2_in_training_area: float | None = None
    km2_by_level: list[float] = field(default_factory=lambda: [0.0] * len(LEVELS))
    """The area whose prediction reaches each level but not the next."""
    extrapolated_km2_by_level: list[float] = field(default_factory=lambda: [0.0] * len(LEVELS))
    """The part of it that lies outside the area of applicability."""
    extrapolated_cells: int = 0
    extrapolated_range_km2: float = 0.0
    cells_lost: Counter[str] = field(default_factory=Counter)
    """For each layer, the cells that it lacks although another layer has them."""
    novel_cells: Counter[str] = field(default_factory=Counter)
    """For each predictor, the mapped cells with values that training never saw."""

    def add(self, other: "MapTotals") -> None:
        self.cells += other.cells
        self.mapped_km2 += other.mapped_km2
        self.range_km2 += other.range_km2
        self.km2_by_level = np.add(self.km2_by_level, other.km2_by_level).tolist()
        self.extrapolated_km2_by_level = np.add(
            self.extrapolated_km2_by_level, other.extrapolated_km2_by_level
        ).tolist()
        self.extrapolated_cells += other.extrapolated_cells
        self.extrapolated_range_km2 += other.extrapolated_range_km2
        self.range_touches_edge |= other.range_touches_edge
        self.cells_lost += other.cells_lost
        self.novel_cells += other.novel_cells


@dataclass(frozen=True)
class MappedWindow:
    window: Window
    suitability: Floats
    applicability: NDArray[np.uint8]
    """1 inside the area of applicability, 0 outside, and no data where there is no prediction."""
    totals: MapTotals


# Yields every window of the stack in order, wherever they are computed.
Mapper = Callable[[PortableModel, Stack, Progress], Generator[MappedWindow, None, None]]


def inputs_in(portable: PortableModel, patch: Patch, cells: Bools | Ints, grid: Grid) -> Columns:
    """`cells` is a mask of the patch, or flat indices into it."""
    flat: Ints = np.flatnonzero(cells) if cells.dtype == bool else np.asarray(cells, np.intp)
    columns = {name: values.take(flat) for name, values in patch.values.items()}
    if portable.frame is None:
        return columns
    return columns | portable.frame.place_cells(grid, patch.window, flat)


def map_windows(
    portable: PortableModel,
    stack: Stack,
    progress: Progress = SILENT,
    *,
    threads: int = 1,
    windows: Sequence[Window] | None = None,
    judged: bool = True,
) -> Generator[MappedWindow, None, None]:
    """The stack's layers must carry the predictors' names.

    Unless `judged`, areas and applicability are left out.
    """
    model, grid, needed = portable.model, stack.grid, portable.needed

    def predict(patch: Patch) -> MappedWindow:
        shape = patch.window.height, patch.window.width
        suitability = np.full(shape, np.nan, np.float32)
        applicability = np.full(shape, BYTE_NO_DATA, np.uint8)
        complete, lost = _coverage(patch)
        cells = compact_order(complete)
        part = MapTotals(len(cells), cells_lost=lost)
        if not part.cells:
            return MappedWindow(patch.window, suitability, applicability, part)
        columns = inputs_in(portable, patch, cells, grid)
        suitability.ravel()[cells] = values = _predicted(model, columns, len(cells))
        part.novel_cells.update({one.name: one.count_novel(columns[one.name]) for one in needed})
        if judged:
            inside = portable.experience.applicability.inside(columns)
            applicability.ravel()[cells] = inside
            part.range_touches_edge = _on_edge(suitability >= model.threshold, patch, stack)
            part.extrapolated_cells = int(np.count_nonzero(~inside))
        if judged and grid.crs:
            areas, suitable = cell_areas(grid, patch.window).take(cells), values >= model.threshold
            part.km2_by_level = _by_level(values, areas).tolist()
            part.mapped_km2 = sum(part.km2_by_level)
            part.range_km2 = float(areas[suitable].sum())
            part.extrapolated_range_km2 = float(areas[suitable & ~inside].sum())
            part.extrapolated_km2_by_level = _by_level(values[~inside], areas[~inside]).tolist()
        return MappedWindow(patch.window, suitability, applicability, part)

    return stack.scan(predict, threads=threads, progress=progress, windows=windows)


def _predicted(model: Model, columns: Columns, count: int) -> Floats:
    spans = (slice(start, start + _CELLS_AT_A_TIME) for start in range(0, count, _CELLS_AT_A_TIME))
    parts = ({name: values[span] for name, values in columns.items()} for span in spans)
    return np.concatenate([model.predict(part) for part in parts])


def _coverage(patch: Patch) -> tuple[Bools, Counter[str]]:
    """The complete cells, and how many each layer lacks although another has them."""
    anywhere = np.zeros((patch.window.height, patch.window.width), bool)
    everywhere, lost = ~anywhere, Counter[str]()
    for name, values in patch.values.items():
        gaps = np.isnan(values)
        anywhere |= gaps
        everywhere &= gaps
        lost[name] = int(np.count_nonzero(gaps))
    lost.subtract(dict.fromkeys(lost, int(np.count_nonzero(everywhere))))
    return ~anywhere, lost


def write_maps(
    portable: PortableModel,
    stack: Stack,
    windows: Generator[MappedWindow, None, None],
    suitability_path: Path,
    range_path: Path | None = None,
    applicability_path: Path | None = None,
    *,
    threads: int = 1,
) -> MapTotals:
    totals = MapTotals()
    with ExitStack() as files:
        write = files.enter_context(
            cog_writer(suitability_path, stack, portable.output, threads=threads)
        )
        write_range = range_path and files.enter_context(
            cog_writer(range_path, stack, "range", dtype="uint8", threads=threads)
        )
        write_applicability = applicability_path and files.enter_context(
            cog_writer(applicability_path, stack, "applicability", dtype="uint8", threads=threads)
        )
        for mapped in files.enter_context(closing(windows)):
            totals.add(mapped.totals)
            write(mapped.window, mapped.suitability)
            if write_applicability:
                write_applicability(mapped.window, mapped.applicability)
            if write_range:
                write_range(
                    mapped.window, range_classes(mapped.suitability, portable.model.threshold)
                )
        if not totals.cells:
            raise InputError(
                "No cell of the mapped area has data in every layer, so there is nothing to map. "
                "Check that the layers and the area overlap."
            )
    return totals


def range_classes(suitability: Floats, threshold: float) -> NDArray[np.uint8]:
    classes = (suitability >= threshold).astype(np.uint8)
    classes[np.isnan(suitability)] = BYTE_NO_DATA
    return classes


def _by_level(values: Floats, areas: Floats) -> Floats:
    # The nearest level, or the one below it: exact, and quicker than a search.
    level = (values * (len(LEVELS) - 1) + 0.5).astype(np.intp)
    return np.asarray(np.bincount(level - (values < LEVELS[level]), areas, len(LEVELS)), float)


def range_km2_within(range_path: Path, region: Region, threads: int) -> float:
    (layer,) = read_layers(range_path)
    if (stack := Stack([layer], layer.grid).within(region)) is None:
        return 0

    def suitable_km2(patch: Patch) -> float:
        suitable = patch.values[layer.name] == 1
        return float(cell_areas(stack.grid, patch.window)[suitable].sum()) if suitable.any() else 0

    return sum(stack.scan(suitable_km2, threads=threads))


def _on_edge(suitable: Bools, patch: Patch, stack: Stack) -> bool:
    window, grid = patch.window, stack.grid
    if stack.region and suitable.any():
        wide = Window(window.col_off - 1, window.row_off - 1, window.width + 2, window.height + 2)
        beyond = ~stack.region.covers(grid, wide)
        beside = beyond[:-2, 1:-1] | beyond[2:, 1:-1] | beyond[1:-1, :-2] | beyond[1:-1, 2:]
        if (suitable & beside).any():
            return True
    (top, bottom), (left, right) = window.toranges()
    sides = [(top == 0, suitable[0]), (bottom == grid.height, suitable[-1])]
    if not grid.encircles:
        sides += [(left == 0, suitable[:, 0]), (right == grid.width, suitable[:, -1])]
    return any(outermost and cells.any() for outermost, cells in sides)

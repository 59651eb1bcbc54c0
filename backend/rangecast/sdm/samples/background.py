"""Drawing background."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Columns, Floats, Ints, take
from rangecast.geo.areas import cell_areas
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import SILENT, Progress
from rangecast.sdm.seeds import uniform_by_key

# How much each of these cells of a patch is wanted, from 0 up. It sees cells by their numbers.
Preference = Callable[[Patch, Ints], Floats]
# No layer's name holds a tab.
_CELL, _AREA, _PRIORITY = "\tcell", "\tarea", "\tpriority"


@dataclass(frozen=True)
class Background:
    cells: Ints
    weight: Floats
    """The area that each cell stands for, times its preference, scaled to a mean of 1."""
    columns: Columns
    km2: float
    """Of all the cells with data; their number where there is no CRS."""


def draw_background(
    stack: Stack,
    count: int,
    occupied: Ints,
    seed: int,
    *,
    preference: Preference | None = None,
    windows: Sequence[Window] | None = None,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Background:
    """Draw distinct free cells in proportion to their true area, in one pass.

    This is priority sampling (Duffield, Lund & Thorup 2007): the cells with the highest
    area / uniform are kept, and each stands for the larger of its own area and the first
    priority left out. Weighted shares are then unbiased even when nearly every cell is drawn,
    where plain sampling without replacement forgets the areas.
    """
    grid = stack.grid

    def highest(drawn: dict[str, Floats]) -> dict[str, Floats]:
        if len(drawn[_CELL]) <= count + 1:
            return drawn
        return take(drawn, np.argpartition(-drawn[_PRIORITY], count)[: count + 1])

    def candidates(patch: Patch) -> tuple[dict[str, Floats], float]:
        complete = patch.complete()
        cells = grid.cells_in(patch.window)[complete]
        area = (
            cell_areas(grid, patch.window)[complete]
            if grid.crs and len(cells)
            else np.ones(len(cells))
        )
        total = float(area.sum())
        area *= ~np.isin(cells, occupied) * (preference(patch, cells) if preference else 1)
        wanted = np.flatnonzero(area > 0)
        priority = area[wanted] / uniform_by_key(cells[wanted], seed)
        found = highest({_CELL: wanted.astype(float), _PRIORITY: priority})
        at = found[_CELL].astype(int)
        places = np.flatnonzero(complete)[at]
        values = {name: own.ravel()[places] for name, own in patch.values.items()}
        return found | values | {_CELL: cells[at].astype(float), _AREA: area[at]}, total

    drawn: Columns = {
        key: np.empty(0, np.float32) for key in (_CELL, _AREA, _PRIORITY, *stack.by_name)
    }
    km2 = 0.0
    for found, total in stack.scan(candidates, threads=threads, progress=progress, windows=windows):
        drawn = highest({key: np.concatenate([drawn[key], found[key]]) for key in drawn})
        km2 += total

    cutoff = drawn[_PRIORITY].min() if len(drawn[_CELL]) > count else 0.0
    drawn = take(drawn, drawn[_PRIORITY] > cutoff)
    drawn = take(drawn, np.argsort(drawn[_CELL]))
    weight = np.maximum(drawn[_AREA], cutoff)
    weight *= len(weight) / (weight.sum() or 1)
    columns = {name: drawn[name] for name in stack.by_name}
    return Background(drawn[_CELL].astype(np.int64), weight, columns, km2)

"""Thinning presences and drawing background."""

from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Bools, Floats, Ints, take
from rangecast.geo.areas import cell_areas
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import SILENT, Progress
from rangecast.sdm.seeds import uniform_by_key


def repeats_in_cell(cells: Ints, among: Bools) -> Bools:
    """Mark each of the `among` rows that is not the first of them in its cell."""
    rows = np.flatnonzero(among)
    repeated = among.copy()
    repeated[rows[np.unique(cells[rows], return_index=True)[1]]] = False
    return repeated


@dataclass(frozen=True)
class Background:
    cells: Ints
    weight: Floats
    """The area that each cell stands for, scaled to a mean of 1."""


def draw_background(
    stack: Stack,
    count: int,
    occupied: Ints,
    seed: int,
    *,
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
        if len(drawn["cell"]) <= count + 1:
            return drawn
        return take(drawn, np.argpartition(-drawn["priority"], count)[: count + 1])

    def candidates(patch: Patch) -> dict[str, Floats]:
        cells = grid.cells_in(patch.window)
        free = patch.complete() & ~np.isin(cells, occupied)
        area = cell_areas(grid, patch.window)[free] if grid.crs else np.ones(int(free.sum()))
        priority = area / uniform_by_key(cells[free], seed)
        return highest({"cell": cells[free].astype(float), "area": area, "priority": priority})

    drawn: dict[str, Floats] = {key: np.empty(0) for key in ("cell", "area", "priority")}
    for found in stack.scan(candidates, threads=threads, progress=progress):
        drawn = highest({key: np.concatenate([drawn[key], found[key]]) for key in drawn})

    cutoff = drawn["priority"].min() if len(drawn["cell"]) > count else 0.0
    drawn = take(drawn, drawn["priority"] > cutoff)
    drawn = take(drawn, np.argsort(drawn["cell"]))
    weight = np.maximum(drawn["area"], cutoff)
    return Background(drawn["cell"].astype(np.int64), weight * len(weight) / (weight.sum() or 1))

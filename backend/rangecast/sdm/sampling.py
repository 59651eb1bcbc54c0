"""Drawing background."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Floats, Ints, take
from rangecast.geo.areas import cell_areas
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import SILENT, Progress
from rangecast.sdm.seeds import uniform_by_key

# How much each of these cells of a patch is wanted, from 0 up. It sees cells by their numbers.
Preference = Callable[[Patch, Ints], Floats]


@dataclass(frozen=True)
class Background:
    cells: Ints
    weight: Floats
    """The area that each cell stands for, times its preference, scaled to a mean of 1."""
    km2: float
    """Of all the cells with data; their number where there is no CRS."""


def draw_background(
    stack: Stack,
    count: int,
    occupied: Ints,
    seed: int,
    *,
    preference: Preference | None = None,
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
        cells, area = cells[area > 0], area[area > 0]
        priority = area / uniform_by_key(cells, seed)
        return highest({"cell": cells.astype(float), "area": area, "priority": priority}), total

    drawn: dict[str, Floats] = {key: np.empty(0) for key in ("cell", "area", "priority")}
    km2 = 0.0
    for found, total in stack.scan(candidates, threads=threads, progress=progress):
        drawn = highest({key: np.concatenate([drawn[key], found[key]]) for key in drawn})
        km2 += total

    cutoff = drawn["priority"].min() if len(drawn["cell"]) > count else 0.0
    drawn = take(drawn, drawn["priority"] > cutoff)
    drawn = take(drawn, np.argsort(drawn["cell"]))
    weight = np.maximum(drawn["area"], cutoff)
    weight *= len(weight) / (weight.sum() or 1)
    return Background(drawn["cell"].astype(np.int64), weight, km2)

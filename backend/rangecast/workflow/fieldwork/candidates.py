"""The cells that a site may be in. Their number is bounded, however large the map."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.geo.areas import cell_areas
from rangecast.geo.grid import Grid
from rangecast.geo.stack import Patch, Stack
from rangecast.intake.layers import read_layers
from rangecast.progress import Progress
from rangecast.sdm.deciding.survey_design import best_of_tiles
from rangecast.sdm.seeds import uniform_by_key
from rangecast.workflow.fieldwork.access import Access
from rangecast.workflow.results.outputs import APPLICABILITY, SUITABILITY, OutputFile

PREDICTION, APPLICABLE = "prediction", "applicable"


def map_stack(folder: Path, prefix: str = "") -> Stack:
    """A result's prediction, and where it applies."""
    files: dict[str, OutputFile] = {PREDICTION: SUITABILITY, APPLICABLE: APPLICABILITY}
    layers = [
        replace(read_layers(folder / file.name)[0], name=prefix + name)
        for name, file in files.items()
    ]
    return Stack(layers, layers[0].grid)


@dataclass(frozen=True)
class Candidates:
    cells: Ints
    prediction: Floats
    extrapolated: Bools
    priority: Floats

    def take(self, rows: Ints | Bools) -> "Candidates":
        return Candidates(*(values[rows] for values in vars(self).values()))

    def __add__(self, other: "Candidates") -> "Candidates":
        return Candidates(*map(np.append, vars(self).values(), vars(other).values()))

    def thinned(self, grid: Grid, side: int) -> "Candidates":
        if side == 1:
            return self
        return self.take(best_of_tiles(self.cells, self.priority, grid.width, side))


@dataclass(frozen=True)
class Reachable:
    candidates: Candidates
    side: int
    """Each is the first in priority of so many cells squared."""
    km2: float
    suitable_km2: float


def reachable(
    stack: Stack,
    access: Access,
    threshold: float,
    *,
    most: int,
    seed: int,
    by_prediction: bool,
    applicable_only: bool,
    threads: int,
    progress: Progress,
) -> Reachable:
    grid = stack.grid

    def work(patch: Patch) -> tuple[Candidates, Floats] | None:
        outside = patch.values[APPLICABLE] == 0
        allowed = patch.complete() & ~(outside & applicable_only)
        if not allowed.any() or not (allowed := allowed & access.covers(grid, patch.window)).any():
            return None
        cells, prediction = grid.cells_in(patch.window)[allowed], patch.values[PREDICTION][allowed]
        luck, km2 = uniform_by_key(cells, seed), cell_areas(grid, patch.window)[allowed]
        # Luck breaks ties, or the sites on a plateau would all lie along its northern edge.
        priority = prediction + 1e-10 * luck.astype(float) if by_prediction else luck
        areas = np.array([km2.sum(), km2[prediction >= threshold].sum()])
        return Candidates(cells, prediction, outside[allowed], priority), areas

    pool = Candidates(np.empty(0, int), np.empty(0, np.float32), np.empty(0, bool), np.empty(0))
    side, km2 = 1, np.zeros(2)
    ruled = replace(stack, rule=access.rule)
    for found, areas in filter(None, ruled.scan(work, threads=threads, progress=progress)):
        pool, km2 = pool + found.thinned(grid, side), km2 + areas
        while len(pool.cells) > most:
            side *= 2
            pool = pool.thinned(grid, side)
    return Reachable(pool.thinned(grid, side), side, float(km2[0]), float(km2[1]))

"""Maps coarse enough to publish for a sensitive species.

A model remembers its records, so its highest cells are often the very cells that hold them.
Averaging over at least 10 km, and at least 3 × 3 cells, leaves only the neighbourhood.
"""

from collections.abc import Generator
from contextlib import closing
from math import ceil
from pathlib import Path

import numpy as np

from rangecast.geo.areas import typical_cell_area
from rangecast.geo.cog import cog_writer
from rangecast.geo.grid import Grid
from rangecast.geo.stack import Stack
from rangecast.workflow.maps.mapping import MappedWindow
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results import outputs

LEAST_KM = 10
LEAST_FACTOR = 3
WITHHELD = (
    "The maps are withheld: the project is sensitive, and their outline or the model's "
    "coordinates follow the records. A run without either can be shown."
)


def may_coarsen(study: Study) -> bool:
    """No averaging hides an outline: a circle's centre is a record, however coarse its cells."""
    stack = study.map_stack
    if stack is None or stack.grid.crs is None:
        return False
    return stack.region is None or not study.spec.area.map_follows_records


def coarse_factor(grid: Grid) -> int:
    """How many cells lie along the side of a coarse one."""
    cell_km = typical_cell_area(grid) ** 0.5
    return max(LEAST_FACTOR, ceil(LEAST_KM / cell_km) if cell_km else 0)


class CoarseMaps:
    def __init__(self, grid: Grid, threshold: float) -> None:
        self._factor, self._threshold = coarse_factor(grid), threshold
        self._grid = grid.coarsened(self._factor)
        height, width = self._grid.height, self._grid.width
        # Whole numbers, so that the sums do not depend on how the map is cut into windows.
        self._cells, self._suitable, self._inside, self._total = np.zeros(
            (4, height, width), np.int64
        )

    def watching(
        self, windows: Generator[MappedWindow, None, None]
    ) -> Generator[MappedWindow, None, None]:
        """Pass the windows on, adding each up on the way."""
        with closing(windows):
            for mapped in windows:
                if mapped.totals.cells:
                    self._add(mapped)
                yield mapped

    def _add(self, mapped: MappedWindow) -> None:
        (rows, row_starts), (columns, column_starts) = (
            np.unique(np.arange(*span) // self._factor, return_index=True)
            for span in mapped.window.toranges()
        )
        values = mapped.suitability
        for tally, amounts in (
            (self._cells, ~np.isnan(values)),
            (self._suitable, values >= self._threshold),
            (self._inside, mapped.applicability == 1),
            (self._total, (np.fmax(values, 0) * 2**24).astype(np.int32)),
        ):
            by_column = np.add.reduceat(amounts, column_starts, axis=1, dtype=np.int64)
            tally[np.ix_(rows, columns)] += np.add.reduceat(by_column, row_starts)

    def write(self, folder: Path, threads: int = 1) -> None:
        stack = Stack([], self._grid)
        for file, description, sums, unit in (
            (outputs.COARSE_SUITABILITY, "mean prediction", self._total, 2**24),
            (outputs.COARSE_RANGE, "share that is suitable", self._suitable, 1),
            (outputs.COARSE_APPLICABILITY, "share that is applicable", self._inside, 1),
        ):
            with (
                cog_writer(folder / file.name, stack, description, threads=threads) as write,
                np.errstate(invalid="ignore"),
            ):
                for window in stack.windows():
                    at = window.toslices()
                    write(window, (sums[at] / self._cells[at] / unit).astype(np.float32))

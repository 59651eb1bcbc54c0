"""A sample of a stack's cells that is quick to take however large the stack is."""

from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Columns, Floats, take
from rangecast.geo.stack import Stack
from rangecast.sdm.samples.background import draw_background

_SCANNED_WHOLE = 4_000_000
_PLOTS_PER_SIDE, _PLOT = 20, 16


@dataclass(frozen=True)
class Cells:
    """Each stands for the same area, so where a stack has few, some repeat."""

    x: Floats
    y: Floats
    columns: Columns

    def __len__(self) -> int:
        return len(self.x)


def sample_cells(stack: Stack, count: int, threads: int = 1, *, enough: int = 0) -> Cells:
    """A large stack is read whole only if its plots hold fewer than `enough`, or `count`."""
    grid, nothing = stack.grid, np.empty(0, int)
    plots = None
    if (
        grid.width * grid.height > _SCANNED_WHOLE
        and min(grid.width, grid.height) > _PLOT * _PLOTS_PER_SIDE
    ):
        # Aligned, as a plot that lies across the files' blocks costs each of them.
        tops, lefts = (
            np.linspace(0, side // _PLOT - 1, _PLOTS_PER_SIDE, dtype=int) * _PLOT
            for side in (grid.height, grid.width)
        )
        plots = [
            Window(left, top, _PLOT, _PLOT) for top in tops.tolist() for left in lefts.tolist()
        ]
    drawn = draw_background(stack, count, nothing, 1, windows=plots, threads=threads)
    if plots and len(drawn.cells) < (enough or count):
        drawn = draw_background(stack, count, nothing, 1, threads=threads)
    edges = np.cumsum(drawn.weight)
    rows = np.searchsorted(edges, np.arange(len(edges)) + 0.5).clip(max=len(edges) - 1)
    return Cells(*grid.centres(drawn.cells[rows]), take(drawn.columns, rows))

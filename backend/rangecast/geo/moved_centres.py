"""The centres of a window's cells in another CRS, at a small part of the cost of moving each."""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from pyproj import CRS

from rangecast.arrays import Floats
from rangecast.geo.crs import transform
from rangecast.geo.grid import Grid

_NODES = 10
# In the target's units: a hundredth of a millimetre, far below what float32 keeps of a coordinate.
_TOLERANCE = 1e-5


def moved_centres(grid: Grid, target: CRS) -> tuple[Floats, Floats] | None:
    """Each as rows × columns, from a polynomial through a few exact points.

    None where that misses PROJ's answer, as over a wide extent or across a projection's rim.
    """
    if (source := grid.crs) is None:
        return None

    def exact(rows: Floats, columns: Floats) -> Floats:
        at = np.meshgrid(rows, columns, indexing="ij")
        return np.array(transform(*grid.position(at[0], at[1]), source, target))

    nodes, sides = chebpts1(_NODES), (grid.height, grid.width)
    fit = np.linalg.inv(chebvander(nodes, _NODES - 1))
    down, across = (chebvander((np.arange(n) + 0.5) * 2 / n - 1, _NODES - 1) @ fit for n in sides)
    moved = down @ exact(*((nodes + 1) * n / 2 for n in sides)) @ across.T
    # The error peaks at the edges and between the nodes.
    rows, columns = (np.linspace(0, n - 1, _NODES + 1).astype(int) for n in sides)
    error = np.abs(moved[:, rows[:, None], columns] - exact(rows + 0.5, columns + 0.5))
    return (moved[0], moved[1]) if (error < _TOLERANCE).all() else None

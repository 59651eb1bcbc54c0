"""Interpolated coordinates against PROJ's own, cell by cell."""

import numpy as np
import pytest
from affine import Affine
from pyproj import CRS, Transformer

from rangecast.geo.crs import WGS84
from rangecast.geo.grid import Grid
from rangecast.geo.moved_centres import moved_centres

FLAT = CRS.from_proj4("+proj=laea +lon_0=170 +lat_0=-40 +datum=WGS84")


@pytest.mark.parametrize(
    "grid",
    [
        Grid(WGS84, Affine(0.01, 0, 178, 0, -0.01, -35), 300, 200),
        Grid(CRS.from_epsg(2193), Affine(100, 5, 1.7e6, 5, -100, 5.5e6), 4000, 1),
    ],
)
def test_centres_are_moved_to_within_a_tenth_of_a_millimetre(grid):
    centres = grid.centres(np.arange(grid.width * grid.height))
    exact = Transformer.from_crs(grid.crs, FLAT, always_xy=True).transform(*centres)
    moved = np.reshape(moved_centres(grid, FLAT), (2, -1))
    np.testing.assert_allclose(moved, exact, rtol=0, atol=1e-4)


def test_nothing_is_interpolated_near_the_point_that_a_projection_tears_open():
    assert moved_centres(Grid(WGS84, Affine(0.01, 0, -11, 0, -0.01, 41), 200, 200), FLAT) is None

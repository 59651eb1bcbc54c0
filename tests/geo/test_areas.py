"""Cell areas against geodesic polygons, which PROJ computes by another method."""

import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS, Geod, Transformer
from rasterio.windows import Window

from rangecast.geo.areas import cell_areas
from rangecast.geo.crs import WGS84, lonlat_bounds
from rangecast.geo.grid import OUTSIDE, Grid


def geodesic_km2(grid):
    side, flat = np.linspace(0, 1, 400, endpoint=False), np.zeros(400)
    across = np.concatenate([side, flat + 1, 1 - side, flat]) * grid.width
    down = np.concatenate([flat, side, flat + 1, 1 - side]) * grid.height
    t = grid.transform
    x, y = t.a * across + t.b * down + t.c, t.d * across + t.e * down + t.f
    lon, lat = Transformer.from_crs(grid.crs, WGS84, always_xy=True).transform(x, y)
    return abs(Geod(ellps="WGS84").polygon_area_perimeter(lon, lat)[0]) / 1e6


def summed_km2(grid):
    return sum(cell_areas(grid, window).sum() for window in grid.windows(37, 41))


@given(st.floats(-180, 300), st.floats(-40, 89.9), st.floats(0.0005, 0.5))
def test_geographic_cells_anywhere(west, north, cell):
    grid = Grid(WGS84, Affine(cell, 0, west, 0, -cell, north), 90, 70)
    assert summed_km2(grid) == pytest.approx(geodesic_km2(grid), rel=1e-4)


@pytest.mark.parametrize(
    ("epsg", "transform"),
    [
        (3857, Affine(5000, 0, 1e6, 0, -5000, 1.1e7)),  # nominal areas are eight times too large
        (7845, Affine(30_000, 0, -2.3e6, 0, -30_000, -1.2e6)),
        (3031, Affine(20_000, 0, -1e6, 0, -20_000, 1e6)),  # around the pole
        (3832, Affine(8000, 0, 3e6, 0, -8000, -1.5e6)),  # across 180°
        (2263, Affine(300, 0, 9e5, 0, -300, 2e5)),  # in feet
        (32632, Affine(25, 10, 5e5, 10, -25, 5.5e6)),  # rotated
    ],
)
def test_projected_cells(epsg, transform):
    grid = Grid(CRS.from_epsg(epsg), transform, 100, 100)
    assert summed_km2(grid) == pytest.approx(geodesic_km2(grid), rel=1e-4)


def test_the_whole_earth():
    grid = Grid(WGS84, Affine(0.5, 0, -180, 0, -0.5, 90), 720, 360)
    assert summed_km2(grid) == pytest.approx(510_065_622, rel=1e-5)


def test_cells_off_the_globe_have_no_area():
    grid = Grid(
        CRS.from_user_input("ESRI:54009"), Affine(2e4, 0, -1.9e7, 0, -2e4, 9.5e6), 1900, 950
    )
    areas = cell_areas(grid, Window(0, 400, 200, 100))
    assert areas[:, 0].max() == 0
    assert areas[:, -1] == pytest.approx(400, rel=0.01)


@given(st.floats(-179.9, 179.9), st.floats(-89, 89))
def test_a_place_has_the_same_cell_however_its_longitude_is_written(lon, lat):
    grid = Grid(WGS84, Affine(2, 0, 0, 0, -2, 90), 180, 90)
    (cell,) = grid.cell_at(np.array([lon]), np.array([lat]))
    x, y = grid.centres(np.array([cell]))
    assert cell != OUTSIDE
    assert abs((x[0] - lon + 180) % 360 - 180) <= 1.000001
    assert abs(y[0] - lat) <= 1.000001


def test_bounds_take_the_short_way_across_180():
    assert lonlat_bounds(np.array([178.0, -177.0, 179.0]), np.array([1.0, 2, 3])) == (
        178,
        1,
        183,
        3,
    )

"""The share of each cell that a polygon covers."""

import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS, Geod
from rasterio.windows import Window

from rangecast.geo.areas import cell_areas
from rangecast.geo.coverage import Coverage
from rangecast.geo.crs import WGS84
from rangecast.geo.grid import Grid
from rangecast.geo.regions import on_world, polygons_in

SIDE = 1 / 64
corner = st.one_of(st.integers(-3, 12).map(float), st.floats(-3, 12).map(lambda v: round(v, 3)))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(corner, corner), min_size=3, max_size=9), st.integers(2, 9))
def test_shares_are_those_of_clipping_each_cell(corners, side):
    shape = on_world(
        shapely.Polygon(np.array(corners) * SIDE).buffer(0).union(shapely.box(1, 1, 2, 2))
    )
    grid = Grid(WGS84, Affine(SIDE, 0, 0, 0, -SIDE, 7 * SIDE), 9, 7)
    coverage, found = Coverage([shape], grid), np.zeros((7, 9))
    for window in grid.windows(side, side):
        found[window.toslices()] = coverage.total(window)
    x, y = grid.centres(grid.cells_in(Window(0, 0, 9, 7)))
    cells = shapely.box(x - SIDE / 2, y - SIDE / 2, x + SIDE / 2, y + SIDE / 2)
    expected = shapely.area(shapely.intersection(cells, shape)) / SIDE**2
    np.testing.assert_allclose(found, expected, atol=1e-7)


def geodesic_km2(shape):
    parts = shapely.orient_polygons(shapely.segmentize(polygons_in([shape])[0], 0.02))
    return sum(Geod(ellps="WGS84").geometry_area_perimeter(part)[0] for part in parts) / 1e6


def ring(lon, lat, radius):
    centre = shapely.Point(lon, lat)
    return on_world(centre.buffer(radius, 3).difference(centre.buffer(radius / 3, 2)))


def grid_of(crs, west, north, side, width, height, turned=0):
    place = Affine(side, 0, west, 0, -side, north) @ Affine.rotation(turned)
    return Grid(CRS(crs), place, width, height)


@pytest.mark.parametrize(
    ("grid", "shape"),
    [
        (grid_of(4326, 5, 56, 0.04, 250, 250), ring(10, 51, 2)),
        (grid_of(4326, 0, 90, 2, 30, 30), ring(10.3, 71.7, 0.1)),
        (grid_of(4326, -180, 90, 1, 360, 180), ring(179, -17, 4)),
        (grid_of(4326, 0, 90, 1, 360, 180), ring(-1, 60, 4)),
        (grid_of(4326, 170, -10, 0.1, 200, 200), ring(-179, -17, 4)),
        (grid_of(4230, 5, 56, 0.04, 250, 250), ring(10, 51, 2)),
        (grid_of(3035, 4e6, 3.6e6, 5000, 200, 200), ring(10, 51, 2)),
        (grid_of(32632, 3e5, 5.9e6, 3000, 200, 200, turned=10), ring(10, 51, 0.005)),
        (grid_of(3857, 0, 1.2e7, 20_000, 200, 200), ring(15, 65, 3)),
        (grid_of(3832, 2e6, 0, 20_000, 200, 200), ring(180, -17, 4)),
        (grid_of(3413, -2e6, 2e6, 25_000, 160, 160), shapely.box(-180, 80, 180, 90)),
        (grid_of("+proj=moll +lon_0=150", -1.81e7, 9.1e6, 1e5, 362, 182), ring(140, -20, 30)),
        (grid_of("+proj=cea +lon_0=150", -20037508.34, 6e6, 200375.0834, 200, 60), ring(-30, 9, 9)),
    ],
)
def test_covered_area_is_the_geodesic_area(grid, shape):
    coverage = Coverage([ring(-100, -60, 1), shape], grid)
    found = sum(
        (cell_areas(grid, window)[cover.cells] * cover.share).sum()
        for window in grid.windows(128, 128)
        for cover in coverage.within(window)
        if cover.index == 1
    )
    assert found == pytest.approx(geodesic_km2(shape), rel=1e-3)


@pytest.mark.parametrize(("most_cells", "parts"), [(100, 1), (3, 2)])
def test_areas_in_overlapping_shapes_are_the_same_in_parts(monkeypatch, most_cells, parts):
    monkeypatch.setattr("rangecast.geo.coverage._MOST_COVERED_CELLS", most_cells)
    grid = Grid(WGS84, Affine(1, 0, 0, 0, -1, 2), 2, 2)
    shapes = [shapely.box(0, 0, 2, 2), shapely.box(5, 5, 6, 6), shapely.box(0.5, 1, 2, 2)]
    areas, cells = np.array([[1.0, 10], [100, 1000]]), np.array([[True, True], [False, True]])
    found = list(Coverage(shapes, grid).areas(Window(0, 0, 2, 2), areas))
    sums = {at: own for one in found for at, own in zip(one.shapes, one.of(cells), strict=True)}
    assert len(found) == parts
    assert sums == pytest.approx({0: 1011, 2: 10.5})

"""Distances, areas on the globe, and what is computed from layers."""

import numpy as np
import pyogrio.raw
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS, Geod
from rasterio.windows import Window

from devtools.small_files import write_raster
from rangecast.errors import InputError
from rangecast.geo import terrain
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.distances import Places, earth_centred
from rangecast.geo.formulas import Formula
from rangecast.geo.grid import Grid
from rangecast.geo.point_tiles import PointIndex, vector_tile
from rangecast.geo.regions import Outlined, Surroundings, in_degrees
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align

GEOD = Geod(ellps="WGS84")
WORLD = Grid(WGS84, Affine(1.5, 0, -180, 0, -1.5, 90), 240, 120)
PACIFIC = Grid(WGS84, Affine(1.5, 0, 0, 0, -1.5, 90), 240, 120)
ARCTIC = Grid(CRS("EPSG:3413"), Affine(5e4, 0, -4e6, 0, -5e4, 4e6), 160, 160)
UTM_60 = Grid(CRS("EPSG:32660"), Affine(5e3, 0, 3e5, 0, -5e3, 7.6e6), 150, 150)
longitudes, latitudes = st.floats(-180, 180), st.floats(-90, 90)


def whole(grid):
    return Window(0, 0, grid.width, grid.height)


def centres(grid):
    return transform(*grid.centres(grid.cells_in(whole(grid))), grid.crs, WGS84)


@given(longitudes, latitudes, st.floats(0, 360), st.floats(0.01, 5000))
def test_a_distance_is_the_geodesic(lon, lat, azimuth, km):
    there = GEOD.fwd(lon, lat, azimuth, 1000 * km)[:2]
    places = Places(earth_centred(np.array([lon]), np.array([lat])))
    assert places.km_from(earth_centred(*np.array([there]).T)) == pytest.approx(km, rel=1e-3)


@given(
    st.sampled_from([WORLD, PACIFIC, ARCTIC, UTM_60]),
    st.sampled_from([179.5, -179.0, 0.2, 100]),
    st.floats(55, 90),
    st.floats(50, 3000),
)
def test_a_buffer_holds_in_metres_at_the_pole_and_across_180(grid, lon, lat, km):
    region = Surroundings.of(np.array([lon]), np.array([lat]), km)
    east, north = centres(grid)
    true_km = GEOD.inv(east, north, np.full_like(east, lon), np.full_like(east, lat))[2] / 1000
    clear, covered = np.abs(true_km / km - 1) > 1e-3, region.covers(grid, whole(grid))
    assert (covered == (true_km <= km))[clear].all()
    # Cropping to it loses none of its cells.
    part = grid.cropped(region.bounds)
    assert (region.covers(part, whole(part)).sum() if part else 0) == covered.sum()


@given(
    st.sampled_from([WORLD, PACIFIC, ARCTIC, UTM_60]),
    st.integers(100, 185),
    st.integers(3, 150),
    st.integers(50, 70),
)
def test_a_polygon_covers_the_cells_whose_centres_it_holds(grid, west, width, south):
    region = Outlined.of_box((west + 0.1, south + 0.1, west + width + 0.1, south + 8.1))
    east, north = centres(grid)
    inside = ((east - west - 0.1) % 360 < width) & (north > south + 0.1) & (north < south + 8.1)
    assert (region.covers(grid, whole(grid)) != inside).sum() <= 3
    part = grid.cropped(region.bounds)
    assert abs((region.covers(part, whole(part)).sum() if part else 0) - inside.sum()) <= 3


def test_outlines_survive_180_and_the_pole():
    across = in_degrees(shapely.box(175, -20, -175, -10), WGS84)
    assert (across.area, Outlined.of(across).bounds) == (100, (175, -20, 185, -10))
    cap = Outlined.of(in_degrees(shapely.Point(0, 0).buffer(1e6), ARCTIC.crs))
    assert cap.contains(np.array([0, 179.9, -120, 0]), np.array([89.9, 85, 82, 79])).tolist() == [
        1,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("west", [-180, 0])
def test_a_crop_across_the_seam_has_the_same_value_at_the_same_place(tmp_path, west):
    longitude = (west + np.arange(360) + 0.5 + 180) % 360 - 180
    path = write_raster(
        tmp_path / "lon.tif", np.tile(longitude, (180, 1)).astype("float32"), west, 90, 1
    )
    for bounds in ((170, 0, 190, 5), (-10, 0, 10, 5)):
        part = align(open_layers([path]))[0].within(None, bounds)
        (patch,) = part.scan(lambda patch: patch)
        assert patch.values["lon"][0].tolist() == [
            (x + 180.5) % 360 - 180 for x in range(bounds[0], bounds[2])
        ]


@pytest.mark.parametrize(
    "grid",
    [
        Grid(WGS84, Affine(0.001, 0, 20, 0, -0.001, 70), 9, 9),
        Grid(ARCTIC.crs, Affine(90, 0, 2e6, 0, -90, 1e6), 9, 9),
        Grid(CRS("EPSG:3857"), Affine(90, 0, 0, 0, -90, 9e6), 9, 9),
    ],
)
@given(facing=st.floats(1, 359), steepness=st.floats(1, 60))
def test_a_plane_has_its_true_slope_and_aspect_in_any_crs(grid, facing, steepness):
    east, north = centres(grid)
    azimuth, _, metres = GEOD.inv(
        np.full_like(east, east[4, 4]), np.full_like(east, north[4, 4]), east, north
    )
    elevation = -np.tan(np.radians(steepness)) * metres * np.cos(np.radians(azimuth - facing))
    elevation[2, 2] = np.nan
    rises = terrain.gradient(np.pad(elevation, 1, constant_values=np.nan), grid, whole(grid))
    expected = np.where(np.isnan(elevation), np.nan, 1)
    np.testing.assert_allclose(terrain.slope(*rises), steepness * expected, atol=0.02)
    np.testing.assert_allclose(terrain.aspect(*rises), facing * expected, atol=0.05)
    np.testing.assert_allclose(
        terrain.northness(*rises), np.cos(np.radians(facing)) * expected, atol=1e-3
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - 2 * b^2", [-7, 4, np.nan]),
        ('"open water" < 50 & a >= 1', [1, 0, np.nan]),
        ("a / b", [0.5, np.nan, np.nan]),
        ("where(0 < b <= 2, max(a, 3), -sqrt(a))", [3, -2, np.nan]),
        ("not (b = 0) or a == 7", [1, 0, np.nan]),
    ],
)
def test_formulas(text, expected):
    layers = {"a": [1, 4, np.nan], "b": [2, 0, 1], "open water": [10, 100, 0]}
    found = Formula(text).evaluate(
        {name: np.array(cells, "float32") for name, cells in layers.items()}
    )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('x')",
        "a.real",
        "a[0]",
        "lambda: 1",
        "max(a)",
        "1 + 2",
        "(" * 300 + "a" + ")" * 300,
        "a +",
    ],
)
def test_a_formula_is_never_run_as_python(text):
    with pytest.raises(InputError):
        Formula(text).names  # noqa: B018


def test_gdal_reads_each_point_of_a_vector_tile_back(tmp_path):

    lon, lat = np.random.default_rng(1).uniform([-89, 1], [-1, 66], (50, 2)).T
    index = PointIndex.of(np.append(lon, 100), np.append(lat, 0), np.arange(51) + 20_000_000)
    (path := tmp_path / "2-1-1.pbf").write_bytes(vector_tile({"presences": index}, 2, 1, 1))
    _, _, points, (ids,) = pyogrio.raw.read(path, layer="presences")
    east, north = transform(*shapely.get_coordinates(shapely.from_wkb(points)).T, CRS(3857), WGS84)
    assert len(ids) == 50
    np.testing.assert_allclose(
        [east, north], [lon[ids - 20_000_000], lat[ids - 20_000_000]], atol=0.03
    )

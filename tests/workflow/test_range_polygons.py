import json
from types import SimpleNamespace

import numpy as np
import pyogrio
import pytest
import rasterio.features
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import integers
from pyproj import Geod
from scipy import ndimage

from devtools.small_files import write_raster
from rangecast.errors import InputError
from rangecast.geo.areas import cell_areas
from rangecast.geo.patches import patches_of
from rangecast.intake.layers import read_layers
from rangecast.workflow.gis import range_polygons
from rangecast.workflow.gis.range_polygons import PolygonSettings, write_polygons
from tests.support.polygons import read_polygons

EARTH = Geod(ellps="WGS84")
SUMMARY = SimpleNamespace(threshold=0.5, species="=1+1", map=SimpleNamespace(cells=1, area="here"))
GRIDS = {
    "degrees": {"west": 10, "north": 70, "cell": 0.1},
    "across 180": {"west": 178.55, "north": -15, "cell": 0.1},
    "web mercator": {"west": 1e6, "north": 1e7, "cell": 2e4, "crs": "EPSG:3857"},
    "projected across 180": {"west": 3.2e6, "north": -1.7e6, "cell": 1e4, "crs": "EPSG:3832"},
    "pole": {"west": -3.1e5, "north": 2.9e5, "cell": 2e4, "crs": "EPSG:3413"},
    "south up": {"transform": Affine(0.1, 0, 10, 0, 0.1, 40)},
}


def traced(folder, threshold=None, **grid):
    values = ndimage.gaussian_filter(np.random.default_rng(2).normal(0.5, 1, (30, 30)), 1)
    values[13:17, 13:17], values[:3] = 0.9, np.nan
    write_raster(folder / "suitability.tif", values.astype(np.float32), nodata=np.nan, **grid)
    inside = np.indices(values.shape)[1] < 20
    write_raster(folder / "applicability.tif", inside.astype(np.uint8), **grid)
    (out := folder / "polygons").mkdir()
    product = write_polygons(folder, SUMMARY, PolygonSettings(threshold=threshold), out)
    return product, out, values, inside


@settings(max_examples=25)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=integers(0, 2)))
def test_patches_are_the_connected_cells_and_have_their_area(tmp_path_factory, kinds):
    path = write_raster(tmp_path_factory.mktemp("kinds") / "kinds.tif", kinds, north=80, cell=2)
    grid = read_layers(path)[0].grid
    patches, areas = patches_of(path, grid), cell_areas(grid, grid.windows(9, 9)[0])
    assert shapely.is_valid(patches.outlines).all()
    for kind in (1, 2):
        labels, count = ndimage.label(kinds == kind)
        expected = sorted(ndimage.sum(areas, labels, np.arange(1, count + 1)))
        assert sorted(patches.km2()[patches.classes == kind]) == pytest.approx(expected)


@pytest.mark.parametrize("grid", GRIDS)
def test_polygons_cover_the_range_and_have_their_geodesic_area(tmp_path, grid):
    _, out, values, inside = traced(tmp_path, **GRIDS[grid])
    table = read_polygons(out / "range.gpkg")
    with rasterio.open(tmp_path / "suitability.tif") as file:
        shapes = zip(table.geometry, 1 + table["extrapolated"], strict=True)
        burnt = rasterio.features.rasterize(shapes, file.shape, transform=file.transform)
        assert pyogrio.read_info(out / "range.gpkg")["crs"] == file.crs
    np.testing.assert_array_equal(burnt, (values >= 0.5) * (2 - inside))
    assert table["km2"].is_monotonic_decreasing

    features = json.loads((out / "range.geojson").read_text())["features"]
    assert [one["properties"]["km2"] for one in features] == pytest.approx(list(table["km2"]))
    for one in features:
        outline, about = shapely.geometry.shape(one["geometry"]), one["properties"]
        assert shapely.box(-180, -90, 180, 90).covers(outline.envelope)
        km2 = EARTH.geometry_area_perimeter(outline.segmentize(0.05))[0] / 1e6
        assert km2 == pytest.approx(about["km2"], rel=0.005)
        assert about["species"] == "=1+1"


def test_without_a_crs_there_are_cells_and_no_km2(tmp_path):
    product, out, values, _ = traced(tmp_path, 0.7, crs=None)
    table = read_polygons(out / "range.gpkg")
    assert table["cells"].sum() == (values >= 0.7).sum()
    assert table["km2"].isna().all()
    assert product.files == ["range.gpkg"]
    assert "km²" not in product.headline


def test_an_empty_range_gives_empty_files(tmp_path):
    write_raster(tmp_path / "suitability.tif", np.zeros((4, 4), np.float32))
    write_raster(tmp_path / "applicability.tif", np.ones((4, 4), np.uint8))
    product = write_polygons(tmp_path, SUMMARY, PolygonSettings(), tmp_path)
    assert "no cell is suitable" in product.headline
    assert [len(read_polygons(tmp_path / name)) for name in product.files] == [0, 0]


def test_too_long_an_outline_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(range_polygons, "MAX_EDGES", 100)
    with pytest.raises(InputError, match="over 100 cell sides"):
        traced(tmp_path)

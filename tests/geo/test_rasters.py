"""Reading layers onto one grid, and writing maps."""

import numpy as np
import pytest
import rasterio
from pyproj import Transformer

from devtools.small_files import write_raster
from rangecast.errors import InputError
from rangecast.geo.cog import cog_writer
from rangecast.geo.stack import Stack
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align
from tests.support.rasters import read_raster

RAMP = np.arange(1200, dtype="float32").reshape(30, 40) / 7


def whole(folder):
    stack, notes = align(open_layers([folder]))
    (patch,) = stack.scan(lambda patch: patch)
    return patch.values, notes


def test_scale_offset_and_no_data_are_applied(tmp_path):
    path = write_raster(tmp_path / "t.tif", np.array([[2831, 65535]], "uint16"), nodata=65535)
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets = [0.1], [-273.15]
    np.testing.assert_allclose(whole(tmp_path)[0]["t"], [[9.95, np.nan]], rtol=1e-6)


def test_undeclared_no_data_is_not_a_value(tmp_path):
    write_raster(tmp_path / "t.tif", np.array([[1, -9999, -3.4e38, np.inf]], "float32"))
    write_raster(tmp_path / "u.tif", np.array([[1, -9999, -32768, -32768]], "int16"))
    for values in whole(tmp_path)[0].values():
        np.testing.assert_array_equal(values, [[1, np.nan, np.nan, np.nan]])


def test_each_band_is_a_named_layer(tmp_path):
    path = write_raster(tmp_path / "stack.tif", [RAMP, RAMP + 1])
    assert list(whole(tmp_path)[0]) == ["stack_1", "stack_2"]
    with rasterio.open(path, "r+") as file:
        file.descriptions = ["wet", "hot"]
    np.testing.assert_array_equal(whole(tmp_path)[0]["hot"], RAMP + 1)


def test_a_layer_in_another_crs_has_the_same_value_at_the_same_place(tmp_path):
    for name in "ab":
        write_raster(tmp_path / f"{name}.tif", RAMP)
    x, y = np.meshgrid(5e5 + (np.arange(500) + 0.5) * 1000, 5.7e6 - (np.arange(600) + 0.5) * 1000)
    _, latitude = Transformer.from_crs(32632, 4326, always_xy=True).transform(x, y)
    write_raster(
        tmp_path / "latitude.tif", latitude.astype("float32"), 5e5, 5.7e6, 1000, "EPSG:32632"
    )
    values, notes = whole(tmp_path)
    expected = np.tile(50 - (np.arange(30)[:, None] + 0.5) / 10, 40)
    np.testing.assert_allclose(values["latitude"], expected, atol=0.01)
    assert "“latitude” did not share the grid of “a”" in notes[0]


def test_finer_classes_are_never_averaged(tmp_path):
    for name in "ab":
        write_raster(tmp_path / f"{name}.tif", RAMP)
    fine = np.tile(np.array([[90, 10, 10]] * 3, "uint8"), (30, 40))
    write_raster(tmp_path / "landcover.tif", fine, cell=0.1 / 3)
    assert set(whole(tmp_path)[0]["landcover"].ravel()) == {10}


@pytest.mark.parametrize(("main_west", "other_west"), [(-180, 0), (0, -180)])
def test_longitudes_from_0_and_from_minus_180_line_up(tmp_path, main_west, other_west):
    def longitudes(west):
        return np.tile((west + 5.5 + 10 * np.arange(36, dtype="float32")) % 360, (18, 1))

    for name, west in (("a", main_west), ("b", main_west), ("c", other_west)):
        write_raster(tmp_path / f"{name}.tif", longitudes(west), west, 90, 10)
    values, _ = whole(tmp_path)
    np.testing.assert_array_equal(values["c"], values["a"])


def test_a_missing_crs_is_borrowed_only_where_the_bounds_agree(tmp_path):
    write_raster(tmp_path / "a.tif", RAMP)
    write_raster(tmp_path / "b.tif", RAMP, crs=None)
    assert "EPSG:4326, was taken" in whole(tmp_path)[1][0]
    write_raster(tmp_path / "b.tif", RAMP, west=500, crs=None)
    with pytest.raises(InputError, match="“b” has no CRS"):
        whole(tmp_path)


@pytest.mark.parametrize(
    ("name", "values", "categorical"),
    [
        ("mystery", np.arange(1200) % 6, True),
        ("SoilType", np.arange(1200) % 40, True),
        ("bio14", np.arange(1200) % 6, False),
        ("soil_ph", RAMP, False),
        ("vegetation", np.arange(1200) % 101, False),
    ],
)
def test_the_kind_is_suggested_from_name_and_values(tmp_path, name, values, categorical):
    path = write_raster(tmp_path / f"{name}.tif", values.reshape(30, 40).astype("float32"))
    assert open_layers([path])[0].categorical == categorical


def test_absurd_and_damaged_files_are_refused(tmp_path):
    huge = {"width": 900_000, "height": 900_000, "count": 1, "dtype": "uint8", "sparse_ok": True}
    tiles = {"tiled": True, "blockxsize": 8192, "blockysize": 8192, "bigtiff": "yes"}
    rasterio.open(
        tmp_path / "huge.tif", "w", transform=rasterio.Affine.scale(2), **huge, **tiles
    ).close()
    with pytest.raises(InputError, match="too large"):
        open_layers([tmp_path / "huge.tif"])
    cut = write_raster(tmp_path / "cut.tif", np.ones((300, 300), "float32"))
    cut.write_bytes(cut.read_bytes()[:50_000])
    with pytest.raises(InputError, match="cut short"):
        open_layers([cut])


@pytest.mark.parametrize("layout", [{}, {"tiled": True}])
def test_windows_cover_a_large_raster_and_make_a_cog(tmp_path, layout):
    random = np.random.default_rng(0)
    values = random.random((700, 1100), dtype="float32")
    values[:520, :520] = np.nan
    stack, _ = align(open_layers([write_raster(tmp_path / "in.tif", values, cell=0.01, **layout)]))
    assert len(stack.windows()) > 2
    with cog_writer(tmp_path / "out.tif", stack, "copy") as write:
        for patch in stack.scan(lambda patch: patch, threads=2):
            write(patch.window, patch.values["in"])
    np.testing.assert_array_equal(read_raster(tmp_path / "out.tif"), values)
    with rasterio.open(tmp_path / "out.tif") as file:
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert file.overviews(1)
    cells = random.integers(0, values.size, 500)
    np.testing.assert_array_equal(stack.values_at(cells)["in"], values.ravel()[cells])


@pytest.mark.parametrize("factor", [2, 3, 4, 10])
def test_coarser_cells_keep_the_area_of_the_land(tmp_path, factor):
    row, column = np.mgrid[:401, :401]
    radius = np.hypot(row - 203, column - 197)
    land = radius < 120 + 40 * np.sin(9 * np.arctan2(row - 203, column - 197))
    path = write_raster(tmp_path / "heat.tif", np.where(land, 7.5, -9999), cell=0.01, nodata=-9999)
    (layer,) = open_layers([path])
    (patch,) = Stack([layer], layer.grid.coarsened(factor)).scan(lambda patch: patch)
    assert patch.complete().sum() * factor**2 == pytest.approx(land.sum(), rel=0.015)
    assert set(patch.values["heat"][patch.complete()]) == {7.5}

"""Layers that could pass for something else: each reads rightly, or the message names the cause."""

import numpy as np
import pytest
import xarray
from pyproj import CRS

from rangecast.errors import InputError
from rangecast.geo.stack import Stack
from rangecast.intake.formats import ascii_grids
from rangecast.intake.formats.layer_files import open_layers

AXES = {"lat": [41.5, 40.5], "lon": [10.5, 11.5]}
GRID = "ncols 2\nnrows 2\nxllcorner 10\nyllcorner 40\ncellsize 1\n"


def cells(path):
    (layer,) = open_layers([path])
    every = np.arange(layer.grid.width * layer.grid.height)
    return Stack([layer], layer.grid).values_at(every)[layer.name]


def netcdf(tmp_path, axes, values=None, said=None, **others):
    coordinates = {name: (name, *a) if isinstance(a, tuple) else a for name, a in axes.items()}
    data = xarray.Dataset(others, coordinates)
    values = np.ones([data.sizes[name] for name in axes]) if values is None else values
    data["v"] = list(axes), values, said
    encoding = {} if "_FillValue" in (said or {}) else {"v": {"_FillValue": None}}
    data.to_netcdf(path := tmp_path / "v.nc", engine="h5netcdf", encoding=encoding)
    return path


@pytest.mark.parametrize(
    ("kind", "gap", "said"),
    [
        ("i2", -32768, {}),
        ("i2", -32767, {"scale_factor": 0.5}),
        ("i2", -9999, {"scale_factor": 0.5}),
        ("f4", -9999, {"_FillValue": np.float32("nan")}),
        ("f4", -99.9, {"missing_value": -99.9}),
        ("f8", 1e20, {"missing_value": np.float32(1e20)}),
        ("f4", 1e20, {"missing_value": 1e20}),
        ("f4", -999, {"valid_range": [0.0, 100.0]}),
        ("i2", 5, {"valid_max": np.int16(3), "scale_factor": 0.5}),
        ("i2", 5, {"valid_range": [0.0, 1.5], "scale_factor": 0.5}),
        ("i1", -1, {"_Unsigned": "true", "_FillValue": np.int8(-1)}),
    ],
)
def test_netcdf_gaps_are_no_values(tmp_path, kind, gap, said):
    path = netcdf(tmp_path, AXES, np.array([[gap, 1], [2, 3]], kind), said)
    expected = np.array([np.nan, 1, 2, 3]) * said.get("scale_factor", 1)
    np.testing.assert_array_equal(cells(path), expected)


@pytest.mark.parametrize("units", ["km", "kilometers", "Kilometres"])
def test_netcdf_axes_in_kilometres(tmp_path, units):
    axes = {"y": ([25, 15], {"units": units}), "x": ([15, 25], {"units": units})}
    path = netcdf(tmp_path, axes, said={"grid_mapping": "crs"}, crs=((), 0, CRS(27700).to_cf()))
    assert open_layers([path])[0].grid.bounds == (10_000, 10_000, 30_000, 30_000)


def test_a_rotated_pole_is_refused(tmp_path):
    pole = (), 0, {"grid_mapping_name": "rotated_latitude_longitude"}
    with pytest.raises(InputError, match="rotated pole"):
        open_layers([netcdf(tmp_path, AXES, said={"grid_mapping": "pole"}, pole=pole)])


@pytest.mark.parametrize(
    ("axis", "names"),
    [
        ({"year": [2001, 2002]}, ["v@2001", "v@2002"]),
        ({"time": ([15, 45], {"units": "days since 0000-01-01"})}, ["v@0000-01", "v@0000-02"]),
    ],
)
def test_netcdf_times(tmp_path, axis, names):
    assert [layer.name for layer in open_layers([netcdf(tmp_path, axis | AXES)])] == names


def test_a_count_of_zero_removes_no_cell_of_a_grid(tmp_path):
    (path := tmp_path / "g.csv").write_text("x,y,sst,count\n1,2,1,0\n2,2,2,4\n1,1,3,0\n2,1,4,1\n")
    assert cells(path).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("column", ["time", "date", "month"])
def test_the_times_of_a_grid_are_not_averaged(tmp_path, column):
    rows = [f"{x},{y},{x * time}.5,{time}" for time in (1, 2) for x in (1, 2) for y in (1, 2)]
    (path := tmp_path / "g.csv").write_text("\n".join([f"x,y,sst,{column}", *rows]))
    with pytest.raises(InputError, match=f"several values of “{column}”"):
        open_layers([path])


@pytest.mark.parametrize(
    "content",
    [
        GRID + "NODATA_value NA\nNA 1.5\n2 3\n",
        GRID + "NODATA_value -1\n* 1.5\n2 3",
        GRID + "- 1.5\n2 3\n",
        "\ufeff" + GRID + "NODATA_value -1\n-1 1.5\n2 3\n",
        (GRID + "NODATA_value -1\n-1 1,5 2\n3\n").replace("\n", "\r\n"),
    ],
)
def test_gaps_in_an_ascii_grid_are_not_zeros(tmp_path, monkeypatch, content):
    monkeypatch.setattr(ascii_grids, "_BLOCK", 5)
    (path := tmp_path / "rain.asc").write_text(content)
    path.with_suffix(".prj").write_text(CRS(27700).to_wkt("WKT1_ESRI"))
    np.testing.assert_array_equal(cells(path), [np.nan, 1.5, 2, 3])
    assert [(one.name, one.grid.crs.to_epsg()) for one in open_layers([path])] == [("rain", 27700)]


@pytest.mark.parametrize(
    ("body", "message"),
    [("1 2 3\n4 5 6\n", "more cells"), ("1.5 2.5\n3.5\n", "fewer cells"), ("1 sea\n3 4", "“sea”")],
)
def test_an_ascii_grid_that_belies_its_header_is_refused(tmp_path, body, message):
    (path := tmp_path / "rain.asc").write_text(GRID + body)
    with pytest.raises(InputError, match=message):
        open_layers([path])

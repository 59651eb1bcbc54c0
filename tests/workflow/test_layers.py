"""Deriving layers, and measuring how alike they are."""

import json

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

from devtools.small_files import write_csv
from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.inspection import table_at
from rangecast.sdm.selection.collinearity import pearson, spearman, variance_inflation
from rangecast.workflow.layers.deriving import Derivation, derive
from rangecast.workflow.preparing.areas import Geography
from tests.support.rasters import read_raster, sample_raster
from tests.workflow.germany import GEOD, LAT, LON, nearest_km


def test_derived_layers(tmp_path, east):
    def made(layers=(east,), **how):
        return derive(Derivation(**how), open_layers(layers), Geography(table_at, None), tmp_path)[
            0
        ][1]

    box = {"kind": "box", "box": [8, 49, 12, 52]}
    points = str(write_csv(tmp_path / "p.csv", lon=LON, lat=LAT))
    x, y = np.array([8.05, 11.95]), np.array([49.05, 51.45])
    found = sample_raster(made(operation="distance", layer="east", source=points, area=box), x, y)
    np.testing.assert_allclose(found, nearest_km(x, y), rtol=1e-4)
    metres = Transformer.from_crs(4326, 32632, always_xy=True).transform(LON, LAT)
    utm = str(write_csv(tmp_path / "utm.csv", x=metres[0], y=metres[1]))
    distance = made(operation="distance", layer="east", source=utm, area=box, crs="EPSG:32632")
    np.testing.assert_allclose(sample_raster(distance, x, y), nearest_km(x, y), rtol=1e-4)
    line = tmp_path / "river.geojson"
    line.write_text('{"type": "LineString", "coordinates": [[10, 40], [10, 60]]}')
    found = sample_raster(
        made(operation="distance", layer="east", source=str(line), area=box), x, y
    )
    np.testing.assert_allclose(found, GEOD.inv(x, y, 0 * x + 10, y)[2] / 1000, rtol=1e-3)

    coarse = made(operation="formula", formula="2 * east", aggregate=10, area=box, mask="east < 11")
    np.testing.assert_allclose(read_raster(coarse), [[17, 19, 21, np.nan]] * 3, rtol=1e-6)
    scattered = write_csv(tmp_path / "s.csv", x=[0.1, 0.3, 2.2], y=[5.1, 5.2, 5.0], ph=[4, 6, 9])
    with pytest.raises(InputError, match="not on a regular grid"):
        made(operation="rasterise", source=str(scattered))
    for idle in ({"aggregate": 2}, {"area": box}, {"mask": "ph > 5"}):
        with pytest.raises(ValueError, match="rasterise takes no"):
            made(operation="rasterise", source=str(scattered), **idle)
    np.testing.assert_array_equal(
        read_raster(made(operation="rasterise", source=str(scattered), cell_size=1)),
        [[5, np.nan, 9]],
    )


def test_collinearity_agrees_with_r(shared):

    folder = shared / "reference/glm"
    expected = {
        name: pd.read_csv(folder / f"{name}.csv", index_col=0) for name in ("pearson", "spearman")
    }
    values = pd.read_csv(folder / "train.csv")
    for name, compute in (("pearson", pearson), ("spearman", spearman)):
        np.testing.assert_allclose(
            compute(values[expected[name].columns].to_numpy(float)), expected[name], atol=1e-9
        )
    vif = json.loads((folder / "expected.json").read_text())["vif"]
    np.testing.assert_allclose(
        variance_inflation(values[list(vif)].to_numpy(float)), list(vif.values()), rtol=1e-8
    )

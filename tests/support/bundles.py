"""Inputs for runs that are bundled, and a check that a bundle gives the same map."""

import json
import zipfile

import numpy as np
import shapely

from devtools.small_files import write_csv, write_raster
from tests.support.commands import rangecast
from tests.support.rasters import read_raster


def write_study(folder):
    """A small study's files by name: records, layers, a future, an area and background."""
    random, (rows, columns) = np.random.default_rng(3), np.indices((40, 40), np.float32)
    for name, warming in (("layers", 0), ("future", 3)):
        write_raster(folder / name / "warmth.tif", rows + warming + np.sin(columns))
        write_raster(folder / name / "rain.tif", columns + np.cos(rows))
    lon, lat = random.normal((12, 48), 0.5, (150, 2)).T
    others = random.uniform((10, 46), (14, 50), (500, 2)).T
    outline = shapely.geometry.mapping(shapely.Point(12, 48).buffer(1.6))
    feature = {"type": "Feature", "properties": {"name": "=1+1"}, "geometry": outline}
    area = folder / "area.geojson"
    area.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return {
        "records": write_csv(folder / "=1+1.csv", species="<b>x</b> $x^$", lon=lon, lat=lat),
        "background": write_csv(folder / "background.csv", lon=others[0], lat=others[1]),
        "area": area,
        "layers": folder / "layers",
        "future": folder / "future",
    }


def members(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def assert_reproduces(bundle, out, suitability, *secret_paths):
    """`suitability` is the first run's map, read before it was moved."""
    for name, content in members(bundle).items():
        assert not any(str(path).encode() in content for path in secret_paths), name
    said = rangecast("reproduce", bundle, "--out", out, "--threads", 1).stdout
    assert "The map is the same as the original, value for value" in said
    assert "The software versions are the same" in said
    np.testing.assert_array_equal(read_raster(out / "suitability.tif"), suitability)
    return said

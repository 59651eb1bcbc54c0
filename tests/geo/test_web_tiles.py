"""Tiles against pixel centres projected one by one."""

import numpy as np
import pytest
import rasterio
from morecantile import tms
from pyproj import Transformer

from devtools.small_files import write_raster
from rangecast.geo.web_tiles import tile_values

WEB = tms.get("WebMercatorQuad")
NUMBERED = np.arange(600 * 600, dtype="float32").reshape(600, 600)


def exact_cells(path, tile):
    left, bottom, right, top = WEB.xy_bounds(tile)
    shares = (np.arange(256) + 0.5) / 256
    centres = np.meshgrid(left + shares * (right - left), top - shares * (top - bottom))
    with rasterio.open(path) as file:
        x, y = Transformer.from_crs(3857, file.crs, always_xy=True).transform(*centres)
        x = x % 360 if file.crs.is_geographic else x
        t = file.transform
        return (y - t.f) / t.e, (x - t.c) / t.a


@pytest.mark.parametrize("zoom", [0, 2, 4, 6, 9, 20])
@pytest.mark.parametrize(
    ("grid", "place"),
    [
        ({"west": 165, "north": 60, "cell": 0.05}, (-178, 45)),
        ({"west": -2e6, "north": -1e6, "cell": 7000, "crs": 7845}, (120, -25)),
        ({"west": -1.5e6, "north": 1.5e6, "cell": 5000, "crs": 3031}, (60, -80)),
    ],
)
@pytest.mark.parametrize("driver", ["GTiff", "COG"])
def test_each_pixel_shows_the_cell_beneath_it(tmp_path, grid, place, zoom, driver):
    options = {"blocksize": 128, "overview_resampling": "nearest"} if driver == "COG" else {}
    path = write_raster(tmp_path / "cells.tif", NUMBERED, driver=driver, **grid, **options)
    tile = WEB.tile(*place, zoom)
    values, (row, column) = tile_values(path, tile.z, tile.x, tile.y), exact_cells(path, tile)
    inside = (row >= 0) & (row < 600) & (column >= 0) & (column < 600)
    assert inside.any()
    assert (np.isnan(values) == inside).mean() < 0.001
    both = inside & ~np.isnan(values)
    error = np.abs(np.subtract(np.divmod(values[both], 600), [row[both] - 0.5, column[both] - 0.5]))
    # An overview's cell stands for its neighbours, but for no more of them than a pixel covers.
    pixel = np.median(np.hypot(np.diff(row), np.diff(column))[both[:, 1:]])
    assert error.max() <= 0.5 + pixel * (1.5 if driver == "COG" else 0.1)

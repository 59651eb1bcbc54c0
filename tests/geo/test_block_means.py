"""Layers read on a grid of whole blocks of their cells."""

import numpy as np
import pytest
from rasterio.windows import Window

from devtools.small_files import write_raster
from rangecast.geo import block_means
from rangecast.geo.stack import Stack
from rangecast.intake.formats.layer_files import open_layers


@pytest.mark.parametrize("at_a_time", [1, 18, 10**6])
def test_a_block_is_the_mean_of_its_data_if_it_is_mostly_covered(tmp_path, monkeypatch, at_a_time):
    monkeypatch.setattr(block_means, "_CELLS_AT_A_TIME", at_a_time)
    monkeypatch.setattr(block_means, "_MOST_CELLS", at_a_time)
    values = np.arange(6 * 11, dtype=np.float32).reshape(6, 11)
    values[0, 3] = values[3:5, 3:6] = -9999
    (layer,) = open_layers([write_raster(tmp_path / "a.tif", values, nodata=-9999)])
    grid = layer.grid.coarsened(3).part(Window(1, 0, 3, 2))
    (patch,) = Stack([layer], grid).scan(lambda patch: patch)
    expected = [[(9 * 15 - 3) / 8, 18, 20.5], [np.nan, 51, 53.5]]
    np.testing.assert_array_equal(patch.values["a"], expected)


def test_a_row_of_huge_blocks_is_read_in_parts(monkeypatch):
    for limit in ("_CELLS_AT_A_TIME", "_MOST_CELLS"):
        monkeypatch.setattr(block_means, limit, 50_000)
    sizes = []

    def read(window):
        sizes.append(window.width * window.height)
        blocks = (window.col_off + np.arange(window.width)) // 100
        return np.tile(blocks.astype(np.float32), (window.height, 1))

    means = block_means.block_means(read, Window(2, 0, 12, 2), 100)
    np.testing.assert_array_equal(means, [range(2, 14)] * 2)
    assert max(sizes) <= 50_000

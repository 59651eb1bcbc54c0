"""The pictures that precede a large map."""

import numpy as np
import rasterio

from devtools.small_files import write_csv, write_raster
from rangecast.workflow.maps import map_preview
from rangecast.workflow.maps.mapping import map_windows
from tests.support.rasters import read_raster
from tests.support.specs import QUICK
from tests.workflow.conftest import finished


def test_the_first_picture_is_near_the_map_and_the_last_holds_its_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(map_preview, "_FIRST_CELLS", 10_000)
    monkeypatch.setattr(map_preview, "_SECONDS_APART", 0)
    rows, columns = np.mgrid[:603, :701].astype(np.float32)
    layers = [
        write_raster(tmp_path / "east.tif", columns, cell=0.01, tiled=True),
        write_raster(tmp_path / "soil.tif", rows[::2, ::2] // 300, cell=0.02, tiled=True),
    ]
    with rasterio.open(layers[0], "r+") as file:
        file.build_overviews([2, 4, 8])
    lon, lat = np.random.default_rng(0).triangular((11, 44), (15, 47), (17, 50), (200, 2)).T
    triangle = {"type": "Polygon", "coordinates": [[[10, 44], [17, 44], [16, 50], [10, 44]]]}
    run = finished(
        tmp_path,
        write_csv(tmp_path / "records.csv", lon=lon, lat=lat),
        layers,
        **QUICK,
        area={"map": {"kind": "polygon", "polygon": triangle}},
        predictors={"categorical": ["soil"]},
    )
    portable, stack, whole = run.result.portable, run.study.map_stack, run.map("suitability")
    pictures = []
    for _ in map_preview.previewed(portable, stack, map_windows(portable, stack), tmp_path):
        pictures.append(read_raster(tmp_path / map_preview.latest_preview(tmp_path).file))
    first, expected = read_raster(tmp_path / "preview-0.tif"), whole[::2, ::2]

    assert np.nanstd(expected) > 0.1
    assert (np.isnan(first) != np.isnan(expected)).mean() < 0.02
    errors = [np.nanmean(abs(picture - expected)) for picture in (first, *pictures)]
    assert 0.02 > errors[0] > errors[1] > 0
    np.testing.assert_array_equal(pictures[-1], expected)

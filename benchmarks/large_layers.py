"""WorldClim's 19 layers, resampled to any size."""

import os
from functools import partial
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import rasterio
from affine import Affine
from rasterio.transform import from_bounds
from rasterio.windows import Window

from benchmarks.common import DATA
from rangecast.parallel import ordered_map, usable_cores

RECORDS = DATA / "sasquatch/occurrences.csv"
# West, south, east and north. The first is the United States with southern Canada.
_EXTENTS = {"continent": (-128, 28, -64, 60), "world": (-180, -90, 180, 90)}
_BLOCK = 256


def resampled(extent: str, millions: int) -> Path:
    """A folder of layers with at least so many million cells. It is kept for the next time."""
    cache = os.environ.get("RANGECAST_BENCHMARK_CACHE") or Path(gettempdir(), "rangecast-inputs")
    folder = Path(cache, f"{extent}-{millions}")
    folder.mkdir(parents=True, exist_ok=True)
    height = int(np.ceil((millions * 1e6 / 2) ** 0.5))
    list(ordered_map(partial(_resample, folder, extent, height), range(1, 20), usable_cores()))
    return folder


def _resample(folder: Path, extent: str, height: int, number: int) -> None:
    """Bilinear, and compressed as a server stores layers. GDAL's warper takes far longer."""
    if (path := folder / f"bio{number}.tif").exists():
        return
    width, draft = 2 * height, folder.with_name(f"{folder.name}-{number}.tif")
    with rasterio.open(DATA / f"worldclim/wc2.1_10m_bio_{number}.tif") as source:
        coarse = np.pad(source.read(1, masked=True).filled(np.nan), 1, "edge")
        inverse = Affine.translation(1, 1) @ ~source.transform
    transform = from_bounds(*_EXTENTS[extent], width, height)
    to_source = inverse @ transform
    column, east = np.divmod(to_source.a * (np.arange(width) + 0.5) + to_source.c - 0.5, 1)
    row, south = np.divmod(to_source.e * (np.arange(height) + 0.5) + to_source.f - 0.5, 1)
    row, column, south = row.astype(int), column.astype(int), south.astype(np.float32)[:, None]
    wide = (coarse[:, column] * (1 - east) + coarse[:, column + 1] * east).astype(np.float32, "C")
    profile = {"width": width, "height": height, "count": 1, "dtype": "float32", "nodata": np.nan}
    profile |= {"crs": "EPSG:4326", "transform": transform, "compress": "deflate", "zlevel": 1}
    with rasterio.open(draft, "w", tiled=True, **profile) as file:
        for top in range(0, height, _BLOCK):
            above, share = row[top : top + _BLOCK], south[top : top + _BLOCK]
            values = wide[above] * (1 - share) + wide[above + 1] * share
            file.write(values, 1, window=Window(0, top, width, len(above)))
    draft.replace(path)

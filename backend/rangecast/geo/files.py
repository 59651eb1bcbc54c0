"""Opening raster files. Every raster is opened here, so that the allow-list holds everywhere."""

import warnings
from pathlib import Path

import numpy as np
import rasterio
from pyproj import CRS
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.io import DatasetReader

from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, on_earth, same_crs
from rangecast.geo.grid import Grid

# Only formats that hold their own cells. VRT, WMS and the like point at other files or hosts.
ALLOWED_DRIVERS = ("GTiff", "AAIGrid", "RRASTER")

MAX_CELLS = 10_000_000_000
MAX_SIDE = 2_000_000
MAX_BANDS = 1_000
MAX_BLOCK_VALUES = 250_000_000
# A large raster with fewer bytes than this is an empty shell that would take hours to read.
_LARGE, _MOST_VALUES_PER_BYTE = 1_000_000_000, 1_000

# `intake.layers` refuses such a file with a message of its own.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


def open_raster(path: Path, label: str | None = None, **options: object) -> DatasetReader:
    """Open a file with an allowed driver. `label` is what messages call it."""
    label = label or path.name
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Check the path.")
    try:
        with rasterio.Env():
            dataset = DatasetReader(str(path.resolve()), driver=list(ALLOWED_DRIVERS), **options)
    except (RasterioIOError, UnicodeError):
        raise InputError(
            f"“{label}” is not a raster that Rangecast can read. Layers are GeoTIFF, ASCII grid, "
            "NetCDF, or a .grd file together with its .gri."
        ) from None
    try:
        refuse_size(
            dataset.width, dataset.height, dataset.count, path.stat().st_size, label, dataset
        )
    except InputError:
        dataset.close()
        raise
    return dataset


def refuse_size(
    width: int, height: int, bands: int, size: int, label: str, file: DatasetReader | None = None
) -> None:
    block = int(np.prod(file.block_shapes[0])) * bands if file else 0
    values, plain = width * height * bands, file is not None and file.driver != "GTiff"
    if plain and file:
        size = sum(Path(part).stat().st_size for part in file.files)
    if (
        width * height > MAX_CELLS
        or max(width, height) > MAX_SIDE
        or bands > MAX_BANDS
        or block > MAX_BLOCK_VALUES
        or values > max(_LARGE, _MOST_VALUES_PER_BYTE * size)
    ):
        raise InputError(
            f"“{label}” is too large: the limits are {MAX_CELLS:,} cells, {MAX_SIDE:,} a side, "
            f"{MAX_BANDS:,} bands, {MAX_BLOCK_VALUES:,} values in one stored block and, beyond "
            f"{_LARGE:,} values, {_MOST_VALUES_PER_BYTE:,} for each byte of the file. Crop it, "
            "coarsen it, or save it as a tiled GeoTIFF."
        )
    if plain and values > size:
        raise InputError(f"“{label}” has fewer cells than its header says. Export it again.")


def grid_of(dataset: DatasetReader) -> Grid:
    crs = CRS.from_wkt(dataset.crs.to_wkt()) if dataset.crs else None
    # R's files spell out that WGS 84 needs no shift to WGS 84.
    if crs and crs.is_bound and same_crs(crs.source_crs, WGS84):
        crs = WGS84
    return Grid(
        crs if crs and on_earth(crs) else None, dataset.transform, dataset.width, dataset.height
    )

"""Opening raster files. Every raster is opened here, so that the allow-list holds everywhere."""

import warnings
from pathlib import Path

import rasterio
from pyproj import CRS
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.io import DatasetReader

from rangecast.errors import InputError
from rangecast.geo.crs import on_earth
from rangecast.geo.grid import Grid

# Only formats that hold their own cells. VRT, WMS and the like point at other files or hosts.
ALLOWED_DRIVERS = ("GTiff",)
SUFFIXES = (".tif", ".tiff", ".gtiff", ".geotiff")

MAX_CELLS = 10_000_000_000
MAX_SIDE = 2_000_000
MAX_BANDS = 1_000
MAX_BLOCK_VALUES = 250_000_000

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
            f"“{label}” is not a raster that Rangecast can read. Layers must be GeoTIFF files: "
            "export it as GeoTIFF from your GIS."
        ) from None
    rows, columns = dataset.block_shapes[0]
    if (
        dataset.width * dataset.height > MAX_CELLS
        or max(dataset.shape) > MAX_SIDE
        or dataset.count > MAX_BANDS
        or rows * columns * dataset.count > MAX_BLOCK_VALUES
    ):
        dataset.close()
        raise InputError(
            f"“{label}” is too large: the limits are {MAX_CELLS:,} cells, {MAX_SIDE:,} a side, "
            f"{MAX_BANDS:,} bands and {MAX_BLOCK_VALUES:,} values in one stored block. "
            "Crop it, coarsen it, or save it as a tiled GeoTIFF."
        )
    return dataset


def grid_of(dataset: DatasetReader) -> Grid:
    crs = CRS.from_wkt(dataset.crs.to_wkt()) if dataset.crs else None
    return Grid(
        crs if crs and on_earth(crs) else None, dataset.transform, dataset.width, dataset.height
    )

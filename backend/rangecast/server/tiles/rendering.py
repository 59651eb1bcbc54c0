"""Stored rasters as web-map tiles, and their values at points."""

from contextlib import nullcontext
from functools import cache
from pathlib import Path

import morecantile
import numpy as np
from rasterio.transform import from_bounds
from rio_tiler.constants import WEB_MERCATOR_CRS, WEB_MERCATOR_TMS
from rio_tiler.models import ImageData
from rio_tiler.reader import read
from titiler.core.resources.enums import ImageType
from titiler.core.utils import render_image

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, Bounds
from rangecast.geo.files import grid_of, open_raster
from rangecast.geo.stack import Stack
from rangecast.intake.layers import read_layers
from rangecast.intake.locating import cells_of
from rangecast.server.tiles.legends import Legend, MapRead

SIZE = 256


def render_tile(path: Path, shown: MapRead, tile: morecantile.Tile) -> bytes:
    if not _overlap(shown.bounds, WEB_MERCATOR_TMS.bounds(tile)):
        return _empty_tile()
    area = WEB_MERCATOR_TMS.xy_bounds(tile)
    # Stated in full: rio-tiler's own choice of grid loses rasters that reach beyond 180°.
    onto = {"crs": WEB_MERCATOR_CRS, "width": SIZE, "height": SIZE}
    onto["transform"] = from_bounds(*area, SIZE, SIZE)
    with open_raster(path) as file:
        west, _, east, _ = shown.bounds
        if file.crs.is_geographic and (grid := grid_of(file)).wraps:
            onto["src_crs"] = grid.warping_crs
        cells_per_pixel = file.width / (east - west) * 360 / 2**tile.z / SIZE
        coarser = sum(factor <= cells_per_pixel for factor in file.overviews(1))
        with open_raster(path, overview=coarser - 1) if coarser else nullcontext(file) as level:
            image = read(level, vrt_options=onto)
    return _png(
        _coloured(image.array[0].filled(0), shown.legend), np.ma.getmaskarray(image.array)[0]
    )


def _overlap(bounds: Bounds, tile: morecantile.BoundingBox) -> bool:
    west, south, east, north = bounds
    # The bounds of a projected grid come from samples, and may cut a corner.
    pad = (north - south) / 50
    sideways = any(west - pad <= tile.right + t and tile.left + t <= east + pad for t in (0, 360))
    return sideways and south - pad <= tile.top and tile.bottom <= north + pad


def _coloured(values: Floats, legend: Legend) -> np.ndarray:
    stops = np.array([entry.value for entry in legend.entries])
    colours = np.array([list(bytes.fromhex(entry.colour[1:])) for entry in legend.entries]).T
    if legend.kind == "classes":
        level = np.searchsorted(stops, values).clip(0, len(stops) - 1)
    else:
        share = (values - stops[0]) / (stops[-1] - stops[0] or 1)
        level = (share * 255 + 0.5).clip(0, 255).astype(np.uint8)
        places = np.linspace(0, 255, len(stops))
        colours = np.array([np.interp(np.arange(256), places, band) for band in colours]).round()
    return np.take(colours.astype(np.uint8), level, axis=1)


def _png(rgb: np.ndarray, hidden: np.ndarray) -> bytes:
    image = ImageData(np.ma.MaskedArray(rgb, mask=np.broadcast_to(hidden, rgb.shape)))
    return render_image(image, output_format=ImageType.png)[0]


@cache
def _empty_tile() -> bytes:
    return _png(np.zeros((3, SIZE, SIZE), np.uint8), np.ones((SIZE, SIZE), bool))


def values_at(path: Path, longitude: Floats, latitude: Floats) -> Floats:
    """Found as a run finds a record's cell; NaN where there are no data."""
    (layer,) = read_layers(path)
    if layer.grid.crs is None:
        raise InputError("This map has no CRS, so longitude and latitude cannot be found on it.")
    cells = cells_of(longitude, latitude, WGS84, layer.grid)
    return Stack([layer], layer.grid).values_at(cells)[layer.name]

"""Stored rasters as web-map tiles, and their values at points."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Literal

import morecantile
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from rio_tiler.constants import WEB_MERCATOR_CRS, WEB_MERCATOR_TMS
from rio_tiler.models import ImageData
from titiler.core.resources.enums import ImageType
from titiler.core.utils import render_image

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, Bounds
from rangecast.geo.stack import Stack
from rangecast.geo.web_tiles import SIZE, tile_bounds, tile_values
from rangecast.intake.layers import read_layers
from rangecast.intake.locating import cells_of
from rangecast.server.tiles.legends import Legend, MapRead

TileFormat = Literal["png", "tif"]
# The palette's last entry; the others are the levels of a ramp, or classes.
_TRANSPARENT = 255
_FADED_LEVELS, _FADES, _GREY = 36, 7, 225
# It divides a tile, so that the lines run on across tiles.
_HATCH_PIXELS = 8


def render_tile(path: Path, shown: MapRead, tile: morecantile.Tile, form: TileFormat) -> bytes:
    values: Floats = np.full((SIZE, SIZE), np.nan, np.float32)
    if _overlap(shown.bounds, tile_bounds(tile.z, tile.x, tile.y)):
        values = as_shown(tile_values(path, tile.z, tile.x, tile.y), shown.legend)
    if form == "png" and shown.legend.kind == "hatching":
        return _hatching_png(values, shown.legend)
    if form == "png":
        doubt = None
        if (fade := shown.legend.fade) and not np.isnan(values).all():
            doubt = tile_values(path.with_name(fade.file), tile.z, tile.x, tile.y) / fade.full_at
        return _palette_png(values, shown.legend, doubt)
    bounds = WEB_MERCATOR_TMS.xy_bounds(tile)
    image = ImageData(np.ma.asarray(values[None]), bounds=bounds, crs=WEB_MERCATOR_CRS)
    return render_image(image, output_format=ImageType.tif, add_mask=False, nodata=np.nan)[0]


def as_shown(values: Floats, legend: Legend) -> Floats:
    """Classes with a threshold or cuts are made from the predictions as they are drawn."""
    cuts = legend.cuts or ([] if legend.threshold is None else [legend.threshold])
    if legend.kind != "classes" or not cuts:
        return values
    reached = np.searchsorted(np.array(cuts, np.float32), values, "right")
    return np.where(np.isnan(values), values, reached.astype(np.float32))


def _overlap(bounds: Bounds, tile: Bounds) -> bool:
    (west, south, east, north), (left, bottom, right, top) = bounds, tile
    # The bounds of a projected grid come from samples, and may cut a corner.
    pad = (north - south) / 50
    sideways = any(west - pad <= right + t and left + t <= east + pad for t in (0, 360))
    return sideways and south - pad <= top and bottom <= north + pad


def _palette_png(values: Floats, legend: Legend, doubt: Floats | None = None) -> bytes:
    """A byte per pixel: titiler's RGBA encoder takes longer than all the rest of a tile."""
    stops = np.array([entry.value for entry in legend.entries], np.float32)
    top = None
    if legend.kind == "classes":
        level = np.searchsorted(stops, values).astype(np.uint8)
    else:
        top = _TRANSPARENT - 1 if doubt is None else _FADED_LEVELS - 1
        scaled = (values - stops[0]) * (top / (stops[-1] - stops[0] or 1)) + 0.5
        # The cast of NaN is overwritten below.
        with np.errstate(invalid="ignore"):
            level = scaled.clip(0, top, out=scaled).astype(np.uint8)
    if doubt is not None:
        fades = (np.nan_to_num(doubt).clip(0, 1) * (_FADES - 1)).round()
        level += fades.astype(np.uint8) * _FADED_LEVELS
    level[np.isnan(values)] = _TRANSPARENT
    colours = tuple(entry.colour for entry in legend.entries)
    return _png(level, _palette(colours, top, faded=doubt is not None))


@lru_cache(maxsize=256)
def _palette(colours: tuple[str, ...], top: int | None = None, *, faded: bool = False) -> bytes:
    """The colours themselves, or a ramp through them from level 0 to `top`."""
    palette = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    if top is not None:
        places = np.linspace(0, top, len(colours))
        palette = np.array([np.interp(np.arange(256), places, band) for band in palette.T]).T
    if faded:
        # The ramp over again at each step towards grey.
        grey = np.linspace(0, 1, _FADES).repeat(_FADED_LEVELS)[:, None]
        palette = np.tile(np.resize(palette, (_FADED_LEVELS, 3)), (_FADES, 1))
        palette = palette * (1 - grey) + _GREY * grey
    return np.resize(palette, (256, 3)).round().astype(np.uint8).tobytes()


def _hatching_png(inside: Floats, legend: Legend) -> bytes:
    """Dark lines with a light edge, which show on any colour."""
    phase = np.add.outer(np.arange(SIZE), np.arange(SIZE)) % _HATCH_PIXELS
    level = np.where((inside < 0.5) & (phase < 2), phase, _TRANSPARENT).astype(np.uint8)
    return _png(level, _palette((legend.entries[0].colour, "#ffffff")))


def _png(level: NDArray[np.uint8], palette: bytes) -> bytes:
    image = Image.fromarray(level)
    image.putpalette(palette)
    image.save(png := io.BytesIO(), "png", compress_level=1, transparency=_TRANSPARENT)
    return png.getvalue()


def values_at(path: Path, longitude: Floats, latitude: Floats) -> Floats:
    """Found as a run finds a record's cell; NaN where there are no data."""
    (layer,) = read_layers(path)
    if layer.grid.crs is None:
        raise InputError("This map has no CRS, so longitude and latitude cannot be found on it.")
    cells = cells_of(longitude, latitude, WGS84, layer.grid)
    return Stack([layer], layer.grid).values_at(cells)[layer.name]

"""A map's colours away from the app: in figures, and in styles for a GIS."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from rangecast.arrays import Floats
from rangecast.workflow.analyses.products import MapFile

FADED_GREY = 225
# The ramps of amounts end at a high quantile, which many cells exceed.
_OPEN_ENDED = {"expected", "expected-low", "expected-high", "lower", "upper"}


@cache
def ramp_stops(palette: str) -> NDArray[np.uint8]:
    """Evenly spaced RGB colours, the same that the app's legends have."""
    from matplotlib import colormaps

    name = next(name for name in colormaps if name.lower() == palette)
    return np.asarray(colormaps[name](np.linspace(0, 1, 256), bytes=True)[::15, :3])


def is_open_ended(map: MapFile) -> bool:
    return map.name in _OPEN_ENDED and map.high != 1


def painted(map: MapFile, values: Floats, doubt: Floats | None = None) -> NDArray[np.uint8]:
    """RGBA, clear where there is no value. Colour fades to grey as `doubt` goes from 0 to 1."""
    if map.classes:
        table = np.array([list(bytes.fromhex(one.colour[1:7])) for one in map.classes], float)
        if map.cuts:
            values = np.where(
                np.isnan(values),
                values,
                np.searchsorted(np.array(map.cuts, np.float32), values, "right"),
            )
        level = np.searchsorted(np.array([one.value for one in map.classes], np.float32), values)
    else:
        stops = ramp_stops(map.palette)
        places = np.linspace(0, 255, len(stops))
        table = np.column_stack([np.interp(np.arange(256), places, band) for band in stops.T])
        scaled = (values - map.low) * (255 / (map.high - map.low or 1)) + 0.5
        level = np.fmax(scaled, 0).clip(max=255).astype(np.uint8)
    opaque = np.column_stack([table.round(), np.full(len(table), 255)]).astype(np.uint8)
    image = opaque.take(level, axis=0, mode="clip")
    if doubt is not None:
        grey = np.nan_to_num(doubt).clip(0, 1)[..., None]
        image[..., :3] = image[..., :3] * (1 - grey) + FADED_GREY * grey + 0.5
    image[np.isnan(values)] = 0
    return image

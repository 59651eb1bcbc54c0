"""Suggesting whether numbers are measurements or the codes of classes."""

import re

import numpy as np

from rangecast.arrays import Floats
from rangecast.intake.names import name_key

MAX_CLASSES = 255
_FEW_CLASSES = 16
_CLASS_NAME = re.compile(
    "biome|landcover|landuse|lulc|corine|nlcd|class|type|categor|ecoreg|habitat|geolog|litholog"
    "|soil|veg|zone|code|^lc(\\.|$)|^clc"
)
_AMOUNT_NAME = re.compile(
    r"bio\.\d|percent|pct|frac|canopy|temp|prec|rain|elev|alt|slope|depth|dist|days|count|dens"
    r"|index|consensus|moist|height"
)
# Rana temporaria is no temperature.
_LATIN = re.compile(r"[A-Z][a-z]+[_. ][a-z]{4,}(a|us|is|um|ii|ae|ns|ix|ex)")


def could_be_classes(distinct: Floats) -> bool:
    """Codes are few whole numbers, small enough for a float32 to hold exactly."""
    whole = (distinct % 1 == 0) & (np.abs(distinct) <= 2**24)
    return len(distinct) <= MAX_CLASSES and bool(whole.all())


def is_measurement(name: str) -> bool:
    """Whether a name is that of an environmental variable."""
    if _LATIN.fullmatch(name):
        return False
    key = name_key(name)
    return bool(_CLASS_NAME.search(key) or _AMOUNT_NAME.search(key)) and "count" not in key


def suggests_classes(name: str, distinct: Floats, *, from_values: bool) -> bool:
    """`from_values` trusts few values alone: sound for a raster, but not for a short table."""
    key = name_key(name)
    if not could_be_classes(distinct) or _AMOUNT_NAME.search(key):
        return False
    if _CLASS_NAME.search(key):
        # A hundred values from 0 to 100 are per cent of cover, whatever the name says.
        return not (len(distinct) > 60 and distinct.max() <= 100)
    return from_values and 2 < len(distinct) <= _FEW_CLASSES

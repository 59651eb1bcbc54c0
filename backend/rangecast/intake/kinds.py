"""Suggesting whether numbers are measurements or the codes of classes."""

import re

import numpy as np

from rangecast.arrays import Floats
from rangecast.spelling import name_key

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
# Whole words, or several run together as in `soildepth`: there is no altitude in Baltimore.
_VARIABLE = (
    "bio|biome|land(cover|use)|lulc|corine|nlcd|lc|class|type|categor(y|ies)|ecoreg(ion)?"
    "|habitat|geolog(y|ical)?|lithology?|soils?|veg(etation)?|zone|code|percent(age)?|pct"
    "|frac(tion)?|canopy|temp(erature)?|prec(ip(itation)?)?|rain(fall)?|elev(ation)?|alt(itude)?"
    "|slope|aspect|depth|dist(ance)?|days|index|consensus|moist(ure)?|height|ndvi|wind|cloud"
    "|(road|pop|population|human|building|stream|bulk)dens(ity)?"
)
_QUALIFIER = "min|max|mean|avg|ann|annual|sum|total|range|seas|cover|speed|sea|air|water|k?m|c"
_MEASURED = re.compile(f"({_QUALIFIER})*({_VARIABLE})({_VARIABLE}|{_QUALIFIER})*")
_OF_A_SPECIES = re.compile("count(?!r|y)|abund|catch(?!ment)|cpue|biomass|(?<!road)(?<!pop)dens")
# Rana temporaria is no temperature.
_LATIN = re.compile(r"[A-Z][a-z]+[_. ][a-z]{4,}(a|us|is|um|ii|ae|ns|ix|ex)")


def could_be_classes(distinct: Floats) -> bool:
    """Codes are few whole numbers, small enough for a float32 to hold exactly."""
    whole = (distinct % 1 == 0) & (np.abs(distinct) <= 2**24)
    return len(distinct) <= MAX_CLASSES and bool(whole.all())


def is_measurement(name: str) -> bool:
    """Whether a name is that of an environmental variable."""
    bare = re.sub(r"[(\[].*", "", name).strip()
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", bare)][:8]
    if _LATIN.fullmatch(name) or not words or sum(map(len, words)) > 60:
        return False
    if _MEASURED.fullmatch("".join(words)):
        return True
    # A phrase is about its last word: a rain frog is no rain.
    if re.fullmatch(r"[A-Z][a-z]+([-_. ]+[A-Za-z]+)+|[a-z]+( [a-z]+)+", bare) and "to" not in words:
        words = words[-1:]
    return any(map(_MEASURED.fullmatch, words)) and not is_amount_of_species(name)


def is_amount_of_species(name: str) -> bool:
    key = name_key(name)
    return bool(_OF_A_SPECIES.search(key)) and not _MEASURED.fullmatch(key[:60])


def suggests_classes(name: str, distinct: Floats, *, from_values: bool) -> bool:
    """`from_values` trusts few values alone: sound for a raster, but not for a short table."""
    key = name_key(name)
    if not could_be_classes(distinct) or _AMOUNT_NAME.search(key):
        return False
    if _CLASS_NAME.search(key):
        # A hundred values from 0 to 100 are per cent of cover, whatever the name says.
        return not (len(distinct) > 60 and distinct.max() <= 100)
    return from_values and 2 < len(distinct) <= _FEW_CLASSES

"""Which columns of a table hold the coordinates, the species and the response."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rangecast.errors import InputError, listing
from rangecast.geo.crs import parse_crs
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.tables import Table
from rangecast.spelling import name_key

# Patterns for `name_key`s, the most telling first.
LONGITUDE, LATITUDE = "(?:longitude?|long?|lng)", "(?:latitude?|lat)"
DEGREES = "(?:d|degs?|degrees?)"
MINUTES = "(?:dec|decimal)?(?:m|mins?|minutes?|minutos)(?:dec|decimal)?"
SECONDS = "(?:dec|decimal)?(?:s|secs?|seconds?|seg|segundos)(?:dec|decimal)?"
SIDE = "(?:h|hem|hemi|hemisphere|dir|direction|ref|ns|ew)"
# Possessive, so that the s of `degrees` is never taken for south.
UNIT = r"(?:decimaldegrees|decimal|degrees|degree|degs|deg|dd|d|wgs\.84)?+"
_SUFFIX = f"{UNIT}([ewnso]|east|west|north|south)?"
_PREFIX = "(dd|dec|location)?"
ANGLE_PART = f"({LONGITUDE}|{LATITUDE}){DEGREES}?({MINUTES}|{SECONDS}|{SIDE})|ns|ew"
_DEGREE_AXES = (
    ("decimallongitude", "decimallatitude"),
    (_PREFIX + LONGITUDE + _SUFFIX, _PREFIX + LATITUDE + _SUFFIX),
    (r"xwgs\.84", r"ywgs\.84"),
)
_OTHER_AXES = (
    ("(utm)?east(ing)?m?|utm[ex]", "(utm)?north(ing)?m?|utm[ny]"),
    ("(point|coord)?x(coord|coordinate|m)?", "(point|coord)?y(coord|coordinate|m)?"),
    ("geometryx", "geometryy"),
)
_SPECIES = (
    "species",
    "speciesname",
    "scientificname",
    "taxon(name)?",
    "spid|spp?",
    # A shapefile cuts names to ten letters.
    "scientific|scientifi|speciesnam?|sciname|latinname|individualtaxoncanonicalname",
    "(specific)?epithet",
    "commonname?|vernacular(name)?",
)
RESPONSE = (
    "presence|(is)?present|pres|presenceabsence|presabs|pa|pb|prab|occ|npres",
    "occurrence(status)?|occupied|occupancy|detected|detection|speciesobserved|response",
)
COUNT = "individualcount|observationcount|counts?|abundance|individuals|organismquantity"
ABSENCE = "absence|absent"
SITE = "(site|plot|station|transect|reach)(id|no|nr|number|code|name)?"
BEFORE_PRESENT = "(time|age|years?|yrs?|cal|date)(cal)?bp"
_DATE = (
    "eventdate",
    "observedon|observationdate",
    "date|datetime|timestamp|(survey|sample|sampling|collection|record|obs)date",
    "(earliest)?date(collected|observed)",
    BEFORE_PRESENT,
    "year",
    "yearcollected|dateyear",
)
_EFFORT = ("samplingeffort|surveyeffort|effort|durationminutes|trapnights|searchtime",)
# iNaturalist's public figure includes the blurring of a threatened species' points.
UNCERTAINTY = (
    "publicpositionalaccuracy",
    "coord(inate)?uncertainty(inmeters|inmetres|m)?|positionalaccuracy|uncertaintym",
)


@dataclass(frozen=True)
class Axes:
    x: str
    y: str
    named_as_degrees: bool


def column_named(table: Table, *patterns: str, role: str | None = None) -> str | None:
    """The first column with such a name. With `role`, two equally good ones are an error."""
    for pattern in patterns:
        found = columns_named(table, pattern)
        if role and len(found) > 1:
            raise InputError(f"Columns {listing(found)} could each be the {role}.")
        if found:
            return found[0]
    return None


def columns_named(table: Table, pattern: str) -> list[str]:
    return [name for name in table.columns if re.fullmatch(pattern, name_key(name))]


def names_coordinates(header: Iterable[str]) -> bool:
    keys = [name_key(name) for name in header]
    return any(
        all(any(re.fullmatch(pattern, key) for key in keys) for pattern in pair)
        for pair in _DEGREE_AXES + _OTHER_AXES
    )


def find_axes(table: Table, options: RecordOptions) -> Axes | None:
    remedy = "Name both coordinate columns (--x-column, --y-column)."
    if options.x_column or options.y_column:
        if not (options.x_column and options.y_column) or options.x_column == options.y_column:
            raise InputError(f"Only one coordinate column is named. {remedy}")
        x, y = table.find(options.x_column, remedy), table.find(options.y_column, remedy)
        return Axes(x, y, any(re.fullmatch(pattern, name_key(x)) for pattern, _ in _DEGREE_AXES))
    if table.about.axes:
        return Axes(*table.about.axes, named_as_degrees=False)
    # A file may hold both kinds; a projected CRS describes the metres.
    metres_first = options.crs is not None and not parse_crs(options.crs).is_geographic
    table = replace(table, columns=[c for c in table.columns if not _mimics_an_axis(table, c)])
    for patterns in _OTHER_AXES + _DEGREE_AXES if metres_first else _DEGREE_AXES + _OTHER_AXES:
        east, north = (
            column_named(table, one, role=f"coordinate. {remedy[:-1]}") for one in patterns
        )
        if east and north:
            return Axes(east, north, patterns in _DEGREE_AXES)
    return None


def _mimics_an_axis(table: Table, column: str) -> bool:
    """The seconds in `lat_s`, or the row numbers that R calls `X`."""
    if found := re.fullmatch(f"({LONGITUDE}|{LATITUDE})s", name_key(column)):
        return bool(column_named(table, found[1] + MINUTES))
    if column != "X" or "x" not in table.columns:
        return False
    numbers = table.numbers(column)[0]
    return bool((numbers % 1 == 0).all() and (np.diff(numbers) > 0).all())


def _find(table: Table, asked: str | None, patterns: tuple[str, ...], role: str) -> str | None:
    if asked == NONE:
        return None
    if asked:
        return table.find(asked, f"Name the {role} column (--{role}-column).")
    return column_named(table, *patterns)


def find_species_column(table: Table, options: RecordOptions, response: str | None) -> str | None:
    found = _find(table, options.species_column, _SPECIES, "species")
    return None if found == response else found


def find_date_column(table: Table, options: RecordOptions) -> str | None:
    return _find(table, options.date_column, _DATE, "date")


def find_effort_column(table: Table, options: RecordOptions) -> str | None:
    return _find(table, options.effort_column, _EFFORT, "effort")


def is_bookkeeping(column: str) -> bool:
    """Whether a column's name shows that it is no predictor: an identifier, a date, an outcome."""
    patterns = (
        r"(site|plot|station|record|sample|survey|row|obs|object|point|gbif|[fo])?(id|no|nr|number)?",
        r"unnamed.*|index|fold|group|weights?|.*date|time|year|notes?|comments?|remarks?",
        *_SPECIES, *RESPONSE, COUNT, ABSENCE, *_DATE, *UNCERTAINTY, ANGLE_PART,
        *(pattern for pair in _DEGREE_AXES + _OTHER_AXES for pattern in pair),
    )  # fmt: skip
    named_id = re.search(r"[_ .](id|ID)$|[a-z]I[Dd]$", column)
    return bool(named_id) or any(re.fullmatch(pattern, name_key(column)) for pattern in patterns)

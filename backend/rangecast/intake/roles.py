"""Which columns of a table hold the coordinates, the species and the response."""

import re
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import ConfigDict, Field, StringConstraints

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError, listing
from rangecast.geo.crs import parse_crs
from rangecast.intake.kinds import is_measurement
from rangecast.intake.names import name_key
from rangecast.intake.tables import Table
from rangecast.sdm.options import OneOf, Option, Settings

NONE = "none"
Name = Annotated[str, StringConstraints(min_length=1, max_length=300, pattern=r"^[^\x00]*$")]

ZEROS = {
    "absence": Option("Surveyed absences", "The site was searched and the species was not found."),
    "background": Option("Background", "Points that describe the landscape, or pseudo-absences."),
    "ignore": Option("Leave them out", "Use the presences only, and draw background."),
}

# Patterns for `name_key`s, the most telling first.
_UNIT = r"(dd|deg|degrees|decimal|decimaldegrees|wgs\.84|[ewns])?"
_DEGREE_AXES = (
    ("decimallongitude", "decimallatitude"),
    (f"(dd|dec)?(longitude?|long?|lng){_UNIT}", f"(dd|dec)?(latitude?|lat){_UNIT}"),
    (r"xwgs\.84", r"ywgs\.84"),
)
_OTHER_AXES = (
    ("(utm)?east(ing)?m?|utm[ex]", "(utm)?north(ing)?m?|utm[ny]"),
    ("(point|coord)?x(coord|coordinate|m)?", "(point|coord)?y(coord|coordinate|m)?"),
)
_SPECIES = ("species", "speciesname", "scientificname", "taxon(name)?", "spid|spp?")
_RESPONSE = (
    "presence|(is)?present|pres|presenceabsence|presabs|pa|pb|prab|occ|npres",
    "occurrence(status)?|occupied|occupancy|detected|detection|speciesobserved|response",
)
_COUNT = ("individualcount|observationcount|counts?|abundance|individuals",)
_ABSENCE = ("absence|absent",)
# Occurrence downloads hold presences, whatever yes/no columns they have.
_OF_DOWNLOADS = ("gbifid|basisofrecord|occurrenceid|qualitygrade|globaluniqueidentifier",)
_SITE = ("(site|plot|station|transect|reach)(id|no|nr|number|code|name)?",)
# A column of whole numbers with this many zeros could be the counts of a survey.
_SURVEY_ZERO_SHARE = 0.2
_WORDS = {
    **dict.fromkeys(("present", "presence", "p", "yes", "y", "true", "t", "detected", "x"), 1.0),
    **dict.fromkeys(("absent", "absence", "a", "no", "n", "false", "f", "not detected"), 0.0),
    **dict.fromkeys(("background", "pseudoabsence", "pseudo-absence", "pseudoabs"), 0.0),
}


class RecordOptions(Settings):
    """How the records are read. What is left empty is worked out from the file."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"zeros": "absence"}]})
    species: Name | None = Field(None, title="Species", description="The one to model.")
    species_column: Name | None = Field(
        None, title="Species column", description="`none` takes all rows as one species."
    )
    response: Name | None = Field(
        None,
        title="Response column",
        description="Holds 1 for presence and 0 otherwise. `none` takes every row as a presence.",
    )
    x_column: Name | None = Field(None, title="Longitude or x column")
    y_column: Name | None = Field(None, title="Latitude or y column")
    crs: Annotated[str, StringConstraints(max_length=10_000, pattern=r"^[^\x00]+$")] | None = Field(
        None, title="CRS", description="Of the coordinates, such as EPSG:4326."
    )
    zeros: Annotated[str, OneOf(ZEROS)] | None = Field(
        None,
        title="Zeros",
        description="What zeros mean. Only surveyed absences give a probability of presence.",
    )


@dataclass(frozen=True)
class Axes:
    x: str
    y: str
    named_as_degrees: bool


def _named(table: Table, patterns: tuple[str, ...], role: str | None = None) -> str | None:
    """The first column with such a name. With `role`, two equally good ones are an error."""
    for pattern in patterns:
        found = [name for name in table.columns if re.fullmatch(pattern, name_key(name))]
        if role and len(found) > 1:
            raise InputError(f"Columns {listing(found)} could each be the {role}.")
        if found:
            return found[0]
    return None


def find_axes(table: Table, options: RecordOptions) -> Axes | None:
    remedy = "Name both coordinate columns (--x-column, --y-column)."
    if options.x_column or options.y_column:
        if not (options.x_column and options.y_column) or options.x_column == options.y_column:
            raise InputError(f"Only one coordinate column is named. {remedy}")
        x, y = table.find(options.x_column, remedy), table.find(options.y_column, remedy)
        return Axes(x, y, any(re.fullmatch(pattern, name_key(x)) for pattern, _ in _DEGREE_AXES))
    # A file may hold both kinds; a projected CRS describes the metres.
    metres_first = options.crs is not None and not parse_crs(options.crs).is_geographic
    for patterns in _OTHER_AXES + _DEGREE_AXES if metres_first else _DEGREE_AXES + _OTHER_AXES:
        east, north = (_named(table, (one,), f"coordinate. {remedy[:-1]}") for one in patterns)
        if east and north:
            return Axes(east, north, patterns in _DEGREE_AXES)
    return None


def find_species_column(table: Table, options: RecordOptions, response: str | None) -> str | None:
    if options.species_column == NONE:
        return None
    if options.species_column:
        return table.find(options.species_column, "Name the species column (--species-column).")
    found = _named(table, _SPECIES)
    return None if found == response else found


def count_column(table: Table) -> str | None:
    return _named(table, _COUNT)


def find_response(table: Table, options: RecordOptions, axes: Axes | None) -> str | None:
    """The column that tells presences from zeros, or None if every row is a presence."""
    remedy = "Name the response column (--response), or use `none` if every row is a presence."
    if options.response == NONE:
        return None
    if options.response:
        return table.find(options.response, remedy)
    for patterns in (_RESPONSE, _ABSENCE):
        named = _named(table, patterns, f"response. {remedy[:-1]}")
        if named and (table.text(named) != "").any():
            return named
    counts = count_column(table)
    download = _named(table, _OF_DOWNLOADS)
    if counts and not download and (table.numbers(counts)[0] == 0).any():
        return counts
    others = [c for c in table.columns if not axes or c not in (axes.x, axes.y)]
    likely = [] if download else [c for c in others if _could_be_response(table, c, axes)]
    # Taking a survey's zeros for presences would draw a plausible wrong map, so doubt is an error.
    if len(likely) == 1 and (not axes or re.fullmatch(r"[A-Z][a-z]+[_.][a-z]+", likely[0])):
        return likely[0]
    if likely:
        raise InputError(
            f"It is not clear which rows of “{table.label}” are presences: {listing(likely)} could "
            f"hold the results of a survey. {remedy}"
        )
    return None


def site_column(table: Table) -> str | None:
    return _named(table, _SITE)


def _yes_or_no(table: Table, column: str) -> tuple[Floats, Bools]:
    values, unreadable = table.numbers(column)
    words = table.take(unreadable).text(column).str.casefold().map(_WORDS)
    values[unreadable] = words.to_numpy(float)
    return values, unreadable & np.isnan(values)


def _could_be_response(table: Table, column: str, axes: Axes | None) -> bool:
    """Whether it holds yes and no or, beside coordinates, counts with many zeros."""
    # The first rows rule out nearly every column cheaply.
    for part in (table.head(50), table):
        values, unreadable = _yes_or_no(part, column)
        known = values[~np.isnan(values)]
        if unreadable.any() or (known < 0).any() or (known % 1).any():
            return False
    if not known.any() or known.all():
        return False
    counted = axes is not None and not is_measurement(column)
    return bool(known.max() == 1 or (counted and (known == 0).mean() >= _SURVEY_ZERO_SHARE))


def read_response(table: Table, column: str) -> Floats:
    """1 for a presence, 0 for a zero and NaN where missing. Counts above zero are presences."""
    values, unreadable = _yes_or_no(table, column)
    with np.errstate(invalid="ignore"):
        wrong = unreadable | (values < 0) | (values % 1 > 0)
    if wrong.any():
        raise InputError(
            f"{table.cite(column, wrong)} is neither presence nor absence. Use 1 and 0, or name "
            "another response column (--response)."
        )
    if set(values[~np.isnan(values)]) == {1, 2} and column != count_column(table):
        raise InputError(f"Column “{column}” holds 1 and 2. Recode it: 1 presence, 0 absence.")
    present = np.minimum(values, 1)
    return 1 - present if re.fullmatch(_ABSENCE[0], name_key(column)) else present


def is_bookkeeping(column: str) -> bool:
    """Whether a column's name shows that it is no predictor: an identifier, a date, an outcome."""
    patterns = (
        r"(site|plot|station|record|sample|survey|row|obs|object|point|gbif|[fo])?(id|no|nr|number)?",
        r"unnamed.*|index|fold|group|weights?|.*date|time|year|notes?|comments?|remarks?",
        *_SPECIES, *_RESPONSE, *_COUNT, *_ABSENCE,
        *(pattern for pair in _DEGREE_AXES + _OTHER_AXES for pattern in pair),
    )  # fmt: skip
    named_id = re.search(r"[_ .](id|ID)$|[a-z]I[Dd]$", column)
    return bool(named_id) or any(re.fullmatch(pattern, name_key(column)) for pattern in patterns)

"""What was observed: which column says so, and what kind of values it holds."""

import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError, listing
from rangecast.intake.kinds import is_amount_of_species, is_measurement
from rangecast.intake.names import bind, looks_latin, matches
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.roles import (
    ABSENCE,
    ANGLE_PART,
    COUNT,
    RESPONSE,
    Axes,
    column_named,
    columns_named,
    find_species_column,
    is_bookkeeping,
)
from rangecast.intake.tables import Table
from rangecast.spelling import name_key

ResponseType = Literal["presence-only", "presence/absence", "counts", "continuous", "classes"]

# Occurrence downloads hold presences, whatever yes/no columns they have.
OF_DOWNLOADS = "gbifid|basisofrecord|occurrenceid|qualitygrade|globaluniqueidentifier"
_BINOMIAL = r"[A-Z][a-z]+([_. ][a-z]+){1,2}\.?|[A-Z][a-z]{2,}[A-Z][a-z]{2,}"
# Yes/no columns that describe the site or the record.
_FLAG = re.compile(
    r"(?i:has|is|was|in|near|with|protected)([_. ]|[A-Z]).*"
    r"|.*(?i:area|photos?|media|verified|voucher|protected)"
)
_NO_TALLY = "hours?|minutes?|mins?|seconds?|secs?|month|day|week|age|.*(accuracy|precision|error)"
# Any column of amounts with this many zeros could be the results of a survey.
_SURVEY_ZERO_SHARE = 0.2
# So many columns of survey results are species, whatever they are called.
_MANY_SPECIES = 6
_SEEN = "present|presence|detected|detection|found|occupied|seen|observed|recorded|caught"
_YES = re.compile(f"{_SEEN}|p|yes|y|true|t|x|positive|pos|s[ií]|oui|ja|presente|presencia")
_NO = re.compile(
    f"(not|non|no|un)({_SEEN})|absent|absence|a|no|n|false|f|negative|neg|non|nein|ausente|ausencia"
    "|background|pseudoabs(ence)?"
)
_REMEDY = (
    "Name the response column (--response), or say that every row is a presence (--response none)."
)


class UnclearResponse(InputError):
    """The file can be previewed, but not modelled until the user has answered."""


@dataclass(frozen=True)
class Response:
    values: Floats
    """Above zero for a presence, and NaN where missing."""
    type: ResponseType
    classes: list[str] = field(default_factory=list)
    """If there are any, the values are places among them."""


def _named_response(table: Table) -> str | None:
    for patterns in (RESPONSE, (ABSENCE,)):
        named = column_named(table, *patterns, role=f"response. {_REMEDY[:-1]}")
        if named and table.where(named, bool).any():
            return named
    return None


def species_columns(table: Table, options: RecordOptions, axes: Axes | None) -> list[str]:
    """The columns of a wide table that each hold one species."""
    if table.about.species_columns:
        return table.about.species_columns
    if (
        options.response == NONE
        or column_named(table, OF_DOWNLOADS, *RESPONSE)
        or find_species_column(table, options, None)
    ):
        return []
    others = [
        c for c in other_columns(table, axes) if not (is_bookkeeping(c) or _FLAG.fullmatch(c))
    ]
    every = [column for column in others if _tallies(table, column) is not None]
    tallies = [column for column in every if not is_measurement(column)]
    named = [column for column in tallies if re.fullmatch(_BINOMIAL, column)]
    if len(named) > 0.9 * len(every) >= _MANY_SPECIES:
        # Among many species, those with odd names are species too.
        return [c for c in every if c in tallies or re.fullmatch(_BINOMIAL, c)]
    if len(named) > 1 and 2 * len(named) >= len(tallies):
        return named
    stems = [re.sub(r"\d+$", "", column) for column in tallies]
    coded = [c for c, stem in zip(tallies, stems, strict=True) if stems.count(stem) > 1]
    likely = [column for column in coded if _could_be_response(table, column, axes)]
    stem_of = {re.sub(r"\d+$", "", column) for column in likely}
    wide = [c for c, stem in zip(tallies, stems, strict=True) if stem in stem_of]
    return wide if len(likely) >= _MANY_SPECIES and len(stem_of) == 1 else []


def find_response(
    table: Table, options: RecordOptions, axes: Axes | None, species: list[str]
) -> str | None:
    """The column that tells presences from zeros; None if there is none, or none is chosen yet."""
    if options.response == NONE:
        return None
    if options.response:
        return table.find(options.response, _REMEDY)
    if options.species and not find_species_column(table, options, None):
        if species:
            return bind([options.species], species, "species", "Choose one (--species).")[
                options.species
            ]
        if found := matches(options.species, other_columns(table, axes)):
            return found[0]
    if species:
        return species[0] if len(species) == 1 else None
    if named := _named_response(table):
        return named
    if column_named(table, OF_DOWNLOADS):
        return None
    counts = None
    for column in columns_named(table, COUNT):
        # Without zeros, an empty count is a sighting that nobody counted.
        if ((numbers := table.numbers(column)[0]) == 0).any():
            return column
        counts = counts or (column if (numbers > 0).all() else None)
    likely = [c for c in other_columns(table, axes) if _could_be_response(table, c, axes)]
    # Taking a survey's zeros for presences would draw a plausible wrong map, so doubt is an error.
    if (
        len(likely) == 1
        and (not axes or looks_latin(likely[0]))
        and not (_FLAG.fullmatch(likely[0]) or find_species_column(table, options, None))
    ):
        return likely[0]
    if likely:
        odd = (table.cite(c, rows) for c in likely if (rows := _strays(table, c)[1]).any())
        but = f", though {cell} is neither presence nor absence" if (cell := next(odd, "")) else ""
        raise UnclearResponse(
            f"It is not clear which rows of “{table.label}” are presences: {listing(likely)} could "
            f"hold the results of a survey{but}. {_REMEDY}"
        )
    return counts


def other_columns(table: Table, axes: Axes | None) -> list[str]:
    """Those that are no part of the coordinates."""
    taken = (axes.x, axes.y, *columns_named(table, ANGLE_PART)) if axes else ()
    return [column for column in table.columns if column not in taken]


def _meaning(word: str) -> float:
    bare = re.sub("[-_ ]", "", word.casefold())
    return 1 if word == "+" or _YES.fullmatch(bare) else 0 if _NO.fullmatch(bare) else np.nan


def _yes_or_no(table: Table, column: str) -> tuple[Floats, Bools]:
    values, unreadable = table.numbers(column)
    codes, words = table.take(unreadable).coded(column)
    values[unreadable] = np.array(list(map(_meaning, words)))[codes]
    if "+" in words:
        # Only beside a plus is a dash an absence, and not a missing value.
        values[np.asarray(pc.match_substring_regex(table.cells(column), r"^\s*[-–—−]\s*$"))] = 0
    return values, unreadable & np.isnan(values)


def _strays(table: Table, column: str) -> tuple[Floats, Bools]:
    """The values, and the cells that can be no result of a survey."""
    values, unreadable = _yes_or_no(table, column)
    return values, unreadable | (values < 0)


def _tallies(table: Table, column: str, *, whole: bool = True) -> Floats | None:
    """The values, if they are yes and no, or amounts, but for some stray cells."""
    # The first rows rule out nearly every column cheaply.
    for part in (table.head(50), table):
        values, stray = _strays(part, column)
        known = values[values >= 0]
        if (whole and (known % 1).any()) or len(part.take(stray).coded(column)[1]) > 10:
            return None
    if not len(known) or not (known.min() == 0 or known.max() == 1):
        return None
    # Among zeros and ones, any minority is a slip. Among other numbers it may be a measurement.
    allowed = len(known) if np.isin(known, (0, 1)).all() else max(1, len(known) / 10)
    return known if stray.sum() <= allowed * (known.min() == 0) else None


def _could_be_response(table: Table, column: str, axes: Axes | None) -> bool:
    """Whether it holds yes and no or, beside coordinates, counts or amounts with zeros."""
    counted = axes is not None and not is_measurement(column)
    known = _tallies(table, column, whole=not counted)
    if known is None or not known.any() or known.all():
        return False
    if np.isin(known, (0, 1)).all():
        return True
    if not counted:
        return False
    if (known == 0).mean() >= _SURVEY_ZERO_SHARE or is_amount_of_species(column):
        return True
    if is_bookkeeping(column) or re.fullmatch(_NO_TALLY, name_key(column)):
        return False
    # Row numbers start at 0 too.
    return not (known % 1).any() and not (np.diff(known) > 0).all()


def counted_as_none(table: Table, response: str | None) -> Bools:
    """The rows with a count of 0, and no other count that says more."""
    counts = [table.numbers(c)[0] for c in columns_named(table, COUNT) if c != response]
    return np.asarray(np.fmax.reduce([np.full(len(table), np.nan), *counts]) == 0)


def _classes(table: Table, column: str) -> Response:
    """Spellings that differ in case are one class, under the first."""
    codes, words = table.coded(column)
    names = {word.casefold(): word for word in sorted(words, reverse=True) if word}
    order = {key: float(place) for place, key in enumerate(sorted(names))}
    places = np.array([order.get(word.casefold(), np.nan) for word in words])
    return Response(places[codes], "classes", [names[key] for key in order])


def _holds_classes(table: Table, column: str, unreadable: Bools) -> bool:
    """Words for presence beside a stray one are a slip, and no classes."""
    words = {word.casefold() for word in table.coded(column)[1] if word}
    answers = sum(not np.isnan(_meaning(word)) for word in words)
    return bool(unreadable.mean() > 0.5) and len(words) >= 3 and answers < 2


def read_response(table: Table, column: str | None, options: RecordOptions) -> Response:
    presence_class, asked = options.presence_class, options.response_type
    if column is None:
        return Response(np.ones(len(table)), "presence-only")
    if asked == "classes" and not presence_class:
        return _classes(table, column)
    if presence_class:
        classes = sorted(set(table.coded(column)[1]) - {""})
        if not (spellings := {one.casefold() for one in classes if matches(presence_class, [one])}):
            raise InputError(
                f"Column “{column}” has no class “{presence_class}”. It has {listing(classes)}."
            )
        chosen = table.where(column, spellings.__contains__)
        return Response(np.where(table.where(column, bool), chosen, np.nan), "classes")
    values, unreadable = _yes_or_no(table, column)
    # Darwin Core's occurrences are presences unless they say otherwise.
    if name_key(column) == "occurrencestatus" and (
        column_named(table, OF_DOWNLOADS) or not (values > 0).any()
    ):
        values[np.isnan(values)] = 1
    known = values[~np.isnan(values)]
    if asked == "auto" and _holds_classes(table, column, unreadable):
        return _classes(table, column)
    if unreadable.any():
        raise UnclearResponse(
            f"{table.cite(column, unreadable)} is neither presence nor absence. Use 1 and 0, name "
            "another response column (--response), or say which class to model (--presence-class)."
        )
    if asked == "continuous":
        return Response(values, "continuous")
    if (known < 0).any():
        raise UnclearResponse(
            f"{table.cite(column, values < 0)} is negative, so it is no amount of a species. "
            "Recode it, with 0 for an absence; name another response column (--response); or model "
            "it as a measurement (--response-type continuous)."
        )
    counts = column in columns_named(table, COUNT) or asked in ("counts", "poisson")
    if set(np.unique(known)) == {1, 2} and not counts:
        raise UnclearResponse(f"Column “{column}” holds 1 and 2. Recode it: 1 presence, 0 absence.")
    if re.fullmatch(ABSENCE, name_key(column)):
        values, known = 1 - np.minimum(values, 1), 1 - np.minimum(known, 1)
    if (known % 1).any():
        return Response(values, "continuous")
    if counts or known.max(initial=0) > 1:
        return Response(values, "counts")
    return Response(values, "presence-only" if known.all() else "presence/absence")


def count_presences(table: Table, column: str) -> int:
    return int((_yes_or_no(table, column)[0] > 0).sum())

"""What was observed: which column says so, and what kind of values it holds."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError, listing
from rangecast.intake.kinds import is_measurement
from rangecast.intake.names import bind, matches, name_key
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.roles import (
    ABSENCE,
    COUNT,
    RESPONSE,
    Axes,
    column_named,
    find_species_column,
    is_bookkeeping,
)
from rangecast.intake.tables import Table

ResponseType = Literal["presence-only", "presence/absence", "counts", "continuous", "classes"]

# Occurrence downloads hold presences, whatever yes/no columns they have.
OF_DOWNLOADS = "gbifid|basisofrecord|occurrenceid|qualitygrade|globaluniqueidentifier"
_BINOMIAL = r"[A-Z][a-z]+([_. ][a-z]+){1,2}|[A-Z][a-z]{2,}[A-Z][a-z]{2,}"
# A column of whole numbers with this many zeros could be the counts of a survey.
_SURVEY_ZERO_SHARE = 0.2
# So many columns of survey results are species, whatever they are called.
_MANY_SPECIES = 6
_WORDS = {
    **dict.fromkeys(("present", "presence", "p", "yes", "y", "true", "t", "detected", "x"), 1.0),
    **dict.fromkeys(("absent", "absence", "a", "no", "n", "false", "f", "not detected"), 0.0),
    **dict.fromkeys(("background", "pseudoabsence", "pseudo-absence", "pseudoabs"), 0.0),
}
_REMEDY = "Name the response column (--response), or use `none` if every row is a presence."


class UnclearResponse(InputError):
    """The file can be previewed, but not modelled until the user has answered."""


@dataclass(frozen=True)
class Response:
    values: Floats
    """Above zero for a presence, and NaN where missing."""
    type: ResponseType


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
    others = [column for column in _others(table, axes) if not is_bookkeeping(column)]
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
        if found := matches(options.species, _others(table, axes)):
            return found[0]
    if species:
        return species[0] if len(species) == 1 else None
    if named := _named_response(table):
        return named
    if column_named(table, OF_DOWNLOADS):
        return None
    if counts := column_named(table, COUNT):
        # Without zeros, an empty count is a sighting that nobody counted.
        if ((numbers := table.numbers(counts)[0]) == 0).any():
            return counts
        counts = counts if (numbers > 0).all() else None
    likely = [column for column in _others(table, axes) if _could_be_response(table, column, axes)]
    # Taking a survey's zeros for presences would draw a plausible wrong map, so doubt is an error.
    if len(likely) == 1 and (not axes or re.fullmatch(r"[A-Z][a-z]+[_.][a-z]+", likely[0])):
        return likely[0]
    if likely:
        raise UnclearResponse(
            f"It is not clear which rows of “{table.label}” are presences: {listing(likely)} could "
            f"hold the results of a survey. {_REMEDY}"
        )
    return counts


def _others(table: Table, axes: Axes | None) -> list[str]:
    return [column for column in table.columns if not axes or column not in (axes.x, axes.y)]


def _yes_or_no(table: Table, column: str) -> tuple[Floats, Bools]:
    values, unreadable = table.numbers(column)
    codes, words = table.take(unreadable).coded(column)
    values[unreadable] = np.array([_WORDS.get(word.casefold(), np.nan) for word in words])[codes]
    return values, unreadable & np.isnan(values)


def _tallies(table: Table, column: str, *, whole: bool = True) -> Floats | None:
    """The values, if they are yes and no, or amounts."""
    # The first rows rule out nearly every column cheaply.
    for part in (table.head(50), table):
        values, unreadable = _yes_or_no(part, column)
        known = values[~np.isnan(values)]
        if unreadable.any() or (known < 0).any() or (whole and (known % 1).any()):
            return None
    return known if len(known) and (known.min() == 0 or known.max() == 1) else None


def _could_be_response(table: Table, column: str, axes: Axes | None) -> bool:
    """Whether it holds yes and no or, beside coordinates, amounts with many zeros."""
    counted = axes is not None and not is_measurement(column)
    known = _tallies(table, column, whole=not counted)
    if known is None or not known.any() or known.all():
        return False
    binary = np.isin(known, (0, 1)).all()
    return bool(binary or (counted and (known == 0).mean() >= _SURVEY_ZERO_SHARE))


def read_response(table: Table, column: str | None, presence_class: str | None) -> Response:
    if column is None:
        return Response(np.ones(len(table)), "presence-only")
    if presence_class:
        classes = sorted(set(table.coded(column)[1]) - {""})
        if not (spellings := {one.casefold() for one in classes if matches(presence_class, [one])}):
            raise InputError(
                f"Column “{column}” has no class “{presence_class}”. It has {listing(classes)}."
            )
        chosen = table.where(column, spellings.__contains__)
        return Response(np.where(table.where(column, bool), chosen, np.nan), "classes")
    values, unreadable = _yes_or_no(table, column)
    known = values[~np.isnan(values)]
    if unreadable.any():
        raise UnclearResponse(
            f"{table.cite(column, unreadable)} is neither presence nor absence. Use 1 and 0, name "
            "another response column (--response), or say which class to model (--presence-class)."
        )
    if (known < 0).any():
        raise UnclearResponse(
            f"{table.cite(column, values < 0)} is negative, so it is no amount of a species. "
            "Recode it, with 0 for an absence, or name another response column (--response)."
        )
    counts = column == column_named(table, COUNT)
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

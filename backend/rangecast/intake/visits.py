"""The results of later surveys, which a spec carries and a run adds to its records."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field
from pyproj import CRS

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, transform
from rangecast.intake.combining import row_offsets
from rangecast.intake.dates import Dates, period_span
from rangecast.intake.names import bind, matches
from rangecast.intake.options import Name
from rangecast.intake.records import Records
from rangecast.intake.roles import Axes
from rangecast.intake.tables import Table, stacked
from rangecast.sdm.options import Settings

MOST_VISITS = 5000
LABEL = "Survey visits"
# The column that numbers them from 1, and is empty in the records' own rows.
VISIT = "rangecast visit"
_REMEDY = "Remove the visits from the spec (fieldwork.visits)."


class Visit(Settings):
    longitude: float = Field(ge=-180, le=180)
    latitude: float = Field(ge=-90, le=90)
    found: Annotated[float, Field(ge=-1e30, le=1e30)] | Name = Field(
        description="1 or 0, an amount, or a class."
    )
    effort: float | None = Field(None, gt=0, le=1e30)
    date: datetime.date | None = None
    worth: float = Field(
        0, ge=0, le=1000, description="Its weight as background, in sightings, if any is drawn."
    )


class Fieldwork(Settings):
    """Visits that are added to the records. `rangecast survey-results` fills this in."""

    species: Name | None = Field(
        None, title="Species", description="That was looked for. A run of another is refused."
    )
    visits: list[Visit] = Field(
        [],
        max_length=MOST_VISITS,
        title="Visits",
        description="Each has `longitude`, `latitude` and `found`, and perhaps `effort`, `date` "
        "and `worth`.",
    )

    def require_about(self, species: str | None) -> None:
        if self.visits and self.species and not matches(self.species, [species or ""]):
            raise InputError(
                f"The survey visits are of “{self.species}”, and this run is not. {_REMEDY}"
            )


def places_of(visits: Sequence[Visit]) -> tuple[Floats, Floats]:
    return np.array([one.longitude for one in visits]), np.array([one.latitude for one in visits])


def amounts_of(visits: Sequence[Visit], classes: Sequence[str] = ()) -> Floats:
    """What was found, or its place among the classes."""
    if classes:
        words = list(dict.fromkeys(str(one.found) for one in visits))
        known = bind(words, classes, "class", "Correct what was found.")
        return np.array([classes.index(known[str(one.found)]) for one in visits], float)
    if any(isinstance(one.found, str) for one in visits):
        raise InputError(f"The survey visits found classes, and this run has none. {_REMEDY}")
    return np.array([one.found for one in visits], float)


def visit_numbers(records: Records) -> Ints:
    """0 for the rows that are no visits."""
    if VISIT not in records.table.columns:
        return np.zeros(len(records), int)
    return np.nan_to_num(records.table.numbers(VISIT)[0]).astype(int)


def as_source(visits: Sequence[Visit]) -> Records:
    """A presence/absence survey of its own, for an integrated model."""
    (x, y), found = places_of(visits), amounts_of(visits) > 0
    dated = any(one.date for one in visits)
    cells = {"longitude": _text(x), "latitude": _text(y), "found": _text(found * 1.0)}
    cells |= {"date": [str(one.date or "") for one in visits]} if dated else {}
    return Records(
        _table(cells),
        x,
        y,
        found,
        found * 1.0,
        Axes("longitude", "latitude", named_as_degrees=True),
        crs="EPSG:4326",
        response="found",
        response_type="presence/absence",
        date_column="date" if dated else None,
    )


def appended(
    records: Records, visits: Sequence[Visit], crs: CRS | None, above: float, group: str | None
) -> Records:
    """As more rows. A presence exceeds `above` per unit of effort. `group` is a column to fill."""
    if crs is None or records.axes is None:
        raise InputError("Survey visits need records with coordinates and a CRS (--crs).")
    (x, y), table = transform(*places_of(visits), WGS84, crs), records.table
    mark = "." if "." in table.about.decimal_marks else ","
    cells = {records.axes.x: _text(x, mark), records.axes.y: _text(y, mark)}
    efforts = np.ones(len(visits))
    if records.offset_column:
        if None in (given := [one.effort for one in visits]):
            raise InputError(f"Counts are per “{records.offset_column}”, so each visit needs one.")
        efforts = np.array(given, float)
        cells[records.offset_column] = _text(efforts, mark)
    amounts = amounts_of(visits, records.classes)
    present: Bools = amounts / efforts > above
    if records.classes:
        present = np.isin(amounts, records.amounts[records.present])
    if group and (named := matches(group, table.columns)):
        cells[named[0]] = [LABEL] * len(visits)
    offset, added = int(row_offsets([records])[-1]), _table(cells)
    spans = np.array([period_span(str(one.date)) if one.date else [np.nan] * 2 for one in visits])

    def dates_of_rows(rows: Ints) -> Dates:
        own, dates = records.dates("A survey"), np.empty((2, len(rows)))
        at = np.searchsorted(records.rows, rows[rows <= offset])
        dates[:, rows <= offset] = own.start[at], own.end[at]
        dates[:, rows > offset] = spans[rows[rows > offset] - offset - 1].T
        return Dates(*dates)

    rows = np.append(table.rows, added.rows + offset)
    return replace(
        records,
        table=replace(stacked([table, added]), label=table.label, about=table.about, rows=rows),
        x=np.append(records.x, x),
        y=np.append(records.y, y),
        present=np.append(records.present, present),
        amounts=np.append(records.amounts, amounts),
        dates_of_rows=dates_of_rows,
    )


def _text(numbers: Floats, mark: str = ".") -> list[str]:
    # Six decimals cannot be taken for a group of thousands.
    return [f"{one:.6f}".replace(".", mark) for one in numbers]


def _table(cells: dict[str, list[str]]) -> Table:
    count = len(next(iter(cells.values())))
    return Table.of_columns(LABEL, cells | {VISIT: [str(at + 1) for at in range(count)]})

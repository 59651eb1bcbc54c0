"""Reading what a crew found. A row left blank is a site that nobody visited."""

import calendar
import datetime
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError, counted, listing
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.intake import locating, roles
from rangecast.intake.coordinates import with_written_points
from rangecast.intake.export import as_text
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.names import binomial, matches
from rangecast.intake.options import RecordOptions
from rangecast.intake.records import Records, read_records
from rangecast.intake.responses import UnclearResponse
from rangecast.intake.tables import Table
from rangecast.intake.visits import MOST_VISITS, Visit, amounts_of
from rangecast.sdm.options import validated
from rangecast.workflow.fieldwork.candidates import PREDICTION, map_stack
from rangecast.workflow.fieldwork.field_files import BLANKS, FOUND, SHEET
from rangecast.workflow.fieldwork.settings import SheetOptions, require_placed_map
from rangecast.workflow.results.result import Result

_BLANK, _TOTALS = "no value for the response", "a row of totals"
_UNVISITED = "Leave the cell blank for a site that nobody visited."


class Survey(BaseModel):
    """The visits that a model has not seen."""

    label: str
    names: list[str]
    visits: list[Visit]
    notes: list[str]


def read_survey(table: Table, options: SheetOptions, result: Result) -> Survey:
    require_placed_map(result.summary)
    column = _found_column(table, options, result)
    table, notes = _of_species(table, result.summary.species)
    records = _filled_rows(table, column, options, result)
    if blank := records.left_out.get(_BLANK):
        notes.append(f"{counted(blank, 'row')} left blank counted as not visited, not as absence.")
    stack = map_stack(result.folder)
    crs = locating.place(records, options.crs, stack.grid).crs or WGS84
    longitude, latitude = transform(records.x, records.y, crs, WGS84)
    cells = locating.cells_of(records.x, records.y, crs, stack.grid)
    mapped = ~np.isnan(stack.values_at(cells)[PREDICTION])
    locating.refuse_if_misplaced(records, crs, stack, mapped)
    if (impossible := ~((np.abs(longitude) <= 360) & (np.abs(latitude) <= 90))).any():
        raise InputError(
            f"Row {records.rows[impossible][0]} has impossible coordinates. Correct it."
        )

    dates, date_notes = _dates(records)
    found: list[float | str] = [
        records.classes[int(one)] if records.classes else float(one) for one in records.amounts
    ]
    visits = [
        validated(
            Visit, {"longitude": x, "latitude": y, "found": one, "effort": effort, "date": day}
        )
        for x, y, one, effort, day in zip(
            wrap_longitude(longitude).round(6),
            latitude.round(6),
            found,
            _efforts(records, result),
            dates,
            strict=True,
        )
    ]
    if quantity := result.portable.quantity:
        amounts_of(visits, quantity.classes)
    known = {one.model_copy(update={"worth": 0}) for one in result.spec.fieldwork.visits}
    new = [at for at, one in enumerate(visits) if one not in known]
    if not new:
        raise InputError(
            f"This model has every visit in “{table.label}” already. For repeat visits, give dates."
        )
    if again := len(visits) - len(new):
        notes.append(f"{counted(again, 'visit')} that the model has already did not count again.")
    names = _names(records)
    return Survey(
        label=table.label,
        names=[names[at] for at in new],
        visits=[visits[at] for at in new],
        notes=notes + date_notes,
    )


def _found_column(table: Table, options: SheetOptions, result: Result) -> str:
    remedy = f"Call it “{FOUND}”, or name it (--response)."
    if options.response:
        return table.find(options.response, remedy)
    quantity = result.portable.quantity
    own = quantity.column if quantity else None
    for name in filter(None, (FOUND, own, result.spec.records.response)):
        if named := matches(name, table.columns):
            return named[0]
    if column := roles.column_named(table, *roles.RESPONSE, roles.COUNT):
        return column
    raise InputError(
        f"No column of “{table.label}” says what was found: {listing(table.columns)}. {remedy}"
    )


def _of_species(table: Table, species: str | None) -> tuple[Table, list[str]]:
    """Rows that a crew adds may name none."""
    column = roles.find_species_column(table, RecordOptions(), None)
    if not (species and column):
        return table, []
    codes, words = table.coded(column)
    spellings = [species, as_text(species), binomial(species)]
    others = [
        bool(w) and not (matches(w, spellings) or matches(binomial(w), spellings)) for w in words
    ]
    foreign: Bools = np.array(others, dtype=bool)[codes]
    if not foreign.any():
        return table, []
    named = listing(word for word, other in zip(words, others, strict=True) if other)
    if not table.take(~foreign).where(column, bool).any():
        raise InputError(
            f"“{table.label}” is about {named}, and this model about “{species}”. Choose the run "
            f"that the survey was for, or correct the column “{column}”."
        )
    return table.take(~foreign), [f"{counted(foreign.sum(), 'row')} of {named} did not count."]


def _filled_rows(table: Table, column: str, options: SheetOptions, result: Result) -> Records:
    quantity = result.portable.quantity
    kind = quantity.kind if quantity and quantity.kind in ("classes", "continuous") else "counts"
    advice = "Write 1 if it was found, and 0 if not." if quantity is None else "Write a number."
    if kind != "classes":
        # A cross is a tick to some crews, and a dash an absence.
        marks = table.cells(column).to_pylist()
        unclear = np.array([one.strip().casefold() in ("x", "-", "–", "—") for one in marks], bool)
        if unclear.any():
            raise InputError(
                f"{table.cite(column, unclear)} could mean either. {advice} {_UNVISITED}"
            )
    if not table.where(column, bool).any():
        raise InputError(
            f"The column “{column}” of “{table.label}” is empty. Fill in what was found."
        )
    try:
        records = read_records(
            with_written_points(table), options.reading(column, kind), as_it_stands=True
        )
    except UnclearResponse as doubt:
        raise InputError(f"{str(doubt).rpartition('. ')[0]}. {advice} {_UNVISITED}") from None
    if records.axes is None:
        raise InputError(
            f"“{table.label}” has no coordinates. Keep the columns longitude and latitude."
        )
    for reason, lost in records.dropped:
        if reason != _TOTALS and (filled := ~np.isnan(lost.amounts)).any():
            raise InputError(f"Row {lost.rows[filled][0]} has a result but {reason}. Correct it.")
    records.require_some()
    if len(records) + len(result.spec.fieldwork.visits) > MOST_VISITS:
        raise InputError(
            f"A run takes at most {MOST_VISITS:,} visits. Add a larger survey as records."
        )
    if (
        quantity
        and quantity.kind in ("counts", "poisson")
        and (part := records.amounts % 1 > 0).any()
    ):
        raise InputError(f"{records.table.cite(column, part)} is no count. Write a whole number.")
    words = records.table.numbers(column)[1] & records.present
    if quantity and kind != "classes" and words.any():
        raise InputError(f"{records.table.cite(column, words)} does not say how much. {advice}")
    if quantity is None and (part := (records.amounts > 0) & (records.amounts < 1)).any():
        raise InputError(f"{records.table.cite(column, part)} could mean either. {advice}")
    return records


def _efforts(records: Records, result: Result) -> list[float | None]:
    quantity = result.portable.quantity
    if not (quantity and quantity.effort_column):
        return [None] * len(records)
    column = records.table.find(quantity.effort_column, "The model's counts are per unit of it.")
    efforts: Floats = records.efforts(column)
    if (lacking := ~(efforts > 0)).any():
        raise InputError(
            f"Row {records.rows[lacking][0]} has a count but no “{column}”. Fill that in."
        )
    return list(efforts.tolist())


def _dates(records: Records) -> tuple[list[datetime.date | None], list[str]]:
    """Few models need them, so dates that cannot be read stop nothing."""
    unknown: list[datetime.date | None] = [None] * len(records)
    if records.date_column is None or not records.table.where(records.date_column, bool).any():
        return unknown, []
    try:
        years = records.dates("A survey").middle
    except InputError as error:
        return unknown, [f"The dates were not used. {error}"]
    return [_day(one) if 1 <= one < 9999 else None for one in years.tolist()], []


def _day(year: float) -> datetime.date:
    days = int(year % 1 * (365 + calendar.isleap(int(year))))
    return datetime.date(int(year), 1, 1) + datetime.timedelta(days)


def _names(records: Records) -> list[str]:
    """Unique, as each links a point to a row."""
    column = roles.column_named(records.table, roles.SITE, "name")
    given = records.table.text(column).str[:60] if column else None
    if given is None:
        return [f"Row {row}" for row in records.rows]
    pairs = zip(given, given.duplicated(keep=False), records.rows, strict=True)
    return [
        f"{name}, row {row}" if name and twin else name or f"Row {row}" for name, twin, row in pairs
    ]


def refuse_losing_results(folder: Path) -> None:
    """A crew may have filled in the sheet where it lies."""
    if not (path := folder / SHEET).is_file():
        return
    table = read_table(path)
    own = [name for blank in BLANKS for name in matches(blank, table.columns)]
    if any(table.where(column, bool).any() for column in own):
        raise InputError(
            f"“{path}” has been filled in, and would be replaced. Move it, or choose another "
            "folder (--out)."
        )

"""Leaving out what the user asks to: by row, attribute, date or polygon."""

import numpy as np
from pyproj import CRS

from rangecast.arrays import Bools
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.regions import Outlined
from rangecast.intake.cleaning.settings import Cleaning, Filter
from rangecast.intake.dates import period_span
from rangecast.intake.records import Records
from rangecast.intake.shapes import DrawnPolygon
from rangecast.intake.tables import Table
from rangecast.intake.visits import visit_numbers
from rangecast.spelling import tidy

BY_HAND = "excluded by hand"


def filtered(records: Records, crs: CRS | None, settings: Cleaning) -> Records:
    records = records.without(np.isin(records.rows, settings.exclude_rows), BY_HAND)
    for one in settings.filters:
        column = records.table.find(one.column, "Correct the filter (--filter).")
        records = _sifted(records, ~_passes(records.table, column, one), f"filtered by “{column}”")
    if settings.date_from or settings.date_to:
        dates = records.dates("A filter by date")
        start = period_span(settings.date_from)[0] if settings.date_from else -np.inf
        end = period_span(settings.date_to)[1] if settings.date_to else np.inf
        undated, within = np.isnan(dates.start), (dates.start >= start) & (dates.end <= end)
        own = visit_numbers(records) == 0
        records = records.without(undated & own, "no date")
        records = _sifted(records, ~within[~(undated & own)], "outside the dates")
    if settings.inside:
        records = records.without(
            ~_within(records, crs, settings.inside), "outside the drawn polygon"
        )
    for polygon in settings.outside:
        records = records.without(_within(records, crs, polygon), "inside a drawn polygon")
    return records


def _sifted(records: Records, rows: Bools, reason: str) -> Records:
    """Filters by column or date were written for the file, and spare a later survey's visits."""
    return records.without(rows & (visit_numbers(records) == 0), reason)


def _passes(table: Table, column: str, test: Filter) -> Bools:
    passes = np.ones(len(table), dtype=bool)
    for listed, wanted in ((test.one_of, True), (test.none_of, False)):
        if listed is not None:
            words = {tidy(word).casefold() for word in listed}
            passes &= table.where(column, words.__contains__) == wanted
    if test.at_least is not None or test.at_most is not None:
        values, unreadable = table.numbers(column)
        if unreadable.any():
            raise InputError(f"{table.cite(column, unreadable)} is not a number to filter by.")
        passes &= values >= (-np.inf if test.at_least is None else test.at_least)
        passes &= values <= (np.inf if test.at_most is None else test.at_most)
    return passes


def _within(records: Records, crs: CRS | None, polygon: DrawnPolygon) -> Bools:
    if crs is None or records.axes is None:
        raise InputError("A polygon needs records with coordinates and a CRS (--crs).")
    return Outlined.of(polygon.geometry()).contains(*transform(records.x, records.y, crs, WGS84))

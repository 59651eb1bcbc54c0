"""A table's coordinates as numbers, however they are written."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError
from rangecast.intake.angles import read_angle
from rangecast.intake.hemispheres import refuse_letter_o, with_header_sign, with_side_column
from rangecast.intake.roles import (
    DEGREES,
    LATITUDE,
    LONGITUDE,
    MINUTES,
    SECONDS,
    Axes,
    column_named,
    names_coordinates,
)
from rangecast.intake.tables import POINT_COLUMNS, Table
from rangecast.spelling import name_key

_POINT = r"(?i)^\s*POINT\s*Z?M?\s*\(\s*([^\s)]+)\s+([^\s)]+)[^)]*\)\s*$"


def with_written_points(table: Table) -> Table:
    """With a column of points in well-known text as x and y, where there are no others."""
    column = column_named(table, "(footprint|geom|geometry)?wkt(geom)?|(the)?geom(etry)?|point")
    if not column or table.about.axes or names_coordinates(table.columns):
        return table
    if not pc.any(pc.match_substring_regex(cells := table.cells(column), _POINT)).as_py():
        return table

    def part(group: str) -> pa.Array:
        return pc.replace_substring_regex(cells, _POINT, group)

    x, y = POINT_COLUMNS
    return table.extended({x: lambda: part(r"\1"), y: lambda: part(r"\2")})


def read_coordinates(table: Table, axes: Axes) -> tuple[Floats, Floats, Bools]:
    """x, y, and the rows in which one of them is written but cannot be read."""
    x, x_unreadable = _axis(table, axes.x, axes.y, "EW")
    y, y_unreadable = _axis(table, axes.y, axes.x, "NS")
    faults = x_unreadable | y_unreadable
    unreadable, located = np.any(list(faults.values()), axis=0), ~np.isnan(x + y)
    if (exchanged := _names(table, axes.x, axes.y, unreadable)).any():
        raise InputError(
            f"{table.cite(axes.x, exchanged)} starts a second table with its columns in another "
            "order. Put every row under one header."
        )
    # A note or two below the table is usual; more means a notation that would be lost.
    if unreadable.sum() > max(2, located.sum() / 20) or (unreadable.any() and not located.any()):
        column, rows = next((column, rows) for column, rows in faults.items() if rows.any())
        refuse_letter_o(table, column, rows & table.where(column, _has_letter_o))
        raise InputError(
            f"{table.cite(column, rows)} is not a coordinate. Write -65.38, or 65°22'48\"W. If the "
            "columns are the wrong way round, choose them yourself (--x-column, --y-column)."
        )
    return x, y, unreadable


def _names(table: Table, column: str, other: str, rows: Bools) -> Bools:
    """Those of `rows` whose cell is the other column's name."""
    found = rows.copy()
    found[rows] = table.take(rows).where(column, other.casefold().__eq__)
    return found


def _has_letter_o(word: str) -> bool:
    return bool(re.fullmatch(r"o[\W\d]+|[\W\dº]+o", word))


def _angles(table: Table, column: str, hemispheres: str) -> tuple[Floats, Bools, Bools]:
    """The values, the unreadable cells, and the cells that name their own hemisphere."""
    values, unreadable = table.numbers(column)
    codes, words = table.take(unreadable).coded(column)
    read, lettered = list(map(read_angle, words)), np.zeros(len(table), dtype=bool)
    values[unreadable] = np.array([a if side in hemispheres else np.nan for a, side in read])[codes]
    lettered[unreadable] = np.array([bool(side) for _, side in read], dtype=bool)[codes]
    return values, unreadable & np.isnan(values), lettered


def _axis(
    table: Table, column: str, partner: str, hemispheres: str
) -> tuple[Floats, dict[str, Bools]]:
    """The values, and the unreadable cells of each column that they are made from."""
    values, unreadable, lettered = _angles(table, column, hemispheres)
    faults, key = {column: unreadable}, name_key(column)
    stem = re.escape(re.sub(f"{DEGREES}$", "", key))
    for family in (LONGITUDE, LATITUDE):
        if re.match(family, key):
            stem = f"({stem}|{family}{DEGREES}?)"

    minutes = column_named(table, stem + MINUTES)
    # Beside decimal degrees, such columns only repeat them; beside a maximum, it is a minimum.
    whole = not np.nansum(values % 1) and np.nanmax(np.abs(values), initial=0) <= 360
    if minutes and whole and not column_named(table, f"{stem}max"):
        for name, per in ((minutes, 60), (column_named(table, stem + SECONDS), 3600)):
            if name and name != column:
                part, faulty, sided = _angles(table, name, hemispheres)
                faults[name] = faulty | (np.abs(part) > 60)
                part, lettered = np.where(np.isnan(part), 0, part), lettered | sided
                size = np.where(faults[name], np.nan, np.abs(values) + np.abs(part) / per)
                values = np.where(np.signbit(values) | np.signbit(part), -size, size)
    values, sided = with_side_column(table, values, stem, hemispheres)
    return with_header_sign(table, column, partner, values, ~(lettered | sided)), faults

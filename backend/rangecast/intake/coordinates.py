"""A table's coordinates as numbers, however they are written."""

import re

import numpy as np

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError
from rangecast.intake.angles import read_angle
from rangecast.intake.names import name_key
from rangecast.intake.roles import Axes, column_named
from rangecast.intake.tables import Table


def read_coordinates(table: Table, axes: Axes) -> tuple[Floats, Floats, Bools]:
    """x, y, and the rows in which one of them is written but cannot be read."""
    (x, x_unreadable), (y, y_unreadable) = _axis(table, axes.x, "EW"), _axis(table, axes.y, "NS")
    unreadable, located = x_unreadable | y_unreadable, ~np.isnan(x + y)
    # A note or two below the table is usual; more means a notation that would be lost.
    if unreadable.sum() > max(2, located.sum() / 20) or (unreadable.any() and not located.any()):
        column, rows = (axes.x, x_unreadable) if x_unreadable.any() else (axes.y, y_unreadable)
        raise InputError(
            f"{table.cite(column, rows)} is not a coordinate. Write -65.38, or 65°22'48\"W. If the "
            "columns are the wrong way round, choose them yourself (--x-column, --y-column)."
        )
    return x, y, unreadable


def _axis(table: Table, column: str, hemispheres: str) -> tuple[Floats, Bools]:
    values, unreadable = table.numbers(column)
    codes, words = table.take(unreadable).coded(column)
    angles = [
        angle if letter in hemispheres else np.nan for angle, letter in map(read_angle, words)
    ]
    values[unreadable] = np.array(angles)[codes]
    unreadable &= np.isnan(values)

    stem = re.escape(re.sub("d(eg(rees)?)?$", "", name_key(column)))
    if minutes := column_named(table, f"{stem}(m|min|minutes)"):
        seconds = column_named(table, f"{stem}(s|sec|seconds)")
        parts = [(minutes, 60), *([(seconds, 3600)] if seconds else [])]
        # Beside decimal degrees, such columns only repeat them.
        if not np.nansum(values % 1) and np.nanmax(np.abs(values), initial=0) <= 360:
            fraction = sum(np.nan_to_num(table.numbers(name)[0]) / per for name, per in parts)
            values = np.copysign(np.abs(values) + np.abs(fraction), values)
    sides = f"{stem}(h|hem|hemi|hemisphere|dir|direction|ref|{hemispheres.lower()})"
    if side := column_named(table, sides):
        negative = table.where(side, lambda word: word[:1] in ("s", "w"))
        values = np.where(negative, -np.abs(values), values)
    return values, unreadable

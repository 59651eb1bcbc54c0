"""Species records, with an account of every row that is left out."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError, listing
from rangecast.intake import roles
from rangecast.intake.names import bind
from rangecast.intake.roles import Axes, RecordOptions
from rangecast.intake.tables import Table


@dataclass(frozen=True)
class Records:
    """The rows still in use. `x` and `y` are NaN throughout where the file has no coordinates."""

    table: Table
    axes: Axes | None
    response: str | None
    species_column: str | None
    x: Floats
    y: Floats
    present: Bools
    left_out: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.present)

    @property
    def rows(self) -> Ints:
        """Row numbers in the file."""
        return self.table.cells.index.to_numpy()

    @property
    def read(self) -> int:
        return len(self) + sum(self.left_out.values())

    @property
    def role_columns(self) -> list[str | None]:
        axes = [self.axes.x, self.axes.y] if self.axes else []
        return [self.response, self.species_column, *axes]

    def without(self, rows: Bools, reason: str) -> "Records":
        if not rows.any():
            return self
        kept = ~rows
        return replace(
            self,
            table=self.table.take(kept),
            x=self.x[kept],
            y=self.y[kept],
            present=self.present[kept],
            left_out=self.left_out | {reason: self.left_out.get(reason, 0) + int(rows.sum())},
        )

    @cached_property
    def _names(self) -> "pd.Series[str]":
        """Each row's species, with spellings that differ only in case made one."""
        if self.species_column is None:
            return pd.Series("", self.table.cells.index)
        names = self.table.text(self.species_column)
        return names.groupby(names.str.casefold()).transform("first")

    @property
    def species(self) -> dict[str, int]:
        """The number of presences of each named species, the commonest first."""
        counts = self._names[self.present].value_counts()
        return {str(name): int(count) for name, count in counts.items() if name}

    def choose_species(self, wanted: str | None) -> str | None:
        named = list(self.species)
        if wanted and named:
            return bind([wanted], named, "species", "Choose one of them (--species).")[wanted]
        if len(named) > 1:
            raise InputError(
                f"“{self.table.label}” holds {len(named)} species: {listing(named)}. Choose one "
                "(--species), or set the species column to `none` if they are all the same."
            )
        return named[0] if named else wanted

    def of_species(self, name: str | None) -> "Records":
        """Zeros that name no species, or just say "background", count for every species."""
        if name is None or not self.species:
            return self
        names = self._names
        unnamed = (names == "").to_numpy()
        general = unnamed | (names.str.casefold() == "background").to_numpy()
        other = (names != name).to_numpy() & ~unnamed & ~(general & ~self.present)
        nameless = (unnamed & self.present)[~other]
        return self.without(other, "another species").without(nameless, "no species name")


def read_records(table: Table, options: RecordOptions) -> Records:
    axes = roles.find_axes(table, options)
    response = roles.find_response(table, options, axes)
    observed = roles.read_response(table, response) if response else np.ones(len(table))
    reasons = {"no value for the response": np.isnan(observed)}

    counts = roles.count_column(table)
    if counts and counts != response:
        none_counted = table.numbers(counts)[0] == 0
        reasons["a presence with a count of 0"] = none_counted & (observed == 1)

    x = y = np.full(len(table), np.nan)
    if axes:
        (x, x_unreadable), (y, y_unreadable) = table.numbers(axes.x), table.numbers(axes.y)
        unreadable, missing = x_unreadable | y_unreadable, np.isnan(x) | np.isnan(y)
        # A note or two below the table is usual; more means a notation that would be lost.
        if unreadable.sum() > max(2, (~missing).sum() / 20) or (unreadable.any() and missing.all()):
            column, rows = (axes.x, x_unreadable) if x_unreadable.any() else (axes.y, y_unreadable)
            raise InputError(
                f"{table.cite(column, rows)} is not a number. Write coordinates as decimal "
                "numbers, such as -65.38, with south and west negative."
            )
        reasons = {"unreadable coordinates": unreadable, "no coordinates": missing, **reasons}

    species_column = roles.find_species_column(table, options, response)
    records = Records(table, axes, response, species_column, x, y, observed == 1)
    kept = np.ones(len(table), dtype=bool)
    for reason, rows in reasons.items():
        records = records.without(rows[kept], reason)
        kept &= ~rows
    return records

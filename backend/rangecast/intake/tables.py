"""Any file's rows as text. Columns are read when asked for, so a wide file costs no memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError, listing
from rangecast.intake.names import bind
from rangecast.intake.numbers import MISSING, parse_numbers
from rangecast.spelling import name_key, tidy

TEXT = pa.large_string()
# No header can spell it: `tidy` leaves no line break in a name.
GEOMETRY = "\ngeometry"
POINT_COLUMNS = ("geometry x", "geometry y")

# A column's cells at these positions of the whole file.
Reader = Callable[[str, Ints], pa.Array]


class About(BaseModel):
    """What a file says of itself, besides its cells."""

    format: str
    sha256: str = ""
    decimal_marks: frozenset[str] = frozenset(".")
    crs: str | None = None
    axes: tuple[str, str] | None = None
    """The columns made from its points."""
    has_shapes: bool = False
    """Whether the hidden column GEOMETRY holds lines or polygons, as WKB in hex."""
    species_columns: list[str] = []
    citations: list[str] = []


@dataclass(frozen=True, eq=False)
class Table:
    label: str
    columns: list[str]
    about: About
    reader: Reader
    positions: Ints
    rows: Ints
    """Each row's number as a spreadsheet would show it."""

    @classmethod
    def of_columns(cls, label: str, cells: Mapping[str, Sequence[str]]) -> "Table":
        arrays = {name: pa.array(column, TEXT) for name, column in cells.items()}
        positions = np.arange(len(next(iter(arrays.values()))))
        return cls(
            label,
            list(arrays),
            About(format=label),
            lambda column, at: arrays[column].take(at),
            positions,
            positions + 1,
        )

    @classmethod
    def of_rows(cls, rows: Sequence[Mapping[str, float | str | None]]) -> "Table":
        """Rows from a request. A key that a row lacks is a missing value."""
        names = list(dict.fromkeys(name for row in rows for name in row))
        if not 0 < len(names) <= 1000:
            raise InputError("The rows need from 1 to 1,000 different keys. Send the predictors.")
        return cls.of_columns(
            "rows",
            {
                name: [
                    "" if row.get(name) is None else str(row[name]).removesuffix(".0")
                    for row in rows
                ]
                for name in names
            },
        )

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Bools | Ints | slice) -> "Table":
        return replace(self, positions=self.positions[rows], rows=self.rows[rows])

    def head(self, rows: int) -> "Table":
        return self.take(slice(rows))

    def find(self, name: str, remedy: str) -> str:
        return bind([name], self.columns, "column", remedy)[name]

    def cells(self, column: str) -> pa.Array:
        """As written."""
        return self.reader(column, self.positions)

    def coded(self, column: str) -> tuple[Ints, list[str]]:
        """Each row's place in a list of tidied cells, in which a missing value is empty."""
        return _coded(self.cells(column))

    def text(self, column: str) -> "pd.Series[str]":
        codes, words = self.coded(column)
        return pd.Series(np.array(words, dtype=object)[codes], self.rows, name=column, dtype=object)

    def where(self, column: str, test: Callable[[str], object]) -> Bools:
        """The rows whose tidied cell, in lower case, passes."""
        codes, words = self.coded(column)
        return np.array([bool(test(word.casefold())) for word in words], dtype=bool)[codes]

    def numbers(self, column: str) -> tuple[Floats, Bools]:
        """The values, and which cells hold something that is neither a number nor missing."""
        cells = pc.utf8_trim_whitespace(self.cells(column))
        values = parse_numbers(cells, self.about.decimal_marks, partial(self.cite, column))
        unreadable = np.isnan(values)
        codes, words = _coded(cells.filter(unreadable))
        filled = [word.replace(",", ".").rstrip("0") != "-9999." and word != "" for word in words]
        unreadable[unreadable] = np.array(filled, dtype=bool)[codes]
        return values, unreadable

    def cite(self, column: str, rows: Bools) -> str:
        """Point at the first of these cells, for a message."""
        first = self.take(np.flatnonzero(rows)[:1])
        return (
            f"{listing(first.cells(column).to_pylist())} in column “{column}”, row {first.rows[0]}"
        )

    def frame(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        names = self.columns if columns is None else columns
        return pd.DataFrame({name: pd.array(self.cells(name), dtype="str") for name in names})

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """A column that already had one of the new names gives way."""
        old = {new: name for name, new in names.items()}
        kept = [names.get(name, name) for name in self.columns if name in names or name not in old]
        return replace(
            self, columns=kept, reader=lambda column, at: self.reader(old.get(column, column), at)
        )

    def extended(self, added: Mapping[str, Callable[[], pa.Array]]) -> "Table":
        """With more columns, each made on demand for the rows now in use."""

        def read(column: str, at: Ints) -> pa.Array:
            if column in added:
                return added[column]().cast(TEXT).fill_null("").take(at)
            return self.reader(column, self.positions[at])

        columns = list(dict.fromkeys([*self.columns, *added]))
        return replace(self, columns=columns, reader=read, positions=np.arange(len(self)))


def _coded(cells: pa.Array) -> tuple[Ints, list[str]]:
    coded = cells.dictionary_encode()
    tidied = map(tidy, coded.dictionary.to_pylist())
    return np.asarray(coded.indices), ["" if t.casefold() in MISSING else t for t in tidied]


def stacked(tables: Sequence[Table]) -> Table:
    """One below the other, with rows numbered on. A column that a table lacks is empty there."""
    spelling: dict[str, str] = {}
    for column in (column for table in tables for column in table.columns):
        spelling.setdefault(name_key(column), column)
    parts = [
        table.renamed(
            {
                c: spelling[name_key(c)]
                for c in table.columns
                if spelling[name_key(c)] not in table.columns
            }
        )
        for table in tables
    ]
    starts = np.cumsum([0, *map(len, parts)])

    def read(column: str, at: Ints) -> pa.Array:
        owner = np.searchsorted(starts, at, "right") - 1
        pieces = []
        for index, part in enumerate(parts):
            own = part.take(at[owner == index] - starts[index])
            filler = pa.scalar("", TEXT)
            pieces.append(
                own.cells(column) if column in part.columns else pa.repeat(filler, len(own))
            )
        return pa.concat_arrays(pieces).take(np.argsort(np.argsort(owner, kind="stable")))

    offsets = np.cumsum([0, *(part.rows.max(initial=0) for part in parts)])
    about = About(
        format=" and ".join(dict.fromkeys(part.about.format for part in parts)),
        sha256=" ".join(part.about.sha256 for part in parts),
        decimal_marks=frozenset().union(*(part.about.decimal_marks for part in parts)),
        citations=list(dict.fromkeys(line for part in parts for line in part.about.citations)),
    )
    return Table(
        " + ".join(part.label for part in parts),
        list(dict.fromkeys(column for part in parts for column in part.columns)),
        about,
        read,
        np.arange(starts[-1]),
        np.concatenate([part.rows + offset for part, offset in zip(parts, offsets, strict=False)]),
    )


def looked_up(keys: Table, column: str, other: Table, other_column: str) -> pa.Array:
    """For each row of `keys`, the first row of `other` with the same key; null if there is none."""

    def spelt(table: Table, name: str) -> pa.Array:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(table.cells(name)))
        # A spreadsheet writes the key 007 as 7, or as 7.0.
        plain = pc.replace_substring_regex(cells, r"^0*(\d+)(\.0+)?$", r"\1")
        return pc.if_else(pc.is_in(plain, pa.array(MISSING, TEXT)), None, plain)

    return pc.index_in(spelt(keys, column), spelt(other, other_column), skip_nulls=True)


def with_columns_of(table: Table, other: Table, columns: Sequence[str], found: pa.Array) -> Table:
    def fetch(column: str) -> pa.Array:
        return other.cells(column).take(found)

    return table.extended({column: partial(fetch, column) for column in columns})

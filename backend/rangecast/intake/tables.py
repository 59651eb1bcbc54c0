"""Delimited text as people save it: any separator or encoding, titles above, empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError, listing
from rangecast.intake.names import bind, tidy
from rangecast.intake.numbers import MISSING, decimal_marks, parse_numbers

MAX_BYTES = 2**30
MAX_COLUMNS = 5_000
SEPARATORS = ("\t", ";", ",", "|", " ")
_PROBED_ROWS = 200
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


@dataclass(frozen=True)
class Table:
    """Cells as text, indexed by their row in the file."""

    path: Path
    label: str
    cells: pd.DataFrame
    separator: str
    marks: frozenset[str]

    @classmethod
    def of_rows(cls, rows: Sequence[Mapping[str, float | str | None]]) -> "Table":
        """Rows from a request. A key that a row lacks is a missing value."""
        names = list(dict.fromkeys(name for row in rows for name in row))
        if len(names) > 1000:
            raise InputError("The rows have over 1,000 different keys. Send only the predictors.")
        text = [
            ["" if row.get(n) is None else str(row[n]).removesuffix(".0") for n in names]
            for row in rows
        ]
        cells = pd.DataFrame(text, range(1, len(rows) + 1), names, dtype=object)
        return cls(Path(), "rows", cells, ",", frozenset("."))

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def take(self, rows: Bools) -> "Table":
        return replace(self, cells=self.cells[rows])

    def head(self, rows: int) -> "Table":
        return replace(self, cells=self.cells.head(rows))

    def find(self, name: str, remedy: str) -> str:
        return bind([name], self.columns, "column", remedy)[name]

    def text(self, column: str) -> "pd.Series[str]":
        """Tidied cells; empty where missing."""
        codes, distinct = pd.factorize(self.cells[column])
        tidied = [tidy(text) for text in distinct]
        kept = np.array(["" if t.casefold() in MISSING else t for t in tidied], dtype=object)
        return pd.Series(kept[codes], self.cells.index, name=column, dtype=object)

    def numbers(self, column: str) -> tuple[Floats, Bools]:
        """The values, and which cells hold something that is neither a number nor missing."""
        values = parse_numbers(self.cells[column].str.strip(), self.marks)
        unreadable = np.isnan(values)
        left = self.take(unreadable).text(column)
        unreadable[unreadable] = (left != "") & ~left.str.fullmatch(r"-9999[.,]0+").astype(bool)
        return values, unreadable

    def cite(self, column: str, rows: Bools) -> str:
        """Point at the first of these cells, for a message."""
        cells = self.cells[column][rows]
        return f"{listing([cells.iloc[0]])} in column “{column}”, row {cells.index[0]}"


def read_table(path: Path, label: str | None = None) -> Table:
    label = label or path.name
    text = _read_text(path, label)
    probe = "".join(islice(io.StringIO(text[:4_000_000]), _PROBED_ROWS))
    separator = max(SEPARATORS, key=lambda candidate: _regularity(probe, candidate))
    # GBIF and eBird leave bare quotes in tab-separated text, which would swallow whole rows.
    unquoted = separator == "\t" and _tabs_are_regular(text)
    rows = _split(probe, separator, unquoted=unquoted)
    width = max(map(len, rows), default=0)
    if width > MAX_COLUMNS:
        raise InputError(f"“{label}” has over {MAX_COLUMNS:,} columns. Remove those not needed.")
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"“{label}” is empty. It needs a header row and a row per record.")
    header_at = _header_row(rows)

    try:
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            names=range(width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        )
    except pd.errors.ParserError as error:
        cause = str(error).partition("C error: ")[2].strip().replace("EOF", "The file ends")
        raise InputError(
            f"“{label}” is not a regular table: {cause}. Look there for a stray quotation mark or "
            "separator, or save the file again as CSV from a spreadsheet."
        ) from None
    cells.index += 1
    if unquoted and '"' in text:
        cells = cells.map(lambda cell: _unquote(cell) if cell[:1] == '"' else cell)
    elif text.count("\n") > len(cells):
        _refuse_swallowed_rows(cells, separator, label)
    header = cells.iloc[header_at].tolist()
    cells = _data_rows(cells.iloc[header_at + 1 :], header)
    cells = _with_names(cells, header, len(rows[header_at]), label)
    if cells.empty:
        raise InputError(f"“{label}” has a header but no records. Add a row per record.")
    probed = set(cells.head(_PROBED_ROWS).to_numpy().ravel())
    return Table(path, label, cells, separator, decimal_marks(cell.strip() for cell in probed))


def _read_text(path: Path, label: str) -> str:
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"“{label}” is over {MAX_BYTES >> 30} GB. Remove unused columns or rows.")
    decoded = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1).best()
    text = str(decoded or "")
    if decoded is None or "\0" in text:
        raise InputError(f"“{label}” is not a text table. Save the records as CSV.")
    return re.sub(r"\r+\n?", "\n", text).removesuffix("\x1a")


def _split(text: str, separator: str, *, unquoted: bool = False) -> list[list[str]]:
    quote = None if unquoted else '"'
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True
    )
    try:
        return list(reader)
    except csv.Error:
        return [line.split(separator) for line in text.split("\n")]


def _regularity(probe: str, separator: str) -> float:
    """How many rows from the header on are as wide as it, if it splits at all."""
    rows = _split(probe, separator, unquoted=separator == "\t")
    rows = [row for row in rows if any(row)]
    if not rows or len(header := rows[_header_row(rows)]) < 2:
        return 0
    body = [row for row in rows[rows.index(header) :] if len(row) > 1]
    # Decimal commas split every data row evenly too, but leave no header of words above them.
    worded = not any(re.search(r"\d$|^\d", cell) and _is_number(cell) for cell in header)
    alike = sum(1 if len(row) == len(header) else 0.6 for row in body)
    return alike * (1 if worded else 0.3) * (0.1 if separator == " " else 1)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?", cell.strip(' "')))


def _header_row(rows: list[list[str]]) -> int:
    """The last row of words before the data begin; titles and notes above it are narrower."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(count for count in filled if count > 1).most_common(1)
    needed = max(2, usual[0][0] - 1) if usual else 1
    wide = [index for index, count in enumerate(filled) if count >= needed]
    leading = wide[:1]
    for index in wide[1:]:
        if any(map(_is_number, rows[index])):
            break
        leading.append(index)
    return max(leading, key=lambda index: filled[index], default=0)


def _tabs_are_regular(text: str) -> bool:
    return len({tabs for line in io.StringIO(text) if (tabs := line.count("\t"))}) == 1


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[-1] == '"' else cell


def _refuse_swallowed_rows(cells: pd.DataFrame, separator: str, label: str) -> None:
    for column in cells:
        for row, cell in cells[column][cells[column].str.contains("\n", regex=False)].items():
            if cell.count(separator) >= max(2, cells.shape[1] - 1) and re.search(
                rf"{re.escape(separator)}-?\d+[.,]\d", cell
            ):
                raise InputError(
                    f"A quotation mark in row {row} of “{label}” is not closed, so the rows after "
                    "it would be lost. Remove it, or save the file again as CSV from a spreadsheet."
                )


def _data_rows(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Without empty rows, and the repeats of the header that joining files leaves."""
    blank = repeated = cells
    for column, name in enumerate(header):
        blank = blank[blank[column].str.strip() == ""]
        repeated = repeated[repeated[column].str.lstrip("\ufeff") == name]
    return cells.drop(blank.index.union(repeated.index))


def _with_names(cells: pd.DataFrame, header: list[str], width: int, label: str) -> pd.DataFrame:
    names: dict[int, str] = {}
    for column, written in enumerate(header):
        name = tidy(written).lstrip("# ") if column == 0 else tidy(written)
        used = cells[column][cells[column].str.strip() != ""] if not name else None
        if used is not None and used.empty:
            continue
        if used is not None and column >= width:
            raise InputError(
                f"Row {used.index[0]} of “{label}” has more cells than the header. Name every "
                "column, and put quotation marks around values that contain the separator."
            )
        if name in names.values():
            if cells[column].equals(cells[next(c for c in names if names[c] == name)]):
                continue
            raise InputError(f"“{label}” has two columns named “{name}”. Rename or remove one.")
        names[column] = name or f"unnamed {column + 1}"
    if sum(map(_is_number, names.values())) > max(1, len(names) / 2):
        raise InputError(f"“{label}” has no header row. Add one that names the columns.")
    return cells[list(names)].rename(columns=names)


def write_table(cells: pd.DataFrame, path: Path) -> None:
    """Write CSV in which no text can run as a spreadsheet formula."""

    def as_text(cell: object) -> object:
        risky = isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") and cell != "-"
        return f"'{cell}" if risky and not _is_number(str(cell)) else cell

    safe = cells.apply(
        lambda column: column if column.dtype.kind in "fiub" else column.map(as_text)
    )
    safe.rename(columns=as_text).to_csv(path, index=False)

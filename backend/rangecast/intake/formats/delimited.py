"""Delimited text as people save it: any separator or encoding, titles above, empty rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rangecast.errors import InputError
from rangecast.intake.formats.headers import PROBED_ROWS, find_header, header_row
from rangecast.intake.formats.store import Batch, Sheet, refuse_width, too_many_cells
from rangecast.intake.numbers import is_number
from rangecast.intake.tables import About

SEPARATORS = ("\t", ";", ",", "|", " ")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_BLOCK = 2**24
_PROBE = 2**20
# Ends each block. If it comes back inside a cell, the block was cut within quotation marks.
_END = "\x1e\x1f"

Opener = Callable[[], IO[bytes]]


class QuotesMatter(Exception):
    """Tab-separated text that began without quoting turns out to rely on it."""


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    quote: str | None
    width: int


def read_delimited(opener: Opener, label: str, *, quoted: bool = False) -> Sheet:
    encoding = _encoding(opener)
    with _text(opener, encoding) as text:
        probe = "".join(islice(io.StringIO(text.read(4 * _PROBE)), PROBED_ROWS))
        cut_short = len(probe) == 4 * _PROBE
    if "\0" in probe:
        raise InputError(f"“{label}” is not a text table. Save the records as CSV.")
    probe = probe.rpartition("\n")[0] if cut_short else probe
    separator = max(SEPARATORS, key=partial(_regularity, probe))
    # GBIF and eBird leave bare quotes in tab-separated text, which would swallow whole rows.
    quote = None if separator == "\t" and not quoted and _tabs_are_regular(probe) else '"'
    rows = _split(probe, separator, quote)
    refuse_width(width := max(map(len, rows), default=0), label)
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"“{label}” is empty. It needs a header row and a row per record.")
    at, names = find_header(rows)
    header = [cell if quote else _unquote(cell) for cell in names]
    if len(header) == width - 1 and _has_row_names(probe, separator):
        header.insert(0, "")
    return Sheet(
        [*header, *[None] * (width - len(header))],
        batches(opener, Dialect(encoding, separator, quote, width), at + 1, label),
        About(format="delimited text", decimal_marks=frozenset()),
    )


def _has_row_names(probe: str, separator: str) -> bool:
    """R's write.table starts each row with its number in quotes, and gives that no header."""
    lines = probe.strip().split("\n")[1:]
    start = re.compile(rf'"\d+"(.*{re.escape(separator)}-?\d)')
    return bool(lines) and all(map(start.match, lines))


def _encoding(opener: Opener) -> str:
    with opener() as file:
        # Only a block with accents tells, and it may lie far down.
        blocks = iter(lambda: file.read(_PROBE), b"")
        telling = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    # A block's ends may split a character.
    whole = (
        telling if len(telling) < _PROBE or b"\0" in telling else telling[: telling.rfind(b"\n")]
    )
    matches = charset_normalizer.from_bytes(whole, cp_isolation=_ENCODINGS, threshold=1)
    # Accents are next to never valid UTF-8 by chance, however odd their words look.
    found = max(matches, key=lambda m: m.encoding == "utf_8" and m.multi_byte_usage, default=None)
    return found.encoding if found else "utf_8"


def _text(opener: Opener, encoding: str) -> io.TextIOWrapper:
    codec = "utf_8_sig" if encoding.lower().replace("-", "_") == "utf_8" else encoding
    return io.TextIOWrapper(opener(), codec, errors="replace")


def read_text(path: Path) -> str:
    def opener() -> IO[bytes]:
        return path.open("rb")

    with _text(opener, _encoding(opener)) as file:
        return file.read()


def _split(text: str, separator: str, quote: str | None) -> list[list[str]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True
    )
    try:
        return list(reader)
    except csv.Error:
        return [line.split(separator) for line in text.split("\n")]


def _regularity(probe: str, separator: str) -> float:
    """How many rows from the header on are as wide as it, if it splits at all."""
    rows = [row for row in _split(probe, separator, None if separator == "\t" else '"') if any(row)]
    if not rows or len(header := rows[header_row(rows)]) < 2:
        return 0
    body = [row for row in rows[rows.index(header) :] if len(row) > 1]
    # Decimal commas split every data row evenly too, but leave no header of words above them.
    worded = not any(re.search(r"\d$|^\d", cell) and is_number(cell) for cell in header)
    alike = sum(1 if len(row) == len(header) else 0.6 for row in body)
    return alike * (1 if worded else 0.3) * (0.1 if separator == " " else 1)


def _tabs_are_regular(text: str) -> bool:
    return len({tabs for line in text.split("\n") if (tabs := line.count("\t"))}) == 1


def _unquote(cell: str) -> str:
    wrapped = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if wrapped else cell


def batches(opener: Opener, dialect: Dialect, skipped: int, label: str) -> Iterator[Batch]:
    """The rows after the first `skipped`, a block of text at a time."""
    done = 0
    with _text(opener, dialect.encoding) as text:
        while block := text.read(_BLOCK) + (rest := text.readline(_BLOCK)):
            if len(rest) == _BLOCK:
                raise InputError(
                    f"“{label}” has a line of over {_BLOCK:,} characters. Is it a table?"
                )
            if (columns := _parse(block, dialect, done, label)) is None:
                columns = _parse(block + _rest_of_row(text), dialect, done, label)
            if columns is None:
                raise _unclosed(done + len(_split(block, dialect.separator, dialect.quote)), label)
            start, rows = max(0, skipped - done), len(columns[0])
            yield np.arange(done + 1, done + rows + 1)[start:], [c[start:] for c in columns]
            done += rows


def _rest_of_row(text: IO[str]) -> str:
    """From within a quoted cell to the first line break outside one."""
    rest = ""
    while rest.count('"') % 2 == 0 and len(rest) < _PROBE and (line := text.readline(_PROBE)):
        rest += line
    return rest


def _parse(block: str, dialect: Dialect, done: int, label: str) -> list[pa.Array] | None:
    separator, quote, names = dialect.separator, dialect.quote, list(map(str, range(dialect.width)))
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    block = block.removesuffix("\x1a").removesuffix("\n")
    if quote and f"{separator} {quote}" in block:
        # Arrow sees a quotation mark only directly after the separator.
        csv.writer(tight := io.StringIO(), delimiter=separator).writerows(
            _split(block, separator, quote)
        )
        block = tight.getvalue().removesuffix("\r\n")
    content = f"{block}\n{_END}{separator * (dialect.width - 1)}\n".encode()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(content), column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char=quote or False,
            newlines_in_values=bool(quote),
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string())
        ),
    )
    if not len(table) or table.column(0)[-1].as_py() != _END:
        return None
    columns = [column.combine_chunks()[:-1] for column in table.columns]
    if ragged:
        columns = _with_ragged(columns, ragged, dialect, done, label)
    if not quote:
        return [_unquoted(cells) for cells in columns] if '"' in block else columns
    if block.count("\n") >= len(columns[0]):
        _refuse_swallowed_rows(columns, separator, done, label)
    return columns


def _with_ragged(
    columns: Sequence[pa.Array], ragged: dict[int, str], dialect: Dialect, done: int, label: str
) -> list[pa.Array]:
    """Put back the rows that have fewer cells than the others, or more that are empty."""
    rows = []
    for at, line in ragged.items():
        if not dialect.quote and line.count('"') % 2:
            raise QuotesMatter
        cells = next(iter(_split(line, dialect.separator, dialect.quote)), [])
        if any(cell.strip() for cell in cells[dialect.width :]):
            raise too_many_cells(done + at + 1, label)
        rows.append(cells[: dialect.width] + [""] * (dialect.width - len(cells)))
    is_ragged = np.zeros(len(columns[0]) + len(rows), dtype=bool)
    is_ragged[list(ragged)] = True
    order = np.argsort(np.argsort(is_ragged, kind="stable"))
    return [
        pa.concat_arrays([regular, pa.array(added, pa.string())]).take(order)
        for regular, added in zip(columns, zip(*rows, strict=True), strict=True)
    ]


def _unquoted(cells: pa.Array) -> pa.Array:
    wrapped = pc.starts_with(cells, '"')
    inner = [_unquote(cell) for cell in cells.filter(wrapped).to_pylist()]
    return pc.replace_with_mask(cells, wrapped, pa.array(inner, pa.string())) if inner else cells


def _refuse_swallowed_rows(
    columns: Sequence[pa.Array], separator: str, done: int, label: str
) -> None:
    for cells in columns:
        for at in np.flatnonzero(pc.match_substring(cells, "\n")):
            cell = cells[at].as_py()
            if cell.count(separator) >= max(2, len(columns) - 1) and re.search(
                rf"{re.escape(separator)}-?\d+[.,]\d", cell
            ):
                raise _unclosed(done + int(at) + 1, label)


def _unclosed(row: int, label: str) -> InputError:
    return InputError(
        f"A quotation mark in row {row} of “{label}” is not closed, so the rows after it would be "
        "lost. Remove it, or save the file again as CSV from a spreadsheet."
    )

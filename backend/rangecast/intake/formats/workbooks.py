"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from rangecast.errors import InputError
from rangecast.intake.formats.archives import members
from rangecast.intake.formats.choosing import choose_table
from rangecast.intake.formats.headers import PROBED_ROWS, find_header
from rangecast.intake.formats.store import BATCH_CELLS, Batch, Sheet, TableSource, refuse_width
from rangecast.intake.tables import About

# A sheet is held whole, as the rectangle up to its last cell.
MAX_CELLS = 60_000_000


def refuse_huge_sheets(archive: zipfile.ZipFile, label: str) -> None:
    for name in members(archive, ".xml"):
        if "worksheets/" in name:
            letters, last_row = b"", 0
            with archive.open(name) as file:
                while block := file.read(2**22):
                    cells = re.findall(rb""" r=["']([A-Z]+)(\d{1,12})""", block)
                    letters = max({letters, *(c[0] for c in cells)}, key=lambda c: (len(c), c))
                    last_row = max([last_row, *map(int, {c[1] for c in cells})])
            width = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
            if width * last_row > MAX_CELLS:
                raise InputError(
                    f"A sheet of “{label}” spans over {MAX_CELLS:,} cells. Save it as CSV, or "
                    "delete the stray cells far from the table."
                )


def refuse_unknown_merges(archive: zipfile.ZipFile, label: str) -> None:
    """The library cannot say which cells of an OpenDocument sheet are merged."""
    if "content.xml" in archive.namelist():
        with archive.open("content.xml") as file:
            block = b""
            while more := file.read(2**22):
                if re.search(rb"rows-spanned=.(?:[2-9]|1\d)", block := block[-32:] + more):
                    raise InputError(
                        f"“{label}” has cells that are merged over several rows, which would "
                        "leave those rows empty. Save it as .xlsx."
                    )


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date | datetime) else str(cell)


def read_workbook(source: TableSource) -> Sheet:
    path, label, wanted = source.path, source.label, source.sheet
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        headers = {}
        for name in book.sheet_names:
            if (probe := list(islice(_rows(book, name), PROBED_ROWS)))[1:]:
                headers[name] = find_header(probe)[1]
        rows = _rows(book, choose_table(headers, wanted, "sheet", label))
        probe = list(islice(rows, PROBED_ROWS))
    except CalamineError:
        raise InputError(
            f"“{label}” is not a workbook that can be read. Remove any password, or save it as CSV."
        ) from None
    at, header = find_header(probe)
    refuse_width(len(probe[at]), label)
    body = chain(probe[at + 1 :], rows)

    def batches() -> Iterator[Batch]:
        done = at + 1
        while part := list(islice(body, BATCH_CELLS // len(probe[at]))):
            columns = [pa.array(cells, pa.string()) for cells in zip(*part, strict=True)]
            yield np.arange(len(part)) + done + 1, columns
            done += len(part)

    return Sheet(header, batches(), About(format="workbook", decimal_marks=frozenset()))


def _rows(book: CalamineWorkbook, name: str) -> Iterator[list[str]]:
    """A cell that is merged downwards stands in each of its rows."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merges = sorted(sheet.merged_cell_ranges, reverse=True)
    except MergedCellsNotSupported:
        sheet, merges = book.get_sheet_by_name(name, load_merged_cells=False), []
    if not sheet.start:
        return
    # By column: the last row of the merged cell, and its text.
    held: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(sheet.iter_rows()):
        row = [_text(cell) for cell in cells]
        # The rows may start at the first column that is used.
        skipped = (sheet.end or sheet.start)[1] + 1 - len(row)
        while merges and merges[-1][0][0] <= number:
            (_, left), (bottom, _) = merges.pop()
            if 0 <= left - skipped < len(row):
                held[left - skipped] = bottom, row[left - skipped]
        for column, (bottom, text) in held.items():
            if number <= bottom:
                row[column] = text
        yield row

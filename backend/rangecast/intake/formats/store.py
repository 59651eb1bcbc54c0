"""The form that every table is kept in: Parquet, with each cell as the text that the file held."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rangecast.arrays import Bools, Ints
from rangecast.errors import InputError
from rangecast.intake.numbers import decimal_marks, is_number
from rangecast.intake.tables import GEOMETRY, TEXT, About, Table
from rangecast.spelling import tidy

MAX_COLUMNS = 5_000
MAX_ROWS = 50_000_000
BATCH_CELLS = 2_000_000
_PROBED_ROWS = 200

# Row numbers, and a column of text for each cell of the header.
Batch = tuple[Ints, Sequence[pa.Array]]


@dataclass(frozen=True)
class TableSource:
    """A file to read a table from."""

    path: Path
    label: str
    """What messages call it."""
    sheet: str | None
    """The one that the user chose, where a file holds several."""
    scratch: Path
    """A folder that lasts until the table has been stored."""


@dataclass(frozen=True)
class Sheet:
    """A table on its way in."""

    header: Sequence[str | None]
    """None for a column beyond the header's end."""
    batches: Iterable[Batch]
    about: About


def sheet_of(table: Table) -> Sheet:
    step = max(1, BATCH_CELLS // len(table.columns))
    parts = (table.take(slice(start, start + step)) for start in range(0, len(table), step))
    batches = ((part.rows, [part.cells(name) for name in part.columns]) for part in parts)
    return Sheet(table.columns, batches, table.about)


def refuse_width(width: int, label: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"“{label}” has over {MAX_COLUMNS:,} columns. Remove those not needed.")


def refuse_length(rows: int, label: str) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"“{label}” has over {MAX_ROWS:,} rows. Split it, or filter it first.")


def store(sheet: Sheet, label: str, target: Path) -> None:
    refuse_width(len(sheet.header), label)
    names = [_column_name(written, index) for index, written in enumerate(sheet.header)]
    if sum(map(is_number, names)) > max(1, sum(map(bool, names)) / 2):
        raise InputError(f"“{label}” has no header row. Add one that names the columns.")
    first_with = {name: index for index, name in reversed(list(enumerate(names)))}
    kept = {index for name, index in first_with.items() if name}
    schema = pa.schema([("row", pa.int64()), *((str(i), pa.string()) for i in range(len(names)))])
    total, probed = 0, set[str]()

    with pq.ParquetWriter(target, schema, compression="zstd", write_statistics=False) as writer:
        for rows, columns in _data_rows(sheet):
            for index in set(range(len(names))) - kept:
                if names[index]:
                    if not columns[index].equals(columns[first_with[names[index]]]):
                        raise InputError(
                            f"“{label}” has two columns named “{names[index]}”. Rename or remove "
                            "one."
                        )
                elif (used := ~_equal(columns[index], "")).any():
                    if sheet.header[index] is None:
                        raise too_many_cells(rows[used][0], label)
                    kept.add(index)
            if total < _PROBED_ROWS:
                probed.update(
                    cell[:40].strip() for c in columns for cell in c[:_PROBED_ROWS].to_pylist()
                )
            refuse_length(total := total + len(rows), label)
            writer.write_table(pa.table([rows, *columns], schema=schema))
        if not total:
            raise InputError(f"“{label}” has a header but no records. Add a row per record.")
        marks = sheet.about.decimal_marks or decimal_marks(probed)
        stored = {names[i] or f"unnamed {i + 1}": str(i) for i in sorted(kept)}
        about = sheet.about.model_copy(update={"decimal_marks": marks})
        writer.add_key_value_metadata(
            {"about": about.model_dump_json(), "columns": json.dumps(stored)}
        )


def too_many_cells(row: int, label: str) -> InputError:
    return InputError(
        f"Row {row} of “{label}” has more cells than the header. Name every column, and put "
        "quotation marks around values that contain the separator."
    )


def _column_name(written: str | None, index: int) -> str:
    if written == GEOMETRY:
        return GEOMETRY
    name = tidy(written or "")[:300]
    return name.lstrip("# ") if index == 0 else name


def _equal(cells: pa.Array, text: str) -> Bools:
    return np.asarray(pc.equal(pc.utf8_trim(cells, " \t\xa0\ufeff"), text.strip()))


def _data_rows(sheet: Sheet) -> Iterator[Batch]:
    """Without empty rows, and the repeats of the header that joining files leaves."""
    for rows, columns in sheet.batches:
        wanted = np.ones(len(rows), dtype=bool)
        for pattern in ([""] * len(columns), sheet.header):
            suspects = np.arange(len(rows))
            for cells, text in zip(columns, pattern, strict=True):
                if not len(suspects := suspects[_equal(cells.take(suspects), text or "")]):
                    break
            wanted[suspects] = False
        if wanted.any():
            yield rows[wanted], columns if wanted.all() else [c.filter(wanted) for c in columns]


def open_table(path: Path, label: str) -> Table:
    """The table keeps the file open, and so outlives its removal."""
    file, lock = pq.ParquetFile(path), Lock()
    stored: dict[str, str] = json.loads(file.metadata.metadata[b"columns"])
    sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
    starts = np.cumsum([0, *sizes])

    def read(column: str, at: Ints) -> pa.Array:
        if not len(at):
            return pa.array([], TEXT)
        first, last = np.searchsorted(starts, [at.min(), at.max()], "right") - 1
        with lock:
            groups = file.read_row_groups(range(first, last + 1), [stored[column]], False)
        return groups.column(0).cast(TEXT).combine_chunks().take(at - starts[first])

    return Table(
        label,
        [name for name in stored if name != GEOMETRY],
        About.model_validate_json(file.metadata.metadata[b"about"]),
        read,
        np.arange(starts[-1]),
        file.read(["row"], use_threads=False).column(0).to_numpy(),
    )

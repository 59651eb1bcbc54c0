"""Numbers as spreadsheets of any country write them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError

MISSING = frozenset(
    (
        "",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "<na>",
        "nan",
        "null",
        "\\n",
        "-",
        "–",
        "—",
        ".",
        "?",
        "-9999",
    )
)

_GROUPING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_PLAIN = re.compile(r"[-+]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_OTHER_MARK = {".": ",", ",": "."}


def _bare(text: str) -> str:
    return _GROUPING.sub("", text.lstrip("'").replace("−", "-").replace("–", "-"))


def _readings(text: str) -> dict[str, float]:
    """The number that the text is under each decimal mark that it allows."""
    text, readings = _bare(text), {}
    if plain := _PLAIN.fullmatch(text):
        readings = dict.fromkeys(plain[1] or plain[2] or ".,", float(text.replace(",", ".")))
    if grouped := _GROUPED.fullmatch(text):
        readings[_OTHER_MARK[grouped[1]]] = float(text.replace(grouped[1], "").replace(",", "."))
    return readings


def decimal_marks(cells: Iterable[str]) -> frozenset[str]:
    """The decimal marks that these cells prove. `1,234` proves none."""
    return frozenset(mark for cell in cells if len(found := _readings(cell)) == 1 for mark in found)


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?", cell.strip(' "')))


def parse_numbers(
    cells: pa.Array, file_marks: frozenset[str], cite: Callable[[Bools], str]
) -> Floats:
    """Read a column; NaN where a cell is no number. `file_marks` settles cells like `1,234`."""
    if "," not in file_marks:
        with suppress(pa.ArrowInvalid):
            # A failure costs as much as a success, so a few cells go first.
            _, values = (_as_floats(part, pc.not_equal(part, "")) for part in (cells[:100], cells))
            return _finite(values)

    # Most cells can be read in bulk; only the unusual ones are looked at one by one.
    plain = pc.and_not(
        pc.match_substring_regex(cells, f"^{_PLAIN.pattern}$"),
        pc.match_substring_regex(cells, _EITHER_WAY),
    )
    values = _as_floats(pc.replace_substring(cells, ",", "."), plain)
    proven = {
        mark for mark in ".," if pc.any(pc.and_(plain, pc.match_substring(cells, mark))).as_py()
    }
    unusual = np.flatnonzero(~np.asarray(plain))
    coded = cells.take(unusual).dictionary_encode()
    codes, distinct = np.asarray(coded.indices), coded.dictionary.to_pylist()
    readings = [_readings(text) for text in distinct]
    proven |= {mark for found in readings if len(found) == 1 for mark in found}
    marks = proven or file_marks
    read = np.full(len(distinct), np.nan)
    for index, (text, found) in enumerate(zip(distinct, readings, strict=True)):
        if len(set(found.values())) > 1:
            written = "," if "," in text else "."
            if not marks and written == ",":
                raise InputError(
                    f"{cite(np.arange(len(cells)) == unusual[codes == index][0])}, could be "
                    f"{found[',']:g} or {found['.']:g}. Save the file with decimal points and no "
                    "thousands separators."
                )
            read[index] = found[written if written in marks or not marks else _OTHER_MARK[written]]
        elif found:
            read[index] = next(iter(found.values()))
    values[unusual] = read[codes]
    return _finite(values)


def _as_floats(cells: pa.Array, wanted: pa.Array) -> Floats:
    return np.array(pc.if_else(wanted, cells, None).cast(pa.float64()))


def _finite(values: Floats) -> Floats:
    # -9999 is how Maxent's and many other tables say "missing".
    return np.where((np.abs(values) < 1e38) & (values != -9999), values, np.nan)

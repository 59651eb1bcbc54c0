"""Numbers as spreadsheets of any country write them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rangecast.arrays import Floats
from rangecast.errors import InputError

MISSING = frozenset(
    {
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
    }
)

_GROUPING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_PLAIN = re.compile(r"[-+]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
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


def parse_numbers(cells: "pd.Series[str]", file_marks: frozenset[str]) -> Floats:
    """Read a column; NaN where a cell is no number. `file_marks` settles cells like `1,234`."""
    if "," not in file_marks:
        try:
            return _finite(cells.replace("", "nan").to_numpy(object).astype(float))
        except ValueError:
            pass
    codes, distinct = pd.factorize(cells)
    readings = [_readings(text) for text in distinct]
    proven = {mark for found in readings if len(found) == 1 for mark in found}
    marks = proven or file_marks
    values = np.full(len(distinct), np.nan)
    for index, (text, found) in enumerate(zip(distinct, readings, strict=True)):
        if len(set(found.values())) > 1:
            written = "," if "," in text else "."
            if not marks and written == ",":
                raise InputError(
                    f"“{text}” in column “{cells.name}”, row {cells.index[codes == index][0]}, "
                    f"could be {found[',']:g} or {found['.']:g}. Save the file with decimal "
                    "points and no thousands separators."
                )
            values[index] = found[
                written if written in marks or not marks else _OTHER_MARK[written]
            ]
        elif found:
            values[index] = next(iter(found.values()))
    return _finite(values[codes])


def _finite(values: Floats) -> Floats:
    # -9999 is how Maxent's and many other tables say "missing".
    return np.where((np.abs(values) < 1e38) & (values != -9999), values, np.nan)

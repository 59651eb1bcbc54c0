"""Writing tables for people to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from rangecast.intake.numbers import is_number


def as_text(cell: str) -> str:
    risky = cell.lstrip()[:1] in tuple("=+-@") and cell != "-"
    return f"'{cell}" if risky and not is_number(cell) else cell


def write_table(cells: pd.DataFrame, path: Path) -> None:
    """Write CSV in which no text can run as a spreadsheet formula."""

    def guarded(column: "pd.Series[str]") -> "pd.Series[str]":
        if column.dtype.kind in "fiub":
            return column
        text = column.astype("str")
        suspect = text.str.match(r"\s*[-=+@]") & ~text.str.fullmatch(r"-[0-9]+\.?[0-9]*")
        return text.mask(suspect, text[suspect].map(as_text))

    safe = pd.DataFrame({as_text(name): guarded(cells[name]) for name in cells.columns})
    safe.to_csv(path, index=False)

"""Writing tables for people to open in a spreadsheet, and shapes for a GIS."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import shapely

from rangecast.intake.numbers import is_number

CSV, GEOJSON = "text/csv", "application/geo+json"
EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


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


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write an Excel file, with a sheet for each table, in which text is only ever text."""
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for title, cells in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 1)
            for column, name in enumerate(cells.columns):
                longest = max(map(len, map(str, [name, *cells[name].head(200)])))
                sheet.set_column(column, column, min(longest + 3, 60))
                _write_text(sheet, 0, column, name, bold)
            for row, values in enumerate(cells.itertuples(index=False), 1):
                for column, value in enumerate(values):
                    if isinstance(value, str):
                        _write_text(sheet, row, column, value, None)
                    elif pd.notna(value) and math.isfinite(value):
                        sheet.write_number(row, column, value)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    # XlsxWriter takes text between these tags for its own markup, and would not escape it.
    marked = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(row, column, f"{text} " if marked else text, style)


def write_named_shapes(
    names: Iterable[str], shapes: Iterable[shapely.Geometry], path: Path
) -> None:
    """Write GeoJSON in which each feature has a `name`. The shapes are in degrees."""
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": shape.__geo_interface__}
        for name, shape in zip(names, shapes, strict=True)
    ]
    collection = {"type": "FeatureCollection", "features": features}
    path.write_text(json.dumps(collection, separators=(",", ":")), "utf-8")

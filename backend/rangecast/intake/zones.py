"""Named polygons, such as management units or protected areas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from pyproj import CRS

from rangecast.errors import InputError, listing
from rangecast.intake.numbers import is_number
from rangecast.intake.shapes import crs_of_shapes, geometries, polygons_in_degrees, require_shapes
from rangecast.intake.tables import Table
from rangecast.spelling import tidy

MOST_ZONES = 20_000
MOST_CORNERS = 10_000_000
_LONGEST_NAME = 200
_NAME = re.compile(r"name|^(zone|unit|label|title|site|nom|nombre|naam)$", re.IGNORECASE)
_SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class Zones:
    """Each name occurs once. Shapes are valid, in degrees and cut at 180°, and may overlap."""

    label: str
    names: list[str]
    shapes: list[shapely.Geometry]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, label: str, names: Sequence[str], shapes: Sequence[shapely.Geometry]) -> "Zones":
        """Shapes with the same name make one zone."""
        named: dict[str, list[shapely.Geometry]] = {}
        for name, shape in zip(names, shapes, strict=True):
            named.setdefault(name, []).append(shape)
        if len(named) > MOST_ZONES:
            raise InputError(
                f"“{label}” has {len(named):,} zones, and the limit is {MOST_ZONES:,}. Name them "
                "by a column that groups them (--zone-column), or split the file."
            )
        merged = [own[0] if len(own) == 1 else shapely.union_all(own) for own in named.values()]
        shared = [name for name, own in named.items() if len(own) > 1]
        notes = [f"Shapes with the same name count as one zone: {listing(shared)}."] * bool(shared)
        return cls(label, list(named), merged, notes)

    def __len__(self) -> int:
        return len(self.names)


def name_column(table: Table, column: str | None) -> str | None:
    """Checks what can be checked without reading shapes. None stands for row numbers."""
    require_shapes(table)
    if len(table) > 5 * MOST_ZONES:
        raise InputError(
            f"“{table.label}” has {len(table):,} shapes, and the limit is {5 * MOST_ZONES:,}. "
            "Keep those near the map."
        )
    if column:
        return table.find(column, "Choose the column that names the zones (--zone-column).")

    def merit(name: str) -> tuple[bool, bool, bool, bool, int]:
        cells = _names(table.head(_SAMPLED_ROWS), name)
        words, blank = set(cells) - {""}, cells.count("")
        distinct = 2 * len(words) > len(cells) - blank and 2 * blank <= len(cells)
        called, textual = bool(_NAME.search(name)), not all(map(is_number, words))
        whole = textual or not any("." in word for word in words)
        usable = whole and (distinct or (called and len(words) > 1))
        return usable, called and distinct, name.casefold() == "name", textual, len(words)

    merits = {name: merit(name) for name in table.columns}
    return max((name for name in merits if merits[name][0]), key=merits.__getitem__, default=None)


def _names(table: Table, column: str) -> list[str]:
    # Not `Table.text`, to which Namibia's code NA is a missing value.
    return [tidy(cell or "")[:_LONGEST_NAME] for cell in table.cells(column).to_pylist()]


def zones_of(table: Table, column: str | None = None, fallback: CRS | None = None) -> Zones:
    """`fallback` is the CRS of a file that states none and is not in degrees."""
    chosen = name_column(table, column)
    names = _names(table, chosen) if chosen else [""] * len(table)
    names = [name or f"Shape {row}" for name, row in zip(names, table.rows, strict=True)]
    found = geometries(table)
    if (corners := shapely.get_num_coordinates(found).sum()) > MOST_CORNERS:
        raise InputError(
            f"“{table.label}” has {corners:,} corners, and the limit is {MOST_CORNERS:,}. "
            "Simplify it in a GIS."
        )
    crs = crs_of_shapes(table, found, fallback)
    shapes = polygons_in_degrees(table, found, crs)
    empty = shapely.is_empty(shapes)
    kept = np.flatnonzero(~empty)
    zones = Zones.of(table.label, [names[at] for at in kept], [shapes[at] for at in kept])
    if chosen and not column and len(table.columns) > 1:
        zones.notes.insert(0, f"The zones are named by the column “{chosen}”.")
    if not table.about.crs:
        zones.notes.append(f"“{table.label}” states no CRS, and was read as {crs.name}.")
    for wrong, what in (
        (empty, "enclose nothing, and are left out"),
        (~empty & ~shapely.is_valid(found), "had faulty outlines, which were repaired"),
    ):
        if wrong.any():
            which = listing([names[at] for at in np.flatnonzero(wrong)])
            zones.notes.append(f"Some shapes {what}: {which}.")
    return zones

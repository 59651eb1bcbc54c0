"""What a user can ask of a print map, and the records and shapes that go over it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import shapely
from pydantic import Field

from rangecast.errors import InputError, listing
from rangecast.intake.shapes import crs_of_shapes, geometries, polygons_in_degrees
from rangecast.intake.tables import Table
from rangecast.intake.zones import MOST_ZONES
from rangecast.sdm.options import Settings
from rangecast.workflow.analyses.products import MapFile, Product
from rangecast.workflow.models.model_file import RELATIVE
from rangecast.workflow.printing.figures import FigureFormat, Points, Sheet
from rangecast.workflow.results.summary import Summary

MOST_PIXELS = 12_000_000


class FigureSettings(Settings):
    format: FigureFormat = "png"
    title: Annotated[str, Field(max_length=200)] = ""
    width_mm: float = Field(170, ge=80, le=420, description="A journal's column is about 85.")
    dpi: int = Field(300, ge=72, le=600, description="In SVG and PDF, of the map's colours only.")
    columns: int | None = Field(None, ge=1, le=4, description="By default, for the largest maps.")
    hatching: bool = Field(True, description="Over cells outside the area of applicability.")

    def sheet(self) -> Sheet:
        height = max(200, 1.2 * self.width_mm)
        if self.width_mm * height * (self.dpi / 25.4) ** 2 > MOST_PIXELS:
            raise InputError(
                f"That figure could have over {MOST_PIXELS // 10**6} million pixels, which is the "
                "limit. Make it narrower (--width), or lower its resolution (--dpi)."
            )
        if self.width_mm / (self.columns or 1) < 40:
            raise InputError("A column needs 40 mm. Use fewer (--columns), or widen it (--width).")
        own = self.model_dump(include={"title", "width_mm", "dpi", "columns", "hatching"})
        return Sheet(most_height_mm=height, **own)


def map_named(maps: Sequence[MapFile], name: str | None) -> MapFile:
    """By default the first."""
    if not maps:
        raise InputError("There is no map to draw. Choose a run with layers, or one of its maps.")
    for one in maps:
        if name in (None, one.name):
            return one
    raise InputError(
        f"There is no map “{name}”. Choose among {listing((one.name for one in maps), 30)}."
    )


def with_records(sheet: Sheet, sites: Path, summary: Summary) -> Sheet:
    """The presences that the run used, and any surveyed absences. Background is no record."""
    x, y = ("longitude", "latitude") if summary.map and summary.map.crs else ("x", "y")
    table = pd.read_csv(sites, usecols=[x, y, "presence"]).dropna()
    present = table["presence"] > 0
    absent = ~present & (summary.output != RELATIVE)
    kinds = [("Absences", absent, "#ffffff"), ("Presences", present, Points.colour)]
    points = [
        Points(label, table[x][rows].to_numpy(), table[y][rows].to_numpy(), colour)
        for label, rows, colour in kinds
    ]
    return replace(sheet, points=[*points, *sheet.points])


def with_zones(sheet: Sheet, table: Table, summary: Summary | None = None) -> Sheet:
    if summary and summary.map and not summary.map.crs:
        raise InputError("The map has no CRS, so zones cannot be placed on it. Leave them out.")
    shapes = geometries(table) if table.about.has_shapes else np.empty(0, object)
    if not 0 < len(shapes := shapes[shapely.get_dimensions(shapes) == 2]) <= MOST_ZONES:
        raise InputError(
            f"“{table.label}” holds {len(shapes):,} polygons. Give a file of 1 to {MOST_ZONES:,}."
        )
    zones = polygons_in_degrees(table, shapes, crs_of_shapes(table, shapes, None))
    return replace(sheet, zones=zones, zones_label="Zones")


def with_features(sheet: Sheet, folder: Path, product: Product) -> Sheet:
    """An analysis's own zones or sites, which the app draws over its maps too."""
    if product.features is None:
        return sheet
    shapes = product.features.shapes(folder)
    title = product.features.title
    if polygons := [one for one in shapes if shapely.get_dimensions(one) == 2]:
        sheet = sheet if sheet.zones else replace(sheet, zones=polygons, zones_label=title)
    x, y = shapely.get_coordinates([one for one in shapes if one.geom_type == "Point"]).T
    return replace(sheet, points=[*sheet.points, Points(title, x, y, "#ffffff", "^")])

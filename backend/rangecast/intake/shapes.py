"""Polygons and lines from a file, or drawn in the app."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import Field
from pyproj import CRS

from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, parse_crs
from rangecast.geo.regions import in_degrees
from rangecast.intake.tables import GEOMETRY, Table
from rangecast.sdm.options import Settings

Position = tuple[Annotated[float, Field(ge=-540, le=540)], Annotated[float, Field(ge=-90, le=90)]]
Ring = Annotated[list[Position], Field(min_length=4, max_length=10_000)]


class DrawnPolygon(Settings):
    """A GeoJSON polygon in longitude and latitude."""

    type: Literal["Polygon"] = "Polygon"
    coordinates: list[Ring] = Field(min_length=1, max_length=20)

    def geometry(self) -> shapely.Geometry:
        outer, *holes = self.coordinates
        if (polygon := in_degrees(shapely.Polygon(outer, holes), WGS84)).is_empty:
            raise InputError("The polygon encloses nothing. Draw it again.")
        return polygon


def geometries(table: Table) -> NDArray[np.object_]:
    return np.asarray(
        shapely.from_wkb([cell or None for cell in table.cells(GEOMETRY).to_pylist()])
    )


def crs_of_shapes(table: Table, shapes: NDArray[np.object_], fallback: CRS | None) -> CRS:
    if table.about.crs:
        return parse_crs(table.about.crs)
    if (np.abs(shapely.total_bounds(shapes)) <= (360, 90.001, 360, 90.001)).all():
        return WGS84
    if fallback is None or fallback.is_geographic:
        raise InputError(
            f"“{table.label}” has no CRS. Export it with one; a shapefile needs its .prj."
        )
    return fallback


def require_shapes(table: Table) -> None:
    if not table.about.has_shapes:
        raise InputError(
            f"“{table.label}” holds no polygons. Give a GeoPackage, GeoJSON or shapefile."
        )


def polygons_in_degrees(
    table: Table, shapes: Iterable[shapely.Geometry], crs: CRS
) -> list[shapely.Geometry]:
    """One for each of the table's `shapes`. Those that enclose nothing are empty."""
    try:
        polygons = [in_degrees(shape, crs) for shape in shapes]
    except ValueError:
        raise InputError(
            f"The coordinates of “{table.label}” are impossible in its CRS. Export it again."
        ) from None
    if shapely.is_empty(polygons).all():
        raise InputError(f"“{table.label}” holds no polygons, only lines or points.")
    return polygons


def area_of(table: Table, feature: str | None, fallback: CRS | None) -> shapely.Geometry:
    """All of a file's polygons as one, or those with `feature` in any column."""
    require_shapes(table)
    if feature:
        named = [table.where(column, feature.casefold().__eq__) for column in table.columns]
        if not np.any(named):
            raise InputError(f"No shape of “{table.label}” is called “{feature}”.")
        table = table.take(np.any(named, axis=0))
    shapes = geometries(table)
    crs = crs_of_shapes(table, shapes, fallback)
    return polygons_in_degrees(table, [shapely.geometrycollections(shapes)], crs)[0]

"""Footprints: PostGIS geometry with a GiST index in a lab, plain JSON on SQLite."""

from typing import Any

import shapely
import sqlalchemy as sa
from geoalchemy2 import Geometry
from geoalchemy2.shape import from_shape, to_shape

from rangecast.geo.crs import Bounds


class Footprint(sa.TypeDecorator[Bounds]):
    """A box in degrees. Its east side lies beyond 180 where it crosses that meridian."""

    impl = sa.JSON(none_as_null=True)
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[Any]:
        if dialect.name == "postgresql":
            return dialect.type_descriptor(Geometry("POLYGON", srid=4326, spatial_index=False))
        return dialect.type_descriptor(sa.JSON(none_as_null=True))

    def process_bind_param(self, value: Bounds | None, dialect: sa.Dialect) -> Any:
        if value is None or dialect.name != "postgresql":
            return value
        return from_shape(shapely.box(*value), srid=4326)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Bounds | None:
        if value is None:
            return None
        west, south, east, north = to_shape(value).bounds if dialect.name == "postgresql" else value
        return west, south, east, north


def overlaps(column: Any, box: Bounds, dialect: sa.Dialect) -> sa.ColumnElement[bool]:
    west, south, east, north = box
    east += 360 if east < west else 0

    def test(west: float, east: float) -> sa.ColumnElement[bool]:
        if dialect.name == "postgresql":
            envelope = sa.func.ST_MakeEnvelope(west, south, east, north, 4326)
            return sa.func.ST_Intersects(column, envelope, type_=sa.Boolean)
        side = [sa.func.json_extract(column, f"$[{index}]") for index in range(4)]
        return sa.and_(side[0] <= east, side[1] <= north, side[2] >= west, side[3] >= south)

    return sa.or_(*(test(west + turn, east + turn) for turn in (-360, 0, 360)))

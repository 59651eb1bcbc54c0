"""Points as GeoJSON for the map."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from rangecast.arrays import Bools, Floats
from rangecast.geo.crs import Bounds, lonlat_bounds

MOST_POINTS = 30_000


class PointGeometry(BaseModel):
    type: Literal["Point"]
    coordinates: tuple[float, float]


class PointFeature(BaseModel):
    type: Literal["Feature"]
    geometry: PointGeometry
    properties: dict[str, int]


class PointCollection(BaseModel):
    type: Literal["FeatureCollection"]
    features: list[PointFeature]
    total: int = Field(description=f"Beyond {MOST_POINTS:,}, `features` is a random sample.")
    bounds: Bounds | None


def point_collection(
    longitude: Floats, latitude: Floats, present: Bools, properties: Mapping[str, NDArray[Any]]
) -> PointCollection:
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(longitude + latitude)))
    # Each class has half of the places to itself, so zeros cannot crowd out the presences.
    rank = np.where(present[rows], np.cumsum(present[rows]), np.cumsum(~present[rows]))
    shown = np.sort(rows[np.argsort(rank, kind="stable")[:MOST_POINTS]])
    columns = {"presence": present, **properties}
    values = zip(*(column[shown].astype(int).tolist() for column in columns.values()), strict=True)
    places = np.column_stack([longitude[shown], latitude[shown]]).round(6).tolist()
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": place},
            "properties": dict(zip(columns, row, strict=True)),
        }
        for place, row in zip(places, values, strict=True)
    ]
    bounds = lonlat_bounds(longitude[rows], latitude[rows]) if len(rows) else None
    return PointCollection.model_validate(
        {"type": "FeatureCollection", "features": features, "total": len(rows), "bounds": bounds}
    )

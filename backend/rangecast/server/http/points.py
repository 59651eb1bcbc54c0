"""Points as GeoJSON for the map."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from rangecast.arrays import Bools, Floats, Ints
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
    total: int = Field(description="Where they are many, `features` is a random sample.")
    bounds: Bounds | None


def point_collection(
    longitude: Floats,
    latitude: Floats,
    present: Bools,
    properties: Mapping[str, NDArray[Any]],
    *,
    kinds: Ints | None = None,
    framed: Bools | None = None,
    most: int = MOST_POINTS,
) -> PointCollection:
    """The bounds are those of the `framed` points, if there are any."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(longitude + latitude)))
    # Each kind has its share of the places to itself, so zeros cannot crowd out the presences.
    kind = pd.Series((present if kinds is None else kinds)[rows])
    rank = kind.groupby(kind).cumcount().to_numpy()
    shown = np.sort(rows[np.argpartition(rank, most)[:most]] if len(rows) > most else rows)
    frame = rows[framed[rows]] if framed is not None and framed[rows].any() else rows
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
    bounds = lonlat_bounds(longitude[frame], latitude[frame]) if len(rows) else None
    return PointCollection.model_validate(
        {"type": "FeatureCollection", "features": features, "total": len(rows), "bounds": bounds}
    )

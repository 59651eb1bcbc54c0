"""The same three routes for each kind of map. A map is named by ids, never by a path or URL."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Annotated, Literal

import morecantile
import numpy as np
from fastapi import APIRouter, Depends, Header, Path, Query, Response
from pydantic import BaseModel, Field

from rangecast.parallel import usable_cores
from rangecast.server.access import Action
from rangecast.server.http.dependencies import Held, ThisSite, ViewedRun, on_layer
from rangecast.server.layers.service import RASTER
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.problems import not_found
from rangecast.server.runs.service import open_map
from rangecast.server.shares.service import SharedRun
from rangecast.server.tiles.legends import MapRead, layer_map
from rangecast.server.tiles.rendering import render_tile, values_at

MAX_ZOOM = 22
router = APIRouter(tags=["Maps"])
MapName = Literal["suitability", "range"]
Index = Annotated[int, Path(ge=0, lt=2**MAX_ZOOM)]
# More at once would only take turns with each other, and make every other request wait.
_rendering = threading.Semaphore(usable_cores())


@dataclass(frozen=True)
class Source:
    path: FilePath
    map: MapRead


class Png(Response):
    media_type = "image/png"


class PointValue(BaseModel):
    value: float | None = Field(description="Null where the map has no data.")


class TileJson(BaseModel):
    tilejson: str = "3.0.0"
    name: str
    tiles: list[str]
    bounds: list[float]
    minzoom: int = 0
    maxzoom: int = MAX_ZOOM


def _layer(
    site: ThisSite, held: Annotated[Held[StoredLayer], on_layer(Action.SEE_LOCATIONS)]
) -> Source:
    if shown := layer_map(held.row):
        return Source(site.storage.path(held.row, RASTER), shown)
    raise not_found("map: the layer has no CRS")


def _run_map(site: ThisSite, held: ViewedRun, name: MapName) -> Source:
    return Source(*open_map(site, held.row, held.access, name, f"/api/v1/runs/{held.row.id}"))


def _shared_map(site: ThisSite, held: SharedRun, secret: str, name: MapName) -> Source:
    return Source(*open_map(site, held.row, held.access, name, f"/api/v1/shared/{secret}"))


def _add_routes(prefix: str, noun: str, find: Callable[..., Source]) -> None:
    @router.get(prefix + "/tiles/{z}/{x}/{y}.png", name=f"get_{noun}_tile", response_class=Png)
    def tile(
        source: Annotated[Source, Depends(find)],
        z: Annotated[int, Path(ge=0, le=MAX_ZOOM)],
        x: Index,
        y: Index,
        if_none_match: Annotated[str | None, Header(include_in_schema=False)] = None,
    ) -> Response:
        """A 256-pixel Web Mercator tile, in the colours of the map's legend."""
        if max(x, y) >= 2**z:
            raise not_found("tile")
        version = hashlib.sha256(f"{source.path} {source.map.legend}".encode()).hexdigest()[:20]
        # Checked on every use, so that tiles stop when access does.
        headers = {"ETag": f'"{version}"', "Cache-Control": "private, no-cache"}
        if if_none_match == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        with _rendering:
            return Png(
                render_tile(source.path, source.map, morecantile.Tile(x, y, z)), headers=headers
            )

    @router.get(prefix + "/tilejson.json", name=f"get_{noun}_tilejson")
    def tilejson(site: ThisSite, source: Annotated[Source, Depends(find)]) -> TileJson:
        """The map as TileJSON."""
        west, south, east, north = source.map.bounds
        return TileJson(
            name=source.map.title,
            tiles=[site.settings.base_url + source.map.url + "/tiles/{z}/{x}/{y}.png"],
            bounds=[west, south, east, north] if east <= 180 else [-180, south, 180, north],
        )

    @router.get(prefix + "/value", name=f"get_{noun}_value")
    def value(
        source: Annotated[Source, Depends(find)],
        lon: Annotated[float, Query(ge=-180, le=360, examples=[-65.4])],
        lat: Annotated[float, Query(ge=-90, le=90, examples=[-10.38])],
    ) -> PointValue:
        """The map's value at a place."""
        (found,) = values_at(source.path, np.array([lon]), np.array([lat])).tolist()
        return PointValue(value=None if np.isnan(found) else found)


_add_routes("/layers/{layer_id}", "layer", _layer)
_add_routes("/runs/{run_id}/maps/{name}", "result", _run_map)
_add_routes("/shared/{secret}/maps/{name}", "shared", _shared_map)

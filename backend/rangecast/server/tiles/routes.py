"""The same three routes for each kind of map. A map is named by ids, never by a path or URL."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Annotated, get_args

import morecantile
import numpy as np
from cachetools import LRUCache
from fastapi import APIRouter, Depends, Header, Path, Query, Response
from pydantic import BaseModel, Field
from titiler.core.models.mapbox import TileJSON
from titiler.core.resources.enums import ImageType

from rangecast.parallel import usable_cores
from rangecast.server.access import Action
from rangecast.server.analyses.service import path_of, product_of
from rangecast.server.http.dependencies import Held, SeenAnalysis, ThisSite, ViewedRun, on_layer
from rangecast.server.layers.service import RASTER
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.problems import not_found
from rangecast.server.runs.service import open_map, output_path
from rangecast.server.shares.service import SharedRun
from rangecast.server.tiles.legends import MapRead, layer_map, map_named
from rangecast.server.tiles.rendering import TileFormat, as_shown, render_tile, values_at
from rangecast.workflow.results.outputs import SUITABILITY

MAX_ZOOM = 22
router = APIRouter(tags=["Maps"])
MapName = Annotated[
    str,
    Path(
        pattern=r"^[a-z0-9_-]{1,100}$", description="As `maps` lists it.", examples=["suitability"]
    ),
]
Index = Annotated[int, Path(ge=0, lt=2**MAX_ZOOM)]
# Lasting threads, as each must load PROJ's database. More than the cores would only take turns.
_renderers = ThreadPoolExecutor(usable_cores(), "tiles")
_in_progress = asyncio.Semaphore(usable_cores() + 1)
# People tend to look at the same places. Only the event loop touches it, and only after access.
_rendered: LRUCache[object, bytes] = LRUCache(64 * 2**20, lambda content: len(content) + 500)


@dataclass(frozen=True)
class Source:
    path: FilePath
    map: MapRead


_BINARY = {"schema": {"type": "string", "format": "binary"}}
_TILE = {"content": {ImageType[form].mediatype: _BINARY for form in get_args(TileFormat)}}


class PointValue(BaseModel):
    value: float | None = Field(description="Null where the map has no data.")


async def _take_turn() -> AsyncIterator[None]:
    """A burst of tiles would otherwise fill the thread pool, and every other route would wait."""
    async with _in_progress:
        yield


async def _layer(
    site: ThisSite, held: Annotated[Held[StoredLayer], on_layer(Action.SEE_LOCATIONS)]
) -> Source:
    if shown := layer_map(held.row):
        return Source(site.storage.path(held.row, RASTER), shown)
    raise not_found("map: the layer has no CRS")


def _run_map(
    site: ThisSite,
    held: ViewedRun,
    name: MapName,
    threshold: Annotated[
        float | None, Query(ge=0, le=1, description="Cuts the range anew.")
    ] = None,
) -> Source:
    path, shown = open_map(site, held.row, held.access, name, f"/api/v1/runs/{held.row.id}")
    if name != "range" or threshold is None:
        return Source(path, shown)
    legend = shown.legend.model_copy(update={"threshold": threshold})
    suitability = output_path(site, held.row, held.access, SUITABILITY)
    return Source(suitability, shown.model_copy(update={"legend": legend}))


def _shared_map(site: ThisSite, held: SharedRun, secret: str, name: MapName) -> Source:
    return Source(*open_map(site, held.row, held.access, name, f"/api/v1/shared/{secret}"))


def _analysis_map(site: ThisSite, held: SeenAnalysis, name: MapName) -> Source:
    url = f"/api/v1/analyses/{held.row.id}"
    shown = map_named(product_of(site, held.row).maps, name, url)
    if shown is None or shown.file is None:
        raise not_found("map in this analysis")
    return Source(path_of(site, held.row, shown.file), shown)


def _add_routes(prefix: str, noun: str, find: Callable[..., Source | Awaitable[Source]]) -> None:
    @router.get(
        prefix + "/tiles/{z}/{x}/{y}.{format}",
        name=f"get_{noun}_tile",
        response_class=Response,
        responses={200: _TILE},
        dependencies=[Depends(_take_turn, scope="function")],
    )
    async def tile(
        source: Annotated[Source, Depends(find)],
        z: Annotated[int, Path(ge=0, le=MAX_ZOOM)],
        x: Index,
        y: Index,
        format: TileFormat,
        if_none_match: Annotated[str | None, Header(include_in_schema=False)] = None,
    ) -> Response:
        """A 256-pixel Web Mercator tile: a PNG in the legend's colours, or values as GeoTIFF."""
        if max(x, y) >= 2**z:
            raise not_found("tile")
        drawn_from = f"{source.path} {source.map.legend.model_dump_json()}"
        version = hashlib.sha256(drawn_from.encode()).hexdigest()[:20]
        # Checked on every use, so that tiles stop when access does.
        headers = {"ETag": f'"{version}"', "Cache-Control": "private, no-cache"}
        # A proxy that compresses makes the tag weak, and a cache may offer several.
        if headers["ETag"] in (if_none_match or ""):
            return Response(status_code=304, headers=headers)
        if (content := _rendered.get(key := (version, z, x, y, format))) is None:
            rendering = _renderers.submit(
                render_tile, source.path, source.map, morecantile.Tile(x, y, z), format
            )
            _rendered[key] = content = await asyncio.wrap_future(rendering)
        return Response(content, 200, headers, ImageType[format].mediatype)

    @router.get(
        prefix + "/tilejson.json", name=f"get_{noun}_tilejson", response_model_exclude_none=True
    )
    def tilejson(site: ThisSite, source: Annotated[Source, Depends(find)]) -> TileJSON:
        """The map as TileJSON."""
        west, south, east, north = source.map.bounds
        return TileJSON(
            name=source.map.title,
            maxzoom=MAX_ZOOM,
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
        values = values_at(source.path, np.array([lon]), np.array([lat]))
        (found,) = as_shown(values, source.map.legend).tolist()
        return PointValue(value=None if np.isnan(found) else found)


_add_routes("/layers/{layer_id}", "layer", _layer)
_add_routes("/runs/{run_id}/maps/{name}", "result", _run_map)
_add_routes("/analyses/{analysis_id}/maps/{name}", "analysis", _analysis_map)
_add_routes("/shared/{secret}/maps/{name}", "shared", _shared_map)

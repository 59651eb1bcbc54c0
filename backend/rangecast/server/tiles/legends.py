"""What each map's colours mean. Tiles are drawn from the very legend that the app shows."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, cast

from pydantic import BaseModel, Field
from rio_tiler.colormap import cmap
from rio_tiler.types import GDALColorMapType

from rangecast.geo.crs import Bounds
from rangecast.server.layers.tables import StoredLayer
from rangecast.workflow.analyses.products import (
    CLASS_COLOURS,
    Fade,
    IntervalPart,
    MapClass,
    MapFile,
)
from rangecast.workflow.results.map_colours import is_open_ended

# Added to a map's name, it names the hatching that goes over it.
HATCHING = "--hatching"


class Legend(BaseModel):
    kind: Literal["ramp", "classes", "hatching"]
    entries: list[MapClass] = Field(description="A ramp's stops, evenly spaced, or the classes.")
    threshold: float | None = Field(None, description="Where its values become suitable.")
    cuts: list[float] = Field([], description="If any, a cell's class is how many it reaches.")
    fade: Fade | None = None


class MapRead(BaseModel):
    name: str
    title: str
    group: str | None = Field(None, description="Such as its scenario.")
    url: str = Field(description="Has `/tiles/{z}/{x}/{y}.png`, `/tilejson.json` and `/value`.")
    hatching_url: str | None = Field(
        None, description="The same, for lines over the cells outside the area of applicability."
    )
    file: str | None = Field(None, description="The result's file that it is drawn from.")
    bounds: Bounds = Field(description="In degrees. East exceeds 180 across that meridian.")
    legend: Legend
    interval: IntervalPart | None = None


@lru_cache(maxsize=256)
def _ramp(palette: str, low: float, high: float) -> Legend:
    colours = cast(GDALColorMapType, cmap.get(palette))
    entries = []
    for level in range(0, 256, 15):
        value, colour = low + (high - low) * level / 255, "#" + bytes(colours[level][:3]).hex()
        entries.append(MapClass(value=value, label=f"{value:.4g}", colour=colour))
    return Legend(kind="ramp", entries=entries)


def layer_map(layer: StoredLayer) -> MapRead | None:
    if layer.footprint is None:
        return None
    info = layer.info
    legend = _ramp("cividis", info["minimum"], info["maximum"])
    if info["kind"] == "categorical":
        entries = [
            MapClass(value=code, label=str(code), colour=CLASS_COLOURS[i % len(CLASS_COLOURS)])
            for i, code in enumerate(info["classes"])
        ]
        legend = Legend(kind="classes", entries=entries)
    url = f"/api/v1/layers/{layer.id}"
    return MapRead(
        name=layer.name, title=layer.name, url=url, bounds=layer.footprint, legend=legend
    )


def maps_of(files: Sequence[MapFile], url: str) -> list[MapRead]:
    def legend(one: MapFile) -> Legend:
        if one.classes:
            return Legend(kind="classes", entries=one.classes, cuts=one.cuts)
        ramp = _ramp(one.palette, one.low, one.high)
        *stops, top = ramp.entries
        if is_open_ended(one):
            top = top.model_copy(update={"label": f"{top.label} or more"})
        own = {"entries": [*stops, top], "threshold": one.threshold, "fade": one.fade}
        return ramp.model_copy(update=own)

    return [
        MapRead(
            **one.model_dump(include={"name", "title", "group", "file", "bounds", "interval"}),
            url=f"{url}/maps/{one.name}",
            hatching_url=one.applicability and f"{url}/maps/{one.name}{HATCHING}",
            legend=legend(one),
        )
        for one in files
        if one.bounds
    ]


def map_named(files: Sequence[MapFile], name: str, url: str) -> MapRead | None:
    found = [one for one in files if one.name == name.removesuffix(HATCHING)]
    if not (maps := maps_of(found, url)) or not name.endswith(HATCHING):
        return next(iter(maps), None)
    if maps[0].hatching_url is None:
        return None
    lines = MapClass(value=0, label="Outside the area of applicability", colour="#1f2937")
    return MapRead(
        name=name,
        title=lines.label,
        url=maps[0].hatching_url,
        file=found[0].applicability,
        bounds=maps[0].bounds,
        legend=Legend(kind="hatching", entries=[lines]),
    )

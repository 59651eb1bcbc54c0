"""What each map's colours mean. Tiles are drawn from the very legend that the app shows."""

from collections.abc import Collection
from functools import lru_cache
from typing import Literal, cast

from pydantic import BaseModel, Field
from rio_tiler.colormap import cmap
from rio_tiler.types import GDALColorMapType

from rangecast.geo.crs import Bounds
from rangecast.server.layers.tables import StoredLayer
from rangecast.workflow import outputs
from rangecast.workflow.outputs import OutputFile
from rangecast.workflow.summary import Summary

# Paul Tol's muted and light schemes, which colour-blind readers can tell apart.
_CLASS_COLOURS = (
    "#117733", "#ddcc77", "#88ccee", "#cc6677", "#332288", "#44aa99", "#999933", "#882255",
    "#aa4499", "#77aadd", "#ee8866", "#bbcc33", "#ffaabb", "#99ddff", "#555555", "#eedd88",
)  # fmt: skip


class LegendClass(BaseModel):
    value: float
    label: str
    colour: str


class Legend(BaseModel):
    kind: Literal["ramp", "classes"]
    entries: list[LegendClass] = Field(description="A ramp's stops, evenly spaced, or the classes.")
    threshold: float | None = Field(None, description="Where its values become suitable.")


class MapRead(BaseModel):
    name: str
    title: str
    url: str = Field(description="Has `/tiles/{z}/{x}/{y}.png`, `/tilejson.json` and `/value`.")
    file: str | None = Field(None, description="The result's file that it is drawn from.")
    bounds: Bounds = Field(description="In degrees. East exceeds 180 across that meridian.")
    legend: Legend


@lru_cache(maxsize=256)
def _ramp(palette: str, low: float, high: float) -> Legend:
    colours = cast(GDALColorMapType, cmap.get(palette))
    entries = []
    for level in range(0, 256, 15):
        value, colour = low + (high - low) * level / 255, "#" + bytes(colours[level][:3]).hex()
        entries.append(LegendClass(value=value, label=f"{value:.4g}", colour=colour))
    return Legend(kind="ramp", entries=entries)


def layer_map(layer: StoredLayer) -> MapRead | None:
    if layer.footprint is None:
        return None
    info = layer.info
    legend = _ramp("cividis", info["minimum"], info["maximum"])
    if info["kind"] == "categorical":
        entries = [
            LegendClass(value=code, label=str(code), colour=_CLASS_COLOURS[i % len(_CLASS_COLOURS)])
            for i, code in enumerate(info["classes"])
        ]
        legend = Legend(kind="classes", entries=entries)
    url = f"/api/v1/layers/{layer.id}"
    return MapRead(
        name=layer.name, title=layer.name, url=url, bounds=layer.footprint, legend=legend
    )


def result_maps(summary: Summary, url: str, files: Collection[OutputFile]) -> list[MapRead]:
    """Each map in the finest form that is among `files`."""
    if summary.map is None or (bounds := summary.map.lonlat_bounds) is None:
        return []
    output, ramp = summary.output.capitalize(), _ramp("viridis", 0, 1)
    unsuitable = LegendClass(value=0, label="Not suitable", colour="#d9d4c7")
    suitable = LegendClass(value=1, label="Suitable", colour="#0b6e4f")
    forms = (
        (
            "suitability",
            outputs.SUITABILITY,
            output,
            ramp.model_copy(update={"threshold": summary.threshold}),
        ),
        ("suitability", outputs.COARSE_SUITABILITY, f"{output}, coarsened", ramp),
        ("range", outputs.RANGE, "Range", Legend(kind="classes", entries=[unsuitable, suitable])),
        ("range", outputs.COARSE_RANGE, "Share that is suitable", _ramp("ylgn", 0, 1)),
        ("disagreement", outputs.DISAGREEMENT, "Rivals that disagree", _ramp("ylorbr", 0, 1)),
    )
    maps: dict[str, MapRead] = {}
    for name, file, title, legend in forms:
        if file in files and name not in maps:
            address = f"{url}/maps/{name}"
            maps[name] = MapRead(
                name=name, title=title, url=address, file=file.name, bounds=bounds, legend=legend
            )
    return list(maps.values())

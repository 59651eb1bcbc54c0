"""What each map's colours mean. Tiles are drawn from the very legend that the app shows."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Literal, cast

from pydantic import BaseModel, Field
from rio_tiler.colormap import cmap
from rio_tiler.types import GDALColorMapType

from rangecast.geo.crs import Bounds
from rangecast.server.layers.tables import StoredLayer
from rangecast.workflow import outputs
from rangecast.workflow.outputs import OutputFile
from rangecast.workflow.products import (
    CLASS_COLOURS,
    RANGE_CLASSES,
    Fade,
    IntervalPart,
    MapClass,
    MapFile,
)
from rangecast.workflow.quantity_maps import styles_of
from rangecast.workflow.summary import Summary

# Added to a map's name, it names the hatching that goes over it.
HATCHING = "--hatching"
# The folds' fits spread about half as much as bootstrap refits do.
_FOLDS_FADED_AT = 0.1
# The ramps of amounts end at a high quantile, which many cells exceed.
_OPEN_ENDED = {"expected", "expected-low", "expected-high", "lower", "upper"}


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
        if one.name in _OPEN_ENDED and one.high != 1:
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


def result_maps(summary: Summary, files: Collection[OutputFile]) -> list[MapFile]:
    """Each map in the finest form that is among `files`."""
    if summary.map is None:
        return []
    output, sure = summary.output.capitalize(), summary.certainty
    fade = Fade(
        file=outputs.SPREAD.name, label="Spread among the folds' fits", full_at=_FOLDS_FADED_AT
    )
    forms: list[tuple[str, OutputFile, str, dict[str, object]]] = [
        ("suitability", outputs.SUITABILITY, output, {"threshold": summary.threshold}),
        ("suitability", outputs.COARSE_SUITABILITY, f"{output}, coarsened", {}),
        ("range", outputs.RANGE, "Range", {"classes": RANGE_CLASSES}),
        ("range", outputs.COARSE_RANGE, "Share that is suitable", {"palette": "ylgn"}),
        (
            "certainty",
            outputs.SUITABILITY,
            "Certainty",
            {"classes": sure.legend, "cuts": sure.cuts},
        ),
        ("faded", outputs.SUITABILITY, "Faded where unsure", {"fade": fade}),
        ("disagreement", outputs.DISAGREEMENT, "Rivals that disagree", {"palette": "ylorbr"}),
    ]
    if summary.quantity:
        styles = styles_of(summary.quantity.response).items()
        own = [
            (name.replace("_", "-"), outputs.OUTPUTS[f"{name}.tif"], style.pop("title"), style)
            for name, style in styles
        ]
        forms = own[:1] + forms + own[1:]
    masks = (outputs.APPLICABILITY, outputs.COARSE_APPLICABILITY)
    common = {
        "bounds": summary.map.lonlat_bounds,
        "applicability": next((one.name for one in masks if one in files), None),
    }
    maps: dict[str, MapFile] = {}
    for name, file, title, style in forms:
        if file in files and name not in maps and (name != "faded" or outputs.SPREAD in files):
            named = {"name": name, "title": title, "file": file.name}
            maps[name] = MapFile.model_validate(named | common | style)
    for one in summary.integration.maps if summary.integration else []:
        if outputs.OUTPUTS[one.file] in files:
            maps[one.name] = one.model_copy(update=common)
    return list(maps.values())

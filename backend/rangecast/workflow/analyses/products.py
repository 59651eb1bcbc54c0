"""What an analysis of a finished model writes: a folder of files, described by `analysis.json`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import shapely
from pydantic import BaseModel, Field, ValidationError

from rangecast.geo.crs import Bounds
from rangecast.report.charts import Chart
from rangecast.sdm.listing import Listing

MANIFEST = "analysis.json"
# Paul Tol's muted and light schemes, which colour-blind readers can tell apart.
CLASS_COLOURS = (
    "#117733", "#ddcc77", "#88ccee", "#cc6677", "#332288", "#44aa99", "#999933", "#882255",
    "#aa4499", "#77aadd", "#ee8866", "#bbcc33", "#ffaabb", "#99ddff", "#555555", "#eedd88",
)  # fmt: skip


class MapClass(BaseModel):
    value: float
    label: str
    colour: str


RANGE_CLASSES = [
    MapClass(value=0, label="Not suitable", colour="#d9d4c7"),
    MapClass(value=1, label="Suitable", colour="#0b6e4f"),
]
APPLICABILITY_CLASSES = [
    MapClass(value=0, label="Extrapolated", colour="#aa4499"),
    MapClass(value=1, label="Like the training data", colour=RANGE_CLASSES[0].colour),
]


def classes_named(labels: list[str]) -> list[MapClass]:
    return [
        MapClass(value=code, label=label, colour=CLASS_COLOURS[code % len(CLASS_COLOURS)])
        for code, label in enumerate(labels)
    ]


class Fade(BaseModel):
    file: str
    label: str
    full_at: float = Field(description="The value at which no colour is left.")


class IntervalPart(BaseModel):
    """One of three maps on one scale, which are meant to be seen side by side."""

    of: str = Field(description="The same for all three.")
    end: Literal["2.5%", "mean", "97.5%"]


class MapFile(BaseModel):
    """A GeoTIFF, and how it is drawn. Files are named relative to the folder."""

    name: str = Field(pattern=r"^[a-z0-9_-]+$", description="Unique in its folder.")
    title: str
    file: str
    bounds: Bounds | None = Field(description="In degrees; null without a CRS.")
    group: str | None = Field(None, description="Such as its scenario.")
    palette: str = "viridis"
    low: float = 0
    high: float = 1
    classes: list[MapClass] = Field([], description="In rising order. They replace the palette.")
    cuts: list[float] = Field([], description="If any, a cell's class is how many it reaches.")
    threshold: float | None = None
    applicability: str | None = Field(None, description="The file that is 0 where it extrapolates.")
    fade: Fade | None = None
    interval: IntervalPart | None = None


class Attachment(BaseModel):
    """A file that is not a map."""

    file: str
    media_type: str
    description: str


class Features(BaseModel):
    """Polygons or points drawn over the maps. Each stands for a row of a table."""

    file: str = Field(description="GeoJSON among the attachments. Each feature has a `name`.")
    title: str
    table: str = Field(description="The id of the table whose first column holds those names.")

    def shapes(self, folder: Path) -> list[shapely.Geometry]:
        found = json.loads((folder / self.file).read_bytes())["features"]
        return [shapely.geometry.shape(one["geometry"]) for one in found if one["geometry"]]


class Product(BaseModel):
    headline: str
    notes: list[str] = []
    maps: list[MapFile] = []
    charts: list[Chart] = []
    tables: list[Listing] = []
    attachments: list[Attachment] = []
    features: Features | None = None
    outdated: bool = Field(False, description="Whether another run has since replaced its own.")

    @classmethod
    def found_in(cls, folder: Path) -> Self | None:
        """None unless the folder holds an analysis of this kind."""
        try:
            return cls.model_validate_json((folder / MANIFEST).read_bytes())
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValidationError):
            return None

    @property
    def files(self) -> list[str]:
        named = (name for one in self.maps for name in (one.file, one.applicability))
        return list(dict.fromkeys([*filter(None, named), *(one.file for one in self.attachments)]))

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2), "utf-8")


def mark_outdated(manifest: Path) -> None:
    # A file of this name may be the user's own.
    with suppress(ValidationError):
        Product.model_validate_json(text := manifest.read_bytes())
        manifest.write_text(json.dumps(json.loads(text) | {"outdated": True}, indent=2), "utf-8")

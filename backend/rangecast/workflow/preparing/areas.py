"""Where a model is trained, and where it is mapped."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Self

import numpy as np
import shapely
from pydantic import Field, model_validator
from pyproj import CRS

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, Bounds, local_equal_area, lonlat_bounds, transform
from rangecast.geo.reading import BLANK
from rangecast.geo.regions import Outlined, Region, Surroundings, in_degrees, snapped, widened
from rangecast.geo.stack import Stack
from rangecast.intake.combining import Finder
from rangecast.intake.options import Name, Source
from rangecast.intake.places import find_place
from rangecast.intake.shapes import DrawnPolygon, area_of
from rangecast.intake.tables import Table
from rangecast.sdm.folds.blocks import Plane
from rangecast.sdm.options import OneOf, Option, Settings

LEAST_BUFFER_KM, MOST_BUFFER_KM, LEAST_BUFFER_CELLS = 200, 1000, 10
MAP_MARGIN_KM = 1000
# Layers are mapped whole unless the records' surroundings are a smaller share of them than this.
_WORTH_CROPPING = 0.25
WHOLE_LAYERS = "the area where every layer has data"

KINDS = {
    "auto": Option(
        "Automatic",
        "For training, a buffer that suits the records' spread. For the map, at least 1,000 km "
        "more.",
    ),
    "buffer": Option("Buffer", "Everything within `km` of a presence."),
    "hull": Option("Hull", "The convex hull of the presences, widened by `km`."),
    "place": Option("Country or province", "By its English name."),
    "box": Option("Box", "West, south, east and north, in degrees."),
    "polygon": Option("Drawn polygon", "Drawn on the map, or given as GeoJSON."),
    "file": Option("Uploaded polygons", "All of a file's, or those with one name."),
    "layers": Option("All of the layers", "Wherever every layer has data."),
    "training": Option("The training area", "For the map only."),
}
_NEEDS = {"place": "place", "box": "box", "polygon": "polygon", "file": "source"}
OUTLINED = tuple(_NEEDS)
Longitude = Annotated[float, Field(ge=-180, le=360)]
Latitude = Annotated[float, Field(ge=-90, le=90)]


class Area(Settings):
    kind: Annotated[str, OneOf(KINDS)] = Field("auto", title="Kind")
    km: float | None = Field(
        None, ge=0.001, le=20_000, title="Distance (km)", description="By default from the spread."
    )
    place: Name | None = Field(
        None, title="Name", description="Of the country or province, or of a shape in the file."
    )
    box: tuple[Longitude, Latitude, Longitude, Latitude] | None = Field(
        None, title="Box", description="An east below the west crosses 180°."
    )
    polygon: DrawnPolygon | None = Field(None, title="Polygon", description="As GeoJSON.")
    source: Source | None = Field(None, title="File", description="Its path, or its data set's id.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (needed := _NEEDS.get(self.kind)) and getattr(self, needed) is None:
            raise ValueError(f"an area of kind {self.kind} needs its {needed}")
        used = {
            needed,
            *(["place"] * (self.kind == "file")),
            *(["km"] * (self.kind in ("buffer", "hull"))),
        }
        if idle := [
            name for name in ("km", *_NEEDS.values()) if getattr(self, name) and name not in used
        ]:
            raise ValueError(f"an area of kind {self.kind} has no {idle[0]}")
        if self.box and (self.box[1] >= self.box[3] or _width(self.box) < 1e-9):
            raise ValueError(
                "a box runs from west, south to east, north; all longitudes are -180 to 180"
            )
        return self


def _width(box: Bounds) -> float:
    """In degrees, going east."""
    west, _, east, _ = box
    return east - west if east > west else (east - west) % 360


class Areas(Settings):
    """Where the model is trained, and where it is mapped."""

    training: Area = Field(
        Area(), title="Training area", description="Background and records come from within it."
    )
    map: Area = Field(Area(), title="Mapped area", description="The km² are counted within it.")

    @property
    def map_is_outlined(self) -> bool:
        """Whether the km² are those of an area that the user has named or drawn."""
        return (self.training if self.map.kind == "training" else self.map).kind in OUTLINED

    @property
    def map_follows_records(self) -> bool:
        """Whether the map's outline is drawn around the records, and so shows where they lie."""
        if self.map.kind == "training":
            return self.training.kind in ("auto", "buffer", "hull")
        return self.map.kind in ("buffer", "hull")


@dataclass(frozen=True)
class Extent:
    region: Region | None
    """None for everywhere."""
    name: str
    """Says nothing of where records lie."""

    @property
    def bounds(self) -> Bounds | None:
        # A buffer's exact sides would give away the outermost records.
        return (
            snapped(self.region.bounds, 0.25)
            if isinstance(self.region, Surroundings)
            else (self.region.bounds if self.region else None)
        )

    def exceeds(self, box: Bounds) -> bool:
        """Whether over 1% of an outline lies beyond the box."""
        assert self.region is not None
        outline = self.region.outline()
        beyond = shapely.difference(outline, Outlined.of_box(box).outline())
        return bool(beyond.area > 0.01 * outline.area)


@dataclass(frozen=True)
class Geography:
    """What areas are made from."""

    find: Finder
    provinces: Callable[[], Table]
    crs: CRS | None = None
    """For shapes that state none."""
    longitude: Floats = field(default_factory=lambda: np.empty(0))
    latitude: Floats = field(default_factory=lambda: np.empty(0))
    """Of the presences."""
    cell_km: float = 0

    def usual_km(self) -> float:
        """A third of the presences' spread: far enough to hold what they could have reached."""
        everyone = np.ones(len(self.longitude), dtype=bool)
        spread = Plane.of(self.longitude, self.latitude, WGS84).core(everyone).span / 1000
        km = max(
            np.clip(spread / 3, LEAST_BUFFER_KM, MOST_BUFFER_KM), LEAST_BUFFER_CELLS * self.cell_km
        )
        return float(50 * np.ceil(km / 50))

    def extent(self, area: Area) -> Extent:
        if area.box:
            west, south, east, north = area.box
            box = west, south, east if east > west else west + _width(area.box), north
            return Extent(Outlined.of_box(box), "the chosen box")
        if area.polygon:
            return Extent(Outlined.of(area.polygon.geometry()), "the drawn area")
        if area.source:
            table = self.find(area.source)
            outline = area_of(table, area.place, self.crs)
            return Extent(Outlined.of(outline), area.place or f"the area in “{table.label}”")
        if area.place:
            name, outline = find_place(area.place, self.provinces)
            return Extent(Outlined.of(outline), name)
        if area.kind == "layers":
            return Extent(None, WHOLE_LAYERS)
        if area.kind == "training":
            raise InputError(
                "Only the mapped area can be of kind `training`. Choose another (--area)."
            )
        if not len(self.longitude):
            raise InputError("A buffer or a hull needs records to go around.")
        km = area.km or self.usual_km()
        if area.kind == "hull":
            return Extent(
                Outlined.of(self._hull(km)), f"the presences' hull and {km:,g} km around it"
            )
        around = Surroundings.of(self.longitude, self.latitude, km)
        return Extent(around, f"the area within {km:,g} km of a presence")

    def _hull(self, km: float) -> shapely.Geometry:
        from scipy.spatial import ConvexHull

        local, _ = local_equal_area(self.longitude, self.latitude)
        points = np.column_stack(transform(self.longitude, self.latitude, WGS84, local))
        if len(points) > 1000:
            points = points[ConvexHull(points, qhull_options="QJ").vertices]
        try:
            return in_degrees(shapely.multipoints(points).convex_hull.buffer(1000 * km), local)
        except ValueError:
            raise InputError(
                "The presences go round the globe, so they have no hull. Use a buffer."
            ) from None

    def surrounding_box(self, training: Extent) -> Bounds:
        """Far enough beyond the training area for a range to shift into."""
        bounds = training.bounds or widened(
            lonlat_bounds(self.longitude, self.latitude), self.usual_km()
        )
        return snapped(widened(bounds, MAP_MARGIN_KM), 1)

    def mapped(self, areas: Areas, training: Extent, stack: Stack) -> tuple[Stack, str, list[str]]:
        """The layers within the mapped area, what the km² are said to be of, and any caution."""
        area = areas.map
        if area.kind == "auto":
            box = self.surrounding_box(training)
            part, whole = stack.within(None, box), stack.grid.width * stack.grid.height
            if part is None or part.grid.width * part.grid.height > _WORTH_CROPPING * whole:
                return stack, "the mapped area" if BLANK in stack.by_name else WHOLE_LAYERS, []
            return part, f"the layers' area from {_degrees(box)}", []
        extent = training if area.kind == "training" else self.extent(area)
        bounds = (
            snapped(extent.bounds, 0.25)
            if area.kind in ("hull", "training") and extent.bounds
            else extent.bounds
        )
        if (part := stack.within(extent.region, bounds)) is None:
            raise InputError(
                f"The layers do not reach {extent.name}. Choose another area (--map-area)."
            )
        reach = stack.grid.lonlat_bounds
        if not (areas.map_is_outlined and reach and extent.exceeds(reach)):
            return part, extent.name, []
        caution = (
            f"The layers cover only part of {extent.name}, so the map and the km² leave out the "
            "rest. Add layers that cover all of it (--layers)."
        )
        return part, f"the part of {extent.name} that the layers cover", [caution]


def _degrees(box: Bounds) -> str:
    west, south, east, north = box
    east -= 360 * (east > 180)
    return (
        f"{abs(west):g}°{'EW'[west < 0]} to {abs(east):g}°{'EW'[east < 0]} and "
        f"{abs(south):g}°{'NS'[south < 0]} to {abs(north):g}°{'NS'[north < 0]}"
    )

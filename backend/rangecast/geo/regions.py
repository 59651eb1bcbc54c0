"""Parts of the Earth: polygons in longitude and latitude, and the surroundings of points."""

import base64
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from pyproj import CRS
from rasterio.features import geometry_mask, shapes
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats, Ints
from rangecast.geo.crs import (
    WGS84,
    Bounds,
    lonlat_bounds,
    transform,
    transform_pairs,
    wrap_longitude,
)
from rangecast.geo.distances import MEAN_RADIUS_KM, Places, earth_centred
from rangecast.geo.grid import Grid

Shapes = NDArray[np.object_]

KM_PER_DEGREE = np.pi * MEAN_RADIUS_KM / 180
WORLD = shapely.box(-180, -90, 180, 90)
_OUTLINE_CELLS = 500


def widened(bounds: Bounds, km: float) -> Bounds:
    """A box that holds everything within `km` of this one."""
    west, south, east, north = bounds
    up = 1.01 * km / KM_PER_DEGREE
    poleward = max(abs(south), abs(north))
    sideways = 180.0
    if poleward + up < 90:
        sideways = float(
            np.degrees(np.arcsin(np.sin(np.radians(up)) / np.cos(np.radians(poleward))))
        )
    return _normal((west - sideways, south - up, east + sideways, north + up))


def snapped(bounds: Bounds, step: float) -> Bounds:
    """Outwards to multiples of `step`, so that its sides say little of what set them."""
    west, south, east, north = (np.array(bounds) / step).round(9)
    return _normal(
        (np.floor(west) * step, np.floor(south) * step, np.ceil(east) * step, np.ceil(north) * step)
    )


def enclosing(boxes: Iterable[Bounds]) -> Bounds:
    """The narrowest box around these, which may cross 180°."""
    west, south, east, north = np.array(list(boxes)).T
    # Points along each, so that the widest gap is a real one.
    along = np.linspace(west, east, 91).ravel()
    left, _, right, _ = lonlat_bounds(along, along)
    return _normal((left, south.min(), right + 360 * (right - left > 355), north.max()))


def _normal(bounds: Bounds) -> Bounds:
    west, south, east, north = map(float, bounds)
    turns = 360 * float(np.floor((west + 180) / 360))
    west, east = (-180, 180) if east - west >= 360 else (west - turns, east - turns)
    return west, max(south, -90), east, min(north, 90)


def on_world(geometry: shapely.Geometry) -> shapely.Geometry:
    """Made valid, cut at 180°, and brought within ±180°."""
    whole = shapely.make_valid(geometry, method="structure", keep_collapsed=False)
    if whole.bounds[0] >= -180 and whole.bounds[2] <= 180:
        return whole
    turned = (shapely.affinity.translate(whole, turn) for turn in (-720, -360, 0, 360, 720))
    return _polygons(shapely.union_all([shapely.intersection(one, WORLD) for one in turned]))


def _polygons(geometry: shapely.Geometry) -> shapely.Geometry:
    return shapely.MultiPolygon(list(polygons_in([geometry])[0]))


def polygons_in(shapes: Sequence[shapely.Geometry]) -> tuple[Shapes, Ints]:
    """The single polygons of these shapes, and which shape each belongs to."""
    pieces, owner = shapely.get_parts(np.array(shapes, dtype=object), return_index=True)
    parts, piece = shapely.get_parts(pieces, return_index=True)
    kept = (shapely.get_dimensions(parts) == 2) & ~shapely.is_empty(parts)
    return parts[kept], owner[piece[kept]]


def _unbroken(ring: Floats) -> shapely.Geometry:
    longitude = np.unwrap(ring[:, 0], period=360)
    corners = np.column_stack([longitude, ring[:, 1]])
    if abs(longitude[-1] - longitude[0]) > 180:
        # A ring that ends a whole turn from its start goes around a pole.
        pole = np.copysign(90, ring[:, 1].mean())
        corners = np.vstack([corners, [longitude[-1], pole], [longitude[0], pole]])
    return on_world(shapely.Polygon(corners))


def in_degrees(polygons: shapely.Geometry, crs: CRS) -> shapely.Geometry:
    """The polygons in longitude and latitude. A short edge across 180° is taken the short way."""
    parts = []
    for polygon in shapely.get_parts(_polygons(polygons)):
        west, south, east, north = polygon.bounds
        if not crs.is_geographic:
            polygon = polygon.segmentize(max(east - west, north - south) / 100 or 1)
        rings = [
            transform_pairs(shapely.get_coordinates(ring), crs, WGS84)
            for ring in shapely.get_rings(polygon)
        ]
        if not (np.isfinite(rings[0]).all() and (np.abs(rings[0]) <= (720, 90.001)).all()):
            raise ValueError("the coordinates are impossible")
        jumps = np.abs(np.diff(rings[0][:, 0]))
        # An edge from -180 to 180 is the side of a world-wide box, or lies along a pole.
        if ((jumps > (300 if crs.is_geographic else 180)) & (jumps < 359.999)).any():
            holes = shapely.union_all([_unbroken(ring) for ring in rings[1:]])
            parts.append(_unbroken(rings[0]).difference(holes))
        else:
            parts.append(on_world(shapely.Polygon(rings[0], rings[1:])))
    return _polygons(shapely.union_all(parts))


class _Region(BaseModel):
    """Plain data, so that other workers can map within it."""

    @property
    @abstractmethod
    def bounds(self) -> Bounds: ...

    @abstractmethod
    def contains(self, longitude: Floats, latitude: Floats) -> Bools: ...

    @abstractmethod
    def covers(self, grid: Grid, window: Window) -> Bools:
        """The cells whose centres lie inside."""

    @abstractmethod
    def outline(self) -> shapely.Geometry:
        """Close enough to draw."""


class Outlined(_Region):
    kind: Literal["outlined"] = "outlined"
    wkb: str

    @classmethod
    def of(cls, geometry: shapely.Geometry) -> "Outlined":
        return cls(wkb=shapely.to_wkb(on_world(geometry), hex=True))

    @classmethod
    def of_box(cls, bounds: Bounds) -> "Outlined":
        return cls.of(shapely.box(*bounds))

    @cached_property
    def geometry(self) -> shapely.Geometry:
        return shapely.from_wkb(self.wkb)

    @cached_property
    def bounds(self) -> Bounds:
        return enclosing(shapely.bounds(shapely.get_parts(self.geometry)))

    def contains(self, longitude: Floats, latitude: Floats) -> Bools:
        # A prepared geometry is not safe to share among threads.
        shapely.prepare(geometry := shapely.from_wkb(self.wkb))
        return np.asarray(shapely.intersects_xy(geometry, wrap_longitude(longitude), latitude))

    def covers(self, grid: Grid, window: Window) -> Bools:
        part = grid.part(window)
        if part.crs is None or (bounds := part.lonlat_bounds) is None:
            return np.zeros((part.height, part.width), dtype=bool)
        if part.crs.is_projected and (bounds[2] - bounds[0] > 60 or bounds[3] - bounds[1] > 60):
            # So wide a window may hold a pole or the projection's edge, where outlines break.
            centres = part.centres(part.cells_in(Window(0, 0, part.width, part.height)))
            return self.contains(*transform(*centres, part.crs, WGS84))
        west, south, east, north = widened(bounds, 0.05 * KM_PER_DEGREE * (bounds[3] - bounds[1]))
        pieces = []
        for turn in (0, 360):
            piece = shapely.clip_by_rect(
                self.geometry, west - turn, south, east - turn, north + 1e-9
            )
            pieces += _on_grid(_polygons(piece), part, max(east - west, north - south) / 200)
        if not pieces:
            return np.zeros((part.height, part.width), dtype=bool)
        return np.asarray(
            geometry_mask(pieces, (part.height, part.width), part.transform, invert=True)
        )

    def outline(self) -> shapely.Geometry:
        west, south, east, north = self.bounds
        return self.geometry.simplify(max(east - west, north - south) / 2000)


def _on_grid(piece: shapely.Geometry, grid: Grid, step: float) -> list[shapely.Geometry]:
    if piece.is_empty or grid.crs is None:
        return []
    if grid.crs.is_geographic:
        return [shapely.affinity.translate(piece, turn) for turn in (-360, 0, 360)]
    crs = grid.crs
    return [shapely.transform(piece.segmentize(step), lambda xy: transform_pairs(xy, WGS84, crs))]


class Surroundings(_Region):
    """Everything within `km` of any of the points."""

    kind: Literal["surroundings"] = "surroundings"
    packed: str
    km: float

    @classmethod
    def of(cls, longitude: Floats, latitude: Floats, km: float) -> "Surroundings":
        # Points closer together than this move the edge by nothing that matters.
        step = km / KM_PER_DEGREE / 500
        rounded = np.round(longitude / step) + 1j * np.round(latitude / step)
        first = np.unique(rounded, return_index=True)[1]
        points = np.array([longitude[first], latitude[first]], dtype="<f8")
        return cls(packed=base64.b64encode(points.tobytes()).decode(), km=km)

    @cached_property
    def _points(self) -> Floats:
        return np.frombuffer(base64.b64decode(self.packed), "<f8").reshape(2, -1)

    @cached_property
    def _places(self) -> Places:
        return Places(earth_centred(*self._points))

    @property
    def bounds(self) -> Bounds:
        return widened(lonlat_bounds(*self._points), self.km)

    def contains(self, longitude: Floats, latitude: Floats) -> Bools:
        return self._places.km_from(earth_centred(longitude, latitude)) <= self.km

    def covers(self, grid: Grid, window: Window) -> Bools:
        return self._places.reach(self.km, grid, window)

    def outline(self) -> shapely.Geometry:
        west, south, east, north = self.bounds
        side = max(east - west, north - south) / _OUTLINE_CELLS
        width, height = (int(np.ceil(span / side)) for span in (east - west, north - south))
        grid = Grid(WGS84, Affine(side, 0, west, 0, -side, north), width, height)
        inside = self.covers(grid, Window(0, 0, width, height))
        traced = shapes(inside.astype(np.uint8), inside, transform=grid.transform)
        polygons = shapely.MultiPolygon([shapely.geometry.shape(one) for one, _ in traced])
        return on_world(polygons.simplify(side)) if inside.any() else polygons


Region = Annotated[Outlined | Surroundings, Field(discriminator="kind")]

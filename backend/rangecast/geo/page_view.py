"""How a part of the Earth lies on a page: its projection, scale and graticule."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Geod

from rangecast.arrays import Floats
from rangecast.geo.crs import (
    WGS84,
    Bounds,
    crs_label,
    local_equal_area,
    lonlat_bounds,
    transform,
    transform_pairs,
    wrap_longitude,
)
from rangecast.geo.grid import Grid

# A map's own projection is kept, and one scale stated for it, if its scale varies less than this.
EVEN_SCALE = 0.03
# Beyond this distance from its centre, an azimuthal projection distorts shapes badly.
_AZIMUTHAL_METRES = 7.8e6
_GRATICULE_DEGREES = (60, 30, 20, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_ELLIPSOID = Geod(ellps="WGS84")


@dataclass(frozen=True)
class GraticuleLine:
    meridian: bool
    label: str
    points: Floats


@dataclass(frozen=True, eq=False)
class PageView:
    crs: CRS | None
    bounds: Bounds
    projection: str = ""
    world: Bounds | None = None
    """The box of degrees that is the frame, for a map too large for a rectangular one."""

    @property
    def size(self) -> tuple[float, float]:
        left, bottom, right, top = self.bounds
        return right - left, top - bottom

    def pixels(self, width: int, height: int) -> Grid:
        across, down = self.size
        scale = Affine.scale(across / width, -down / height)
        return Grid(
            self.crs, Affine.translation(self.bounds[0], self.bounds[3]) @ scale, width, height
        )

    def place(self, points: Floats) -> Floats:
        """Longitudes and latitudes on the page. Without a CRS, points are there already."""
        return points if self.crs is None else transform_pairs(points, WGS84, self.crs)

    @cached_property
    def degrees(self) -> Bounds:
        """A box that holds all that is in view."""
        if self.world:
            return self.world
        west, south, east, north = self.pixels(1, 1).lonlat_bounds or (-180, -90, 180, 90)
        poles = self.place(np.array([[0, -90.0], [0, 90.0]]))
        southern, northern = shapely.contains_xy(shapely.box(*self.bounds), *poles.T)
        if southern or northern:
            return -180, -90 if southern else south, 180, 90 if northern else north
        pad = min((north - south) / 50, (360 - (east - west)) / 2)
        return west - pad, max(south - pad, -90), east + pad, min(north + pad, 90)

    @cached_property
    def frame(self) -> shapely.Geometry:
        if self.world is None:
            return shapely.box(*self.bounds)
        return shapely.transform(shapely.box(*self.world).segmentize(1), self.place)

    def scale_bar(self, share: float) -> tuple[float, float]:
        """Round km that span at most this share of the width, and their length at the centre."""
        left, bottom, right, top = self.bounds
        x, y = np.array([(left + right) / 2]), np.array([(bottom + top) / 2])

        def km(length: float) -> float:
            assert self.crs is not None
            return float(_metres(self.crs, x - length / 2, y, x + length / 2, y)[0] / 1000)

        length = share * (right - left)
        most = km(length)
        power = 10.0 ** np.floor(np.log10(most))
        wanted = float(max(step for step in (1, 2, 5) if step * power <= most * 1.000001) * power)
        for _ in range(4):
            length *= wanted / km(length)
        return wanted, length

    @cached_property
    def scale_varies(self) -> float:
        """The most by which the scale, anywhere and in any direction, differs from the centre's."""
        if self.crs is None or self.world:
            return np.inf
        left, bottom, right, top = self.bounds
        x, y = np.meshgrid(np.linspace(left, right, 5), np.linspace(bottom, top, 5))
        step, angles = (right - left) / 1000, np.linspace(0, np.pi, 8, endpoint=False)
        ends = ((x + step * np.cos(angle), y + step * np.sin(angle)) for angle in angles)
        metres = np.array([_metres(self.crs, x, y, *end) for end in ends])
        return float(np.nan_to_num(np.abs(metres / metres[0, 2, 2] - 1), nan=np.inf).max())

    def graticule(self, meridians: float, parallels: float) -> Iterator[GraticuleLine]:
        """At most about this many lines each way, each running east or north."""
        west, south, east, north = self.degrees
        along, up = np.linspace(west, east, 181), np.linspace(south, north, 91)
        for lon in _round_values(west, east, meridians):
            label = _angle(float(wrap_longitude(np.array(lon))), "EW")
            points = np.column_stack([np.full_like(up, np.clip(lon, west, east)), up])
            yield GraticuleLine(True, label, self.place(points))
        for lat in _round_values(max(south, -89.9), min(north, 89.9), parallels):
            points = np.column_stack([along, np.full_like(along, lat)])
            yield GraticuleLine(False, _angle(lat, "NS"), self.place(points))

    def clipped(self, shapes: list[shapely.Geometry]) -> list[shapely.Geometry]:
        """The parts of shapes in degrees that are in view, taken around 180° as needed."""
        box, parts, found = np.array(self.degrees), shapely.get_parts(shapes), []
        for turn in (-360, 0, 360):
            shift = np.array([turn, 0])
            near = shapely.clip_by_rect(parts, *(box - np.tile(shift, 2)))
            found += list(shapely.transform(near[~shapely.is_empty(near)], shift.__add__))
        return found


def view_of(points: Floats, crs: CRS | None) -> PageView:
    """A view of these points in which distances are as true as they can be."""
    if crs is None:
        return PageView(None, _around(points))
    if crs.is_projected:
        own = PageView(crs, _around(points), _projection_name(crs))
        if own.scale_varies < EVEN_SCALE:
            return own
    degrees = transform_pairs(points, crs, WGS84)
    lon, lat = degrees[np.isfinite(degrees).all(axis=1)].T
    lat = lat.clip(-90, 90)
    local, _ = local_equal_area(lon, lat)
    flat = np.column_stack(transform(lon, lat, WGS84, local))
    if np.hypot(*flat.T).max() < _AZIMUTHAL_METRES:
        return PageView(local, _around(flat), "Lambert azimuthal equal-area projection")
    west, south, east, north = lonlat_bounds(lon, lat)
    west, east = (-180, 180) if east - west > 330 else (west - 2, east + 2)
    # Just short of the seam, where a point could fall on either side.
    box = (west + 1e-6, max(south - 2, -90), east - 1e-6, min(north + 2, 90))
    world = CRS.from_dict({"proj": "eqearth", "lon_0": (west + east) / 2, "datum": "WGS84"})
    edge = transform_pairs(shapely.get_coordinates(shapely.box(*box).segmentize(1)), WGS84, world)
    return PageView(world, _around(edge, 0.002), "Equal Earth projection", box)


def _projection_name(crs: CRS) -> str:
    label = crs_label(crs)
    return f"{crs.name} ({label})" if ":" in label else label.removeprefix("a ").strip("“”")


def _around(points: Floats, margin: float = 0.025) -> Bounds:
    low, high = points.min(axis=0), points.max(axis=0)
    longer = (high - low).max()
    # A sliver would leave no room for its labels.
    half = np.maximum((high - low) / 2 + margin * longer, longer / 8)
    left, bottom, right, top = map(float, (*(low + high) / 2 - half, *(low + high) / 2 + half))
    return left, bottom, right, top


def _metres(crs: CRS, x: Floats, y: Floats, to_x: Floats, to_y: Floats) -> Floats:
    ends = *transform(x, y, crs, WGS84), *transform(to_x, to_y, crs, WGS84)
    return np.asarray(_ELLIPSOID.inv(*ends)[2])


def _round_values(low: float, high: float, most: float) -> list[float]:
    step = min((s for s in _GRATICULE_DEGREES if (high - low) / s <= most), default=90)
    first, last = np.ceil(low / step - 1e-4), np.floor(high / step + 1e-4)
    return [float(value) for value in (np.arange(first, last + 1) * step).round(6)]


def _angle(degrees: float, sides: str) -> str:
    side = "" if abs(degrees) in (0, 180) else sides[degrees < 0]
    return f"{abs(round(degrees, 6)):g}°{side}"

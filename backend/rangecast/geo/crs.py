"""Coordinate reference systems and moving points between them."""

from functools import lru_cache

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from rangecast.arrays import Floats
from rangecast.errors import InputError

WGS84 = CRS.from_epsg(4326)

# West, south, east, north. In degrees, east exceeds 180 where the box crosses that meridian.
Bounds = tuple[float, float, float, float]


def parse_crs(text: str) -> CRS:
    remedy = "Give an EPSG code such as EPSG:4326, or the full WKT."
    # These make PROJ open a file of the caller's choosing.
    if any(word in text.lower() for word in ("init=", "grids=", "file=", "parameterfile", "proj4")):
        raise InputError(f"A CRS may not refer to files. {remedy}")
    try:
        crs = CRS.from_user_input(text.strip())
    except (CRSError, UnicodeError):
        raise InputError(f"“{text[:80]}” is not a known CRS. {remedy}") from None
    if not on_earth(crs):
        raise InputError(f"“{text[:80]}” is not a CRS for maps of the Earth. {remedy}")
    return crs


def on_earth(crs: CRS) -> bool:
    """Whether positions in this CRS can be turned into longitude and latitude."""
    if crs.ellipsoid is None or not (crs.is_geographic or crs.is_projected):
        return False
    return abs(crs.ellipsoid.semi_major_metre / 6.378e6 - 1) < 0.01


def crs_text(crs: CRS) -> str:
    """The shortest text that `parse_crs` reads back."""
    authority = crs.to_authority(min_confidence=100)
    return ":".join(authority) if authority else crs.to_wkt()


def crs_label(crs: CRS) -> str:
    text = crs_text(crs)
    if len(text) < 30:
        return text
    crs = crs.source_crs or crs if crs.is_bound else crs
    unnamed = crs.name.lower() in ("unknown", "unnamed") and crs.coordinate_operation
    return f"a {unnamed.method_name} projection" if unnamed else f"“{crs.name}”"


def same_crs(first: CRS | None, second: CRS | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.equals(second, ignore_axis_order=True)


@lru_cache(maxsize=64)
def _route(source: CRS, target: CRS) -> tuple[Transformer, ...]:
    """PROJ takes up to 0.1 s to search for a change of datum, and each new local projection would
    repeat a search that has been made for WGS 84."""
    if same_crs(source, target):
        return ()
    if base := _local_base(source):
        return Transformer.from_crs(source, base, always_xy=True), *_route(WGS84, target)
    if base := _local_base(target):
        return *_route(source, WGS84), Transformer.from_crs(base, target, always_xy=True)
    return (Transformer.from_crs(source, target, always_xy=True),)


def _local_base(crs: CRS) -> CRS | None:
    """WGS 84, as this CRS names it, if it is a projection such as `local_equal_area` makes."""
    method = crs.coordinate_operation and crs.coordinate_operation.method_name
    local = method == "Lambert Azimuthal Equal Area" and crs.area_of_use is None
    return crs.geodetic_crs if local and same_crs(crs.geodetic_crs, WGS84) else None


def transform(x: Floats, y: Floats, source: CRS, target: CRS) -> tuple[Floats, Floats]:
    """Move points to another CRS. A point that has no position there becomes NaN."""
    if same_crs(source, target):
        return x, y
    for step in _route(source, target):
        x, y = step.transform(x, y)
    moved = np.array((x, y), dtype=float)
    moved[~np.isfinite(moved)] = np.nan
    return moved[0], moved[1]


def transform_pairs(xy: Floats, source: CRS, target: CRS) -> Floats:
    return np.column_stack(transform(xy[:, 0], xy[:, 1], source, target))


def wrap_longitude(longitude: Floats, west: float = -180.0) -> Floats:
    """Bring longitudes into [west, west + 360), leaving those already there bit for bit."""
    return np.asarray(longitude - 360 * np.floor((longitude - west) / 360))


def lonlat_bounds(longitude: Floats, latitude: Floats) -> Bounds:
    """The narrowest box around points, which may cross 180°."""
    ordered = np.sort(wrap_longitude(longitude))
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    widest = int(np.argmax(gaps))
    west, east = ordered[widest], ordered[widest - 1] + (360 if widest else 0)
    return float(west), float(latitude.min()), float(east), float(latitude.max())


def local_equal_area(longitude: Floats, latitude: Floats) -> tuple[CRS, float]:
    """A Lambert equal-area CRS in metres centred on the points, and its central longitude."""
    lon, lat = np.radians(longitude), np.radians(latitude)
    x, y, z = (np.cos(lat) * np.cos(lon)).mean(), (np.cos(lat) * np.sin(lon)).mean(), np.sin(lat)
    # An odd decimal keeps the one point without an image, the antipode, off any regular grid.
    centre_lon = round(float(np.degrees(np.arctan2(y, x))), 2) + 0.0013
    centre_lat = round(float(np.degrees(np.arctan2(z.mean(), np.hypot(x, y)))), 2)
    crs = CRS.from_dict(
        {"proj": "laea", "lon_0": centre_lon, "lat_0": centre_lat, "datum": "WGS84"}
    )
    return crs, centre_lon

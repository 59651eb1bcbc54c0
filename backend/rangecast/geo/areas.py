"""True areas of cells on the WGS 84 ellipsoid, in any CRS."""

import numpy as np
from pyproj import CRS
from rasterio.windows import Window

from rangecast.arrays import Floats
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.grid import Grid

_SEMI_MAJOR_KM = 6378.137
_ECCENTRICITY_SQUARED = 0.00669437999014
# Area changes so slowly that interpolating over this distance errs by about one part in 100,000.
_LATTICE_KM = 40.0


def cell_areas(grid: Grid, window: Window) -> Floats:
    """The km² of each cell of a window; 0 for cells that lie off the globe."""
    if grid.crs is None:
        raise ValueError("Cell areas need a CRS.")
    rows, columns = (np.arange(*span, dtype=float) for span in window.toranges())
    stride = int(max(1, _LATTICE_KM / _nominal_cell_km(grid, grid.crs)))
    lattice_rows = _lattice(rows, stride, grid.height)
    lattice_columns = _lattice(columns, stride, grid.width)
    lattice = _areas_at(grid, grid.crs, lattice_rows, lattice_columns)
    if stride > 1 and not np.isfinite(lattice).all():
        return np.nan_to_num(_areas_at(grid, grid.crs, rows, columns))
    by_column = _interpolate(np.nan_to_num(lattice).T, lattice_columns, columns).T
    return _interpolate(np.ascontiguousarray(by_column), lattice_rows, rows)


def typical_cell_area(grid: Grid) -> float:
    """The area of the middle cell: km², or squared map units without a CRS."""
    if grid.crs is None:
        return float(abs(grid.transform.determinant))
    return float(cell_areas(grid, Window(grid.width // 2, grid.height // 2, 1, 1))[0, 0])


def _lattice(span: Floats, stride: int, size: int) -> Floats:
    """The whole grid's lattice lines around a span, so that an area does not depend on windows."""
    lines = np.arange(span[0] // stride * stride, span[-1] + stride, stride)
    return np.unique(lines.clip(max=size - 1))


def _nominal_cell_km(grid: Grid, crs: CRS) -> float:
    # The factor leads to metres for projected systems and to radians for geographic ones.
    size = max(grid.resolution) * crs.axis_info[0].unit_conversion_factor
    return size * _SEMI_MAJOR_KM if crs.is_geographic else size / 1000


def _areas_at(grid: Grid, crs: CRS, rows: Floats, columns: Floats) -> Floats:
    """The cross product of a cell's two axes in Earth-centred space, which has no seam or pole."""
    row, column = np.meshgrid(rows + 0.5, columns + 0.5, indexing="ij")

    def point(down: float, right: float) -> Floats:
        return _earth_centred(*transform(*grid.position(row + down, column + right), crs, WGS84))

    across, down = point(0, 0.25) - point(0, -0.25), point(0.25, 0) - point(-0.25, 0)
    areas: Floats = 4 * np.linalg.norm(np.cross(across, down), axis=-1)
    return areas


def _earth_centred(longitude: Floats, latitude: Floats) -> Floats:
    lon, lat = np.radians(longitude), np.radians(latitude)
    radius = _SEMI_MAJOR_KM / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
    ring, height = radius * np.cos(lat), radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(lat)
    return np.stack([ring * np.cos(lon), ring * np.sin(lon), height], axis=-1)


def _interpolate(values: Floats, known: Floats, wanted: Floats) -> Floats:
    """Linear interpolation between the rows of `values`."""
    place = np.interp(wanted, known, np.arange(len(known)))
    lower = place.astype(int)
    share = (place - lower)[:, None]
    mixed: Floats = values[lower] * (1 - share) + values[np.ceil(place).astype(int)] * share
    return mixed

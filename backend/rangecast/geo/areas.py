"""True areas of cells on the WGS 84 ellipsoid, in any CRS."""

from collections.abc import Sequence

import numpy as np
import shapely
from pyproj import CRS
from rasterio.windows import Window

from rangecast.arrays import Floats
from rangecast.geo.crs import WGS84, transform_pairs
from rangecast.geo.distances import SEMI_MAJOR_KM, cells_in_space
from rangecast.geo.grid import Grid

# Area changes so slowly that interpolating over this distance errs by about one part in 100,000.
_LATTICE_KM = 40.0
_EQUAL_AREA = CRS.from_dict({"proj": "cea", "datum": "WGS84", "units": "km"})


def cell_areas(grid: Grid, window: Window) -> Floats:
    """The km² of each cell of a window; 0 for cells that lie off the globe."""
    if grid.crs is None:
        raise ValueError("Cell areas need a CRS.")
    rows, columns = (np.arange(*span, dtype=float) for span in window.toranges())
    stride = int(max(1, _LATTICE_KM / nominal_cell_km(grid, grid.crs)))
    lattice_rows = _lattice(rows, stride, grid.height)
    lattice_columns = _lattice(columns, stride, grid.width)
    if grid.crs.is_geographic and not grid.crs.is_derived and not grid.transform.d:
        # All cells between two parallels are alike.
        lattice_columns = np.zeros(1)
    lattice = _areas_at(grid, lattice_rows, lattice_columns)
    if stride > 1 and not np.isfinite(lattice).all():
        return np.nan_to_num(_areas_at(grid, rows, columns))
    by_column = _interpolate(np.nan_to_num(lattice).T, lattice_columns, columns).T
    return _interpolate(np.ascontiguousarray(by_column), lattice_rows, rows)


def polygon_km2(shapes: Sequence[shapely.Geometry]) -> Floats:
    """Of polygons within ±180° whose edges are straight in degrees."""
    dense = shapely.segmentize(np.array(shapes, dtype=object), 0.05)
    flat = shapely.transform(dense, lambda xy: transform_pairs(xy, WGS84, _EQUAL_AREA))
    return np.asarray(shapely.area(flat))


def typical_cell_area(grid: Grid) -> float:
    """The area of the middle cell: km², or squared map units without a CRS."""
    if grid.crs is None:
        return float(abs(grid.transform.determinant))
    return float(cell_areas(grid, Window(grid.width // 2, grid.height // 2, 1, 1))[0, 0])


def _lattice(span: Floats, stride: int, size: int) -> Floats:
    """The whole grid's lattice lines around a span, so that an area does not depend on windows."""
    lines = np.arange(span[0] // stride * stride, span[-1] + stride, stride)
    return np.unique(lines.clip(max=size - 1))


def nominal_cell_km(grid: Grid, crs: CRS) -> float:
    """A cell's longer side, at the equator or at the projection's true scale."""
    # The factor leads to metres for projected systems and to radians for geographic ones.
    size = max(grid.resolution) * crs.axis_info[0].unit_conversion_factor
    return size * SEMI_MAJOR_KM if crs.is_geographic else size / 1000


def cell_axes(grid: Grid, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Each cell's width and height as vectors in Earth-centred space, which has no seam or pole."""
    row, column = np.meshgrid(rows, columns, indexing="ij")

    def step(down: float, right: float) -> Floats:
        ahead = cells_in_space(grid, row + down, column + right)
        return 2 * (ahead - cells_in_space(grid, row - down, column - right))

    return step(0, 0.25), step(0.25, 0)


def _areas_at(grid: Grid, rows: Floats, columns: Floats) -> Floats:
    areas: Floats = np.linalg.norm(np.cross(*cell_axes(grid, rows, columns)), axis=-1)
    return areas


def _interpolate(values: Floats, known: Floats, wanted: Floats) -> Floats:
    """Linear interpolation between the rows of `values`."""
    place = np.interp(wanted, known, np.arange(len(known)))
    lower = place.astype(int)
    share = (place - lower)[:, None]
    mixed: Floats = values[lower] * (1 - share) + values[np.ceil(place).astype(int)] * share
    return mixed

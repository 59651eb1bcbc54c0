"""A raster's cells and where they lie."""

from dataclasses import dataclass, replace

import numpy as np
from affine import Affine
from pyproj import CRS
from rasterio.crs import CRS as RasterioCRS
from rasterio.windows import Window

from rangecast.arrays import Floats, Ints
from rangecast.geo.crs import WGS84, Bounds, lonlat_bounds, same_crs, transform, wrap_longitude

OUTSIDE = -1


@dataclass(frozen=True)
class Grid:
    """Cells are numbered row by row from 0."""

    crs: CRS | None
    transform: Affine
    width: int
    height: int

    def position(self, row: Floats, column: Floats) -> tuple[Floats, Floats]:
        """Coordinates of fractional rows and columns; (0, 0) is the first cell's corner."""
        t = self.transform
        return t.a * column + t.b * row + t.c, t.d * column + t.e * row + t.f

    def centres(self, cells: Ints) -> tuple[Floats, Floats]:
        return self.position(cells // self.width + 0.5, cells % self.width + 0.5)

    def row_and_column(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The inverse of `position`, with longitudes taken the short way round."""
        if self.crs is not None and self.crs.is_geographic:
            west, _, east, _ = self.bounds
            x = wrap_longitude(x, (west + east) / 2 - 180 - 1e-12)
        t = ~self.transform
        return t.d * x + t.e * y + t.f, t.a * x + t.b * y + t.c

    def cell_at(self, x: Floats, y: Floats) -> Ints:
        """The cell under each point, or OUTSIDE."""
        # A point on a border belongs to the next cell, whatever rounding says.
        row, column = np.floor(np.add(self.row_and_column(x, y), 1e-9))
        inside = (column >= 0) & (column < self.width) & (row >= 0) & (row < self.height)
        cells: Ints = np.full(len(x), OUTSIDE, np.int64)
        cells[inside] = row[inside] * self.width + column[inside]
        return cells

    def cells_in(self, window: Window) -> Ints:
        rows, columns = (np.arange(*span, dtype=np.int64) for span in window.toranges())
        return np.asarray(rows[:, None] * self.width + columns)

    def windows(self, height: int, width: int) -> list[Window]:
        return [
            Window(left, top, min(width, self.width - left), min(height, self.height - top))
            for top in range(0, self.height, height)
            for left in range(0, self.width, width)
        ]

    def part(self, window: Window) -> "Grid":
        moved = self.transform @ Affine.translation(window.col_off, window.row_off)
        return Grid(self.crs, moved, window.width, window.height)

    def coarsened(self, factor: int) -> "Grid":
        width, height = -(-self.width // factor), -(-self.height // factor)
        return Grid(self.crs, self.transform @ Affine.scale(factor), width, height)

    def cropped(self, bounds: Bounds) -> "Grid | None":
        """The part that holds a box of degrees, if any. A global grid's may lie across its seam."""
        if self.crs is None:
            return self
        west, south, east, north = bounds
        lon, lat = np.meshgrid(np.linspace(west, east, 201), np.linspace(south, north, 201))
        if self.encircles:
            rows, columns = self.row_and_column(lon[[0, -1], 0], lat[[0, -1], 0])
            left = int(np.floor(columns[0] + 1e-6))
            width = int(np.ceil(columns[0] - left + (east - west) / self.transform.a - 1e-6))
            left, width = (0, self.width) if width >= self.width else (left, width)
        else:
            # Also this grid's own points within the box, as it may be far smaller than the box.
            own = np.meshgrid(np.linspace(0, self.height, 201), np.linspace(0, self.width, 201))
            own_lon, own_lat = transform(*self.position(*own), self.crs, WGS84)
            boxed = (
                (wrap_longitude(own_lon, west) <= east) & (own_lat >= south) & (own_lat <= north)
            )
            rows, columns = self.row_and_column(*transform(lon, lat, WGS84, self.crs))
            on = (rows >= 0) & (rows <= self.height) & (columns >= 0) & (columns <= self.width)
            if not (on.any() or boxed.any()):
                return None
            # Where the box runs off the grid, neither set of points need reach its true limits.
            slack = 0 if on.all() else 1 / 200
            rows, columns = (
                np.append(rows[on], own[0][boxed]),
                np.append(columns[on], own[1][boxed]),
            )
            rows = np.array([rows.min(), rows.max()]) + slack * self.height * np.array([-1, 1])
            left = max(0, int(columns.min() - slack * self.width + 1e-6))
            width = min(self.width, int(np.ceil(columns.max() + slack * self.width - 1e-6))) - left
        top = max(0, int(rows.min() + 1e-6))
        height = min(self.height, int(np.ceil(rows.max() - 1e-6))) - top
        if width <= 0 or height <= 0:
            return None
        part = self.part(Window(left, top, width, height))
        # A part that begins beyond 180° is the same a turn earlier.
        turn = 360 if self.encircles and width < self.width and part.bounds[0] >= 180 else 0
        return replace(part, transform=Affine.translation(-turn, 0) @ part.transform)

    def offset_in(self, other: "Grid") -> tuple[int, int] | None:
        """The row and column of `other` at which this grid starts, if their cells coincide."""
        if not same_crs(self.crs, other.crs):
            return None
        corners = np.array([0.5, 0.5, self.height - 0.5]), np.array([0.5, self.width - 0.5, 0.5])
        start = np.array(other.row_and_column(*self.position(*corners))) - corners
        offset = start[:, :1].round()
        drift = start - offset
        if other.encircles:
            drift[1] = (drift[1] + other.width / 2) % other.width - other.width / 2
        return (int(offset[0, 0]), int(offset[1, 0])) if np.abs(drift).max() < 0.01 else None

    @property
    def encircles(self) -> bool:
        """Whether its last column adjoins its first."""
        t = self.transform
        whole_turn = t.b == t.d == 0 and abs(t.a * self.width - 360) < t.a / 100
        return self.crs is not None and self.crs.is_geographic and whole_turn

    @property
    def bounds(self) -> Bounds:
        rows = np.array([0, 0, self.height, self.height], dtype=float)
        x, y = self.position(rows, np.array([0, self.width] * 2, dtype=float))
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    @property
    def lonlat_bounds(self) -> Bounds | None:
        if self.crs is None:
            return None
        rows, columns = np.meshgrid(np.linspace(0, self.height, 61), np.linspace(0, self.width, 61))
        lon, lat = transform(*self.position(rows.ravel(), columns.ravel()), self.crs, WGS84)
        placed = np.isfinite(lon) & np.isfinite(lat)
        if not placed.any():
            return None
        west, south, east, north = lonlat_bounds(lon[placed], lat[placed].clip(-90, 90))
        return (-180, south, 180, north) if east - west > 350 else (west, south, east, north)

    @property
    def warping_crs(self) -> str:
        """The CRS for GDAL to warp from, with longitudes brought into this grid's own range."""
        if self.crs is None:
            raise ValueError("Warping needs a CRS.")
        if not self.crs.is_geographic:
            return self.crs.to_wkt()
        west, _, east, _ = self.bounds
        return f"{RasterioCRS.from_wkt(self.crs.to_wkt()).to_proj4()} +lon_wrap={(west + east) / 2}"

    @property
    def wraps(self) -> bool:
        """Whether its longitudes run beyond ±180°."""
        west, _, east, _ = self.bounds
        return self.crs is not None and self.crs.is_geographic and max(-west, east) > 180.000001

    @property
    def resolution(self) -> tuple[float, float]:
        t = self.transform
        return float(np.hypot(t.a, t.d)), float(np.hypot(t.b, t.e))

    def covers_same_ground(self, other: "Grid") -> bool:
        """Whether the bounds agree to within a cell, whatever the CRS."""
        cell = max(*self.resolution, *other.resolution)
        return bool(np.allclose(self.bounds, other.bounds, rtol=0, atol=cell))

    def matches(self, other: "Grid") -> bool:
        """Whether both have the same cells, allowing for rounding in the files' headers."""
        if (self.width, self.height) != (other.width, other.height):
            return False
        corners = np.array([0.0, 0, self.height]), np.array([0.0, self.width, 0])
        shift = np.abs(np.subtract(self.position(*corners), other.position(*corners))).max()
        return bool(shift < min(self.resolution) / 100) and same_crs(self.crs, other.crs)

"""Square and hexagonal spatial blocks, measured in metres."""

from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from rangecast.arrays import Bools, Floats, Ints
from rangecast.geo.crs import WGS84, local_equal_area, transform, wrap_longitude

_ROW_STRIDE = 2**31
_HEXAGON_ROW = 3**0.5 / 2


@dataclass(frozen=True)
class Plane:
    """Points in an equal-area projection around them, or in their own units without a CRS."""

    x: Floats
    y: Floats
    crs: CRS | None = None
    central_longitude: float = 0.0
    cell_size: float = 0.0
    """Of the layers, where there are any."""

    @classmethod
    def of(cls, x: Floats, y: Floats, crs: CRS | None, cell_size: float = 0.0) -> "Plane":
        if crs is None:
            return cls(x, y, cell_size=cell_size)
        longitude, latitude = transform(x, y, crs, WGS84)
        local, centre = local_equal_area(longitude, latitude)
        east, north = transform(longitude, latitude, WGS84, local)
        # Only the antipode has no image. It lies on the rim, two Earth radii out.
        return cls(np.nan_to_num(east, nan=1.274e7), np.nan_to_num(north), local, centre, cell_size)

    def core(self, rows: Bools) -> "Plane":
        """The box of these rows without the outermost, one of which could stretch it anywhere."""
        x, y = np.quantile([self.x[rows], self.y[rows]], [0.025, 0.975], axis=1).T
        return Plane(x, y)

    @property
    def span(self) -> float:
        """The side of a square as large as the points' box, or a tenth of a thin box's length."""
        width, height = float(np.ptp(self.x)), float(np.ptp(self.y))
        return max((width * height) ** 0.5, width / 10, height / 10)


def row_and_column(tiles: Ints) -> tuple[Ints, Ints]:
    return tiles // _ROW_STRIDE, tiles % _ROW_STRIDE


@dataclass(frozen=True)
class Blocks:
    plane: Plane
    side: float
    """Of a square, or between a hexagon's flat sides."""
    shift: tuple[float, float]
    """Where the lattice starts, in sides before the points' lowest coordinates."""
    shape: str = "square"

    @property
    def _origin(self) -> tuple[float, float]:
        return (
            float(self.plane.x.min()) - self.shift[0] * self.side,
            float(self.plane.y.min()) - self.shift[1] * self.side,
        )

    @property
    def _axes(self) -> int:
        """Hexagons with a flat top are those with a point up, with x and y exchanged."""
        return -1 if self.shape == "hexagon_flat" else 1

    def of_points(self) -> Ints:
        return self.at(self.plane.x, self.plane.y)

    def at(self, x: Floats, y: Floats) -> Ints:
        left, bottom = self._origin
        u, v = ((x - left) / self.side, (y - bottom) / self.side)[:: self._axes]
        column, row = np.floor(u), np.floor(v)
        if self.shape != "square":
            # The nearest centre, which lies in the row below or the one above.
            rows = np.floor(v / _HEXAGON_ROW) + np.array([[0], [1]])
            columns = np.round(u + rows % 2 / 2)
            away = (u - columns + rows % 2 / 2) ** 2 + (v - rows * _HEXAGON_ROW) ** 2
            column, row = (np.choose(away.argmin(axis=0), one) for one in (columns, rows))
        column, row = (column, row)[:: self._axes]
        return row.astype(np.int64) * _ROW_STRIDE + column.astype(np.int64)

    def outlines(self, blocks: Ints) -> Floats:
        """Closed rings as blocks × corners × (longitude, latitude), unbroken across 180°."""
        if self.plane.crs is None:
            raise ValueError("Outlines need a CRS.")
        row, column = row_and_column(blocks[:, None])[:: self._axes]
        corners, centre = np.array([0, 1, 1 + 1j, 1j, 0]), column + 1j * row
        if self.shape != "square":
            corners = np.exp(1j * np.pi * (np.arange(7) % 6 / 3 + 1 / 6)) / 3**0.5
            centre = column - row % 2 / 2 + 1j * row * _HEXAGON_ROW
        # Each side in four pieces, since it curves on a web map.
        ring = centre + np.interp(np.arange(4 * len(corners) - 3) / 4, range(len(corners)), corners)
        (left, bottom), (u, v) = self._origin, (ring.real, ring.imag)[:: self._axes]
        x, y = left + u * self.side, bottom + v * self.side
        longitude, latitude = transform(x, y, self.plane.crs, WGS84)
        longitude = wrap_longitude(longitude, self.plane.central_longitude - 180)
        return np.stack([np.unwrap(longitude, period=360), latitude], axis=-1)

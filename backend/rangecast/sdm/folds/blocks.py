"""Square spatial blocks, measured in metres."""

from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from rangecast.arrays import Bools, Floats, Ints
from rangecast.geo.crs import WGS84, local_equal_area, transform, wrap_longitude

_ROW_STRIDE = 2**31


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


@dataclass(frozen=True)
class Blocks:
    plane: Plane
    side: float
    shift: tuple[float, float]
    """Where the lattice starts, in sides before the points' lowest coordinates."""

    @property
    def _origin(self) -> tuple[float, float]:
        return (
            float(self.plane.x.min()) - self.shift[0] * self.side,
            float(self.plane.y.min()) - self.shift[1] * self.side,
        )

    def of_points(self) -> Ints:
        left, bottom = self._origin
        column = ((self.plane.x - left) // self.side).astype(np.int64)
        return ((self.plane.y - bottom) // self.side).astype(np.int64) * _ROW_STRIDE + column

    def outlines(self, blocks: Ints) -> Floats:
        """Closed rings as blocks × corners × (longitude, latitude), unbroken across 180°."""
        if self.plane.crs is None:
            raise ValueError("Outlines need a CRS.")
        # Each side in four pieces, since it curves on a web map.
        rising, flat = np.arange(4) / 4, np.zeros(4)
        across = np.concatenate([rising, flat + 1, 1 - rising, flat, [0]])
        up = np.concatenate([flat, rising, flat + 1, 1 - rising, [0]])
        row, column = np.divmod(blocks[:, None], _ROW_STRIDE)
        left, bottom = self._origin
        x, y = left + (column + across) * self.side, bottom + (row + up) * self.side
        longitude, latitude = transform(x, y, self.plane.crs, WGS84)
        longitude = wrap_longitude(longitude, self.plane.central_longitude - 180)
        return np.stack([np.unwrap(longitude, period=360), latitude], axis=-1)

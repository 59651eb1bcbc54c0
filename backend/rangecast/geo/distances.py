"""Distances along the Earth, from straight lines through it, which know no seam or pole."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pyproj import CRS
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.grid import Grid

SEMI_MAJOR_KM = 6378.137
MEAN_RADIUS_KM = 6371.0088
_ECCENTRICITY_SQUARED = 0.00669437999014
_PATCH = 16


def earth_centred(longitude: Floats, latitude: Floats) -> Floats:
    """Positions on the WGS 84 ellipsoid, in km, along a new last axis."""
    lon, lat = np.radians(longitude), np.radians(latitude)
    radius = SEMI_MAJOR_KM / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
    ring, height = radius * np.cos(lat), radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(lat)
    return np.stack([ring * np.cos(lon), ring * np.sin(lon), height], axis=-1)


def in_space(x: Floats, y: Floats, crs: CRS) -> Floats:
    return earth_centred(*transform(x, y, crs, WGS84))


def cells_in_space(grid: Grid, rows: Floats, columns: Floats) -> Floats:
    """The centres of these cells; NaN for those that lie off the globe."""
    if grid.crs is None:
        raise ValueError("Distances need a CRS.")
    return in_space(*grid.position(rows + 0.5, columns + 0.5), grid.crs)


def along_surface(chord_km: Floats) -> Floats:
    """Within 0.1% of the geodesic up to 5,000 km."""
    km: Floats = 2 * MEAN_RADIUS_KM * np.arcsin(np.minimum(chord_km / (2 * MEAN_RADIUS_KM), 1))
    return km


def chord(km: float) -> float:
    return float(2 * MEAN_RADIUS_KM * np.sin(min(km / MEAN_RADIUS_KM, np.pi) / 2))


def search_tree(points: Floats) -> Any:
    # SciPy takes a quarter of a second to import, which reading a file should not cost.
    from scipy.spatial import KDTree

    return KDTree(points, balanced_tree=False, compact_nodes=True)


@dataclass(frozen=True, eq=False)
class Places:
    """Points to measure distances from."""

    points: Floats
    """Earth-centred."""

    @cached_property
    def _tree(self) -> Any:
        return search_tree(self.points)

    def km_from(self, points: Floats) -> Floats:
        """To the nearest place; infinite for a point that is NaN."""
        known, km = np.isfinite(points).all(axis=-1), np.full(points.shape[:-1], np.inf)
        km[known] = along_surface(self._tree.query(points[known])[0])
        return km

    def reach(self, km: float, grid: Grid, window: Window) -> Bools:
        """The cells whose centres are within `km`. Only those near the limit are measured."""
        rows, columns = (np.arange(*span, dtype=float) for span in window.toranges())
        # A patch's cells are no farther from its first corner than its other corners are.
        lattice = (
            np.append(span[::_PATCH], span[::_PATCH][-1] + _PATCH) for span in (rows, columns)
        )
        corners = cells_in_space(grid, *np.meshgrid(*lattice, indexing="ij"))
        first, others = corners[:-1, :-1], (corners[1:, 1:], corners[1:, :-1], corners[:-1, 1:])
        span = along_surface(np.max([np.linalg.norm(o - first, axis=-1) for o in others], axis=0))
        beyond = self.km_from(first) - km

        def by_cell(by_patch: Bools) -> Bools:
            return by_patch.repeat(_PATCH, 0).repeat(_PATCH, 1)[: len(rows), : len(columns)]

        within, (down, across) = (
            by_cell(beyond <= 0),
            np.nonzero(by_cell(~(abs(beyond) > 1.5 * span))),
        )
        within[down, across] = self.km_from(cells_in_space(grid, rows[down], columns[across])) <= km
        return within

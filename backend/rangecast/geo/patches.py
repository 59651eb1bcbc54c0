"""Connected cells of one class as polygons, each with the true area of its cells."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
import shapely
from numpy.typing import NDArray
from rasterio.features import shapes

from rangecast.arrays import Floats, Ints
from rangecast.geo.areas import cell_areas
from rangecast.geo.crs import WGS84, transform_pairs
from rangecast.geo.files import open_raster
from rangecast.geo.grid import Grid
from rangecast.geo.regions import in_degrees, on_world

Shapes = NDArray[np.object_]
_STRIP_CELLS, _FEW_EDGES = 2**20, 200_000


@dataclass(frozen=True, eq=False)
class Patches:
    grid: Grid
    outlines: Shapes
    """In columns and rows, with outer rings anticlockwise."""
    classes: Ints

    def km2(self) -> Floats:
        """Along each row, a patch's area is the running total at its right edge less its left."""
        rings, patch = shapely.get_rings(self.outlines, return_index=True)
        corners, ring = shapely.get_coordinates(shapely.segmentize(rings, 1), return_index=True)
        column, row = corners.round().astype(np.int32).T
        step = np.diff(row) * (ring[1:] == ring[:-1])
        edges = np.flatnonzero(step)
        edges = edges[np.argsort(np.minimum(row[edges], row[edges + 1]), kind="stable")]
        beside = np.minimum(row[edges], row[edges + 1])
        km2 = np.zeros(len(self.outlines))
        for strip in self.grid.windows(max(1, _STRIP_CELLS // self.grid.width), self.grid.width):
            first, last = np.searchsorted(beside, [strip.row_off, strip.row_off + strip.height])
            if first < last:
                own = edges[first:last]
                totals = np.pad(cell_areas(self.grid, strip).cumsum(axis=1), ((0, 0), (1, 0)))
                signed = step[own] * totals[beside[first:last] - strip.row_off, column[own]]
                np.add.at(km2, patch[ring[own]], signed)
        return km2

    def _placed(self, outlines: Shapes) -> Shapes:
        def place(corners: Floats) -> Floats:
            return np.column_stack(self.grid.position(corners[:, 1], corners[:, 0]))

        return np.asarray(shapely.transform(outlines, place))

    def in_own_crs(self) -> Shapes:
        return np.asarray(shapely.orient_polygons(self._placed(self.outlines)))

    def in_degrees(self) -> Shapes:
        """Cut at 180°. Raises ValueError if a corner lies off the globe."""
        if (crs := self.grid.crs) is None:
            raise ValueError("Degrees need a CRS.")
        # A straight edge of a projected grid is a curve in degrees, and a tight one near a pole.
        _, south, _, north = self.grid.lonlat_bounds or (0, 0, 0, 0)
        polar = max(north, -south) > 80 and shapely.length(self.outlines).sum() < _FEW_EDGES
        step = 1 / 8 if polar else 1
        dense = self.outlines if crs.is_geographic else shapely.segmentize(self.outlines, step)
        own = self._placed(dense)
        found = shapely.transform(own, lambda xy: _on_globe(transform_pairs(xy, crs, WGS84)))
        west, _, east, _ = shapely.bounds(found).T
        beyond = (west < -180) | (east > 180)
        broken = np.zeros(len(found), bool) if crs.is_geographic else east - west > 180
        for index in np.flatnonzero(beyond | broken):
            found[index] = (
                in_degrees(_from_pole(own[index], found[index]), crs)
                if broken[index]
                else on_world(found[index])
            )
        return np.asarray(shapely.orient_polygons(found))


def _from_pole(polygon: shapely.Geometry, degrees: shapely.Geometry) -> shapely.Geometry:
    """With each ring starting nearest the pole, from where a cut to the pole crosses nothing."""
    rings = []
    for own, twin in zip(shapely.get_rings(polygon), shapely.get_rings(degrees), strict=True):
        start = np.abs(shapely.get_coordinates(twin)[:-1, 1]).argmax()
        rings.append(np.roll(shapely.get_coordinates(own)[:-1], -start, axis=0))
    return shapely.Polygon(rings[0], rings[1:])


def _on_globe(degrees: Floats) -> Floats:
    if not np.isfinite(degrees).all():
        raise ValueError("A corner lies off the globe.")
    return degrees.clip((-720, -90), (720, 90))


def patches_of(path: Path, grid: Grid) -> Patches:
    """Of a byte raster's cells that are not 0. Cells that meet only at a corner are apart."""
    outlines, classes = [], []
    with open_raster(path) as file:
        band = rasterio.band(file, 1)
        for shape, value in shapes(band, band):
            outer, *holes = shape["coordinates"]
            outlines.append(shapely.Polygon(outer, holes))
            classes.append(value)
        inverse = ~file.transform
    placed = np.array(outlines, object)
    cells = shapely.transform(placed, lambda xy: np.column_stack(inverse @ tuple(xy.T)).round())
    # A ring that touches itself at a corner becomes a ring and a hole.
    faulty = ~shapely.is_valid(cells)
    cells[faulty] = shapely.make_valid(cells[faulty], method="structure")
    parts, of = shapely.get_parts(cells, return_index=True)
    return Patches(grid, shapely.orient_polygons(parts), np.array(classes, int)[of])

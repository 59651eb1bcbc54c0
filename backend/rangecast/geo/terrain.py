"""Slope and aspect by Horn's (1981) method, in true metres and from true north in any CRS."""

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Floats
from rangecast.geo.areas import cell_axes
from rangecast.geo.distances import cells_in_space
from rangecast.geo.grid import Grid


def gradient(elevation: Floats, grid: Grid, window: Window) -> tuple[Floats, Floats]:
    """The rise per metre towards the east and the north. `elevation` has a margin of one cell."""
    height, width = window.height, window.width
    centre = elevation[1:-1, 1:-1].astype(float)

    def rise(down: int, right: int) -> Floats:
        """From the opposite neighbour to this one; from the centre where one of them is missing."""
        ahead = elevation[1 + down :][:height, 1 + right :][:, :width] - centre
        behind = centre - elevation[1 - down :][:height, 1 - right :][:, :width]
        filled = np.where(np.isnan(ahead), behind, ahead) + np.where(
            np.isnan(behind), ahead, behind
        )
        return np.asarray(filled)

    row, column, falling, rising = rise(0, 1), rise(1, 0), rise(1, 1), rise(-1, 1)
    row, column = np.nan_to_num(row), np.nan_to_num(column)
    falling = np.where(np.isnan(falling), row + column, falling)
    rising = np.where(np.isnan(rising), row - column, rising)
    per_column, per_row = (2 * row + falling + rising) / 8, (2 * column + falling - rising) / 8

    rows, columns = (np.arange(*span, dtype=float) for span in window.toranges())
    across, down = cell_axes(grid, rows, columns)
    up = cells_in_space(grid, *np.meshgrid(rows, columns, indexing="ij"))
    east = np.cross([0, 0, 1], up)
    east /= np.linalg.norm(east, axis=-1, keepdims=True)
    north = np.cross(up / np.linalg.norm(up, axis=-1, keepdims=True), east)
    # The metres east and north of a step across, and of a step down.
    a, b, c, d = (
        1000 * (axis * way).sum(axis=-1) for axis in (across, down) for way in (east, north)
    )
    determinant = np.where(np.isnan(centre), np.nan, a * d - b * c)
    return (d * per_column - b * per_row) / determinant, (
        a * per_row - c * per_column
    ) / determinant


def slope(east: Floats, north: Floats) -> Floats:
    """In degrees."""
    return np.degrees(np.arctan(np.hypot(east, north)))


def aspect(east: Floats, north: Floats) -> Floats:
    """The way that the ground faces, in degrees clockwise from north. Flat ground gets 0."""
    return np.where(np.hypot(east, north) == 0, 0, np.degrees(np.arctan2(-east, -north)) % 360)


def _facing(rise: Floats, east: Floats, north: Floats) -> Floats:
    steepness = np.hypot(east, north)
    return -rise / np.where(steepness == 0, 1, steepness)


def northness(east: Floats, north: Floats) -> Floats:
    return _facing(north, east, north)


def eastness(east: Floats, north: Floats) -> Floats:
    return _facing(east, east, north)

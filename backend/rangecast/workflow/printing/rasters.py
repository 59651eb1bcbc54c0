"""Maps read no finer than a figure shows them, and laid on its pixels."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from affine import Affine

from rangecast.arrays import Floats
from rangecast.geo.crs import transform
from rangecast.geo.files import grid_of, open_raster
from rangecast.geo.grid import Grid

_BLOCK = 16


@dataclass(frozen=True, eq=False)
class Sampled:
    grid: Grid
    values: Floats

    def extent(self) -> Floats:
        """Corners of cells all over the part that has values, or over the whole if none has."""
        known = ~np.isnan(self.values)
        known = known if known.any() else ~known
        step = -(-max(known.shape) // 150)
        for axis in (0, 1):
            known = np.logical_or.reduceat(known, np.arange(0, known.shape[axis], step), axis)
        rows, columns = np.nonzero(known)
        rows = (np.concatenate([rows, rows + 1] * 2) * step).clip(max=self.grid.height)
        columns = (np.concatenate([columns] * 2 + [columns + 1] * 2) * step).clip(
            max=self.grid.width
        )
        return np.column_stack(self.grid.position(rows.astype(float), columns.astype(float)))

    def on(self, pixels: Grid) -> Floats:
        """Pixels find their cells as records do, across 180° and the poles too."""
        values = np.empty((pixels.height, pixels.width), np.float32)
        for strip in pixels.windows(8 * _BLOCK, pixels.width):
            row, column = self._cells_under(pixels.part(strip))
            inside = (row >= 0) & (row < self.grid.height)
            inside &= (column >= 0) & (column < self.grid.width)
            row, column = (np.where(inside, one, 0).astype(np.int32) for one in (row, column))
            values[strip.toslices()] = np.where(inside, self.values[row, column], np.nan)
        return values

    def _cells_under(self, pixels: Grid) -> Floats:
        """Interpolated within blocks of pixels, except where that would err, as at a seam."""

        def exactly(rows: Floats, columns: Floats) -> Floats:
            x, y = pixels.position(rows, columns)
            if pixels.crs and self.grid.crs:
                x, y = transform(x, y, pixels.crs, self.grid.crs)
            return np.array(self.grid.row_and_column(x, y))

        sides = pixels.height, pixels.width
        halves = (np.arange(2 * -(-side // _BLOCK) + 1) * _BLOCK / 2 for side in sides)
        lattice = exactly(*np.meshgrid(*halves, indexing="ij"))
        cells = corners = lattice[:, ::2, ::2]
        middles = (corners[:, 1:] + corners[:, :-1]) / 2
        error = np.hypot(*((middles[..., 1:] + middles[..., :-1]) / 2 - lattice[:, 1::2, 1::2]))
        pixel = np.hypot(*(corners[:, 1:, :-1] - corners[:, :-1, :-1])) / _BLOCK
        for axis, side in ((2, sides[1]), (1, sides[0])):
            block, share = np.divmod((np.arange(side) + 0.5) / _BLOCK, 1)
            start, step = (
                one.take(block.astype(int), axis) for one in (cells, np.diff(cells, axis=axis))
            )
            cells = start + step * (share if axis == 2 else share[:, None])
        rough = ~(error < pixel / 8)
        rows, columns = np.nonzero(
            rough.repeat(_BLOCK, 0).repeat(_BLOCK, 1)[: sides[0], : sides[1]]
        )
        if len(rows):
            cells[:, rows, columns] = exactly(rows + 0.5, columns + 0.5)
        return cells


def sample(path: Path, most_pixels: int) -> Sampled:
    """From the overview that suits, so that a huge map costs no more than a small one."""
    with open_raster(path) as file:
        grid, shrink = grid_of(file), max(1, max(file.shape) / most_pixels)
        height, width = (max(1, round(side / shrink)) for side in file.shape)
        values = file.read(1, out_shape=(height, width), out_dtype="float32")
        values[values == file.nodata] = np.nan
    scale = Affine.scale(grid.width / width, grid.height / height)
    return Sampled(
        replace(grid, transform=grid.transform @ scale, width=width, height=height), values
    )

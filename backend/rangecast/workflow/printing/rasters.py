"""Maps read no finer than a figure shows them, and laid on its pixels."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from affine import Affine
from rasterio.warp import reproject

from rangecast.arrays import Floats
from rangecast.geo.files import grid_of, open_raster
from rangecast.geo.grid import Grid

# Any one CRS for both sides makes the warper resample and no more.
_FLAT = "EPSG:3857"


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
        values = np.full((pixels.height, pixels.width), np.nan, np.float32)
        reproject(
            self.values,
            values,
            src_transform=self.grid.transform,
            src_crs=_warping_crs(self.grid),
            dst_transform=pixels.transform,
            dst_crs=_warping_crs(pixels),
            src_nodata=np.nan,
            dst_nodata=np.nan,
            # The part of the source that GDAL thinks it needs may miss a pole or a seam.
            SOURCE_EXTRA=max(self.values.shape),
            SAMPLE_GRID="YES",
        )
        return values


def _warping_crs(grid: Grid) -> str:
    if grid.crs is None:
        return _FLAT
    return grid.warping_crs if grid.wraps else grid.crs.to_wkt()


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

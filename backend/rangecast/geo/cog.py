"""Writing Cloud Optimized GeoTIFFs window by window."""

import errno
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import NDArray
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.windows import Window

from rangecast.geo.stack import Stack
from rangecast.parallel import ordered_map

BYTE_NO_DATA = 255
_BLOCK = 256
CellType = Literal["float32", "uint8"]


@contextmanager
def cog_writer(
    path: Path, like: Stack, description: str, *, dtype: CellType = "float32", threads: int = 1
) -> Iterator[Callable[[Window, NDArray[Any]], None]]:
    """Yield a function that writes one of the stack's windows. The file appears only when whole."""
    written: list[tuple[Window, int]] = []

    def write(window: Window, values: NDArray[Any]) -> None:
        dataset.write(values, 1, window=window)
        written.append((window, _checksum(values)))

    # The COG driver can only copy, so the windows go to a plain GeoTIFF first.
    with TemporaryDirectory(dir=path.parent.resolve(), prefix=".writing-") as scratch:
        draft, finished = Path(scratch, "draft.tif"), Path(scratch, "cog.tif")
        try:
            with rasterio.open(draft, "w", **_draft_profile(like, dtype)) as dataset:
                dataset.set_band_description(1, description)
                yield write
            # Nearest overviews show only values that the map holds, whether classes or not.
            with rasterio.Env(COG_TMP_COMPRESSION="NONE"):
                rasterio.shutil.copy(
                    draft,
                    finished,
                    driver="COG",
                    compress="deflate",
                    level=1,
                    blocksize=_BLOCK,
                    overview_resampling="nearest",
                    bigtiff="if_safer",
                    num_threads=threads,
                )
            # GDAL may only log a failed write, and a block that is missing reads as no data.
            shares = [share for first in range(threads) if (share := written[first::threads])]
            if not all(list(ordered_map(partial(_holds, finished), shares, len(shares) or 1))):
                raise RasterioError("the file differs from what was written")
        except (RasterioError, CPLE_BaseError, SystemError) as error:
            # It does not pass on the cause either. A failed copy has freed its own space again.
            needed = 2 * draft.stat().st_size if draft.exists() else 0
            full = shutil.disk_usage(scratch).free < needed + 2**20
            raise OSError(errno.ENOSPC if full else errno.EIO, str(error), str(path)) from error
        finished.replace(path)


def _holds(path: Path, written: list[tuple[Window, int]]) -> bool:
    with rasterio.open(path) as file:
        return all(_checksum(file.read(1, window=w)) == expected for w, expected in written)


def _checksum(values: NDArray[Any]) -> int:
    # NaN has many spellings in bits, and GDAL uses its own for empty blocks.
    canonical = np.fmax(values, np.float32(-np.inf)) if values.dtype.kind == "f" else values
    return zlib.crc32(np.ascontiguousarray(canonical).data)


def _draft_profile(like: Stack, dtype: CellType) -> dict[str, Any]:
    grid, (height, width) = like.grid, like.window_shape
    tiles = {"tiled": True, "blockxsize": _BLOCK, "blockysize": _BLOCK}
    return {
        "driver": "GTiff",
        "width": grid.width,
        "height": grid.height,
        "count": 1,
        "dtype": dtype,
        "nodata": np.nan if dtype == "float32" else BYTE_NO_DATA,
        "crs": grid.crs.to_wkt() if grid.crs else None,
        "transform": grid.transform,
        # Not compressed, as only one thread could read it back for the copy.
        "sparse_ok": True,
        "bigtiff": "if_safer",
        **(tiles if width < grid.width else {"blockysize": height}),
    }

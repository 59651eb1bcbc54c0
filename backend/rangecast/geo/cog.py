"""Writing Cloud Optimized GeoTIFFs window by window."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import NDArray
from rasterio.windows import Window

from rangecast.geo.stack import Stack

BYTE_NO_DATA = 255


@contextmanager
def cog_writer(
    path: Path,
    like: Stack,
    description: str,
    *,
    dtype: Literal["float32", "uint8"] = "float32",
    threads: int = 1,
) -> Iterator[Callable[[Window, NDArray[Any]], None]]:
    """Yield a function that writes one of the stack's windows. The file appears only when whole."""
    grid = like.grid
    height, width = like.window_shape
    blocks = {"tiled": True, "blockxsize": width} if width < grid.width else {}
    # The COG driver can only copy, so the windows go to a plain GeoTIFF first.
    with TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
        draft, finished = Path(scratch, "draft.tif").resolve(), Path(scratch, "cog.tif").resolve()
        with rasterio.open(
            draft,
            "w",
            driver="GTiff",
            width=grid.width,
            height=grid.height,
            count=1,
            dtype=dtype,
            nodata=np.nan if dtype == "float32" else BYTE_NO_DATA,
            crs=grid.crs.to_wkt() if grid.crs else None,
            transform=grid.transform,
            compress="zstd",
            zstd_level=1,
            bigtiff="if_safer",
            blockysize=height,
            **blocks,
        ) as dataset:
            dataset.set_band_description(1, description)
            yield lambda window, values: dataset.write(values, 1, window=window)
        # Nearest overviews show only values that the map holds, whether classes or not.
        rasterio.shutil.copy(
            draft,
            finished,
            driver="COG",
            compress="deflate",
            level=1,
            blocksize=256,
            overview_resampling="nearest",
            bigtiff="if_safer",
            num_threads=threads,
        )
        finished.replace(path)

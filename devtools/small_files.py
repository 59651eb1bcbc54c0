"""Writing made-up inputs for tests and benchmarks."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
from affine import Affine


def write_raster(
    path: Path,
    values: Any,
    west: float = 10.0,
    north: float = 50.0,
    cell: float = 0.1,
    crs: Any = "EPSG:4326",
    **profile: Any,
) -> Path:
    bands = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    path.parent.mkdir(parents=True, exist_ok=True)
    defaults = {
        "driver": "GTiff",
        "count": len(bands),
        "height": bands.shape[1],
        "width": bands.shape[2],
        "dtype": bands.dtype,
        "crs": crs,
        "transform": Affine(cell, 0, west, 0, -cell, north),
    }
    with rasterio.open(path, "w", **defaults | profile) as file:
        file.write(bands)
    return path


def write_csv(path: Path, **columns: Any) -> Path:
    pd.DataFrame(columns).to_csv(path, index=False)
    return path

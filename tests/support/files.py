"""Writing small inputs, and reading outputs without the product's own code."""

import io

import numpy as np
import pandas as pd
import rasterio
from affine import Affine

# The cheapest model on a few folds, for tests that are not about modelling.
QUICK = {"learner": "glm", "validation": {"holdout": "blocks", "folds": 3}}


def write_raster(path, values, west=10.0, north=50.0, cell=0.1, crs="EPSG:4326", **profile):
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


def read_raster(path):
    with rasterio.open(path) as file:
        return file.read(1)


def fetch_raster(client, path):
    return read_raster(io.BytesIO(client.get(path).raise_for_status().content))


def sample_raster(path, x, y):
    with rasterio.open(path) as file:
        return np.array([value[0] for value in file.sample(zip(x, y, strict=True))])


def write_csv(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path

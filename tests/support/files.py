"""Writing small inputs, and reading outputs without the product's own code."""

import io

import numpy as np
import rasterio

from devtools.small_files import write_csv, write_raster

__all__ = ["write_csv", "write_raster"]

# The cheapest model on a few folds, for tests that are not about modelling.
QUICK = {"learner": "glm", "validation": {"holdout": "blocks", "folds": 3}}


def read_raster(path):
    with rasterio.open(path) as file:
        return file.read(1)


def fetch_raster(client, path):
    return read_raster(io.BytesIO(client.get(path).raise_for_status().content))


def sample_raster(path, x, y):
    with rasterio.open(path) as file:
        return np.array([value[0] for value in file.sample(zip(x, y, strict=True))])

"""Reading maps without the product's own code."""

import io

import numpy as np
import rasterio


def read_raster(path):
    with rasterio.open(path) as file:
        return file.read(1)


def fetch_raster(client, path):
    return read_raster(io.BytesIO(client.get(path).raise_for_status().content))


def sample_raster(path, x, y):
    with rasterio.open(path) as file:
        return np.array([value[0] for value in file.sample(zip(x, y, strict=True))])

"""A map just large enough to be previewed, and a run that goes on long after mapping it."""

import numpy as np

from devtools.small_files import write_csv, write_raster
from tests.support.specs import QUICK

LINGERING = QUICK | {
    "learner": {"name": "random_forest", "trees": 300},
    "validation": QUICK["validation"] | {"null_models": 999},
}


def write_large_map(folder):
    """From 10°E to 31°E and 30°N to 50°N. The species keeps east of 25°E."""
    east = np.tile(np.arange(10.005, 31, 0.01, dtype=np.float32), (2000, 1))
    layer = write_raster(folder / "east.tif", east, cell=0.01, tiled=True, compress="deflate")
    lon, lat = np.random.default_rng(0).uniform((25, 30), (31, 50), (300, 2)).T
    return write_csv(folder / "records.csv", lon=lon, lat=lat), [layer]

"""The integrated model's simulated world, as the files that a user would have."""

import numpy as np

from devtools.integrated_world import CELLS_ACROSS, FEATURES, SIDE_KM, simulate
from devtools.small_files import write_csv, write_raster

CRS, WEST, SOUTH = "EPSG:32633", 450_000, 5_000_000
# A coarse field and few folds.
BRISK = {"integration": {"resolution_km": 12}, "validation": {"test_folds": 3, "folds": 2}}


def as_map(values):
    return np.reshape(values, (CELLS_ACROSS, CELLS_ACROSS)).T[::-1].astype(np.float32)


def write_world(folder, seed=1):
    """Returns the world, its files of records by name, and its layers."""
    world, side = simulate(seed, sites=400), 1000 * SIDE_KM
    where = {"west": WEST, "north": SOUTH + side, "cell": side / CELLS_ACROSS, "crs": CRS}
    layers = [
        write_raster(folder / f"layers/{one.name}.tif", as_map(world.cells[:, at]), **where)
        for at, one in enumerate(FEATURES)
    ]

    def write(source, **columns):
        east, north = 1000 * source.matrix[source.observed, -2:].T.astype(float)
        return write_csv(folder / f"{source.name}.csv", x=WEST + east, y=SOUTH + north, **columns)

    survey, counts = world.survey, world.counts
    files = {
        "sightings": write(world.sightings),
        "survey": write(survey, present=survey.response.astype(int), area=survey.exposure),
        "counts": write(counts, count=counts.response.astype(int), effort=counts.exposure),
    }
    return world, files, layers

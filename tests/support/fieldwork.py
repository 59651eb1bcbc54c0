"""A crew that fills in a field sheet."""

import numpy as np
import pandas as pd
import shapely

from tests.support.species import SIDE, TRUTH


def cells_of(sheet):
    """In the grid of `tests.support.species`."""
    return ((50 - sheet["latitude"]) * 10).astype(int) * SIDE + (
        (sheet["longitude"] - 10) * 10
    ).astype(int)


def filled_in(sheet, path, blank=0, seed=0):
    """By the species' true chances. The last `blank` sites are not visited."""
    rows = pd.read_csv(sheet)
    found = np.random.default_rng(seed).random(len(rows)) < TRUTH.ravel()[cells_of(rows)]
    rows["found"] = pd.Series(found[: len(rows) - blank], dtype="Int64")
    rows.to_csv(path, index=False)
    return rows


def write_shape(path, shape):
    path.write_text(shapely.to_geojson(shape))
    return path

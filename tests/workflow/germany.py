"""Forty records on a layer that holds each cell's own longitude."""

import numpy as np
from pyproj import Geod

GEOD = Geod(ellps="WGS84")
# Forty places in Germany, each in a cell of its own.
LON, LAT = (np.array(np.divmod(np.arange(40), 8)).T * [0.4, 0.3] + [9.03, 49.53]).T
EAST = np.tile(np.arange(-20, 60, 0.1) + 0.05, (700, 1)).astype("float32")


def reasons(study):
    return {int(row): reason for reason, lost in study.records.dropped for row in lost.rows}


def nearest_km(x, y):
    pairs = np.broadcast_arrays(x[:, None], y[:, None], LON, LAT)
    return GEOD.inv(*pairs)[2].min(axis=1) / 1000

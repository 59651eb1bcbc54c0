"""A surveyed species whose true probability is known in every cell."""

import numpy as np
from pyproj import Geod
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from devtools.small_files import write_csv, write_raster

SIDE = 100
SURVEYED = {"records": {"zeros": "absence"}}
FORMULA = "bio6 + I(bio12^2)"


def smooth(seed, scale=6):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=(SIDE, SIDE)), scale)
    return (field / field.std()).astype("float32")


def records_in(path, cells, **columns):
    rows, cols = np.divmod(cells, SIDE)
    return write_csv(path, lon=10.05 + cols / 10, lat=49.95 - rows / 10, **columns)


def place_of(cell):
    return 10.05 + cell % SIDE / 10, 49.95 - cell // SIDE / 10


def km2_of(cells):
    """Of a mask, by geodesic polygons."""
    area = Geod(ellps="WGS84").polygon_area_perimeter
    tops = 50 - np.arange(SIDE) / 10
    rows = [abs(area([0, 0.1, 0.1, 0], [top, top, top - 0.1, top - 0.1])[0]) for top in tops]
    return cells.sum(axis=1) @ rows / 1e6


def chance(bio6, bio12, **_):
    """Mild winters and middling rain. The other layers play no part."""
    return expit(0.7 + 2 * bio6.astype(float) - 1.2 * bio12**2)


LAYERS = {name: smooth(20 + n, 2) for n, name in enumerate(("bio6", "bio12", "clay", "slope"))}
TRUTH = chance(**LAYERS)


def write_layers(folder, **changed):
    return [write_raster(folder / f"{n}.tif", values) for n, values in (LAYERS | changed).items()]


def write_survey(folder, sites=1000):
    """Its records and layers. The mildest places were never visited, so the map extrapolates."""
    random = np.random.default_rng(0)
    cells = random.choice(np.flatnonzero(LAYERS["bio6"] < 1.8), sites, replace=False)
    found = (random.random(sites) < TRUTH.ravel()[cells]).astype(int)
    layers = write_layers(folder / "layers")
    return records_in(folder / "survey.csv", cells, presence=found), layers

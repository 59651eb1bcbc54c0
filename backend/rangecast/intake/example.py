"""A simulated species on simulated layers. Only the coastline, Madagascar's, is real."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from affine import Affine
from rasterio.features import geometry_mask
from rasterio.windows import Window
from scipy.ndimage import distance_transform_edt, gaussian_filter
from scipy.special import expit

from rangecast.arrays import Columns, Floats
from rangecast.geo.cog import cog_writer
from rangecast.geo.crs import WGS84
from rangecast.geo.grid import Grid
from rangecast.geo.stack import Stack

TITLE = "Example: a simulated species"
SPECIES = "Simulated forest frog"
GRID = Grid(WGS84, Affine(0.03, 0, 43.0, 0, -0.03, -11.7), 260, 470)
RECORDS = 500
FOREST, SHRUBLAND, GRASSLAND, CROPLAND = 1, 2, 3, 4


def simulate_layers() -> Columns:
    coast = json.loads(files(__package__).joinpath("example_coast.json").read_text())
    sea = geometry_mask([coast], (GRID.height, GRID.width), GRID.transform)
    random = np.random.default_rng(7)

    def noise(*scales: float) -> Floats:
        field = sum(s * gaussian_filter(random.normal(size=sea.shape), s) * s**0.6 for s in scales)
        return np.asarray(field / np.std(field))

    longitude, latitude = GRID.centres(GRID.cells_in(Window(0, 0, GRID.width, GRID.height)))
    inland = distance_transform_edt(~sea) / 70
    east = longitude - (46.8 + 0.27 * (latitude + 19))
    ridge = np.exp(-(((east - 0.5) / 1.1) ** 2))
    elevation = (np.tanh(2 * inland) * (350 + 1150 * ridge + 190 * noise(1, 3, 9))).clip(0)
    temperature = 27.5 + 0.22 * (latitude + 12) - elevation / 190 + 0.25 * noise(12)
    rainfall = (900 + 1900 * expit(1.6 * (east - 0.4)) + 55 * (latitude + 19)) * np.exp(
        0.11 * noise(4, 14)
    )
    green = rainfall + 380 * noise(1.5, 4)
    cover = np.select(
        [noise(1.5, 3) > 1.2, green > 1750, green > 1050], [CROPLAND, FOREST, GRASSLAND], SHRUBLAND
    )
    layers = {
        "elevation": elevation.round(),
        "temperature": temperature.round(2),
        "rainfall": rainfall.round(),
        "soil_ph": (6 + 0.5 * noise(3, 10)).round(2),
        "land_cover": cover,
    }
    return {name: np.where(sea, np.nan, grid).astype(np.float32) for name, grid in layers.items()}


def true_suitability(layers: Columns) -> Floats:
    """Cool, wet forest. Soil pH plays no part, and elevation only through temperature."""
    cool = np.exp(-(((layers["temperature"] - 20.5) / 2.2) ** 2))
    wet = expit((layers["rainfall"] - 1800) / 180)
    return np.asarray(cool * wet * np.where(layers["land_cover"] == FOREST, 1, 0.15))


def write_example(folder: Path) -> tuple[Path, list[Path]]:
    """Write the records and the layers, and return their paths."""
    layers = simulate_layers()
    (folder / "layers").mkdir(parents=True)
    paths = [folder / "layers" / f"{name}.tif" for name in layers]
    for path, values in zip(paths, layers.values(), strict=True):
        with cog_writer(path, Stack([], GRID), f"simulated {path.stem}") as write:
            write(Window(0, 0, GRID.width, GRID.height), values)

    random = np.random.default_rng(8)
    chance = np.nan_to_num(true_suitability(layers)).ravel().astype(float)
    rows, columns = np.divmod(
        random.choice(len(chance), RECORDS, p=chance / chance.sum()), GRID.width
    )
    down, across = random.uniform(0.05, 0.95, (2, RECORDS))
    longitude, latitude = GRID.position(rows + down, columns + across)
    records = folder / "simulated_records.csv"
    table = pd.DataFrame({"species": SPECIES, "longitude": longitude, "latitude": latitude})
    table.round(4).to_csv(records, index=False)
    return records, paths

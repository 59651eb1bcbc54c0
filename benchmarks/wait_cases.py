"""The two studies on which every wait is timed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from pyproj import Transformer
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from scipy.special import expit

from benchmarks.common import CASES, DATA, inputs
from devtools.small_files import write_raster

ZONES = DATA / "files/regions/countries.zip"
# On another grid than either case's, so that it has to be aligned.
FOREIGN_LAYER = DATA / "worldclim/wc2.1_10m_bio_9.tif"
_ASIA = "+proj=laea +lat_0=30 +lon_0=95 +datum=WGS84"
_METRES, _WEST, _NORTH, _ROWS, _COLUMNS, _RECORDS = 6000, -3.6e6, 3e6, 1000, 1300, 2000


@dataclass(frozen=True)
class Case:
    folder: Path

    @property
    def records(self) -> Path:
        return self.folder / "records.csv"

    def layers(self, period: str = "present") -> list[Path]:
        return sorted((self.folder / period).iterdir())

    @property
    def place(self) -> tuple[float, float]:
        lon, lat = pd.read_csv(self.records)[["lon", "lat"]].iloc[0]
        return float(lon), float(lat)


def small(folder: Path) -> Case:
    """Bradypus: 116 records, and nine layers of 35,712 cells in degrees."""
    records, layers = inputs(CASES[0])
    (folder / "present").mkdir(parents=True)
    for layer in layers.glob("*.tif"):
        (folder / "present" / layer.name).write_bytes(layer.read_bytes())
    return _finish(folder, pd.read_csv(records), warming=20)


def large(folder: Path) -> Case:
    """A simulated species: 2,000 records, and 13 layers of 1.3 million equal-area cells in Asia.

    One layer has classes, and one lacks a tenth of the land, in stripes.
    """
    transform = rasterio.Affine(_METRES, 0, _WEST, 0, -_METRES, _NORTH)
    grid = {"crs": _ASIA, "transform": transform, "width": _COLUMNS, "height": _ROWS}
    layers = {}
    for number in (1, 2, 3, 4, 5, 6, 8, 12, 13, 14, 15, 18):
        with (
            rasterio.open(DATA / f"worldclim/wc2.1_10m_bio_{number}.tif") as source,
            WarpedVRT(source, resampling=Resampling.bilinear, **grid) as warped,
        ):
            layers[f"bio{number}"] = warped.read(1, masked=True).filled(np.nan)
    layers["bio18"][np.add.outer(np.arange(_ROWS), np.arange(_COLUMNS)) % 200 < 20] = np.nan
    warmth, rain = layers["bio1"], np.log1p(layers["bio12"])
    layers["cover"] = (warmth // 12 % 3 + 3 * (rain > 6.5)).astype(np.float32)
    for name, values in layers.items():
        place = _WEST, _NORTH, _METRES, _ASIA
        write_raster(folder / f"present/{name}.tif", values, *place, nodata=np.nan)

    chance = expit(3 * (rain - 7) - ((warmth - 18) / 5) ** 2) + 0 * layers["bio18"]
    chance, random = np.nan_to_num(chance.astype(float)).ravel(), np.random.default_rng(0)
    rows, columns = np.divmod(
        random.choice(chance.size, _RECORDS, p=chance / chance.sum()), _COLUMNS
    )
    x, y = _WEST + (columns + 0.5) * _METRES, _NORTH - (rows + 0.5) * _METRES
    lon, lat = Transformer.from_crs(_ASIA, 4326, always_xy=True).transform(x, y)
    return _finish(folder, pd.DataFrame({"lon": lon, "lat": lat}).round(5), warming=2)


def _finish(folder: Path, records: pd.DataFrame, warming: int) -> Case:
    """Add what folds by time and by group need, and a warmer future."""
    random, case = np.random.default_rng(1), Case(folder)
    dates = np.datetime64("2000-01-01") + random.integers(0, 7000, len(records))
    teams = random.choice(list("abcdefgh"), len(records))
    records.assign(date=dates, team=teams).to_csv(case.records, index=False)
    (folder / "future").mkdir()
    for layer in case.layers():
        with rasterio.open(layer) as file:
            values, profile = file.read(masked=True), file.profile
        if layer.stem in ("bio1", "bio5", "bio6", "bio8"):
            values += warming
        with rasterio.open(folder / "future" / layer.name, "w", **profile) as file:
            file.write(values.filled(profile["nodata"]))
    return case

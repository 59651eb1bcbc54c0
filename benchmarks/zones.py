"""Do the zones' 95% intervals hold the truth, and what do many zones and large maps cost?

The truth is the km² of a zone in which the true probability reaches the threshold that the run's
rule would pick with endless data. For maximum TSS, that is the mean probability over the map.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window
from scipy.ndimage import gaussian_filter, zoom
from scipy.special import expit

from benchmarks.common import heading, row
from devtools.deployment import RANGECAST
from devtools.small_files import write_csv, write_raster
from rangecast.geo.areas import cell_areas
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.intake.zones import Zones
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.results.result import Result
from rangecast.workflow.spec import Spec
from rangecast.workflow.zones.running import count_zones
from rangecast.workflow.zones.settings import ZoneSettings

SIDE, CELL, ZONES_ACROSS, SPECIES, REFITS = 60, 0.1, 3, 20, 50
GLM = {"learner": {"name": "glm", "formula": "a + b + I(b^2)"}}
# Records, whether they are a survey, and the weight of a predictor that the model is not given.
CASES = {
    "Survey of 400 sites": (400, True, 0),
    "Survey of 100 sites": (100, True, 0),
    "200 sightings": (200, False, 0),
    "Survey of 400 sites, a predictor missing": (400, True, 1),
}


def field(random: np.random.Generator, scale: float) -> np.ndarray:
    values: np.ndarray = gaussian_filter(random.normal(size=(SIDE, SIDE)), scale)
    return np.asarray((values - values.mean()) / values.std(), "float32")


def write_records(path: Path, chance: np.ndarray, count: int, survey: bool, seed: int) -> Path:
    random, flat = np.random.default_rng(seed), chance.ravel()
    cells = random.choice(flat.size, count, replace=False, p=None if survey else flat / flat.sum())
    found = {"presence": (random.random(count) < flat[cells]) * 1} if survey else {}
    rows, columns = np.divmod(cells, SIDE)
    return write_csv(path, lon=10 + (columns + 0.5) * CELL, lat=50 - (rows + 0.5) * CELL, **found)


def one_species(folder: Path, seed: int, count: int, survey: bool, hidden: float) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    a, b, unseen = field(random, 3), field(random, 3), field(random, 6)
    chance = expit(-0.7 + 1.6 * a - 0.8 * b**2 + hidden * unseen).astype(float)
    layers = open_layers([write_raster(folder / "a.tif", a), write_raster(folder / "b.tif", b)])
    records = write_records(folder / "records.csv", chance, count, survey, seed + 1000)
    spec = Spec.model_validate(
        GLM
        | {"seed": seed, "area": {"training": {"kind": "layers"}}}
        | ({"records": {"zeros": "absence"}} if survey else {"sampling": {"background": 1000}})
    )
    study = prepare_study(Inputs(read_table(records), layers, table_at), spec)
    run_study(study, folder / "result")
    result, step = Result(folder / "result"), SIDE * CELL / ZONES_ACROSS
    down, across = np.divmod(np.arange(ZONES_ACROSS**2), ZONES_ACROSS)
    west, north = 10 + across * step, 50 - down * step
    boxes = [*shapely.box(west, north - step, west + step, north), shapely.box(0, 0, 30, 60)]
    zones = Zones.of("squares", [*map(str, range(len(west))), "map"], boxes)
    (out := folder / "zones").mkdir()
    stack = result.present(layers)
    count_zones(ZoneSettings(refits=REFITS), zones, result, out, inputs=lambda: (study, stack))
    km2 = cell_areas(layers[0].grid, Window(0, 0, SIDE, SIDE))
    true = km2 * (chance >= np.average(chance, weights=km2))
    each = true.reshape(ZONES_ACROSS, SIDE // ZONES_ACROSS, ZONES_ACROSS, -1).sum((1, 3))
    return pd.read_csv(out / "zones.csv").assign(truth=[*each.ravel(), true.sum()])


def coverage() -> None:
    heading("Records", "Zones covered", "Whole ranges covered", "Median width ÷ true km²")
    for number, (name, case) in enumerate(CASES.items()):
        found = []
        for seed in range(number * SPECIES, (number + 1) * SPECIES):
            with tempfile.TemporaryDirectory() as folder:
                found.append(one_species(Path(folder), seed, *case))
        every = pd.concat(found)
        low, high, truth = every.suitable_km2_lower, every.suitable_km2_upper, every.truth
        held, whole = (low - 1e-3 <= truth) & (truth <= high + 1e-3), every.zone == "map"
        width = ((high - low) / truth)[~whole].median()
        row(name, f"{held[~whole].mean():.0%}", f"{held[whole].sum()} of {SPECIES}", f"{width:.2f}")


def write_zones(path: Path, count: int) -> Path:
    """They tile the map, with a corner about every kilometre."""
    box = shapely.box(10, 44, 16, 50)
    seeds = shapely.multipoints(np.random.default_rng(0).uniform((10, 44), (16, 50), (count, 2)))
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seeds)), box)
    features = [
        {"type": "Feature", "properties": {"name": f"Zone {n}"}, "geometry": one.__geo_interface__}
        for n, one in enumerate(shapely.segmentize(cells, 0.01))
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def used_by(*arguments: object) -> tuple[str, str]:
    command = [*RANGECAST, *map(str, arguments), "--threads", "1"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return f"{usage.ru_utime + usage.ru_stime:.1f} s", f"{megabytes:.0f} MB"


def cost(folder: Path) -> None:
    heading("Cells", "Zones", "CPU time", "Peak memory")
    random = np.random.default_rng(0)
    a, b = field(random, 1), field(random, 1)
    records = write_records(folder / "records.csv", expit(1.6 * a - 0.8 * b**2), 400, True, 0)
    (spec := folder / "spec.json").write_text(json.dumps(GLM | {"records": {"zeros": "absence"}}))
    for factor in (14, 45):
        layers, result = folder / f"layers-{factor}", folder / f"result-{factor}"
        for name, values in (("a", a), ("b", b)):
            write_raster(layers / f"{name}.tif", zoom(values, factor, order=1), cell=CELL / factor)
        used_by("run", records, "--layers", layers, "--spec", spec, "--out", result)
        for count in (20, 5000):
            zones = write_zones(folder / "zones.geojson", count)
            row(f"{(SIDE * factor) ** 2:,}", f"{count:,}", *used_by("zones", result, zones))


def main() -> None:
    # First, as a child's peak memory starts at its parent's.
    with tempfile.TemporaryDirectory() as folder:
        cost(Path(folder))
    print()
    coverage()

"""Headline AUCs against the true one, for simulated species that were sampled in clusters."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

from benchmarks.common import DATA, heading, row
from rangecast.cli.options import without_records
from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.workflow.layers.simulation import Simulation, simulate
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.spec import Spec

SEEDS = range(1, 31)
FOLDS = {
    "Default": {},
    "Random 5-fold": {"scheme": "random", "holdout": "nested"},
    "kNNDM": {"scheme": "knndm", "holdout": "nested"},
    "Blocks dealt evenly": {"assignment": "even"},
}
LAYERS = DATA / "bradypus/layers"
RESPONSES = [{"layer": "bio1"}, {"layer": "bio12", "shape": "rising"}]


def _unmeasured(seed: int, path: Path) -> Path:
    """A smooth random field on the layers' grid, such as soil or history might be."""
    with rasterio.open(LAYERS / "bio1.tif") as source:
        noise, grid = np.random.default_rng(seed).normal(size=source.shape), source.meta
    with rasterio.open(path, "w", **grid | {"dtype": "float32", "nodata": None}) as target:
        target.write(gaussian_filter(noise, 4).astype("float32"), 1)
    return path


def _errors(design: str, hidden: bool, seed: int, folder: Path) -> list[tuple[float, bool]]:
    """For each scheme, the estimate minus the truth, and whether the interval holds the truth."""
    how = {"design": design, "records": 500, "clusters": 15, "cluster_km": 150, "seed": seed}
    responses = RESPONSES + [{"layer": "unmeasured", "shape": "rising"}] * hidden
    species = Simulation.model_validate({"responses": responses, "prevalence": 0.3, **how})
    causes = open_layers([LAYERS, _unmeasured(seed, folder / "unmeasured.tif")])
    made = simulate(species, causes, without_records(), folder)
    inputs = Inputs(read_table(made.records), open_layers([LAYERS, made.truth]), table_at)
    zeros = {"zeros": "absence"} if design == "survey" else {}
    found = []
    for validation in FOLDS.values():
        records = {"truth_layer": "truth", **zeros}
        spec = Spec().changed({"seed": seed, "records": records, "validation": validation})
        summary = run_study(prepare_study(inputs, spec), folder / "result")
        truth = summary.recovery.true_auc if summary.recovery else np.nan
        low, high = summary.performance.intervals.get("auc") or (np.nan, np.nan)
        found.append((summary.performance.auc - truth, low <= truth <= high))
    return found


def main() -> None:
    heading(
        "Sample",
        "Folds",
        "Mean error",
        "Mean absolute error",
        "Interval holds the truth",
    )
    for hidden, design in product((True, False), ("survey", "sightings")):
        results = []
        for seed in SEEDS:
            with TemporaryDirectory() as scratch:
                try:
                    results.append(_errors(design, hidden, seed, Path(scratch)))
                except InputError as refusal:
                    print(f"Seed {seed} is left out: {refusal}")
        errors, covered = np.array(results).T
        for name, own, held in zip(FOLDS, errors, covered, strict=True):
            row(
                f"{design.capitalize()}, {'a cause missing' if hidden else 'no cause missing'}",
                name,
                f"{own.mean():+.3f}",
                f"{abs(own).mean():.3f}",
                f"{held.sum():.0f} of {len(own)}",
            )

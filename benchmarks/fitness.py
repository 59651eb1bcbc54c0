"""How often each verdict is given to simulated species, and the verdicts on real data."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.common import DATA, heading, row
from rangecast.cli.options import without_records
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.workflow.fitness.verdicts import USES, VERDICTS
from rangecast.workflow.layers.simulation import Simulation, simulate
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.spec import Spec

SEEDS = range(11, 16)
LAYERS = DATA / "bradypus/layers"
NICHE = [{"layer": "bio1"}, {"layer": "bio12", "shape": "rising"}]
# So wide that every cell is equally good.
NOISE = [{"layer": "bio1", "width": 1e9}]
CLUSTERS = {"clusters": 15, "cluster_km": 150}
SIMULATED: dict[str, dict[str, Any]] = {
    "Noise, 300 sightings": {"responses": NOISE, "records": 300},
    "Noise, 500 sightings in clusters": {"responses": NOISE, "records": 500, **CLUSTERS},
    "Noise, 500 survey sites": {"responses": NOISE, "records": 500, "design": "survey"},
    "12 sightings": {"responses": NICHE, "records": 12},
    "500 sightings in clusters": {"responses": NICHE, "records": 500, **CLUSTERS},
    "500 sightings": {"responses": NICHE, "records": 500},
    "1,000 survey sites": {"responses": NICHE, "records": 1000, "design": "survey"},
}
_SURVEY = {"zeros": "absence"}
REAL: dict[str, tuple[str, str, dict[str, Any]]] = {
    "bradypus": ("bradypus/occurrences.csv", "bradypus/layers", {}),
    "myrcia": ("myrcia/occurrences.csv", "myrcia/current.tif", {}),
    "lacerta": ("lacerta/occurrences.csv", "lacerta/present", {}),
    "ring ouzel": (
        "uk_birds/ring_ouzel.csv",
        "uk_birds/bioclim_current.tif",
        {"crs": "EPSG:27700", **_SURVEY},
    ),
    "yellowhammer": (
        "uk_birds/yellowhammer.csv",
        "uk_birds/bioclim_current.tif",
        {"crs": "EPSG:27700", **_SURVEY},
    ),
    "anguilla, a table": ("anguilla/train.csv", "", {"response": "Angaus", **_SURVEY}),
    "setophaga, integrated": (
        "setophaga/bba.csv",
        "setophaga/covariates.tif",
        {"also": [str(DATA / "setophaga/bbs.csv")]},
    ),
}


def _run(records: Path, layers: Iterable[Path], folder: Path, /, **spec: Any) -> Summary:
    inputs = Inputs(read_table(records), open_layers(list(layers)), table_at)
    return run_study(prepare_study(inputs, Spec().changed(spec)), folder / "result")


def simulated(name: str, seed: int) -> Summary:
    how = Simulation.model_validate(SIMULATED[name] | {"seed": seed})
    reading = {"truth_layer": "truth"} | (_SURVEY if how.design == "survey" else {})
    with TemporaryDirectory() as scratch:
        made = simulate(how, open_layers([LAYERS]), without_records(), Path(scratch))
        return _run(made.records, [LAYERS, made.truth], Path(scratch), seed=seed, records=reading)


def real(name: str) -> Summary:
    records, layers, reading = REAL[name]
    with TemporaryDirectory() as scratch:
        return _run(DATA / records, [DATA / layers] * bool(layers), Path(scratch), records=reading)


def main() -> None:
    heading("Species", "Held-out AUC", "True AUC", *USES.values())
    for name in SIMULATED:
        runs = [simulated(name, seed) for seed in SEEDS]
        tallies = (Counter(one.fitness.verdict(use) for one in runs if one.fitness) for use in USES)
        row(
            name,
            f"{np.mean([one.performance.auc for one in runs]):.2f}",
            f"{np.mean([one.recovery.true_auc for one in runs if one.recovery]):.2f}",
            *(" / ".join(str(own[verdict]) for verdict in VERDICTS) for own in tallies),
        )
    print()
    heading("Data", "AUC", *USES.values(), "For choosing sites")
    for name in REAL:
        summary = real(name)
        uses = summary.fitness.uses if summary.fitness else []
        verdicts = (one.verdict_label for one in uses)
        row(name, f"{summary.performance.auc:.2f}", *verdicts, uses[2].because)

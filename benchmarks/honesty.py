"""Headline AUCs against the true one, for simulated species that were sampled in clusters."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import DATA, heading, row
from rangecast.cli.options import without_records
from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparation import prepare_study
from rangecast.workflow.simulation import Simulation, simulate
from rangecast.workflow.spec import Spec
from rangecast.workflow.study import Inputs

SEEDS = range(1, 31)
SCHEMES = {"Default": "blocks", "Random 5-fold": "random", "kNNDM": "knndm"}
LAYERS = DATA / "bradypus/layers"
RESPONSES = [{"layer": "bio1"}, {"layer": "bio12", "shape": "rising"}]


def _errors(design: str, seed: int, folder: Path) -> list[tuple[float, bool]]:
    """For each scheme, the estimate minus the truth, and whether the interval holds the truth."""
    how = {"design": design, "records": 500, "clusters": 15, "cluster_km": 150, "seed": seed}
    species = Simulation.model_validate({"responses": RESPONSES, "prevalence": 0.3, **how})
    made = simulate(species, open_layers([LAYERS]), without_records(), folder)
    inputs = Inputs(read_table(made.records), open_layers([LAYERS, made.truth]), table_at)
    zeros = {"zeros": "absence"} if design == "survey" else {}
    found = []
    for scheme in SCHEMES.values():
        spec = Spec().changed(
            {
                "seed": seed,
                "records": {"truth_layer": "truth", **zeros},
                "tuning": {"candidates": 4},
                "validation": {
                    "scheme": scheme,
                    "holdout": "auto" if scheme == "blocks" else "nested",
                },
            }
        )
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
        "Closer than random",
        "Interval holds the truth",
    )
    for design in ("survey", "sightings"):
        results = []
        for seed in SEEDS:
            with TemporaryDirectory() as scratch:
                try:
                    results.append(_errors(design, seed, Path(scratch)))
                except InputError as refusal:
                    print(f"Seed {seed} is left out: {refusal}")
        errors, covered = np.array(results).T
        for name, own, held in zip(SCHEMES, errors, covered, strict=True):
            closer = f"{(abs(own) < abs(errors[1])).sum()} of {len(own)}"
            row(
                design,
                name,
                f"{own.mean():+.3f}",
                f"{abs(own).mean():.3f}",
                "" if SCHEMES[name] == "random" else closer,
                f"{held.sum():.0f} of {len(own)}",
            )

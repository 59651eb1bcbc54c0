"""AUC on the tidymodels script's own rows, on Anguilla's survey, and its spread over seeds.

Nothing is timed, so the script's results are kept between runs in RANGECAST_PEER_RESULTS if set.
"""

import json
import os
from pathlib import Path
from statistics import mean, stdev
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.common import (
    CASES,
    DATA,
    heading,
    inputs,
    measure,
    row,
    run_rangecast,
    run_tidymodels,
)
from devtools.deployment import RANGECAST

SEEDS = range(1, 6)
# The script fits boosted trees, so the first is the like-for-like comparison.
PRESETS = ("brt", "auto")


def _test_auc(train: Path, test: Path, truth: str, out: Path, *options: object) -> float:
    run_rangecast(train, out, "--holdout", "random", *options)
    measure(*RANGECAST, "predict", out / "model.zip", "--table", test, "--out", out / "p.csv")
    table = pd.read_csv(out / "p.csv")
    return float(roc_auc_score(table[truth], table["prediction"]))


def auc_on_peers_rows(case: str, peer: Path, out: Path, seed: int, preset: str) -> float:
    zeros = "absence" if case == "australia/species" else "background"
    options = ("--zeros", zeros, "--seed", seed, "--preset", preset)
    return _test_auc(peer / "train.csv", peer / "test.csv", "presence", out, *options)


def main() -> None:
    with TemporaryDirectory() as scratch:
        out, kept = Path(scratch), Path(os.environ.get("RANGECAST_PEER_RESULTS", scratch))
        heading("Mean AUC over five seeds", "tidymodels", *(f"`--preset {p}`" for p in PRESETS))
        for case in CASES:
            theirs = []
            ours: dict[str, list[float]] = {preset: [] for preset in PRESETS}
            for seed in SEEDS:
                peer = kept / f"{Path(case).name}_{seed}"
                if not (peer / "result.json").exists():
                    run_tidymodels(case, peer, seed)
                theirs.append(json.loads((peer / "result.json").read_text())["test_auc"])
                for preset, own in ours.items():
                    own.append(auc_on_peers_rows(case, peer, out, seed, preset))
            row(case, f"{mean(theirs):.3f}", *(f"{mean(own):.3f}" for own in ours.values()))

        eel = DATA / "anguilla/train.csv", DATA / "anguilla/test.csv", "Angaus_obs", out
        for zeros in ("absence", "background"):
            options = ("--response", "Angaus", "--zeros", zeros)
            cells = []
            for preset in PRESETS:
                aucs = [_test_auc(*eel, *options, "--preset", preset, "--seed", s) for s in SEEDS]
                cells.append(f"{mean(aucs):.3f} (lowest {min(aucs):.3f})")
            row(f"anguilla, `--zeros {zeros}`", "", *cells)

        records, layers = inputs(CASES[0])
        runs = [run_rangecast(records, out, "--layers", layers, seed=s)[1] for s in range(1, 11)]
        aucs, areas = [r["performance"]["auc"] for r in runs], [r["range_km2"] / 1e6 for r in runs]
        cuts = [r["threshold"] for r in runs]
        print(
            f"\nbradypus over ten seeds: headline AUC {mean(aucs):.3f}, SD {stdev(aucs):.3f}; "
            f"threshold {min(cuts):.2f} to {max(cuts):.2f}; "
            f"range {mean(areas):.1f} million km², SD {stdev(areas):.1f}."
        )

"""Files to map on one thread, beside the tidymodels script. Needs Rscript and Chromium on PATH."""

import json
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.accuracy import auc_on_peers_rows
from benchmarks.common import CASES, heading, inputs, row, run_rangecast, run_tidymodels
from benchmarks.pressing_run import waits_in_browser
from benchmarks.startup import as_installed
from benchmarks.targets import Gap, compare, times

SEEDS = (1, 2, 3)
TUNED = {"preset": "brt", "validation": {"holdout": "random"}}
# The script searches neither of these, and draws from all the layers.
SAME = TUNED | {
    "area": {"training": {"kind": "layers"}},
    "learner": {"name": "brt", "row_share": 1, "loss_reduction": 0},
}
# Slow rows keep to the script's shortest case, which is the least favourable.
OTHERS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    "Same search space, raced": (SAME, CASES),
    "Same search space, every candidate in full": (
        SAME | {"tuning": {"search": "space_filling"}},
        CASES[-1:],
    ),
    "`--preset brt` (nested)": ({"preset": "brt"}, CASES[-1:]),
    "Defaults (automatic, nested)": ({}, CASES),
}


def _seconds(case: str, spec: dict[str, Any], out: Path, seed: int = 1) -> float:
    records, layers = inputs(case)
    cost, _ = run_rangecast(records, out, "--layers", layers, "--threads", 1, seed=seed, **spec)
    return cost.seconds


def main() -> None:
    as_installed()
    with TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch, "out")
        # First, as it has the most ways to fail.
        waits = waits_in_browser(CASES[0], folder / "server")
        peer = {case: run_tidymodels(case, folder / case).seconds for case in CASES}
        heading("", *CASES)
        row("tidymodels", *(f"{peer[case]:.0f} s" for case in CASES))

        def report(label: str, seconds: dict[str, float]) -> None:
            cells = {case: f"{s:.1f} s, {times(peer[case] / s)}" for case, s in seconds.items()}
            row(label, *(cells.get(case, "") for case in CASES))

        theirs = [json.loads((folder / c / "result.json").read_text())["test_auc"] for c in CASES]
        ours = [auc_on_peers_rows(case, folder / case, out, 1, "brt") for case in CASES]
        lower = Gap("mean AUC lower by", max(0, mean(theirs) - mean(ours)), 0.01)
        tuned = {case: mean(_seconds(case, TUNED, out, seed) for seed in SEEDS) for case in CASES}
        for case, seconds in tuned.items():
            compare("tuning", case, peer[case], seconds, lower)
        report("**`--preset brt --holdout random`**", tuned)
        for label, (spec, cases) in OTHERS.items():
            report(label, {case: _seconds(case, spec, out) for case in cases})
        for when, seconds in zip(("a new server's first run", "a later run"), waits, strict=True):
            compare("default run", when, peer[CASES[0]], seconds)
            report(f"**Defaults in the browser, {when}**", {CASES[0]: seconds})
        row("Test AUC, tidymodels", *(f"{auc:.3f}" for auc in theirs))
        row("Test AUC, `--preset brt`", *(f"{auc:.3f}" for auc in ours))

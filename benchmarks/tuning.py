"""Files to map on one thread, beside the tidymodels script. Needs Rscript on PATH."""

import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import CASES, heading, inputs, row, run_rangecast, run_tidymodels
from devtools.client import Client
from devtools.deployment import Deployment

SEEDS = (1, 2, 3)
# The script searches neither of these, draws from all the layers, and holds out a random fifth.
SAME = {
    "preset": "brt",
    "area": {"training": {"kind": "layers"}},
    "learner": {"name": "brt", "row_share": 1, "loss_reduction": 0},
    "validation": {"holdout": "random"},
}
VARIANTS: dict[str, dict[str, Any]] = {
    "Same search space, raced": SAME,
    "Same search space, every candidate in full": SAME | {"tuning": {"search": "space_filling"}},
    "`--preset brt --holdout random`": {"preset": "brt", "validation": {"holdout": "random"}},
    "`--preset brt` (nested)": {"preset": "brt"},
    "Defaults (automatic, nested)": {},
}


def _over_rest(folder: Path) -> dict[str, float]:
    """From the first upload to the downloaded map, on a server that has just run another job."""
    site, seconds = Deployment(folder, job_threads=1).start(), {}
    try:
        client = Client(site.url, site.token())
        for case in (CASES[-1], *CASES):
            started, (records, layers) = time.perf_counter(), inputs(case)
            run = client.submit(client.project(records, layers.iterdir()), {})
            client.wait(run)
            client.get(f"{run}/files/suitability.tif").raise_for_status()
            seconds[case] = time.perf_counter() - started
    finally:
        site.stop()
    return seconds


def main() -> None:
    with TemporaryDirectory() as scratch:
        out = Path(scratch)
        peer = {case: run_tidymodels(case, out / "peer").seconds for case in CASES}
        heading("", *CASES)
        row("tidymodels", *(f"{peer[case]:.0f} s" for case in CASES))

        def report(label: str, seconds: dict[str, float]) -> None:
            row(label, *(f"{seconds[c]:.1f} s, {peer[c] / seconds[c]:.0f}×" for c in CASES))

        def timed(case: str, spec: dict[str, Any]) -> float:
            records, layers = inputs(case)
            options = ("--layers", layers, "--threads", 1)
            seeds = SEEDS[:1] if "tuning" in spec else SEEDS
            return mean(
                run_rangecast(records, out, *options, seed=s, **spec)[0].seconds for s in seeds
            )

        # The first run on a machine compiles the tree kernel.
        timed(CASES[-1], SAME)
        for label, spec in VARIANTS.items():
            report(label, {case: timed(case, spec) for case in CASES})
        report("Defaults, over REST", _over_rest(out / "server"))

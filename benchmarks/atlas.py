"""The British atlas's 227 species as one batch, through to richness and priorities."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.batch import ATLAS, COLUMNS, run_batch, timed
from benchmarks.common import heading
from benchmarks.startup import as_installed


def main() -> None:
    as_installed()
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "batch")
        heading(*COLUMNS)
        run_batch("227 species, two workers", ATLAS, out, 2)
        timed("Richness", "richness", out)
        timed("Priorities", "priorities", out)
        counts = pd.read_csv(out / "status.csv").status.value_counts()
        size = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
        plan = json.loads((out / "priorities/analysis.json").read_bytes())["headline"]
        print(
            f"\n{counts['succeeded']} species are modelled and {counts.get('failed', 0)} refused. "
            f"The folder takes {size / 1e9:.1f} GB. {plan}"
        )

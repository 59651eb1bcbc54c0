"""Running and timing whole processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devtools.deployment import RANGECAST
from devtools.outside_data import outside_data

DATA = outside_data() / "data"
CASES = ("bradypus/occurrences", "australia/species_pb", "australia/species")


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def measure(*command: object, **environment: str) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), env=os.environ | environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        if status:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def inputs(case: str) -> tuple[Path, Path]:
    records = DATA / f"{case}.csv"
    return records, records.parent / "layers"


def run_rangecast(records: Path, out: Path, /, *options: object, **spec: Any) -> tuple[Cost, Any]:
    """The cost of `rangecast run`, and its summary."""
    out.mkdir(parents=True, exist_ok=True)
    (out / "asked.json").write_text(json.dumps(spec))
    cost = measure(*RANGECAST, "run", records, "--out", out, "--spec", out / "asked.json", *options)
    return cost, json.loads((out / "summary.json").read_text())


def run_tidymodels(case: str, out: Path, seed: int = 1) -> Cost:
    script = DATA.parent / "peers/tidymodels_brt.R"
    return measure(
        "Rscript", script, *inputs(case), out, 1, SDM_SEED=str(seed), OMP_NUM_THREADS="1"
    )


def heading(*columns: str) -> None:
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def part(name: str) -> None:
    """Send what follows to another pair of markers in the docs: see `benchmarks.pages`."""
    print(f"\n<!-- part {name} -->", flush=True)

"""A batch of the British atlas's species on two workers, beside one worker."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, heading, row
from benchmarks.startup import as_installed
from benchmarks.targets import Gap, compare
from devtools.deployment import RANGECAST

ATLAS = DATA / "uk_birds/atlas_2008.csv"
OPTIONS = ("--layers", ATLAS.with_name("bioclim_current.tif"), "--crs", "EPSG:27700")
# Spread from the rarest to the commonest.
SPECIES = 20
COLUMNS = "Step", "Time", "CPU time", "Peak memory, all processes"


def _memory(pid: int) -> int:
    """Of a process and its descendants, with shared pages counted once. Linux only."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(_memory(int(child)) for child in children)


def timed(step: str, *arguments: object) -> float:
    with tempfile.TemporaryFile("w+") as output:
        started, before, peak = time.perf_counter(), _cpu_seconds(), 0
        command = [*RANGECAST, *map(str, arguments)]
        with subprocess.Popen(command, stdout=output, stderr=output) as process:
            while process.poll() is None:
                peak = max(peak, _memory(process.pid))
                time.sleep(0.25)
        seconds = time.perf_counter() - started
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()}")
    row(step, f"{seconds:.0f} s", f"{_cpu_seconds() - before:.0f} s", f"{peak / 1e6:.0f} MB")
    return seconds


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _some(species: int, path: Path) -> Path:
    atlas = pd.read_csv(ATLAS)
    by_records = atlas.iloc[:, 3:].sum().sort_values(kind="stable").index
    chosen = by_records[np.linspace(0, len(by_records) - 1, species).round().astype(int)]
    atlas[[*atlas.columns[:3], *chosen]].to_csv(path, index=False)
    return path


def run_batch(step: str, records: Path, out: Path, workers: int) -> float:
    options = ("--zeros", "absence", "--out", out, "--threads", workers)
    return timed(step, "run", records, *OPTIONS, *options)


def main() -> None:
    as_installed()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        some = _some(SPECIES, folder / "some.csv")
        heading(*COLUMNS)
        one = run_batch(f"{SPECIES} species, one worker", some, folder / "one", 1)
        two = run_batch(f"{SPECIES} species, two workers", some, folder / "two", 2)
        first, second = ((folder / name / "status.csv").read_text() for name in ("one", "two"))
        unlike = len(set(first.splitlines()) - set(second.splitlines()))
        gap = Gap("species that differ", unlike, 0)
        ratio = compare("two workers", f"{SPECIES} species", one, two, gap)
        print(f"\nTwo workers are {ratio} as fast as one.")

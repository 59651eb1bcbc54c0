"""The British atlas's 227 species as one batch, through to richness and priorities.

`python -m benchmarks.batch [N]` takes only N species, spread from the rarest to the commonest.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, heading, row
from devtools.deployment import RANGECAST

ATLAS = DATA / "uk_birds/atlas_2008.csv"
OPTIONS = ("--layers", ATLAS.with_name("bioclim_current.tif"), "--crs", "EPSG:27700")
# One worker is compared with two on so many species, as the whole file would take twice as long.
COMPARED = 20


def _memory(pid: int) -> int:
    """Of a process and its descendants, with shared pages counted once. Linux only."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(_memory(int(child)) for child in children)


def _timed(step: str, *arguments: object) -> float:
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


def _run(step: str, records: Path, out: Path, workers: int) -> float:
    options = ("--zeros", "absence", "--out", out, "--threads", workers)
    return _timed(step, "run", records, *OPTIONS, *options)


def main(species: int | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, compared = Path(scratch), species or COMPARED
        some, out = _some(compared, folder / "some.csv"), folder / "batch"
        heading("Step", "Time", "CPU time", "Peak memory, all processes")
        # Two go first, so that any compiling of kernels counts against them.
        two = _run(f"{compared} species, two workers", some, out, 2)
        one = _run(f"{compared} species, one worker", some, folder / "one", 1)
        if species is None:
            _run("227 species, two workers", ATLAS, out := folder / "all", 2)
        _timed("Richness", "richness", out)
        _timed("Priorities", "priorities", out)
        counts = pd.read_csv(out / "status.csv").status.value_counts().to_dict()
        size = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
        print(f"\nTwo workers are {one / two:.2f} times as fast as one.")
        print(f"Species: {counts}. The folder takes {size / 1e6:,.0f} MB.")
        for name in ("richness", "priorities"):
            print(json.loads((out / name / "analysis.json").read_bytes())["headline"])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

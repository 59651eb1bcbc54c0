"""The default model over 10 and 100 million cells × 19 layers, and the wait for a first picture."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio

from benchmarks.common import heading, measure, part, row
from benchmarks.large_layers import RECORDS, resampled
from benchmarks.staged_run import MAPPING, staged_run
from benchmarks.targets import Gap, compare, times
from devtools.client import Client
from devtools.deployment import RANGECAST, Deployment
from devtools.services import wait_until

MILLIONS = (10, 100)
# It holds most of the map.
_TILE = "tiles/2/0/1.png"


def _largest_difference(maps: list[Path]) -> float:
    # A small cache, as later children's peak memory starts at this process's.
    with rasterio.Env(GDAL_CACHEMAX=2**24), ExitStack() as stack:
        files, largest = [stack.enter_context(rasterio.open(one)) for one in maps], 0.0
        for _, window in files[0].block_windows():
            values = np.nan_to_num([file.read(1, window=window) for file in files], nan=-1)
            largest = max(largest, float(np.ptp(values, axis=0).max()))
    return largest


def _maps(millions: int, scratch: Path) -> None:
    layers, name = resampled("continent", millions), f"{millions} million"
    floor = measure(sys.executable, "-m", "benchmarks.map_floor", layers, scratch / "floor.tif")
    outs = [scratch / f"run-{threads}" for threads in (1, 2)]
    runs = [staged_run(RECORDS, layers, out, n) for n, out in enumerate(outs, 1)]
    predict = *RANGECAST, "predict", outs[0] / "model.zip", "--layers", layers
    predictions = [
        measure(*predict, "--out", out / "predicted.tif", "--threads", n)
        for n, out in enumerate(outs, 1)
    ]
    maps = [out / file for out in outs for file in ("suitability.tif", "predicted.tif")]
    gap = Gap("prediction", _largest_difference(maps), 1e-6)
    memory = [run.process for run in runs]
    for work, (one, two), costs, judged in (
        ("`rangecast predict`", [cost.seconds for cost in predictions], predictions, True),
        ("A run's mapping", [run.seconds[MAPPING] for run in runs], memory, True),
        ("The whole run", [sum(run.seconds.values()) for run in runs], memory, False),
    ):
        gain, peak = times(one / two), max(cost.peak_bytes for cost in costs)
        if judged and millions == MILLIONS[-1]:
            compare("two cores", work.replace("`", ""), one, two, gap)
        each, over = f"{one / millions:.2f} s", f"{one / floor.seconds:.1f}×"
        row(name, work, f"{one:.1f} s", f"{two:.1f} s", gain, each, over, f"{peak / 1e9:.2f} GB")
    each, peak = f"{floor.seconds / millions:.2f} s", floor.peak_bytes
    row(name, "The floor", f"{floor.seconds:.1f} s", "", "", each, "", f"{peak / 1e9:.2f} GB")


def _first_picture(scratch: Path) -> None:
    site = Deployment(scratch / "server", job_threads=2)
    try:
        with Client(site.start().url, site.token()) as client:
            project = client.project(RECORDS, resampled("continent", MILLIONS[0]).iterdir())
            started, seen = time.perf_counter(), dict[str, float]()
            run, pictures = client.submit(project, {}), set[str]()

            def ended() -> bool:
                state = client.ok("GET", run)
                if state["stage"] == MAPPING:
                    seen.setdefault("Mapping begins", time.perf_counter())
                if (preview := state["map_preview"]) and preview["url"] not in pictures:
                    pictures.add(preview["url"])
                    if client.get(f"{site.url}{preview['url']}/{_TILE}").is_success:
                        seen.setdefault("The first picture's tile", time.perf_counter())
                return state["status"] not in ("queued", "running")

            wait_until(ended, "the run to end", 900, every=0.1)
            client.get(f"{run}/maps/suitability/{_TILE}").raise_for_status()
            seen["The finished map's tile"] = time.perf_counter()
    finally:
        site.stop()
    heading(*seen, "Pictures")
    row(*(f"{moment - started:.1f} s" for moment in seen.values()), len(pictures))


def main() -> None:
    columns = "One thread", "Two", "Gain", "Per million cells", "Over the floor", "Peak memory"
    heading("Cells", "Work", *columns)
    with TemporaryDirectory() as scratch:
        for millions in MILLIONS:
            _maps(millions, Path(scratch))
        part("preview")
        _first_picture(Path(scratch))

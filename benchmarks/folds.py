"""The time and memory that making folds takes, on clustered points."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from time import perf_counter

import numpy as np

from benchmarks.common import heading, row
from benchmarks.targets import compare
from rangecast.geo.crs import WGS84
from rangecast.sdm.folds.blocks import Plane
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.matching import knndm_folds
from rangecast.sdm.folds.plan import plan_validation
from rangecast.sdm.folds.settings import Validation
from rangecast.sdm.samples.space import Space

_CORNERS = (0, 40), (30, 60)


def _clustered(count: int) -> tuple[Layout, Plane]:
    random = np.random.default_rng(count)
    centres = random.uniform(*_CORNERS, (60, 2))
    lon, lat = random.normal(centres[random.integers(60, size=count)], 0.4).T
    environment = np.column_stack([np.sin(lon / n) + np.cos(lat / n) for n in range(1, 9)])
    layout = Layout(
        random.random(count) < 0.3,
        np.arange(count),
        space=Space.of(lon, lat, WGS84),
        environment=environment,
    )
    return layout, Plane.of(lon, lat, WGS84)


def _report(name: str, count: int, work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    seconds = perf_counter() - started
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    row(name, f"{count:,}", f"{seconds:.2f} s", f"{peak / 1e6:.0f} MB")
    return seconds


def main() -> None:
    heading("Folds", "Points", "Time", "Peak of arrays")
    lon, lat = np.random.default_rng(0).uniform(*_CORNERS, (1_000, 2)).T
    targets = Space.of(lon, lat, WGS84)
    for count in (5_000, 50_000):
        work = partial(knndm_folds, _clustered(count)[0].located, targets, 10)
        seconds = _report("kNNDM", count, work)
        if count == 5_000:
            compare("knndm", "5,000 points", 2, seconds)
    for count in (50_000, 500_000):
        _report("Default", count, partial(plan_validation, *_clustered(count), Validation(), 1))

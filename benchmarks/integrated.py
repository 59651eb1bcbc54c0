"""The integrated model beside mgcv, and as records grow, in CPU seconds on one thread."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, heading, row
from devtools.integrated_world import simulate
from rangecast.geo.crs import local_equal_area, parse_crs, transform
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align
from rangecast.sdm.integrated.fitting import JointFit, fit_integrated
from rangecast.sdm.integrated.settings import Integration
from rangecast.sdm.integrated.sources import Kind, Source, Study
from rangecast.sdm.samples.features import Feature

Result = TypeVar("Result")
DEFAULT = Integration()
PEER = """
suppressMessages(library(mgcv))
setwd(commandArgs(TRUE)[1])
sites <- read.csv("sites.csv")
both <- gfam(list(binomial(link = "cloglog"), nb()))
seconds <- sum(system.time(model <- gam(
  cbind(response, source) ~ factor(source) + canopy + elevation + s(east, north, k = 150),
  family = both, data = sites, method = "REML"
))[1:2])
cat(seconds, t(summary(model)$p.table[3:4, 1:2]), model$linear.predictors)
"""


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def terms(fit: JointFit) -> pd.DataFrame:
    return pd.DataFrame([line for one in fit.listings for line in one.rows]).set_index("Term")


def _setophaga() -> list[Source]:
    stack, _ = align(open_layers([DATA / "setophaga/covariates.tif"]))
    files: list[tuple[str, Kind]] = [("bba", "presence_absence"), ("bbs", "counts")]
    sources, flat = [], None
    for name, kind in files:
        records = pd.read_csv(DATA / f"setophaga/{name}.csv")
        lon, lat, response = records.iloc[:, :3].to_numpy(float).T
        flat = flat or local_equal_area(lon, lat)[0]
        place = np.divide(transform(lon, lat, parse_crs("EPSG:4326"), flat), 1000)
        values = stack.values_at(stack.grid.cell_at(lon, lat))
        matrix = np.column_stack([*values.values(), *place]).astype(np.float32)
        # A quarter of the sites have no canopy value.
        matrix = np.where(np.isnan(matrix), np.nanmedian(matrix, axis=0), matrix)
        sources.append(Source.of(name, kind, matrix, response))
    return sources


def _beside_mgcv(sources: list[Source], study: Study) -> None:
    # mgcv has no truncated negative binomial, so neither side truncates.
    sources = [replace(source, truncated=False) for source in sources]
    fit, seconds = _timed(lambda: fit_integrated(sources, study, DEFAULT))
    names = [feature.name for feature in study.features]
    sites = pd.concat(
        pd.DataFrame(one.matrix, columns=[*names, "east", "north"]).assign(
            response=one.response, source=at + 1
        )
        for at, one in enumerate(sources)
    )
    with tempfile.TemporaryDirectory() as folder:
        sites.to_csv(Path(folder, "sites.csv"), index=False)
        Path(folder, "peer.R").write_text(PEER)
        command = ["env", "OMP_NUM_THREADS=1", "Rscript", f"{folder}/peer.R", folder]
        theirs = np.array(subprocess.check_output(command).split(), float)
    heading("setophaga", "mgcv", "Rangecast")
    row(f"Fit {len(sites):,} sites", f"{theirs[0]:.1f} s", f"{seconds:.2f} s")
    for name, peer in zip(names, theirs[1:5].reshape(2, 2), strict=True):
        own = terms(fit).loc[name]
        row(name, f"{peer[0]:.5f} ± {peer[1]:.5f}", f"{own['Mean']:.5f} ± {own['SD']:.5f}")
    ours = np.concatenate([fit.fitted.linear(one.matrix, at) for at, one in enumerate(sources)])
    print(f"\nThe linear predictors correlate at {np.corrcoef(ours, theirs[5:])[0, 1]:.3f}.\n")


def speed() -> None:
    sources = _setophaga()
    # The bands have machine-made names, which sort in this order.
    study = Study.of(sources, [Feature(name, name) for name in ("canopy", "elevation")])
    fitter = partial(fit_integrated, study=study, settings=DEFAULT)
    fit = fitter(sources)
    _beside_mgcv(sources, study)
    fold = [one.take(one.matrix[:, -2] // 40 % 5 > 0) for one in sources]
    cells = np.resize(sources[0].matrix, (1_000_000, 4))
    works: dict[str, Callable[[], object]] = {
        "setophaga": partial(fitter, sources),
        "with smooth effects": partial(fitter, sources, settings=Integration(effects="smooth")),
        "a fold, from nothing": partial(fitter, fold),
        "a fold, started": partial(fitter, fold, start=fit.hyperparameters),
        "a fold, held": partial(fitter, fold, start=fit.hyperparameters, hold=True),
        "suitability of a million cells": partial(fit.fitted.predict, cells),
        "SD of a million cells": partial(fit.fitted.sd, cells),
    }
    for size in (5_000, 50_000, 500_000):
        world = simulate(0, size // 2, size // 2)
        both = [world.sightings, world.survey]
        works[f"{size:,} simulated records"] = partial(fitter, both, study=world.study)
    heading("Work", "CPU time")
    for label, work in works.items():
        row(label, f"{_timed(work)[1]:.2f} s")


def main() -> None:
    with threadpool_limits(1):
        speed()

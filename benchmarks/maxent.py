"""Maxent beside R's maxnet, in CPU seconds on one thread."""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, heading, row
from benchmarks.targets import Gap, compare
from rangecast.arrays import take
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align
from rangecast.sdm.fitting.components import Component, Rows
from rangecast.sdm.learners.maxent import Maxent
from rangecast.sdm.samples.sample import Sample

BACKGROUND, CELLS = 10_000, 200_000
PEER = """
library(maxnet)
setwd(commandArgs(TRUE)[1])
train <- read.csv("train.csv"); cells <- read.csv("cells.csv")
train$biome <- factor(train$biome); cells$biome <- factor(cells$biome, levels(train$biome))
invisible(loadNamespace("glmnet"))
cpu <- function(work) sum(system.time(work)[1:2])
fit <- cpu(model <- maxnet(train$present, train[-1]))
map <- cpu(predict(model, cells, type = "cloglog"))
model <- suppressWarnings(maxnet(train$present, train[-1], thresh = 1e-11, maxit = 1e7))
tight <- predict(model, cells, type = "cloglog")
write.csv(data.frame(tight), "predictions.csv", row.names = FALSE)
cat(fit, map)
"""


def _tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Bradypus presences over background, and cells to predict, drawn with replacement."""
    stack, _ = align(open_layers([DATA / "bradypus/layers"]))
    patches = stack.scan(lambda patch: pd.DataFrame(take(patch.values, patch.complete())))
    land = pd.concat(list(patches))
    records = pd.read_csv(DATA / "bradypus/occurrences.csv")
    cells = stack.grid.cell_at(records["lon"].to_numpy(), records["lat"].to_numpy())
    presences = pd.DataFrame(stack.values_at(cells))
    presences = presences.fillna(presences.mode().iloc[0]).assign(present=1)
    # maxnet compares rows as padded text, so it can add a presence that the background already has.
    land = land[~land.apply(tuple, axis=1).isin(set(presences[list(land)].apply(tuple, axis=1)))]
    background = land.sample(BACKGROUND, replace=True, random_state=0).assign(present=0)
    train = pd.concat([presences, background])[["present", *land]]
    return train, background[list(land)].sample(CELLS, replace=True, random_state=1)


def main() -> None:
    train, cells = _tables()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.to_csv(folder / "train.csv", index=False)
        cells.to_csv(folder / "cells.csv", index=False)
        (folder / "peer.R").write_text(PEER)
        command = ["env", "OMP_NUM_THREADS=1", "Rscript", str(folder / "peer.R"), name]
        peer_seconds = map(float, subprocess.check_output(command).split())
        theirs = pd.read_csv(folder / "predictions.csv")

    present = train.pop("present").to_numpy(bool)
    columns, new = ({str(n): table[n].to_numpy("f") for n in table} for table in (train, cells))
    sample = Sample(columns, frozenset(["biome"]), present, np.ones(len(present)), True)
    component = Component("Maxent", Maxent(), Maxent.recipe)
    timed = partial(repeat, timer=time.process_time, number=1, repeat=3)
    with threadpool_limits(1):
        member, _ = Rows(sample, 0).fit(component)
        ours = member.predict(new, {})
        # The recipe is counted in both.
        seconds = (
            timed(lambda: Rows(sample, 0).fit(component)),
            timed(lambda: member.predict(new, {})),
        )

    gap, pearson = np.abs(ours - theirs["tight"]), np.corrcoef(ours, theirs["tight"])[0, 1]
    gaps = (
        Gap("1 − Pearson", 1 - pearson, 0.005),
        Gap("mean difference", gap.mean(), 0.01),
        Gap("largest", gap.max(), 0.06),
    )
    heading("Work", "maxnet", "Rangecast", "Ratio")
    cases = {
        "fit": f"{present.sum()} presences, {BACKGROUND:,} background",
        "prediction": f"{CELLS:,} rows",
    }
    for (work, case), peer, own in zip(cases.items(), peer_seconds, map(min, seconds), strict=True):
        ratio = compare(f"maxent {work}", case, peer, own, *gaps)
        row(f"{work.capitalize()}: {case}", f"{peer:.2f} s", f"{own:.3f} s", ratio)

"""The tree kernel beside XGBoost's `inplace_predict`: 1,000 trees, 262,144 cells, one thread."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
import xgboost
from scipy.special import expit

from benchmarks.common import DATA, heading, row
from benchmarks.targets import Gap, compare
from rangecast.arrays import take
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align
from rangecast.sdm.learners.xgboost_export import export_booster

CELLS = 262_144


def _best(work: Callable[[], object]) -> float:
    return min(repeat(work, timer=process_time, number=1, repeat=3))


def main() -> None:
    stack, _ = align(open_layers([DATA / "worldclim"]))
    windows = stack.scan(lambda patch: list(take(patch.values, patch.complete()).values()))
    land = np.ascontiguousarray(np.concatenate(list(windows), axis=1).T)
    random = np.random.default_rng(0)
    training = land[random.choice(len(land), 10_000)]
    z = (training - training.mean(axis=0)) / training.std(axis=0)
    present = random.random(len(z)) < expit(z[:, 0] - z[:, 3] ** 2 + z[:, 5] * z[:, 13])
    # As a map gives them, and with no likeness between neighbours to profit from.
    orders = {"map order": land[:CELLS], "shuffled": random.permutation(land)[:CELLS]}

    heading("Depth", "Cells", "XGBoost", "Rangecast", "Ratio", "Largest difference")
    for depth in (3, 5, 7):
        settings = {"objective": "binary:logistic", "base_score": 0.5, "eta": 0.02, "nthread": 1}
        settings |= {"max_depth": depth, "max_bin": 64, "subsample": 0.7}
        booster = xgboost.train(settings, xgboost.DMatrix(training, present), 1000)
        trees = export_booster(booster, 0)
        for label, cells in orders.items():
            difference = np.abs(trees.predict(cells) - booster.inplace_predict(cells)).max()
            theirs = _best(partial(booster.inplace_predict, cells))
            # A fresh copy each time, so that preparing the bins is counted too.
            ours = _best(partial(lambda t, c: replace(t).predict(c), trees, cells))
            gap = Gap("prediction", difference, 1e-6)
            ratio = compare("trees", f"depth {depth}, {label}", theirs, ours, gap)
            row(depth, label, f"{theirs:.2f} s", f"{ours:.3f} s", ratio, f"{difference:.0e}")

"""Shapley values beside XGBoost's `pred_contribs`: 1,000 trees, one thread, CPU time."""

from collections.abc import Callable
from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
import xgboost
from scipy.special import expit

from benchmarks.common import DATA, heading, row
from benchmarks.targets import Gap, compare
from rangecast.arrays import Columns, Floats, take
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align
from rangecast.sdm.explain.shapley import Explainer
from rangecast.sdm.fitting.model import Member, Model
from rangecast.sdm.learners.xgboost_export import export_booster
from rangecast.sdm.recipes import FittedRecipe
from rangecast.sdm.recipes.transforms import Fill

# XGBoost's time grows in step with the rows, and it would take minutes for as many as ours.
CELLS, THEIR_CELLS = 16_384, 256


def _seconds(work: Callable[[], object]) -> float:
    return min(repeat(work, timer=process_time, number=1, repeat=2))


def _explained(model: Model, columns: Columns) -> Floats:
    """Set-up included."""
    return Explainer(model, columns, np.ones(CELLS)).values(columns)


def main() -> None:
    stack, _ = align(open_layers([DATA / "worldclim"]))
    windows = stack.scan(lambda patch: list(take(patch.values, patch.complete()).values()))
    land, random = np.concatenate(list(windows), axis=1).T, np.random.default_rng(0)
    training, cells = (land[random.choice(len(land), count)] for count in (10_000, CELLS))
    z = (training - training.mean(axis=0)) / training.std(axis=0)
    present = random.random(len(z)) < expit(z[:, 0] - z[:, 3] ** 2 + z[:, 5] * z[:, 13])
    columns = {f"x{index}": values.copy() for index, values in enumerate(cells.T)}
    fill = Fill(values=dict.fromkeys(columns, 0))
    recipe = FittedRecipe(inputs=[*columns], dropped={}, transforms=[fill], features=[*columns])

    heading("Depth", "XGBoost, rows/s", "Rangecast, rows/s", "Ratio", "Largest difference")
    for depth in (3, 5, 7):
        settings = {"objective": "binary:logistic", "base_score": 0.5, "eta": 0.02, "nthread": 1}
        settings |= {"max_depth": depth, "max_bin": 64, "subsample": 0.7}
        booster = xgboost.train(settings, xgboost.DMatrix(training, present), 1000)
        model = Model(Member("Trees", recipe, export_booster(booster, 0)), 0.5)
        theirs = partial(booster.predict, xgboost.DMatrix(cells[:THEIR_CELLS]), pred_contribs=True)
        ours = partial(_explained, model, columns)
        difference = np.abs(ours()[:THEIR_CELLS] - theirs()[:, :-1]).max()
        slow, quick = THEIR_CELLS / _seconds(theirs), CELLS / _seconds(ours)
        gap = Gap("largest difference", difference, 1e-4)
        ratio = compare("shapley", f"depth {depth}, per 1,000 rows", 1000 / slow, 1000 / quick, gap)
        row(depth, f"{slow:,.0f}", f"{quick:,.0f}", ratio, f"{difference:.0e}")

"""Boosted trees on XGBoost, with node sizes that count rows.

XGBoost limits a node by its summed Hessian, and a rare species' rows have so little of it that no
split is allowed. Here every drawn row gets the same Hessian h = p₀(1 − p₀), with p₀ the share of
presences drawn, so `min_child_weight` = n·h means exactly n rows. The curvature moves into the
gradient, (p − y)·h / max(p(1 − p), h): a Newton step where predictions are less certain than p₀,
and a shorter one elsewhere. Its expectation is zero only at the true p, so outputs stay calibrated.
"""

from collections.abc import Iterator
from math import ceil

import numpy as np
import xgboost
from scipy.special import expit, logit

from rangecast.arrays import Floats
from rangecast.sdm.learners.base import Training
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.learners.xgboost_export import export_booster
from rangecast.sdm.learners.xgboost_rounds import Rounds
from rangecast.sdm.trees import TreeEnsemble
from rangecast.sdm.tunable import Parameters, one

BINS = 64
# Each tree sees fresh background, in an amount that cannot swamp the presences.
BACKGROUND_PER_PRESENCE = 2
LEAST_BACKGROUND = 60
# Tree counts that tuning compares, in twentieths of the most allowed.
STAGES = (1, 2, 3, 4, 6, 9, 13, 20)
# A quick fit takes the same total step with at most a tenth of the trees, on less background.
QUICK_RATE = 0.25
QUICK_LEAST_BACKGROUND = 800


def boosted(settings: BoostedTrees, training: Training) -> TreeEnsemble:
    """A row's weight scales its chance of being drawn for a tree."""
    rounds, total_step = settings.trees, settings.trees * one(settings.learning_rate)
    if training.quick:
        rounds = min(rounds, max(STAGES[-1], ceil(total_step / QUICK_RATE)))
    boosting = _Boosting(settings, _rows(training), total_step / rounds)
    while boosting.rounds < rounds:
        boosting.grow_to(min(rounds, boosting.rounds + 20))
        training.progress(boosting.rounds / rounds)
    return export_booster(boosting.booster, boosting.intercept, boosting.hessian)


def boosted_stages(
    settings: BoostedTrees, training: Training, new: Floats
) -> Iterator[tuple[Parameters, Floats]]:
    unit = rounds_per_unit = settings.trees / STAGES[-1]
    rate = one(settings.learning_rate)
    if training.quick:
        rounds_per_unit = min(ceil(unit * rate / QUICK_RATE), unit // 10 or 1)
    boosting = _Boosting(settings, _rows(training), rate * unit / rounds_per_unit)
    total = np.full(len(new), boosting.intercept)
    for stage in STAGES:
        added = boosting.rounds, round(stage * rounds_per_unit)
        boosting.grow_to(added[1])
        total += boosting.booster.inplace_predict(
            new, iteration_range=added, predict_type="margin", validate_features=False
        )
        yield {"trees": round(stage * unit)}, expit(total).astype(np.float32)


def _rows(training: Training) -> Training:
    wanted = max(QUICK_LEAST_BACKGROUND, 2 * BACKGROUND_PER_PRESENCE * int(training.present.sum()))
    return training.with_less_background(wanted) if training.quick else training


class _Boosting:
    """One booster as it grows."""

    def __init__(self, model: BoostedTrees, training: Training, rate: float) -> None:
        present, weight = training.present, training.weight
        if training.background:
            wanted = max(LEAST_BACKGROUND, BACKGROUND_PER_PRESENCE * present.sum())
            zeros = weight[~present]
            weight = np.where(present, weight, weight * min(wanted / zeros.sum(), 1 / zeros.max()))
        chance = one(model.row_share) * weight / weight.max()
        prior = float(np.average(present, weights=chance))
        # However few the rows, a tree must have room to split.
        node_size = max(1, min(one(model.min_node_size), int(chance.sum() / 4)))

        self.rounds = 0
        self.hessian = prior * (1 - prior)
        self.intercept = 0.0 if training.background else float(logit(prior))
        self._start = np.float32(logit(prior))
        self._chance, self._truth = chance.astype(np.float32), present.astype(np.float32)
        self._random = np.random.default_rng(training.seed)
        # Per thread. Without it, copying the weights alone starts a team of spinning threads.
        xgboost.set_config(nthread=1)
        # Weighted, so that the bins are fine where the presences are.
        rows = xgboost.QuantileDMatrix(training.matrix, weight=chance, max_bin=BINS, nthread=1)
        settings = {
            "max_depth": one(model.depth),
            "min_child_weight": (node_size - 0.5) * self.hessian,
            "eta": rate,
            "colsample_bynode": one(model.predictor_share),
            "gamma": one(model.loss_reduction),
            "max_bin": BINS,
            "base_score": 0,
            "nthread": 1,
            # Fits take turns on a thread, and XGBoost's generator belongs to the thread.
            "seed": training.seed,
            "seed_per_iteration": True,
        }
        self.booster = xgboost.Booster(settings, [rows])
        self._step = Rounds(self.booster, rows)

    def grow_to(self, rounds: int) -> None:
        step, hessian = self._step, np.float32(self.hessian)
        for index in range(self.rounds, rounds):
            p = 0.5 + 0.5 * np.tanh(0.5 * (step.margin() + self._start))
            drawn = self._random.random(len(p), dtype=np.float32) < self._chance
            step.hessian[:] = drawn * hessian
            step.gradient[:] = (p - self._truth) * step.hessian / np.maximum(p * (1 - p), hessian)
            step.boost(index)
        self.rounds = rounds

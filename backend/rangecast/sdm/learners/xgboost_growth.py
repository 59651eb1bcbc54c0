"""Boosting on XGBoost."""

import threading
from functools import lru_cache

import numpy as np
import xgboost

from rangecast.arrays import Floats
from rangecast.sdm.forms.trees import TreeEnsemble
from rangecast.sdm.learners.base import Training
from rangecast.sdm.learners.boosting import BINS, Growth
from rangecast.sdm.learners.boosting_settings import Boosting
from rangecast.sdm.learners.xgboost_export import export_booster
from rangecast.sdm.learners.xgboost_rounds import Rounds
from rangecast.sdm.tuning.tunable import one

# Binning few rows takes as long as twenty trees, and a fold's candidates all have the same rows.
_MOST_KEPT_VALUES, _KEPT_FOLDS = 500_000, 16


def _binned(matrix: Floats, weight: Floats) -> xgboost.QuantileDMatrix:
    """Weighted, so that the bins are fine where the presences are."""
    if matrix.size > _MOST_KEPT_VALUES:
        return _bin(matrix, weight)
    return _kept(matrix.astype(np.float32).tobytes(), weight.tobytes(), threading.get_ident())


@lru_cache(_KEPT_FOLDS)
def _kept(values: bytes, weights: bytes, _thread: int) -> xgboost.QuantileDMatrix:
    weight = np.frombuffer(weights, np.float32)
    return _bin(np.frombuffer(values, np.float32).reshape(len(weight), -1), weight)


def _bin(matrix: Floats, weight: Floats) -> xgboost.QuantileDMatrix:
    return xgboost.QuantileDMatrix(matrix, weight=weight, max_bin=BINS, nthread=1)


class XgboostGrowth(Growth):
    def __init__(self, settings: Boosting, training: Training, rate: float) -> None:
        super().__init__(settings, training)
        # Per thread. Without it, copying the weights alone starts a team of spinning threads.
        xgboost.set_config(nthread=1)
        rows = _binned(training.matrix, self._weight)
        parameters = {
            "max_depth": one(settings.depth),
            "min_child_weight": self._least_hessian,
            "lambda": self._ridge,
            "eta": rate,
            "colsample_bynode": one(settings.predictor_share),
            "gamma": one(settings.loss_reduction),
            "max_bin": BINS,
            "base_score": 0,
            "nthread": 1,
            # Fits take turns on a thread, and XGBoost's generator belongs to the thread.
            "seed": training.seed,
            "seed_per_iteration": True,
        }
        if splits := one(settings.splits):
            parameters |= {"grow_policy": "lossguide", "max_leaves": splits + 1}
        self.booster = xgboost.Booster(parameters, [rows])
        self._step = Rounds(self.booster, rows)
        self._added = 0, 0

    def grow_to(self, rounds: int) -> None:
        step = self._step
        for index in range(self.rounds, rounds):
            self._derive(step.margin(), step.gradient, step.hessian)
            step.boost(index)
        self._added, self.rounds = (self.rounds, rounds), rounds

    def added(self, new: Floats) -> Floats:
        return np.asarray(
            self.booster.inplace_predict(
                new, iteration_range=self._added, predict_type="margin", validate_features=False
            )
        )

    def gains(self) -> Floats:
        scores = self.booster.get_score(importance_type="total_gain")
        return np.array([scores.get(f"f{i}", 0.0) for i in range(self.booster.num_features())])

    def export(self) -> TreeEnsemble:
        return export_booster(self.booster, self.intercept, self._hessian)

"""Boosted trees on XGBoost, with node sizes that count rows.

XGBoost limits a node by its summed Hessian, and a rare species' rows have so little of it that no
split is allowed. Here every drawn row gets the same Hessian h = p₀(1 − p₀), with p₀ the share of
presences drawn, so `min_child_weight` = n·h means exactly n rows. The curvature moves into the
gradient, (p − y)·h / max(p(1 − p), h): a Newton step where predictions are less certain than p₀,
and a shorter one elsewhere. Its expectation is zero only at the true p, so outputs stay calibrated.
"""

from collections.abc import Iterator
from math import ceil
from typing import Self

import numpy as np
import xgboost
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin

from rangecast.arrays import Bools, Floats
from rangecast.progress import SILENT, Progress
from rangecast.sdm.learners.base import Parameters
from rangecast.sdm.learners.xgboost_export import export_booster
from rangecast.sdm.learners.xgboost_rounds import Rounds

BINS = 64
# Each tree sees fresh background, in an amount that cannot swamp the presences.
BACKGROUND_PER_PRESENCE = 2
LEAST_BACKGROUND = 60
# Tree counts that tuning compares, in twentieths of the most allowed.
STAGES = (1, 2, 3, 4, 6, 9, 13, 20)
# A quick fit takes the same total step with at most a tenth of the trees, on less background.
QUICK_RATE = 0.25
QUICK_LEAST_BACKGROUND = 800


class BoostedTreesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """With `background`, the output is relative: 0.5 where presences are as dense as on average."""

    def __init__(
        self,
        trees: int = 1000,
        *,
        depth: int = 4,
        min_node_size: int = 10,
        learning_rate: float = 0.01,
        predictor_share: float = 0.5,
        row_share: float = 0.75,
        loss_reduction: float = 0.0,
        background: bool = False,
        seed: int = 0,
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.min_node_size = min_node_size
        self.learning_rate = learning_rate
        self.predictor_share = predictor_share
        self.row_share = row_share
        self.loss_reduction = loss_reduction
        self.background = background
        self.seed = seed

    def fit(
        self, X: Floats, y: Bools, sample_weight: Floats | None = None, progress: Progress = SILENT
    ) -> Self:
        """`sample_weight` scales each row's chance of being drawn for a tree."""
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        boosting = _Boosting(self, X, np.asarray(y, dtype=bool), weight, self.learning_rate)
        while boosting.rounds < self.trees:
            boosting.grow_to(min(self.trees, boosting.rounds + 20))
            progress(boosting.rounds / self.trees)
        self.classes_ = np.array([False, True])
        self.n_features_in_ = X.shape[1]
        self.fitted_ = export_booster(boosting.booster, boosting.intercept, boosting.hessian)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        presence = self.fitted_.predict(X)
        return np.column_stack([1 - presence, presence])

    def predict(self, X: Floats) -> Bools:
        return self.predict_proba(X)[:, 1] >= 0.5

    def stages(
        self, X: Floats, y: Bools, sample_weight: Floats, X_new: Floats, *, quick: bool
    ) -> Iterator[tuple[Parameters, Floats]]:
        unit = rounds_per_unit = self.trees / STAGES[-1]
        if quick:
            rounds_per_unit = min(ceil(unit * self.learning_rate / QUICK_RATE), unit // 10 or 1)
            if self.background:
                rows = self._less_background(y)
                X, y, sample_weight = X[rows], y[rows], sample_weight[rows]
        rate = self.learning_rate * unit / rounds_per_unit
        boosting = _Boosting(self, X, y, sample_weight, rate)
        total = np.full(len(X_new), boosting.intercept)
        for stage in STAGES:
            added = boosting.rounds, round(stage * rounds_per_unit)
            boosting.grow_to(added[1])
            total += boosting.booster.inplace_predict(
                X_new, iteration_range=added, predict_type="margin", validate_features=False
            )
            yield {"trees": round(stage * unit)}, expit(total).astype(np.float32)

    def _less_background(self, present: Bools) -> Bools:
        wanted = max(QUICK_LEAST_BACKGROUND, 2 * BACKGROUND_PER_PRESENCE * int(present.sum()))
        kept = present.copy()
        kept[np.random.default_rng(self.seed).permutation(np.flatnonzero(~present))[:wanted]] = True
        return kept


class _Boosting:
    """One booster as it grows."""

    def __init__(
        self, model: BoostedTreesClassifier, X: Floats, present: Bools, weight: Floats, rate: float
    ) -> None:
        if model.background:
            wanted = max(LEAST_BACKGROUND, BACKGROUND_PER_PRESENCE * present.sum())
            zeros = weight[~present]
            weight = np.where(present, weight, weight * min(wanted / zeros.sum(), 1 / zeros.max()))
        chance = model.row_share * weight / weight.max()
        prior = float(np.average(present, weights=chance))
        # However few the rows, a tree must have room to split.
        node_size = max(1, min(model.min_node_size, int(chance.sum() / 4)))

        self.rounds = 0
        self.hessian = prior * (1 - prior)
        self.intercept = 0.0 if model.background else float(logit(prior))
        self._start = np.float32(logit(prior))
        self._chance, self._truth = chance.astype(np.float32), present.astype(np.float32)
        self._random = np.random.default_rng(model.seed)
        # Per thread. Without it, copying the weights alone starts a team of spinning threads.
        xgboost.set_config(nthread=1)
        # Weighted, so that the bins are fine where the presences are.
        rows = xgboost.QuantileDMatrix(X, weight=chance, max_bin=BINS, nthread=1)
        settings = {
            "max_depth": model.depth,
            "min_child_weight": (node_size - 0.5) * self.hessian,
            "eta": rate,
            "colsample_bynode": model.predictor_share,
            "gamma": model.loss_reduction,
            "max_bin": BINS,
            "base_score": 0,
            "nthread": 1,
            # Fits take turns on a thread, and XGBoost's generator belongs to the thread.
            "seed": model.seed,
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

"""Boosting on LightGBM, and its trees as a TreeEnsemble."""

import threading
from functools import lru_cache
from typing import Any

import lightgbm
import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.trees import LEAF, TreeEnsemble
from rangecast.sdm.learners.base import Training
from rangecast.sdm.learners.boosting import BINS, Growth
from rangecast.sdm.learners.boosting_settings import Boosting
from rangecast.sdm.tuning.tunable import one

_BINNING = {
    "max_bin": BINS,
    "min_data_in_bin": 1,
    "use_missing": False,
    "feature_pre_filter": False,
    "num_threads": 1,
    "verbosity": -1,
}
_MOST_KEPT_VALUES, _KEPT_FOLDS = 250_000, 32


@lru_cache(_KEPT_FOLDS)
def _binned(values: bytes, count: int, seed: int, _thread: int) -> lightgbm.Dataset:
    """A fold's candidates all have the same rows. The objective is ours, so no label is needed."""
    matrix = np.frombuffer(values, np.float32).reshape(count, -1)
    return lightgbm.Dataset(matrix, np.zeros(count), params=_BINNING | {"seed": seed})


class LightGbmGrowth(Growth):
    def __init__(self, settings: Boosting, training: Training, rate: float) -> None:
        super().__init__(settings, training)
        parameters = {
            "objective": "none",
            "max_depth": one(settings.depth),
            "num_leaves": one(settings.splits) + 1 if settings.splits else 2 ** one(settings.depth),
            "min_sum_hessian_in_leaf": self._least_hessian,
            "min_data_in_leaf": 0,
            "learning_rate": rate,
            "feature_fraction_bynode": one(settings.predictor_share),
            "min_gain_to_split": one(settings.loss_reduction),
            "lambda_l2": self._ridge,
            # Otherwise it times both layouts, and the result may vary.
            "force_col_wise": True,
            "deterministic": True,
            "seed": training.seed,
            **_BINNING,
        }
        matrix = np.asarray(training.matrix, np.float32)
        binned = _binned if matrix.size <= _MOST_KEPT_VALUES else _binned.__wrapped__
        rows = binned(matrix.tobytes(), len(matrix), training.seed, threading.get_ident())
        self.booster = lightgbm.Booster(parameters, rows)
        # It refuses to boost where every feature is constant.
        self._can_split = any(map(rows.feature_num_bin, range(rows.num_feature())))
        self._derivatives = np.zeros((2, len(self._truth)), np.float32)
        self._first_added = 0

    def _objective(self, margin: Floats, _: object) -> tuple[Floats, Floats]:
        gradients, hessians = self._derivatives
        self._derive(margin.astype(np.float32), gradients, hessians)
        return gradients, hessians

    def grow_to(self, rounds: int) -> None:
        # A round without a split leaves no tree, so trees and rounds are counted apart.
        self._first_added = self.booster.current_iteration()
        for _ in range(self.rounds, rounds if self._can_split else 0):
            self.booster.update(fobj=self._objective)
        self.rounds = rounds

    def added(self, new: Floats) -> Floats:
        if not len(new) or self._first_added == self.booster.current_iteration():
            return np.zeros(len(new))
        return np.asarray(
            self.booster.predict(new, self._first_added, raw_score=True, num_threads=1)
        )

    def gains(self) -> Floats:
        return np.asarray(self.booster.feature_importance("gain"), float)

    def export(self) -> TreeEnsemble:
        return export_booster(self.booster, self.intercept, self._hessian)


def export_booster(
    booster: lightgbm.Booster, intercept: float, row_hessian: float = 1.0
) -> TreeEnsemble:
    """Read LightGBM's JSON dump of a model without categorical splits."""
    # Feature, threshold, left, right, value, cover.
    nodes: list[list[float]] = []

    def add(node: dict[str, Any]) -> int:
        index = len(nodes)
        cover = node.get("leaf_weight", 0) / row_hessian or 1
        nodes.append([0, 0, LEAF, LEAF, node.get("leaf_value", 0), cover])
        if "split_feature" in node:
            left, right = add(node["left_child"]), add(node["right_child"])
            cover = nodes[left][-1] + nodes[right][-1]
            nodes[index] = [node["split_feature"], node["threshold"], left, right, 0, cover]
        return index

    roots = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]] or [add({})]
    feature, at_most, left, right, value, cover = np.array(nodes).T
    # LightGBM goes left at or below a double; we go left below the next float32 beyond it.
    nearest = at_most.astype(np.float32)
    threshold = np.where(nearest > at_most, nearest, np.nextafter(nearest, np.float32(np.inf)))
    return TreeEnsemble(
        roots=np.array(roots, np.int32),
        feature=feature.astype(np.int32),
        threshold=np.where(left == LEAF, 0, threshold),
        left=left.astype(np.int32),
        right=right.astype(np.int32),
        value=value.astype(np.float32),
        cover=cover.astype(np.float32),
        intercept=np.array([intercept], np.float32),
    )

"""XGBoost's trees as a TreeEnsemble."""

import json

import numpy as np
from xgboost import Booster

from rangecast.sdm.forms.trees import LEAF, TreeEnsemble


def export_booster(booster: Booster, intercept: float, row_hessian: float = 1.0) -> TreeEnsemble:
    """Read XGBoost's documented JSON model, where a leaf's value is its `split_conditions`."""
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]

    def joined(key: str, dtype: type) -> np.ndarray:
        return np.array([number for tree in trees for number in tree[key]], dtype=dtype)

    sizes = [len(tree["left_children"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]]).astype(np.int32)
    offset = np.repeat(roots, sizes)
    left, right = joined("left_children", np.int32), joined("right_children", np.int32)
    condition, leaf = joined("split_conditions", np.float32), left == LEAF
    return TreeEnsemble(
        roots=roots,
        feature=joined("split_indices", np.int32),
        threshold=np.where(leaf, 0, condition),
        left=np.where(leaf, LEAF, left + offset),
        right=np.where(leaf, LEAF, right + offset),
        value=np.where(leaf, condition, 0),
        cover=joined("sum_hessian", np.float32) / np.float32(row_hessian),
        intercept=np.array([intercept], np.float32),
    )

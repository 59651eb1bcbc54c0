"""Exact Shapley values of a member made of trees."""

from functools import cache
from typing import Any

import numpy as np

from rangecast.arrays import Columns, Floats, Ints
from rangecast.sdm.explain.parts import EXACT, PREDICTION
from rangecast.sdm.forms.trees import LEAF, TreeEnsemble
from rangecast.sdm.recipes import FittedRecipe

# The kernel tells which way a row went by the sign of a share, so none may be 0.
_LEAST_SHARE = 1e-12
_SECONDS_PER_STEP = 2.5e-10


@cache
def _rules(most: int) -> Floats:
    """Gauss-Legendre points and weights from 0 to 1, for each number of points."""
    rules = np.zeros((most + 1, 2, most))
    for count in range(1, most + 1):
        points, weights = np.polynomial.legendre.leggauss(count)
        rules[count, :, :count] = (points + 1) / 2, weights / 2
    return rules


def _left_shares(trees: TreeEnsemble) -> Floats:
    """The share of each split's cover that goes left; half where it has none."""
    left, right = (trees.cover[side].clip(0).astype(float) for side in (trees.left, trees.right))
    shares = np.divide(left, left + right, out=np.full(len(left), 0.5), where=left + right > 0)
    return np.asarray(shares.clip(_LEAST_SHARE, 1 - _LEAST_SHARE))


class TreeValues:
    """A player that is not known follows both branches of its splits, weighted by their cover."""

    method = EXACT

    def __init__(self, recipe: FittedRecipe, trees: TreeEnsemble, owners: Ints, count: int) -> None:
        """`owners` holds each feature's place among the `count` players."""
        # Numba takes a third of a second to import, which reading a spec should not cost.
        from rangecast.sdm.explain.tree_kernel import trace_paths

        splits = trees.left != LEAF
        player, to_left = owners[trees.feature * splits].astype(np.int32), _left_shares(trees)
        level, distinct, earlier, passing, reach = trace_paths(
            player, trees.left, trees.right, to_left
        )
        points = (np.maximum.reduceat(distinct, trees.roots) + 1) // 2
        self._recipe, self._count = recipe, count
        self._arguments: tuple[Any, ...] = (
            *(trees.roots, points, trees.feature, trees.threshold, trees.left, trees.right),
            *(trees.value, player, to_left, earlier, passing),
            *(_rules(int(points.max(initial=1))), int(level.max(initial=1))),
        )
        self.scale = PREDICTION if trees.averaged[0] else "logit"
        self.base = float(trees.intercept[0] + reach[~splits] @ trees.value[~splits])
        steps = np.add.reduceat(splits, trees.roots, dtype=int) @ (points + 1)
        self.seconds_per_row = _SECONDS_PER_STEP * float(steps)

    def values(self, columns: Columns) -> Floats:
        from rangecast.sdm.explain.tree_kernel import add_values

        features = np.ascontiguousarray(self._recipe.matrix(columns).T)
        values = np.zeros((self._count, features.shape[1]))
        add_values(features, values, *self._arguments)
        return values.T

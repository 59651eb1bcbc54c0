"""The one form that all fitted tree learners share."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from rangecast.arrays import Bools, Floats, Ints

LEAF = -1


@dataclass(frozen=True)
class TreeEnsemble:
    """Trees whose leaves add up to a logit or, where `averaged`, to the prediction itself.

    The arrays hold the nodes of all trees. A row goes left where its feature is below the
    threshold. `cover` is the number of training rows that reached a node.
    """

    family: ClassVar[str] = "trees"

    roots: Ints
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    value: Floats
    cover: Floats
    intercept: Floats
    averaged: Bools = field(default_factory=lambda: np.array([False]))

    def predict(self, matrix: Floats) -> Floats:
        total = self.total(matrix)
        shares = total.clip(0, 1) if self.averaged[0] else 0.5 + 0.5 * np.tanh(total / 2)
        return np.asarray(shares, dtype=np.float32)

    def total(self, matrix: Floats) -> Floats:
        """The intercept plus each row's leaves."""
        # Numba takes a third of a second to import, which reading a spec should not cost.
        from rangecast.sdm.forms.tree_kernel import like_rows, sum_leaves

        cuts, starts, splits_below, nodes = self._binning
        columns = np.ascontiguousarray(matrix.T, dtype=np.float32)
        order = like_rows(columns, cuts, starts, splits_below)
        # Bytes fit four times as many cells into a vector instruction.
        kind = np.empty(0, np.uint8 if np.diff(starts).max(initial=0) <= 255 else np.uint32)
        leaves = sum_leaves(columns, order, cuts, starts, self.roots, nodes, self.value, kind)
        return np.asarray(leaves + self.intercept[0])

    @cached_property
    def _binning(self) -> tuple[Floats, Ints, Ints, NDArray[np.uint32]]:
        """The distinct cuts, where each feature's start, the splits before each, and the nodes."""
        splits = np.flatnonzero(self.left != LEAF)
        feature, threshold = self.feature[splits], self.threshold[splits]
        node_cut, cuts, starts = np.zeros(len(self.left), int), [np.empty(0, np.float32)], [0]
        for index in range(feature.max(initial=-1) + 1):
            own = np.flatnonzero(feature == index)
            distinct, place = np.unique(threshold[own], return_inverse=True)
            node_cut[splits[own]] = starts[-1] + place
            cuts.append(distinct)
            starts.append(starts[-1] + len(distinct))
        splits_below = np.append(0, np.bincount(node_cut[splits]).cumsum())
        nodes = np.column_stack([self.feature, node_cut, self.left, self.right]).astype(np.uint32)
        nodes[self.left == LEAF] = 0
        return np.concatenate(cuts), np.array(starts), splits_below, nodes

    def check(self, features: int) -> None:
        """Raise ValueError unless the kernel, which checks no index, can walk these arrays."""
        count = len(self.left)
        indices = (self.roots, self.feature, self.left, self.right)
        numbers = (self.threshold, self.value, self.cover, self.intercept)
        per_node = (self.feature, self.left, self.right, self.threshold, self.value, self.cover)
        if not (
            all(array.dtype == np.int32 and array.ndim == 1 for array in indices)
            and all(array.dtype == np.float32 and np.isfinite(array).all() for array in numbers)
            and all(array.shape == (count,) for array in per_node)
            and self.intercept.shape == self.averaged.shape == (1,)
        ):
            raise ValueError("the trees' arrays have the wrong types or lengths")
        splits = np.flatnonzero(self.left != LEAF)
        parents = np.tile(splits, 2)
        children = np.concatenate([self.left[splits], self.right[splits]])
        tree_of_child, tree_of_parent = np.searchsorted(self.roots, [children, parents], "right")
        if not (
            np.array_equal(np.sort(np.concatenate([self.roots, children])), np.arange(count))
            and (np.diff(self.roots) > 0).all()
            and (children > parents).all()
            and (tree_of_child == tree_of_parent).all()
            and ((self.feature[splits] >= 0) & (self.feature[splits] < features)).all()
        ):
            raise ValueError("the nodes do not form trees")

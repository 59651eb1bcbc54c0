"""The one form that all fitted tree learners share."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rangecast.arrays import Bools, Floats, Ints

LEAF = -1
# As many as a byte can number. Larger trees are quicker to walk than to apply split by split.
BYTE_LEAVES = 256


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
        from rangecast.sdm.tree_kernel import sum_leaves, walk_leaves

        if np.diff(self.roots, append=len(self.left)).max(initial=1) >= 2 * BYTE_LEAVES:
            rows = np.ascontiguousarray(matrix, dtype=np.float32)
            return np.asarray(walk_leaves(rows, self.roots, *self._steps) + self.intercept[0])
        cuts, cut_starts, node_bin = self._binning
        leaves = sum_leaves(
            np.ascontiguousarray(matrix.T, dtype=np.float32),
            *(cuts, cut_starts, self.roots, self.feature, node_bin, self.left, self.right),
            self.value.astype(float),
        )
        return np.asarray(leaves + self.intercept[0])

    @cached_property
    def _steps(self) -> tuple[NDArray[np.uint32], Floats]:
        splits = self.left != LEAF
        steps = np.column_stack([self.feature, self.left, self.right]) * splits[:, None]
        return steps.astype(np.uint32), np.where(splits, self.threshold, self.value)

    @cached_property
    def _binning(self) -> tuple[Floats, Ints, NDArray[Any]]:
        """Each feature's distinct cuts, and each node's place among them."""
        splits = self.left != LEAF
        node_bin = np.zeros(len(splits), np.int64)
        cuts = [np.empty(0, np.float32)]
        for feature in range(self.feature[splits].max(initial=-1) + 1):
            nodes = splits & (self.feature == feature)
            distinct, node_bin[nodes] = np.unique(self.threshold[nodes], return_inverse=True)
            cuts.append(distinct)
        # Bytes fit four times as many cells into a vector instruction.
        narrow = np.uint8 if max(map(len, cuts)) <= 255 else np.uint32
        starts = np.cumsum([len(distinct) for distinct in cuts])
        return np.concatenate(cuts), starts, node_bin.astype(narrow)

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

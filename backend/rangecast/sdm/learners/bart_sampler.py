"""One sweep of BART's Gibbs sampler (Chipman, George and McCulloch 2010), at unit variance.

A tree is a row of a heap: node 1 is the root, and node k's children are 2k and 2k + 1. Each
training row carries its leaf's number in a byte, so that a sum over a leaf is one branch-free loop
over all rows, which compiles to vector instructions and beats keeping lists of rows.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rangecast.arrays import Floats, Ints

Bytes = NDArray[np.uint8]
# The chance of proposing to split a leaf, and equally of undoing a split. Otherwise one is redrawn.
GROW = 0.3
UNIFORMS_PER_TREE = 5


@njit(nogil=True, cache=True, fastmath=True)
def _add(residual: Floats, leaf_of: Bytes, leaf: int, amount: float) -> float:
    """Add to a leaf's residuals, and return their sum."""
    here, step, total = np.uint8(leaf), np.float32(amount), np.float32(0)
    for i in range(len(residual)):
        inside = np.float32(leaf_of[i] == here)
        residual[i] += inside * step
        total += inside * residual[i]
    return float(total)


@njit(nogil=True, cache=True, fastmath=True)
def _right_side(
    residual: Floats, leaf_of: Bytes, first: int, last: int, column: Bytes, cut: int
) -> tuple[float, float]:
    """The count and the sum of those rows of two leaves that lie beyond a cut."""
    one, other, limit = np.uint8(first), np.uint8(last), np.uint8(cut)
    count, total = np.float32(0), np.float32(0)
    for i in range(len(residual)):
        goes = np.float32(((leaf_of[i] == one) | (leaf_of[i] == other)) & (column[i] > limit))
        count += goes
        total += goes * residual[i]
    return float(count), float(total)


@njit(nogil=True, cache=True)
def _move(leaf_of: Bytes, first: int, last: int, column: Bytes, cut: int, to: int) -> None:
    """Send the rows of two leaves to the leaf `to`, or beyond the cut to the next."""
    one, other, limit = np.uint8(first), np.uint8(last), np.uint8(cut)
    for i in range(len(leaf_of)):
        old, new = leaf_of[i], np.uint8(to + (column[i] > limit))
        leaf_of[i] = new if (old == one) | (old == other) else old


@njit(nogil=True, cache=True)
def _evidence(count: float, total: float, precision: float) -> float:
    """A leaf's log likelihood with its value integrated out, up to a constant."""
    return float(0.5 * (total * total / (precision + count) - np.log1p(count / precision)))


@njit(nogil=True, cache=True)
def sweep(
    bins: Bytes,
    cuts: int,
    residual: Floats,
    leaves_of: Bytes,
    features: Ints,
    limits: Ints,
    values: Floats,
    counts: Floats,
    split_odds: Floats,
    precision: float,
    uniform: Floats,
    normal: Floats,
) -> None:
    """Give each tree in turn one Metropolis–Hastings move and fresh leaf values, in place.

    `features` is −1 except at splits, where rows whose bin exceeds `limits` go right.
    `split_odds` is, for each node, the log of the prior's ratio with and without a split there.
    `precision` is that of the leaves' prior. `normal` must hold a number for each leaf and one
    more for each tree.
    """
    size, used = features.shape[1], 0
    nodes, sums = np.empty(size, np.int64), np.empty(size)
    # A twig is a split between two leaves.
    leaves, twigs = np.empty(size, np.int64), np.empty(size, np.int64)
    for tree in range(len(features)):
        leaf_of, feature, limit = leaves_of[tree], features[tree], limits[tree]
        value, count, u = values[tree], counts[tree], uniform[tree]
        nodes[0], listed, seen, n_leaves, n_twigs = 1, 1, 0, 0, 0
        while seen < listed:
            node = nodes[seen]
            seen += 1
            if feature[node] < 0:
                leaves[n_leaves] = node
                n_leaves += 1
                sums[node] = _add(residual, leaf_of, node, value[node])
                continue
            nodes[listed], nodes[listed + 1] = 2 * node, 2 * node + 1
            listed += 2
            if feature[2 * node] < 0 and feature[2 * node + 1] < 0:
                twigs[n_twigs] = node
                n_twigs += 1

        grows = n_leaves == 1 or u[0] < GROW
        node = leaves[int(u[1] * n_leaves)] if grows else twigs[int(u[1] * n_twigs)]
        left, right = 2 * node, 2 * node + 1
        first, last = (node, node) if grows else (left, right)
        if grows:
            now = _evidence(count[node], sums[node], precision)
        else:
            sums[node] = sums[left] + sums[right]
            now = _evidence(count[left], sums[left], precision)
            now += _evidence(count[right], sums[right], precision)

        if not grows and u[0] < 2 * GROW:
            back = (1.0 if node == 1 else GROW) / (n_leaves - 1)
            gain = _evidence(count[node], sums[node], precision) - now - split_odds[node]
            if u[4] < np.exp(gain) * back / (GROW / n_twigs):
                feature[node] = -1
                _move(leaf_of, first, last, bins[0], cuts, node)
        elif right < size:
            # The rule is drawn from its prior, which therefore cancels.
            f, low, high, child = int(u[2] * len(bins)), 0, cuts, node
            while child > 1:
                if feature[child // 2] == f and child % 2:
                    low = max(low, limit[child // 2] + 1)
                elif feature[child // 2] == f:
                    high = min(high, limit[child // 2])
                child //= 2
            cut = low + int(u[3] * (high - low))
            n, total = _right_side(residual, leaf_of, first, last, bins[f], cut)
            if low < high and 0 < n < count[node]:
                gain = _evidence(n, total, precision) - now
                gain += _evidence(count[node] - n, sums[node] - total, precision)
                if grows:
                    twigs_after = n_twigs + (node == 1 or feature[node ^ 1] >= 0)
                    forth = (1.0 if node == 1 else GROW) / n_leaves
                    gain += split_odds[node] + np.log(GROW / twigs_after / forth)
                if u[4] < np.exp(gain):
                    feature[node], limit[node] = f, cut
                    count[left], sums[left] = count[node] - n, sums[node] - total
                    count[right], sums[right] = n, total
                    _move(leaf_of, first, last, bins[f], cut, left)
                    if grows:
                        nodes[listed], nodes[listed + 1] = left, right
                        listed += 2

        for place in range(listed):
            node = nodes[place]
            if feature[node] < 0 and (node == 1 or feature[node // 2] >= 0):
                certainty = precision + count[node]
                value[node] = sums[node] / certainty + normal[used] / np.sqrt(certainty)
                used += 1
                _add(residual, leaf_of, node, -value[node])

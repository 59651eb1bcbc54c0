"""Growing one tree on predictors that are already binned to bytes.

Splits follow the weighted Gini rule. Nodes are split level by level, so a limit on leaves cuts a
tree off evenly. Only plain loops are used, as array expressions are slow to compile.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rangecast.arrays import Floats, Ints

# A node's columns: CUT is the last bin that goes left, and the right child follows the LEFT one.
FEATURE, CUT, LEFT, START, SIZE, DEPTH = range(6)


@njit(nogil=True, cache=True)
def grow_tree(
    bins: NDArray[np.uint8],
    weight: Floats,
    presence_weight: Floats,
    rows: Ints,
    uniform: Floats,
    tried: int,
    random_cuts: bool,
    min_leaf: int,
    max_depth: int,
    nodes: Ints,
    share: Floats,
) -> int:
    """Grow a tree on `rows`, which it reorders, and return its number of nodes.

    `bins` is features × rows, and `presence_weight` is `weight` with 0 for the zeros. It fills
    `nodes` and each one's `share` of presences, whose length limits the tree. All chance comes from
    `uniform`, which is read in a circle.
    """
    features = len(bins)
    order, spare = np.empty(features, np.int32), np.empty(len(rows), np.int32)
    for place in range(features):
        order[place] = place
    histogram, filled = np.zeros((256, 3)), np.empty(256, np.int32)
    nodes[0, START], nodes[0, SIZE], nodes[0, DEPTH] = 0, len(rows), 0
    node, count, drawn = -1, 1, 0
    while node + 1 < count:
        node += 1
        start, size = nodes[node, START], nodes[node, SIZE]
        here = rows[start : start + size]
        mass, present = 0.0, 0.0
        for row in here:
            mass += weight[row]
            present += presence_weight[row]
        mean = share[node] = present / mass
        nodes[node, FEATURE], nodes[node, CUT], nodes[node, LEFT] = 0, 0, -1
        if not 0 < present < mass or size < 2 * min_leaf:
            continue
        if nodes[node, DEPTH] >= max_depth or count + 2 > len(share):
            continue

        best, best_feature, best_cut, varied = -1.0, -1, 0, 0
        for place in range(features):
            if varied >= tried and best_feature >= 0:
                break
            drawn = drawn + 2 if drawn + 4 <= len(uniform) else 0
            other = place + int(uniform[drawn] * (features - place))
            order[place], order[other] = order[other], order[place]
            column = bins[order[place]]
            low, high = 255, 0
            for row in here:
                low, high = min(low, column[row]), max(high, column[row])
            if low == high:
                continue
            varied += 1
            left_size, left_mass, left_present = 0.0, 0.0, 0.0
            if random_cuts:
                cut = low + int(uniform[drawn + 1] * (high - low))
                for row in here:
                    goes = np.float64(column[row] <= cut)
                    left_size += goes
                    left_mass += goes * weight[row]
                    left_present += goes * presence_weight[row]
                if min(left_size, size - left_size) >= min_leaf:
                    gain = _gain(left_present, left_mass, mass, mean)
                    if gain > best:
                        best, best_feature, best_cut = gain, order[place], cut
                continue
            for row in here:
                histogram[column[row], 0] += 1
                histogram[column[row], 1] += weight[row]
                histogram[column[row], 2] += presence_weight[row]
            # Most nodes are small. Listing their bins first saves a mispredicted branch on each.
            previous, used = low, 0
            for b in range(low, high + 1):
                filled[used] = b
                used += histogram[b, 0] > 0
            for at in range(used):
                b = filled[at]
                if min(left_size, size - left_size) >= min_leaf:
                    gain = _gain(left_present, left_mass, mass, mean)
                    if gain > best:
                        # Halfway across the bins that no row of this node falls in.
                        best, best_feature, best_cut = gain, order[place], (previous + b - 1) // 2
                left_size += histogram[b, 0]
                left_mass += histogram[b, 1]
                left_present += histogram[b, 2]
                histogram[b, 0] = histogram[b, 1] = histogram[b, 2] = 0
                previous = b
        if best_feature < 0:
            continue

        column, lefts, rights = bins[best_feature], 0, 0
        for i in range(size):
            row = here[i]
            here[lefts] = spare[rights] = row
            lefts += column[row] <= best_cut
            rights = i + 1 - lefts
        for i in range(rights):
            here[lefts + i] = spare[i]
        nodes[node, FEATURE], nodes[node, CUT], nodes[node, LEFT] = best_feature, best_cut, count
        nodes[count, START], nodes[count, SIZE] = start, lefts
        nodes[count + 1, START], nodes[count + 1, SIZE] = start + lefts, rights
        nodes[count, DEPTH] = nodes[count + 1, DEPTH] = nodes[node, DEPTH] + 1
        count += 2
    return count


@njit(nogil=True, inline="always")
def _gain(left_present: float, left_mass: float, mass: float, mean: float) -> float:
    """Proportional, within a node, to the fall in Gini impurity."""
    excess = left_present - left_mass * mean
    return excess * excess / max(left_mass * (mass - left_mass), 1e-300)


@njit(nogil=True, cache=True)
def shrink(left: Ints, size: Ints, share: Floats, strength: float, shrunk: Floats) -> None:
    """Damp each step from a node of n rows to its child by n / (n + strength).

    This is hierarchical shrinkage. `shrunk` starts as a copy of `share`.
    """
    for node in range(len(left)):
        if left[node] >= 0:
            kept = size[node] / (size[node] + strength)
            for child in range(left[node], left[node] + 2):
                shrunk[child] = shrunk[node] + kept * (share[child] - share[node])

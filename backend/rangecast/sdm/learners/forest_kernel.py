"""Growing one tree on predictors that are already binned to bytes.

Splits follow the weighted Gini rule. Nodes are split level by level, so a limit on leaves cuts a
tree off evenly. Only plain loops are used, as array expressions are slow to compile and
slices count references. Unsigned indices spare Numba its check for negative ones.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rangecast.arrays import Floats, Ints

# A node's columns: CUT is the last bin that goes left, and the right child follows the LEFT one.
FEATURE, CUT, LEFT, START, SIZE, DEPTH = range(6)


@njit(nogil=True, cache=True, error_model="numpy")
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
    order, spare = np.empty(features, np.uint32), np.empty(len(rows), np.uint32)
    for place in range(features):
        order[place] = place
    histogram, filled = np.zeros((256, 3)), np.empty(256, np.uint32)
    # The rows of one node, and their weights and bins, side by side.
    here, codes = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    weights = np.zeros((len(rows), 2))
    nodes[0, START], nodes[0, SIZE], nodes[0, DEPTH] = 0, len(rows), 0
    node, count, drawn = -1, 1, 0
    while node + 1 < count:
        node += 1
        start, size = nodes[node, START], nodes[node, SIZE]
        mass, present = 0.0, 0.0
        for i in range(size):
            row = here[i] = np.uint32(rows[start + i])
            weights[i, 0], weights[i, 1] = weight[row], presence_weight[row]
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
            feature = order[other]
            order[other], order[place] = order[place], feature
            low, high = 255, 0
            for i in range(size):
                code = codes[i] = bins[feature, here[i]]
                low, high = min(low, code), max(high, code)
            if low == high:
                continue
            varied += 1
            left_size, left_mass, left_present = 0.0, 0.0, 0.0
            if random_cuts:
                cut = low + int(uniform[drawn + 1] * (high - low))
                for i in range(size):
                    goes = np.float64(codes[i] <= cut)
                    left_size += goes
                    left_mass += goes * weights[i, 0]
                    left_present += goes * weights[i, 1]
                if min_leaf <= left_size <= size - min_leaf:
                    gain = _gain(left_present, left_mass, mass, mean)
                    if gain > best:
                        best, best_feature, best_cut = gain, feature, cut
                continue
            for i in range(size):
                histogram[codes[i], 0] += 1
                histogram[codes[i], 1] += weights[i, 0]
                histogram[codes[i], 2] += weights[i, 1]
            # Most nodes are small. Listing their bins first saves a mispredicted branch on each.
            previous, used = low, 0
            for b in range(low, high + 1):
                filled[np.uint32(used)] = b
                used += histogram[np.uint32(b), 0] > 0
            for at in range(used):
                own = filled[at]
                if min_leaf <= left_size <= size - min_leaf:
                    gain = _gain(left_present, left_mass, mass, mean)
                    if gain > best:
                        # Halfway across the bins that no row of this node falls in.
                        best, best_feature, best_cut = gain, feature, (previous + own - 1) // 2
                left_size += histogram[own, 0]
                left_mass += histogram[own, 1]
                left_present += histogram[own, 2]
                histogram[own, 0] = histogram[own, 1] = histogram[own, 2] = 0
                previous = own
        if best_feature < 0:
            continue

        lefts, rights = 0, 0
        for i in range(size):
            row = rows[np.uint32(start + lefts)] = spare[np.uint32(rights)] = here[i]
            lefts += bins[np.uint32(best_feature), row] <= best_cut
            rights = i + 1 - lefts
        for i in range(rights):
            rows[np.uint32(start + lefts + i)] = spare[i]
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

"""Path-dependent Shapley values of trees, for a block of rows at a time.

Let each player be known with chance t. A player's Shapley value is the integral over t of how much
the expected prediction gains by knowing it (Owen's multilinear extension). That is a polynomial of
a degree below the number of players on a path, which a few Gauss-Legendre points integrate
exactly. At each point one pass down a tree gives the chance of reaching each split, and one pass up
the expected leaf below it. All rows do the same arithmetic, which compiles to vector instructions.
"""

import numpy as np
from numba import njit

from rangecast.arrays import Floats, Ints

BLOCK = 512
# Blocks are padded to a multiple of this, so that no row is left to a slower scalar loop.
_LANES = 64
# Float32 sums are moved into float64 after about this many splits.
_SPLITS_PER_SUM = 512


@njit(nogil=True, cache=True)
def trace_paths(
    player: Ints, left: Ints, right: Ints, to_left: Floats
) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """What lies above each node, given each split's player and the share that it sends left.

    That is: its level; how many players its path has; the level, from 1, of the last split by its
    own player, negative if the path went right there and 0 without one; the share of the cover
    that passes all splits by that player; and the share that passes all splits.
    """
    count = len(left)
    parent, level = np.full(count, -1, np.int32), np.zeros(count, np.int32)
    distinct, earlier = np.zeros(count, np.int32), np.zeros(count, np.int32)
    passing, reach = np.ones(count), np.ones(count)
    for node in range(count):
        if left[node] < 0:
            continue
        below, above = node, parent[node]
        while above >= 0 and player[above] != player[node]:
            below, above = above, parent[above]
        if above < 0:
            distinct[node] += 1
        elif left[above] == below:
            earlier[node], passing[node] = level[above] + 1, passing[above] * to_left[above]
        else:
            earlier[node], passing[node] = -level[above] - 1, passing[above] * (1 - to_left[above])
        for child, share in ((left[node], to_left[node]), (right[node], 1 - to_left[node])):
            parent[child], level[child] = node, level[node] + 1
            distinct[child], reach[child] = distinct[node], reach[node] * share
    return level, distinct, earlier, passing, reach


@njit(nogil=True, cache=True, fastmath={"contract"}, error_model="numpy")
def add_values(
    columns: Floats,
    values: Floats,
    roots: Ints,
    points: Ints,
    feature: Ints,
    threshold: Floats,
    left: Ints,
    right: Ints,
    value: Floats,
    player: Ints,
    to_left: Floats,
    earlier: Ints,
    passing: Floats,
    rules: Floats,
    levels: int,
) -> None:
    """Add to `values` (players × rows) for `columns` (features × rows).

    `rules[n]` holds the n points and weights of a quadrature; `points` gives each tree's n.
    """
    single, most = np.float32, rules.shape[2]
    block, sums = np.zeros((len(columns), BLOCK), single), np.zeros((len(values), BLOCK), single)
    # How much more of a row goes left once the split's player is known. It is 0 for a row that an
    # earlier split by that player has sent elsewhere. Row 0 stands for no earlier split.
    swing = np.ones((levels + 1, BLOCK), single)
    reached = np.ones((levels + 1, most, BLOCK), single)
    # The expected leaf of each level's left and right branch. The last entry stays 1, for leaves.
    expected = np.ones((2 * levels + 1, most, BLOCK), single)
    path, visits = np.empty(levels, np.int32), np.empty(levels, np.int32)

    for start in range(0, columns.shape[1], BLOCK):
        size = min(BLOCK, columns.shape[1] - start)
        lanes, unsummed = (size + _LANES - 1) // _LANES * _LANES, 0
        for f in range(len(columns)):
            for i in range(size):
                block[f, i] = columns[f, start + i]
        for tree in range(len(roots)):
            n = points[tree]
            level = 0 if n else -1
            path[0], visits[0] = roots[tree], 0
            while level >= 0:
                node, visit = path[level], visits[level]
                visits[level] += 1
                cover, here = passing[node], level + 1
                share, rest = single(to_left[node]), single(1 - to_left[node])
                if visit == 0:
                    f, cut, last = feature[node], threshold[node], abs(earlier[node])
                    side = single(-1 if earlier[node] < 0 else 1)
                    for i in range(lanes):
                        way = rest if block[f, i] < cut else -share
                        swing[here, i] = way if swing[last, i] * side > 0 else single(0)
                if visit < 2:
                    child = right[node] if visit else left[node]
                    if left[child] < 0:
                        continue
                    unknown = rest if visit else share
                    for q in range(n):
                        t = rules[n, 0, q]
                        known = single((-t if visit else t) / (cover + t * (1 - cover)))
                        for i in range(lanes):
                            onward = unknown + known * swing[here, i]
                            reached[here, q, i] = reached[level, q, i] * onward
                    level, path[here], visits[here] = here, child, 0
                    continue

                a, a_scale, b, b_scale = 2 * here, single(1), 2 * here + 1, single(1)
                if left[left[node]] < 0:
                    a, a_scale = 2 * levels, value[left[node]]
                if left[right[node]] < 0:
                    b, b_scale = 2 * levels, value[right[node]]
                own, slot = player[node], 2 * level + (level > 0 and visits[level - 1] == 2)
                for q in range(n):
                    t = rules[n, 0, q]
                    inverse = 1 / (cover + t * (1 - cover))
                    known = single(t * inverse)
                    slope = single(rules[n, 1, q] * cover * inverse * inverse)
                    for i in range(lanes):
                        on_right = expected[b, q, i] * b_scale
                        gap = expected[a, q, i] * a_scale - on_right
                        gain = gap * swing[here, i]
                        sums[own, i] += gain * slope * reached[level, q, i]
                        expected[slot, q, i] = on_right + gap * share + gain * known
                level, unsummed = level - 1, unsummed + 1
            if unsummed >= _SPLITS_PER_SUM or tree == len(roots) - 1:
                unsummed = 0
                for own in range(len(values)):
                    for i in range(size):
                        values[own, np.uint64(start + i)] += sums[own, i]
                        sums[own, i] = 0

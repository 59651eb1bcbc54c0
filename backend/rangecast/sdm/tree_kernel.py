"""Predicting many rows through many trees, a block of rows at a time.

Walking each row down each tree costs a mispredicted branch per level. Here every split is instead
applied to a whole block in one branch-free loop over bytes, which compiles to vector instructions.
Neighbouring cells are alike, so a split that sends the whole block one way costs nothing.
That work grows with the number of leaves, so the largest trees are walked after all.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rangecast.arrays import Floats, Ints

BLOCK = 1024
Narrow = NDArray[Any]


@njit(nogil=True, cache=True)
def sum_leaves(
    columns: Floats,
    cuts: Floats,
    cut_starts: Ints,
    roots: Ints,
    feature: Ints,
    node_bin: Narrow,
    left: Ints,
    right: Ints,
    value: Floats,
) -> Floats:
    """Sum each row's leaf values. `node_bin`'s type must also hold the index of a tree's leaf."""
    features, rows, narrow = len(cut_starts) - 1, columns.shape[1], node_bin.dtype
    total = np.empty(rows)
    bins = np.zeros((features, BLOCK), narrow)
    lowest, highest = np.empty(features, narrow), np.empty(features, narrow)
    # A row's slot names the branch it is on. Going left keeps it; going right takes a new one.
    slots = np.zeros(BLOCK, narrow)
    slot_node = np.empty(len(left), np.int32)
    slot_value = np.empty(len(left))
    sums = np.empty(BLOCK)

    for start in range(0, rows, BLOCK):
        size = min(BLOCK, rows - start)
        for f in range(features):
            values, row_bins = columns[f, start : start + size], bins[f]
            for i in range(size):
                row_bins[i] = 0
            for c in range(cut_starts[f], cut_starts[f + 1]):
                cut = cuts[c]
                for i in range(size):
                    row_bins[i] += values[i] >= cut
            low = high = row_bins[0]
            for i in range(size):
                low, high = min(low, row_bins[i]), max(high, row_bins[i])
            lowest[f], highest[f] = low, high

        shared = 0.0
        for i in range(BLOCK):
            sums[i] = 0.0
        for root in roots:
            slot_node[0], used, slot = root, 1, 0
            while slot < used:
                node = slot_node[slot]
                while left[node] >= 0:
                    f, limit = feature[node], node_bin[node]
                    if lowest[f] > limit:
                        node = right[node]
                        continue
                    if highest[f] > limit:
                        here, new = narrow.type(slot), narrow.type(used)
                        if used == 1:
                            for i in range(BLOCK):
                                slots[i] = bins[f, i] > limit
                        else:
                            for i in range(BLOCK):
                                moves = (slots[i] == here) & (bins[f, i] > limit)
                                slots[i] = max(slots[i], new if moves else narrow.type(0))
                        slot_node[used] = right[node]
                        used += 1
                    node = left[node]
                slot_value[slot] = value[node]
                slot += 1
            if used == 1:
                shared += slot_value[0]
            else:
                for i in range(BLOCK):
                    sums[i] += slot_value[slots[i]]
        for i in range(size):
            total[start + i] = sums[i] + shared
    return total


@njit(nogil=True, cache=True)
def walk_leaves(matrix: Floats, roots: Ints, steps: NDArray[np.uint32], numbers: Floats) -> Floats:
    """Sum the leaf values of each row of `matrix`.

    `steps` holds each node's feature, left child and right child, which are 0 in a leaf, and
    `numbers` its threshold or value. A block's rows take one step each in turn, so that no step
    waits for the one before.
    """
    total = np.zeros(len(matrix))
    at, moving = np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.uint32)
    for start in range(0, len(matrix), BLOCK):
        block, sums = matrix[start : start + BLOCK], total[start : start + BLOCK]
        for root in roots:
            for i in range(len(block)):
                at[i], moving[i] = root, i
            count = np.uint64(len(block) if steps[root, 1] else 0)
            while count:
                still = np.uint64(0)
                for place in range(count):
                    row = moving[place]
                    node = at[row]
                    goes_right = block[row, steps[node, 0]] >= numbers[node]
                    node = at[row] = steps[node, np.uint64(1) + np.uint64(goes_right)]
                    moving[still] = row
                    still += np.uint64(steps[node, 1] != 0)
                count = still
            for i in range(len(block)):
                sums[i] += numbers[at[i]]
    return total

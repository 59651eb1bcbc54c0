"""Predicting many rows through many trees, a block of rows at a time.

Walking each row down each tree costs a mispredicted branch per level. Here every split is instead
applied to a whole block in one branch-free loop over bytes, which compiles to vector instructions.
Rows are first sorted into blocks of like ones, as a split that sends a whole block one way costs
nothing. That work grows with the leaves that a block reaches, so past 256 its rows walk the rest.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rangecast.arrays import Floats, Ints

BLOCK = 1024
# The rows that choose how a group is halved.
_SAMPLE = 32
# Blocks that span at most this share of what all rows do gain nothing from sorting.
_ALIKE = 0.3
# As many as a byte can number.
_SLOTS = 256
# Trees share one look-up while a byte can number their leaves' combinations.
_COMBINATIONS = 256
Narrow = NDArray[Any]
Indices = NDArray[np.uint32]


@njit(nogil=True, cache=True)
def _cuts_reached(cuts: Floats, first: int, last: int, value: float | np.float32) -> int:
    """The index of the first of these cuts that lies above the value."""
    while first < last:
        middle = (first + last) // 2
        if cuts[middle] <= value:
            first = middle + 1
        else:
            last = middle
    return first


@njit(nogil=True, cache=True)
def _widest(
    columns: Floats, rows: Indices, cuts: Floats, cut_starts: Ints, splits_below: Ints
) -> tuple[int, int, float]:
    """The most splits within an SD of a feature's mean, with that feature and its mean."""
    most, best, middle = 0, 0, 0.0
    for f in range(len(cut_starts) - 1):
        total = squares = 0.0
        for i in range(_SAMPLE):
            # An uneven step, as rows may repeat a pattern.
            value = np.float64(columns[f, rows[int(i * 0.618034 % 1 * len(rows))]])
            total, squares = total + value, squares + value * value
        mean = total / _SAMPLE
        spread = np.sqrt(max(squares / _SAMPLE - mean * mean, 0.0))
        low = _cuts_reached(cuts, cut_starts[f], cut_starts[f + 1], mean - spread)
        high = _cuts_reached(cuts, low, cut_starts[f + 1], mean + spread)
        if splits_below[high] - splits_below[low] > most:
            most, best, middle = splits_below[high] - splits_below[low], f, mean
    return most, best, middle


@njit(nogil=True, cache=True)
def like_rows(columns: Floats, cuts: Floats, cut_starts: Ints, splits_below: Ints) -> Indices:
    """An order of the rows: they are halved again and again, where most splits would part them.

    It is empty where the blocks hold like rows as they are.
    """
    rows = columns.shape[1]
    order, spare = np.empty(rows, np.uint32), np.empty(rows + 1, np.uint32)
    for row in range(rows):
        order[row] = row
    if rows <= BLOCK:
        return order[:0]
    within = 0
    for i in range(8):
        start = rows // BLOCK * i // 8 * BLOCK
        within += _widest(columns, order[start : start + BLOCK], cuts, cut_starts, splits_below)[0]
    if within / 8 <= _ALIKE * _widest(columns, order, cuts, cut_starts, splits_below)[0]:
        return order[:0]
    pending = [(0, rows)]
    while pending:
        start, stop = pending.pop()
        if stop - start <= BLOCK:
            continue
        most, best, middle = _widest(columns, order[start:stop], cuts, cut_starts, splits_below)
        if not most:
            continue
        values, own = columns[best], order[start:stop]
        lower = upper = np.uint64(0)
        for row in own:
            below = np.uint64(values[row] < middle)
            own[lower] = spare[upper] = row
            lower, upper = lower + below, upper + (np.uint64(1) - below)
        for i in range(upper):
            own[lower + np.uint64(i)] = spare[i]
        # At the border of a block, so that none holds rows from two distant groups.
        blocks = min(max(1, (int(lower) + BLOCK // 2) // BLOCK), (stop - start - 1) // BLOCK)
        pending.append((start, start + blocks * BLOCK))
        pending.append((start + blocks * BLOCK, stop))
    return order


@njit(nogil=True, cache=True)
def _bin(
    values: Floats, cuts: Floats, first: int, last: int, counts: Ints, bins: Narrow
) -> tuple[int, int]:
    """Count each value's cuts, among those that part the block. Returns the span of these."""
    # Floats sort as these integers do, and only a minimum of integers is vectorised.
    bits = values.view(np.int32)
    least, most = np.int32(2**31 - 1), np.int32(-(2**31))
    for i in range(BLOCK):
        key = np.int32(bits[i] ^ ((bits[i] >> 31) & 0x7FFFFFFF))
        least, most = min(least, key), max(most, key)
    lowest = np.int32(least ^ ((least >> 31) & 0x7FFFFFFF)).view(np.float32)
    highest = np.int32(most ^ ((most >> 31) & 0x7FFFFFFF)).view(np.float32)
    # NaN, which goes left at every split, sorts to either end.
    gaps = lowest != lowest or highest != highest
    low = first if gaps else _cuts_reached(cuts, first, last, lowest)
    high = last if gaps else _cuts_reached(cuts, low, last, highest)
    for i in range(BLOCK):
        counts[i] = 0
    for at in range(low, high, 4):
        a, never = cuts[at], np.float32(np.nan)
        b = cuts[at + 1] if at + 1 < high else never
        c = cuts[at + 2] if at + 2 < high else never
        d = cuts[at + 3] if at + 3 < high else never
        for i in range(BLOCK):
            value = values[i]
            counts[i] += np.int32(value >= a) + (value >= b) + (value >= c) + (value >= d)
    for i in range(BLOCK):
        bins[i] = counts[i]
    return low, high


@njit(nogil=True, cache=True)
def _add_looked_up(sums: Floats, table: Floats, indices: Narrow) -> None:
    for i in range(BLOCK):
        sums[i] += table[indices[i]]


@njit(nogil=True, cache=True)
def _walk(at: Indices, moving: Indices, nodes: Indices, bins: Narrow, low: Indices) -> None:
    """Move each row from its node to a leaf.

    The rows take one step each in turn, so that no step waits for the one before.
    """
    count = np.uint64(0)
    for i in range(len(at)):
        moving[count] = i
        count += np.uint64(nodes[at[i], 2] != 0)
    while count:
        still = np.uint64(0)
        for place in range(count):
            row = moving[place]
            node = at[row]
            f = nodes[node, 0]
            goes_right = low[f] + bins[f, row] > nodes[node, 1]
            node = at[row] = nodes[node, np.uint64(2) + np.uint64(goes_right)]
            moving[still] = row
            still += np.uint64(nodes[node, 2] != 0)
        count = still


@njit(nogil=True, cache=True)
def sum_leaves(
    columns: Floats,
    order: Indices,
    cuts: Floats,
    cut_starts: Ints,
    roots: Ints,
    nodes: Indices,
    value: Floats,
    kind: Narrow,
) -> Floats:
    """Sum each row's leaf values.

    `nodes` holds each node's feature, index in `cuts`, left child and right child, which are 0 in
    a leaf. `kind`'s type can count a feature's cuts.
    """
    features, rows, narrow = len(cut_starts) - 1, columns.shape[1], kind.dtype
    total, sums, values = np.empty(rows), np.empty(BLOCK), np.empty(BLOCK, np.float32)
    bins, counts = np.zeros((features, BLOCK), narrow), np.empty(BLOCK, np.int32)
    low, high = np.empty(features, np.uint32), np.empty(features, np.uint32)
    # A row's slot names the branch it is on. Going left keeps it; going right takes a new one.
    slots, joint = np.zeros(BLOCK, np.uint8), np.zeros(BLOCK, np.uint8)
    slot_node, slot_value = np.empty(_SLOTS, np.uint32), np.empty(_SLOTS)
    slot_parent, slot_split = np.empty(_SLOTS, np.uint8), np.empty(_SLOTS, np.uint32)
    at, moving = np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.uint32)
    table, steps = np.empty(max(_COMBINATIONS, len(cuts) + 1)), np.zeros(len(cuts))

    for start in range(0, rows, BLOCK):
        own, size = order[start : start + BLOCK], min(BLOCK, rows - start)
        for f in range(features):
            if len(own):
                for i in range(size):
                    values[i] = columns[f, own[i]]
            else:
                for i in range(size):
                    values[i] = columns[f, np.uint64(start + i)]
            for i in range(size, BLOCK):
                values[i] = values[0]
            low[f], high[f] = _bin(values, cuts, cut_starts[f], cut_starts[f + 1], counts, bins[f])

        shared, combinations, table[0] = 0.0, 1, 0.0
        for i in range(BLOCK):
            sums[i], joint[i] = 0.0, 0
        for root in roots:
            slot_node[0], used, slot, unfinished = root, 1, 0, False
            while slot < used:
                node = slot_node[slot]
                while nodes[node, 2]:
                    f, cut = nodes[node, 0], nodes[node, 1]
                    if cut < low[f]:
                        node = nodes[node, 3]
                        continue
                    if cut < high[f]:
                        if used == _SLOTS:
                            unfinished = True
                            break
                        slot_parent[used], slot_split[used] = slot, node
                        slot_node[used] = nodes[node, 3]
                        used += 1
                    node = nodes[node, 2]
                slot_node[slot], slot_value[slot] = node, value[node]
                slot += 1
            if used <= 2:
                # What is left is a step along one feature, and all of those add up to one table.
                shared += slot_value[0]
                if used == 2:
                    steps[nodes[slot_split[1], 1]] += slot_value[1] - slot_value[0]
                continue

            for slot in range(1, used):
                f, here, new = nodes[slot_split[slot], 0], slot_parent[slot], np.uint8(slot)
                limit = narrow.type(nodes[slot_split[slot], 1] - low[f])
                if slot == 1:
                    for i in range(BLOCK):
                        slots[i] = bins[f, i] > limit
                else:
                    for i in range(BLOCK):
                        moves = (slots[i] == here) & (bins[f, i] > limit)
                        slots[i] = max(slots[i], new if moves else np.uint8(0))
            if unfinished:
                for i in range(size):
                    at[i] = slot_node[slots[i]]
                _walk(at[:size], moving, nodes, bins, low)
                for i in range(size):
                    sums[i] += value[at[i]]
                continue
            if combinations * used > _COMBINATIONS:
                _add_looked_up(sums, table, joint)
                combinations, table[0] = 1, 0.0
                for i in range(BLOCK):
                    joint[i] = 0
            for i in range(BLOCK):
                joint[i] += slots[i] * np.uint8(combinations)
            for slot in range(used - 1, -1, -1):
                for i in range(combinations):
                    table[np.uint64(slot * combinations + i)] = table[i] + slot_value[slot]
            combinations *= used
        _add_looked_up(sums, table, joint)

        for f in range(features):
            table[0], stepped = 0.0, False
            for i in range(high[f] - low[f]):
                stepped |= steps[low[f] + i] != 0
                table[i + 1], steps[low[f] + i] = table[i] + steps[low[f] + i], 0.0
            if stepped:
                _add_looked_up(sums, table, bins[f])
        for i in range(size):
            total[own[i] if len(own) else start + i] = sums[i] + shared
    return total

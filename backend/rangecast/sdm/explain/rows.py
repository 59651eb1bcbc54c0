"""Choosing a few rows that stand for many."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Columns, Floats, Ints, take

# Made-up rows are predicted about this many at a time, which bounds their memory.
ROWS_PER_CALL = 65_536
_CANDIDATES = 2000
# Fewer rows are balanced: 60 random ones can shift a partial dependence by 0.1.
_ENOUGH_AT_RANDOM = 100
# The prediction counts this many times a predictor, as it sets the base.
_PREDICTION_PULL = 10


def _evenly_by_weight(weight: Floats, count: int) -> Ints:
    """The rows found at `count` even steps through the summed weights."""
    sums = np.cumsum(weight, dtype=float)
    return np.asarray(np.searchsorted(sums, (np.arange(count) + 0.5) / count * sums[-1]))


def some_rows(
    reference: Columns, weight: Floats, count: int, seed: int = 0
) -> tuple[Columns, Floats]:
    """At most `count` distinct rows, drawn by weight, with the weights that they then have."""
    if len(weight) <= count:
        return reference, weight
    # Rows of one weight stay together, so that each class gets its share of the draws.
    order = np.lexsort((np.random.default_rng(seed).random(len(weight)), weight))
    if count < _ENOUGH_AT_RANDOM:
        columns = [values[order] for values in reference.values()]
        # The weight stands in for a prediction, to the same end.
        drawn = typical_rows(columns, weight[order], weight[order], count)
    else:
        drawn = _evenly_by_weight(weight[order], count)
    rows, times = np.unique(order[drawn], return_counts=True)
    return take(reference, rows), times.astype(float)


def typical_rows(columns: Sequence[Floats], prediction: Floats, weight: Floats, count: int) -> Ints:
    """Rows whose plain mean is near the weighted mean of all, in the prediction and in each
    column's rank and squared rank. A random few would shift a predictor's every value alike.

    Each in turn is exchanged for the row that brings the mean nearest.
    """
    pool = _evenly_by_weight(weight, _CANDIDATES)
    traits = [prediction[pool].astype(float)]
    for values in columns:
        ordered = np.sort(values[pool])
        places = np.searchsorted(ordered, values[pool]) + np.searchsorted(
            ordered, values[pool], "right"
        )
        rank = places / len(pool) - 1
        traits += [rank, rank**2]
    table = np.array(traits).T
    table = (table - table.mean(axis=0)) / table.std(axis=0).clip(1e-9)
    table[:, 0] *= _PREDICTION_PULL
    # Starting from an even spread, and never taking a row twice, keeps the choice varied.
    chosen = np.argsort(table[:, 0], kind="stable")[_evenly_by_weight(np.ones(len(pool)), count)]
    lengths, total = np.square(table).sum(axis=1), table[chosen].sum(axis=0)
    for turn in np.tile(np.arange(count), 2 if count < len(pool) // 2 else 0):
        total -= table[chosen[turn]]
        misses = lengths + 2 * (table @ total)
        misses[np.delete(chosen, turn)] = np.inf
        chosen[turn] = misses.argmin()
        total += table[chosen[turn]]
    return pool[chosen]

"""Summaries of one column that pass over its missing values."""

import numpy as np

from rangecast.arrays import Floats


def known(values: Floats) -> Floats:
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def median(values: Floats) -> float:
    if not len(values := known(values)):
        return 0.0
    # One partition is several times quicker than `np.median`, and every fit comes here.
    middle = len(values) // 2
    parted = np.partition(values, middle)
    below = parted[middle] if len(values) % 2 else parted[:middle].max()
    return (float(below) + float(parted[middle])) / 2


def commonest(values: Floats) -> float:
    codes, counts = np.unique(known(values), return_counts=True)
    return float(codes[counts.argmax()]) if len(codes) else 0.0


def extremes(values: Floats) -> tuple[float, float]:
    values = known(values)
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)


def is_constant(values: Floats) -> bool:
    low, high = extremes(values)
    return low == high


def mean_and_spread(values: Floats) -> tuple[float, float]:
    """The standard deviation, or 1 for a constant, so that it can always divide."""
    if is_constant(values := known(values)):
        return extremes(values)[0], 1.0
    return float(values.mean(dtype=float)), float(values.astype(float).std(ddof=1))


def without_gaps(columns: list[Floats]) -> Floats:
    """Float64 rows × columns with medians in the gaps, for a statistic that needs whole rows."""
    filled = [np.where(np.isnan(values), median(values), values) for values in columns]
    return np.array(filled, dtype=float).T


def standardised(values: Floats, centre_and_scale: tuple[float, float]) -> Floats:
    centre, scale = centre_and_scale
    return np.asarray((values.astype(float) - centre) / scale)

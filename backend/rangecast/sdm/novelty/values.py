"""The values of predictors that training saw."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Bools, Columns, Floats


def length(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))


def known(values: Floats) -> Floats:
    """Without the gaps. Infinity is one too, as it is for recipes."""
    return values[np.isfinite(values)]


def distinct(values: Floats) -> Floats:
    """In float32, so that a code is the same whichever way it was read."""
    return np.unique(known(values).astype(np.float32))


def unseen(values: Floats, seen: Sequence[float] | Floats) -> Bools:
    """Where there is a value, and it is none of these."""
    values = np.asarray(values, np.float32)
    return np.asarray(np.isfinite(values) & ~np.isin(values, np.asarray(seen, np.float32)))

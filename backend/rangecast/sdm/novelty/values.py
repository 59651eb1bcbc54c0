"""The values of one predictor that training saw."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Bools, Floats


def known(values: Floats) -> Floats:
    """Without the gaps. Infinity is one too, as it is for recipes."""
    return values[np.isfinite(values)]


def unseen(values: Floats, seen: Sequence[float] | Floats) -> Bools:
    """Where there is a value, and it is none of these."""
    values = np.asarray(values, np.float32)
    return np.asarray(np.isfinite(values) & ~np.isin(values, np.asarray(seen, np.float32)))

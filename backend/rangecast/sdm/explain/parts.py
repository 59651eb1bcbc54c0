"""What every way of working out Shapley values offers, and the scales that they add up on."""

from typing import Protocol

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.sdm.forms.basis import inverse_link

PREDICTION = "prediction"
EXACT = "exact"
RESCALED = "exact for each member, rescaled through the blend"
SAMPLED = "sampled"


class Part(Protocol):
    scale: str
    method: str
    base: float
    seconds_per_row: float

    def values(self, columns: Columns) -> Floats:
        """Float64 rows × players."""
        ...


def to_prediction(total: Floats, scale: str) -> Floats:
    if scale == PREDICTION:
        return np.asarray(np.clip(total, 0, 1), np.float32)
    return inverse_link(total, scale)

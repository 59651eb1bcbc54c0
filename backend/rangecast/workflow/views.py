"""A result as protect / don't protect, or as high / medium / low. Neither needs a refit."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rangecast.arrays import Floats
from rangecast.geo.cog import BYTE_NO_DATA
from rangecast.workflow.assessment import LEVELS, Thresholds
from rangecast.workflow.products import MapClass

PROTECT_CLASSES = [
    MapClass(value=0, label="Don't protect", colour="#d9d4c7"),
    MapClass(value=1, label="Protect", colour="#0b6e4f"),
]
GRADE_CLASSES = [
    MapClass(value=0, label="Low", colour="#d9d4c7"),
    MapClass(value=1, label="Medium", colour="#78c679"),
    MapClass(value=2, label="High", colour="#00502f"),
]
GRADES_REASON = (
    "Medium starts at the model's threshold, so medium and high together are the range. High "
    "holds the better half of the held-out presences in that range."
)
_LAST = len(LEVELS) - 1


def default_cuts(table: Thresholds) -> tuple[float, float]:
    """Where medium and high begin. `table` is `thresholds` of `assessment.json`."""
    found = np.nan_to_num(np.array(table.scores["sensitivity"], float))
    medium = min(int(np.searchsorted(LEVELS, np.float32(table.chosen), "right")) - 1, _LAST - 1)
    high = int(np.flatnonzero(found >= found[medium] / 2)[-1]) if found[medium] else 0
    return min(table.chosen, (_LAST - 1) / _LAST), max(high, medium + 1) / _LAST


def classify(values: Floats, cuts: Sequence[float]) -> NDArray[np.uint8]:
    """How many of the rising cuts each value reaches."""
    classes = np.searchsorted(np.array(cuts, np.float32), values, "right").astype(np.uint8)
    classes[np.isnan(values)] = BYTE_NO_DATA
    return classes

"""Where predictors leave their training range, and what that does to a prediction."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from rangecast.arrays import Columns, Floats, Ints, take
from rangecast.sdm.novelty.values import known, length


@dataclass(frozen=True)
class Clamp:
    """Classes and gaps are never outside, and are left as they are."""

    ranges: dict[str, tuple[float, float]]

    @classmethod
    def to(cls, training: Columns, categorical: Collection[str] = ()) -> Self:
        numeric = {name: known(own) for name, own in training.items() if name not in categorical}
        return cls({n: (float(v.min()), float(v.max())) for n, v in numeric.items() if len(v)})

    def outside(self, columns: Columns) -> Ints:
        """How many of each row's predictors lie beyond their range."""
        count = np.zeros(length(columns), np.int16)
        for name, (low, high) in self.ranges.items():
            values = columns[name]
            count += ((values < low) | (values > high)) & np.isfinite(values)
        return count

    def apply(self, columns: Columns) -> Columns:
        return columns | {
            name: np.where(np.isfinite(columns[name]), columns[name].clip(*ends), columns[name])
            for name, ends in self.ranges.items()
        }

    def effect(
        self, predict: Callable[[Columns], Floats], columns: Columns, prediction: Floats
    ) -> Floats:
        """`prediction` minus that from clamped predictors: what extrapolation adds."""
        difference = np.zeros_like(prediction)
        if len(rows := np.flatnonzero(self.outside(columns))):
            difference[rows] = prediction[rows] - predict(self.apply(take(columns, rows)))
        return difference

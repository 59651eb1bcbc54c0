"""The rows that a model is fitted to."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Bools, Columns, Floats, Ints, take
from rangecast.sdm.scored import Scored


@dataclass(frozen=True)
class Sample:
    """Presences and zeros with their predictors.

    `background` says that the zeros describe the landscape and are not surveyed absences.
    `weight` is 1, except that a background row weighs as much as the area it stands for.
    """

    columns: Columns
    categorical: frozenset[str]
    present: Bools
    weight: Floats
    background: bool

    def __len__(self) -> int:
        return len(self.present)

    def take(self, rows: Ints | Bools) -> "Sample":
        return replace(
            self,
            columns=take(self.columns, rows),
            present=self.present[rows],
            weight=self.weight[rows],
        )

    @property
    def presences(self) -> int:
        return int(self.present.sum())

    @property
    def loss_weight(self) -> Floats:
        """Weights for losses. The amount of background is arbitrary, so it counts for half."""
        if not self.background:
            return self.weight
        scale = self.weight[self.present].sum() / self.weight[~self.present].sum()
        return np.where(self.present, self.weight, self.weight * scale)


@dataclass(frozen=True)
class Landscape:
    """Cells that stand for a surveyed area, each beside the row nearest to it."""

    columns: Columns
    nearest: Ints

    def beside(self, rows: Ints, predict: Callable[[Columns], Floats]) -> Scored | None:
        if not (own := np.isin(self.nearest, rows)).any():
            return None
        weight = np.ones(own.sum())
        return Scored(weight == 0, predict(take(self.columns, own)), weight, weight)

"""Multivariate environmental similarity (MESS), and the most dissimilar predictor.

With f the share of reference values at or below x, a predictor scores 200·min(f, 1 − f); where f
is 0 or 1, it scores minus the distance beyond the range, as a percentage of the range. MESS is the
lowest score, skipping gaps. Classes and constants have no range: they score `FAMILIAR` if the
reference has the value and `NOVEL` if not.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from rangecast.arrays import Columns, Floats, Ints
from rangecast.sdm.novelty.values import distinct, known, length, unseen

FAMILIAR, NOVEL = 100.0, -100.0
NO_PREDICTOR = -1


@dataclass(frozen=True, eq=False)
class _Classes:
    seen: Floats

    def score(self, values: Floats, lowest: Floats) -> Floats:
        return np.where(unseen(values, self.seen), NOVEL, FAMILIAR)


@dataclass(frozen=True, eq=False)
class _Ranks:
    values: Floats
    scores: Floats
    """From each distinct value up to the next."""

    @classmethod
    def of(cls, reference: Floats) -> Self:
        values, counts = np.unique(known(reference), return_counts=True)
        shares = counts.cumsum()
        return cls(values, 200 * np.minimum(shares, shares[-1] - shares) / shares[-1])

    def score(self, values: Floats, lowest: Floats) -> Floats:
        """Within the range, exact only where it could be below `lowest`."""
        low, high, wide = float(self.values[0]), float(self.values[-1]), values.astype(float)
        score = 100 * np.minimum(wide - low, high - wide) / (high - low)
        # Searching is the main cost, and a row that is already novel needs none.
        rows = np.flatnonzero((score >= 0) & (lowest > 0))
        score[rows] = self.scores[self.values.searchsorted(values[rows], "right") - 1]
        return np.asarray(score)


@dataclass(frozen=True, eq=False)
class Similarity:
    names: list[str]
    _scales: dict[int, _Classes | _Ranks]

    @classmethod
    def to(cls, reference: Columns, categorical: Collection[str] = ()) -> Self:
        """A predictor that the reference has no value of is skipped."""
        scales: dict[int, _Classes | _Ranks] = {}
        for position, (name, values) in enumerate(reference.items()):
            if count := len(seen := distinct(values)):
                ranked = count > 1 and name not in categorical
                scales[position] = _Ranks.of(values) if ranked else _Classes(seen)
        return cls(list(reference), scales)

    def mess(self, columns: Columns) -> tuple[Floats, Ints]:
        """MESS, and the position in `names` of the first predictor to score that low.

        A row without any value has NaN and `NO_PREDICTOR`.
        """
        lowest = np.full(length(columns), np.inf)
        worst = np.full(len(lowest), NO_PREDICTOR, np.int16)
        for position, scale in self._scales.items():
            values = columns[self.names[position]]
            score = scale.score(values, lowest)
            lower = (score < lowest) & np.isfinite(values)
            np.copyto(lowest, score, where=lower)
            worst[lower] = position
        lowest[worst == NO_PREDICTOR] = np.nan
        return lowest, worst

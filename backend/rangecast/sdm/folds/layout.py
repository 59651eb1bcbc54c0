"""What is known of the rows that are to be divided."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.sdm.folds.matching import knndm_folds
from rangecast.sdm.samples.space import Space


@dataclass(frozen=True)
class Layout:
    present: Bools
    sites: Ints
    """Rows of one site never end up on both sides of a split."""
    background: bool = False
    space: Space | None = None
    tiles: Ints | None = None
    groups: Ints | None = None
    times: Floats | None = None
    environment: Floats | None = None
    """Rows × continuous predictors."""
    targets: Space | None = None
    """Some of the places that will be predicted."""

    def __len__(self) -> int:
        return len(self.present)

    def take(self, rows: Ints) -> "Layout":
        by_row = [f.name for f in fields(self) if f.name not in ("background", "targets")]
        return replace(
            self, **{n: own[rows] for n in by_row if (own := getattr(self, n)) is not None}
        )

    @property
    def is_record(self) -> Bools:
        """Whether somebody was there: a presence or a surveyed absence, but no background."""
        return self.present | (not self.background)

    @property
    def anchors(self) -> Ints:
        """The first record at each site."""
        rows = np.flatnonzero(self.is_record)
        return rows[np.sort(np.unique(self.sites[rows], return_index=True)[1])]

    @property
    def located(self) -> Space:
        if self.space is None:
            raise ValueError("These rows have no coordinates.")
        return self.space

    def owners(self) -> Ints:
        """For each row, the nearest of the anchors, by its place among them."""
        return self.located.nearest(self.located[self.anchors])[1]

    def matched_folds(self, count: int) -> Ints | None:
        """The anchors' kNNDM folds, if any. The search is slow and draws nothing, so it is kept."""
        if self.targets is not None and count not in self._matched:
            self._matched[count] = knndm_folds(self.located[self.anchors], self.targets, count)
        return self._matched.get(count)

    @cached_property
    def _matched(self) -> dict[int, Ints | None]:
        return {}

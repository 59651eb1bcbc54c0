"""The sites where other species of the same survey were recorded."""

from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Bools, Columns, Ints, take
from rangecast.sdm.samples.space import Space


@dataclass(frozen=True)
class Group:
    """Each site follows one row of the sample, so it trains only where that row does."""

    columns: Columns
    place: Columns
    species: Bools
    """Sites × the other species."""
    space: Space
    rows: Space
    """Where the sample's rows lie."""
    companion: Ints
    """The nearest of those rows within the site's block: a presence, if one is at the site."""
    same_site: Bools
    buffer_km: float | None = None

    def _only(self, sites: Bools | Ints) -> "Group":
        return replace(
            self,
            columns=take(self.columns, sites),
            place=take(self.place, sites),
            species=self.species[sites],
            space=self.space[sites],
            companion=self.companion[sites],
            same_site=self.same_site[sites],
        )

    def beside(self, rows: Ints | Bools) -> "Group":
        """For a sample of only these rows. A row that repeats brings its sites as often."""
        numbers, order = np.arange(len(self.rows))[rows], np.argsort(self.companion, kind="stable")
        followers = np.bincount(self.companion, minlength=len(self.rows))
        first, counts = (np.cumsum(followers) - followers)[numbers], followers[numbers]
        companion = np.repeat(np.arange(len(numbers)), counts)
        rank = np.arange(len(companion)) - (np.cumsum(counts) - counts)[companion]
        kept = self._only(order[first[companion] + rank])
        return replace(kept, rows=self.rows[numbers], companion=companion)

    def away_from(self, test: Ints) -> "Group":
        if not (self.buffer_km and len(test) and len(self.space)):
            return self
        return self._only(self.space.nearest(self.rows[test])[0] > self.buffer_km)

"""The sites where other species of the same survey were recorded."""

from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Bools, Columns, Ints, take
from rangecast.sdm.space import Space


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

    def _only(self, sites: Bools) -> "Group":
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
        """For a sample of only these rows."""
        numbers, renumbered = np.arange(len(self.rows))[rows], np.full(len(self.rows), -1)
        renumbered[numbers] = np.arange(len(numbers))
        companion = renumbered[self.companion]
        return replace(self, rows=self.rows[numbers], companion=companion)._only(companion >= 0)

    def away_from(self, test: Ints) -> "Group":
        if not (self.buffer_km and len(test) and len(self.space)):
            return self
        return self._only(self.space.nearest(self.rows[test])[0] > self.buffer_km)

"""Filling gaps from the most similar training rows."""

from collections.abc import Collection
from typing import Literal, Self

import numpy as np
from pydantic import PositiveInt, model_validator

from rangecast.arrays import Columns, Floats
from rangecast.sdm.recipes.statistics import standardised
from rangecast.sdm.recipes.transforms import Fill, Number, Scaling, Sources, Transform

MOST_DONORS = 1000


def _commonest_in_rows(codes: Floats) -> Floats:
    """The nearest neighbour's class wins a tie."""
    votes = np.array([(codes == own[:, None]).sum(axis=1) for own in codes.T])
    return np.asarray(codes[np.arange(len(codes)), votes.argmax(axis=0)])


class FillFromNeighbours(Transform):
    kind: Literal["neighbours"] = "neighbours"
    neighbours: PositiveInt
    centre_and_scale: dict[str, Scaling]
    """The columns on which distance is measured."""
    donors: dict[str, list[Number]]
    categorical: list[str]
    fallback: Fill
    """The columns to fill, with their values for a row that has nothing to measure."""
    fills = True

    @model_validator(mode="after")
    def _has_donors(self) -> Self:
        names = {*self.centre_and_scale, *self.fallback.values}
        counts = {len(self.donors.get(name, ())) for name in names}
        if len(counts) != 1 or not self.neighbours <= counts.pop() <= MOST_DONORS:
            raise ValueError("the rows to impute from are incomplete")
        return self

    def sources(self) -> Sources:
        return {name: [name, *self.centre_and_scale] for name in self.fallback.values}

    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        made = self.fallback.apply(columns, wanted)
        gaps = {name: gap for name in wanted if (gap := np.isnan(columns[name])).any()}
        if not (gaps and self.centre_and_scale):
            return made
        from scipy.spatial import KDTree

        rows = np.flatnonzero(np.any(list(gaps.values()), axis=0))
        donors = {name: np.array(values) for name, values in self.donors.items()}
        scalings = self.centre_and_scale.items()
        theirs = np.array([standardised(donors[name], own) for name, own in scalings]).T
        ours = np.array([standardised(columns[name][rows], own) for name, own in scalings]).T
        # Rows that lack the same columns are searched for together, on those that they have.
        measured = np.ascontiguousarray(~np.isnan(ours))
        patterns = measured.view(f"V{measured.shape[1]}").ravel()
        order = np.argsort(patterns, kind="stable")
        changes = np.flatnonzero(patterns[order][1:] != patterns[order][:-1]) + 1
        for alike in np.split(order, changes):
            if not (usable := measured[alike[0]]).any():
                continue
            tree = KDTree(theirs[:, usable], leafsize=32)
            nearest = tree.query(ours[np.ix_(alike, usable)], range(1, self.neighbours + 1))[1]
            for name, gap in gaps.items():
                if (own := gap[rows[alike]]).any():
                    given = donors[name][nearest[own]]
                    made[name][rows[alike[own]]] = (
                        _commonest_in_rows(given) if name in self.categorical else given.mean(1)
                    )
        return made

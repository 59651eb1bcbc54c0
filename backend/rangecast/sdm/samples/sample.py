"""The rows that a model is fitted to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rangecast.arrays import Bools, Columns, Floats, Ints, take
from rangecast.sdm.samples.group import Group
from rangecast.sdm.samples.targets import Amount, Observed, OneClass
from rangecast.sdm.scores.scored import Scored


def balanced(present: Bools, weight: Floats) -> Floats:
    """With the zeros scaled to weigh as much as the presences."""
    return np.where(present, weight, weight * (weight[present].sum() / weight[~present].sum()))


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
    place: Columns = field(default_factory=dict)
    """`EAST` and `NORTH` on a flat map of the study, if there are coordinates."""
    group: Group | None = None
    others: Bools | None = None
    """Rows × the group's other species, in a sample made by `among_group`."""
    area: Columns | None = None
    """Cells that stand for the study area, where the zeros are surveyed and so do not."""
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The names of classes, by code, where they have any."""
    amount: Floats | None = None
    """Or the class's code, where more than presence is modelled."""
    effort: Floats | None = None
    ids: Ints | None = None
    """Each row's place in the whole sample, for a learner that knows more of it."""
    judged: Bools | None = None
    """The rows that may score and cut a model, where the others are on another scale."""

    def __len__(self) -> int:
        return len(self.present)

    def take(self, rows: Ints | Bools) -> "Sample":
        return replace(
            self,
            columns=take(self.columns, rows),
            present=self.present[rows],
            weight=self.weight[rows],
            place=take(self.place, rows),
            group=self.group and self.group.beside(rows),
            others=None if self.others is None else self.others[rows],
            amount=None if self.amount is None else self.amount[rows],
            effort=None if self.effort is None else self.effort[rows],
            ids=None if self.ids is None else self.ids[rows],
            judged=None if self.judged is None else self.judged[rows],
        )

    def split(self, training: Ints, test: Ints) -> tuple["Sample", "Sample"]:
        """What is held out is held out for the other species too."""
        apart = replace(self, group=self.group and self.group.away_from(test))
        return apart.take(training), replace(self, group=None).take(test)

    @property
    def amounts(self) -> Floats:
        return self.present * 1.0 if self.amount is None else self.amount

    @property
    def efforts(self) -> Floats:
        return np.ones(len(self)) if self.effort is None else self.effort

    def fitted_to(self, target: Amount | OneClass | None) -> "Sample":
        if isinstance(target, OneClass):
            present = self.amounts == target.code
            # A class may lie wholly in the held-out blocks, and no learner fits one class.
            present[:1] ^= len(np.unique(present)) == 1
            return replace(self, present=present, amount=None, effort=None)
        if target is None or not target.only_positive:
            return self
        found = self.take(self.present)
        # Filters that ask about presence are asked about the larger amounts instead.
        return replace(found, present=found.amounts > np.median(found.amounts))

    def scored(
        self, prediction: Floats, loss_weight: Floats, target: Amount | OneClass | None = None
    ) -> Scored:
        if not isinstance(target, Amount):
            present = self.amounts == target.code if target else self.present
            return Scored(present, prediction, self.weight, loss_weight)
        weight = loss_weight * (self.present | (not target.only_positive))
        observed = Observed.of(target, self.amounts, self.efforts)
        return Scored(self.present, prediction, self.weight, weight, observed=observed)

    @property
    def inputs(self) -> Columns:
        """All that a model may ask for."""
        return self.columns | self.place

    @property
    def presences(self) -> int:
        return int(self.present.sum())

    @property
    def loss_weight(self) -> Floats:
        """Weights for losses. The amount of background is arbitrary, so it counts for half."""
        return balanced(self.present, self.weight) if self.background else self.weight

    def among_group(self) -> "Sample":
        """The presences, and as zeros the sites where only other species were recorded."""
        group, rows = self.group, np.flatnonzero(self.present)
        if group is None:
            raise ValueError("This sample has no other species.")
        shared = group.same_site & self.present[group.companion]
        others = np.zeros((len(rows), group.species.shape[1]), dtype=bool)
        others[np.searchsorted(rows, group.companion[shared])] = group.species[shared]
        count = len(rows) + int((~shared).sum())

        def joined(own: Columns, theirs: Columns) -> Columns:
            return {name: np.append(own[name][rows], theirs[name][~shared]) for name in own}

        return replace(
            self,
            columns=joined(self.columns, group.columns),
            place=joined(self.place, group.place),
            present=np.arange(count) < len(rows),
            weight=np.ones(count),
            group=None,
            others=np.concatenate([others, group.species[~shared]]),
        )

    def against_group(self) -> "Sample":
        """The presences, and as background every site of the group, their own included."""
        sites = self.among_group()
        rows = np.append(np.arange(sites.presences), np.arange(len(sites)))
        return replace(sites.take(rows), present=np.arange(len(rows)) < sites.presences)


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

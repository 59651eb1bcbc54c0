"""A model is recipes, learners and a threshold, fitted as one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rangecast.arrays import Columns, Floats
from rangecast.sdm.fitting.blending import Combination
from rangecast.sdm.learners.base import Fitted
from rangecast.sdm.recipes import FittedRecipe
from rangecast.sdm.samples.targets import Scale

# What has been worked out for one set of rows, by the identity of the recipe or the member.
Memo = dict[int, Floats]


@dataclass(frozen=True, eq=False)
class Member:
    label: str
    recipe: FittedRecipe
    learner: Fitted
    placed: bool = False
    """Whether it sees coordinates."""

    def matrix(self, columns: Columns, memo: Memo) -> Floats:
        if id(self.recipe) not in memo:
            memo[id(self.recipe)] = self.recipe.matrix(columns)
        return memo[id(self.recipe)]

    def predict(self, columns: Columns, memo: Memo) -> Floats:
        if id(self) not in memo:
            memo[id(self)] = self.learner.predict(self.matrix(columns, memo))
        return memo[id(self)]

    def members(self) -> Iterator["Member"]:
        yield self


@dataclass(frozen=True, eq=False)
class Blend:
    parts: Sequence["Member | Blend"]
    combination: Combination

    def predict(self, columns: Columns, memo: Memo) -> Floats:
        return self.combination.apply([part.predict(columns, memo) for part in self.parts])

    def members(self) -> Iterator[Member]:
        for part in self.parts:
            yield from part.members()


@dataclass(frozen=True, eq=False)
class Model:
    root: Member | Blend
    threshold: float
    scale: Scale | None = None
    """How its predictions are read as amounts, if they stand for any."""

    def values(self, columns: Columns) -> Floats:
        """As users are told them."""
        prediction = self.predict(columns)
        return self.scale.amount(prediction) if self.scale else prediction

    def predict(self, columns: Columns, memo: Memo | None = None) -> Floats:
        """Float32 from 0 to 1. Columns are found by name; models can share a memo for them."""
        return self.root.predict(columns, {} if memo is None else memo)

    @property
    def members(self) -> list[Member]:
        return list(self.root.members())

    @property
    def placed(self) -> bool:
        return any(member.placed for member in self.members)

    @property
    def dropped(self) -> dict[str, str]:
        return dropped_by_all([self])


def dropped_by_all(models: Sequence[Model]) -> dict[str, str]:
    """Why each predictor that no member uses was left out."""
    first, *others = (member.recipe.dropped for model in models for member in model.members)
    return {name: why for name, why in first.items() if all(name in own for own in others)}

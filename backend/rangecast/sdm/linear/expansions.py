"""Columns of a design that are weighted sums of terms, and the way back from them to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.basis import BasisModel, Term, term_values


@dataclass(frozen=True)
class Expansion:
    terms: Sequence[Term]
    mapping: Floats
    """Terms × columns."""

    @staticmethod
    def of(*terms: Term) -> "Expansion":
        """A column for each term."""
        return Expansion(terms, np.eye(len(terms)))

    @property
    def size(self) -> int:
        return int(self.mapping.shape[1])

    def columns(self, matrix: Floats) -> Floats:
        return np.asarray((self.mapping.T @ term_values(self.terms, matrix).T).T)

    def times(self, other: "Expansion") -> "Expansion":
        """Every product of a column of each, with this one's varying fastest."""
        terms = [mine + theirs for theirs, mine in product(other.terms, self.terms)]
        return Expansion(terms, np.kron(other.mapping, self.mapping))


INTERCEPT = Expansion.of(())


def design_of(expansions: Sequence[Expansion], matrix: Floats) -> Floats:
    """Their columns side by side, in float64."""
    by_feature = np.asfortranarray(matrix, np.float32)
    design = np.empty((len(matrix), sum(part.size for part in expansions)), order="F")
    for part, place in zip(expansions, places_of(expansions), strict=True):
        design[:, place] = part.columns(by_feature)
    return design


def places_of(expansions: Sequence[Expansion]) -> list[slice]:
    ends = np.cumsum([part.size for part in expansions]).tolist()
    return [slice(end - part.size, end) for part, end in zip(expansions, ends, strict=True)]


def model_of(
    expansions: Sequence[Expansion],
    coefficients: Floats,
    matrix: Floats,
    *,
    link: str = "logit",
    clamp: bool = True,
) -> BasisModel:
    """Given a coefficient for each column of their design, and the training rows."""
    sums: dict[Term, float] = {}
    for part, place in zip(expansions, places_of(expansions), strict=True):
        for term, value in zip(part.terms, part.mapping @ coefficients[place], strict=True):
            sums[term] = sums.get(term, 0.0) + value
    return BasisModel.of(list(sums), sums.values(), matrix, link=link, clamp=clamp)

"""Exact Shapley values of members that add up terms. Unknown players come from reference rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Columns, Floats, Ints
from rangecast.sdm.explain.parts import EXACT
from rangecast.sdm.forms.basis import LINKS, BasisModel, Term, term_values
from rangecast.sdm.forms.quadratic import Quadratic
from rangecast.sdm.recipes import FittedRecipe

_SECONDS_PER_TERM, _SECONDS_PER_PRODUCT = 1.2e-8, 2.5e-7


def quadratic_terms(learner: Quadratic, matrix: Floats) -> Floats:
    """Rows × features, which with the intercept add up to the logit."""
    z = learner.standardise(matrix).astype(float)
    return np.asarray(z * (learner.linear + z * learner.square))


class AdditiveValues:
    """Each term belongs to one player, and gives it the term's departure from its mean."""

    method = EXACT
    scale = "logit"

    def __init__(
        self,
        terms: Callable[[Columns], Floats],
        owned: Floats,
        intercept: float,
        reference: Columns,
        weight: Floats,
    ) -> None:
        """`terms` gives rows × terms; `owned` is terms × players; `weight` sums to 1."""
        self._terms, self._owned = terms, owned
        self._means = weight @ terms(reference)
        self.base = intercept + float(self._means.sum())
        self.seconds_per_row = _SECONDS_PER_TERM * len(owned)

    def values(self, columns: Columns) -> Floats:
        return np.asarray((self._terms(columns) - self._means) @ self._owned)


@dataclass(frozen=True)
class _Factor:
    """One side of a product, over the reference rows: ascending, with running sums."""

    ordered: Floats
    weights: Floats
    sums: Floats

    @classmethod
    def of(cls, values: Floats, weight: Floats) -> "_Factor":
        order = np.argsort(values)
        running = (np.append(0, np.cumsum(part[order])) for part in (weight, weight * values))
        return cls(values[order], *running)

    def mean_times(self, other: Floats, limits: Floats) -> Floats:
        """The mean of clip(other × this factor, *limits), for each of `other`."""
        if np.isinf(limits).all():
            return np.asarray(other * self.sums[-1])
        with np.errstate(over="ignore"):
            ends = limits[:, None] / np.where(other == 0, 1, other)
        first, last = np.searchsorted(self.ordered, [ends.min(axis=0), ends.max(axis=0)])
        # All products beyond a limit are clipped alike, so the furthest stands for them.
        below, above = (self.ordered[[0, -1], None] * other).clip(*limits)
        mean = below * self.weights[first] + above * (1 - self.weights[last])
        mean += other * (self.sums[last] - self.sums[first])
        return np.asarray(np.where(other == 0, below, mean))


def players_by_term(basis: BasisModel, owners: Ints) -> list[list[int]]:
    return [sorted({int(owners[piece.feature]) for piece in term}) for term in basis.terms]


class BasisValues(AdditiveValues):
    """For terms of at most two players.

    Of a term f(a, b), a gets ½ (f − mean f) + ½ (mean over b of f − mean over a of f).
    """

    def __init__(
        self,
        recipe: FittedRecipe,
        basis: BasisModel,
        owners: Ints,
        count: int,
        reference: Columns,
        weight: Floats,
    ) -> None:
        self._recipe, self._basis, self.scale = recipe, basis, LINKS[basis.link[0]]
        self._products: list[tuple[int, list[int]]] = []
        self._sides: list[Term] = []
        owned = np.zeros((len(basis.coefficients), count))
        pairs = zip(basis.terms, players_by_term(basis, owners), strict=True)
        for index, (term, own) in enumerate(pairs):
            owned[index, own] = 1 / len(own)
            if len(own) == 2:
                self._products.append((index, own))
                self._sides += [tuple(p for p in term if owners[p.feature] == one) for one in own]
        super().__init__(self._contributions, owned, float(basis.intercept[0]), reference, weight)
        self._factors = [_Factor.of(side, weight) for side in self._side_values(reference)]
        self.seconds_per_row += _SECONDS_PER_PRODUCT * len(self._products)

    def _contributions(self, columns: Columns) -> Floats:
        return self._basis.contributions(self._recipe.matrix(columns))

    def _side_values(self, columns: Columns) -> Floats:
        if not self._sides:
            return np.empty((0, 0))
        matrix = self._recipe.matrix(columns).clip(*self._basis.feature_range.T)
        return term_values(self._sides, matrix).T

    def values(self, columns: Columns) -> Floats:
        values, sides = super().values(columns), self._side_values(columns)
        for place, (term, (first, second)) in enumerate(self._products):
            a, b, limits = 2 * place, 2 * place + 1, self._basis.term_range[term]
            lead = self._factors[b].mean_times(sides[a], limits)
            lead -= self._factors[a].mean_times(sides[b], limits)
            lead *= self._basis.coefficients[term] / 2
            values[:, first] += lead
            values[:, second] -= lead
        return values

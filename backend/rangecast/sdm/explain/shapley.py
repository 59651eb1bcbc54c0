"""Shapley values: each predictor's part in how far a prediction lies from the usual one."""

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.sdm.explain.of_blends import BlendValues
from rangecast.sdm.explain.of_terms import (
    AdditiveValues,
    BasisValues,
    players_by_term,
    quadratic_terms,
)
from rangecast.sdm.explain.of_trees import TreeValues
from rangecast.sdm.explain.parts import Part, to_prediction
from rangecast.sdm.explain.players import PLACE, players, players_by_feature
from rangecast.sdm.explain.rows import some_rows
from rangecast.sdm.explain.sampled import SampledValues
from rangecast.sdm.fitting.blending import logit
from rangecast.sdm.fitting.model import Blend, Member, Model
from rangecast.sdm.forms.basis import BasisModel
from rangecast.sdm.forms.quadratic import Quadratic
from rangecast.sdm.forms.surfaces import Surface
from rangecast.sdm.forms.trees import TreeEnsemble

# Bounds the memory that a basis model's terms take.
_ROWS_AT_ONCE = 8192
_OF_AMOUNTS = {"log": "logarithmic", "log1p": "ln(1 + amount)", "plain": "original"}
_SECONDS_FOR_MEANS = 0.1
_SECONDS_PER_VALUE = 2e-8


class Explainer:
    """`base` plus the sum of a row's values is its prediction, on `scale`.

    `reference` holds training rows' inputs and `weight` their loss weights. `orders` and `seed`
    matter only where values are sampled. Nothing changes after construction, so threads can share
    one. `seconds_per_row` is a rough cost on one core, from the model's size and not from a clock.
    """

    def __init__(
        self,
        model: Model,
        reference: Columns,
        weight: Floats,
        *,
        orders: int | None = None,
        seed: int = 0,
    ) -> None:
        self.names = players(model, reference)
        weight = weight / weight.sum(dtype=float)
        self._part = _exact(model.root, self.names, reference, weight) or SampledValues(
            model, self.names, reference, weight, orders, seed
        )
        self.scale, self.method = self._part.scale, self._part.method
        self.base = self._part.base
        self.seconds_per_row = self._part.seconds_per_row + _SECONDS_PER_VALUE * len(self.names)
        self._amounts = model.scale
        if model.scale:
            self.scale = _OF_AMOUNTS[model.scale.link]
            self.base = model.scale.centre + model.scale.spread * self.base

    def values(self, columns: Columns) -> Floats:
        """Float64 rows × `names`."""
        values = np.empty((len(next(iter(columns.values()))), len(self.names)))
        for start in range(0, len(values), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            values[rows] = self._part.values({name: own[rows] for name, own in columns.items()})
        return values * self._amounts.spread if self._amounts else values

    def mean_sizes(self, reference: Columns, weight: Floats) -> dict[str, float]:
        """Each name's mean absolute value, over as many of these rows as take a moment."""
        count = int(np.clip(_SECONDS_FOR_MEANS / self.seconds_per_row, 20, 500))
        rows, weights = some_rows(reference, weight, count)
        sizes = np.average(abs(self.values(rows)), axis=0, weights=weights)
        return dict(zip(self.names, sizes.tolist(), strict=True))

    def to_prediction(self, total: Floats | float) -> Floats:
        """From `scale` to the model's own values. `total` includes the base."""
        if self._amounts:
            return self._amounts.unlinked(np.asarray(total))
        return to_prediction(np.asarray(total), self.scale)


def _exact(
    node: Member | Blend, names: list[str], reference: Columns, weight: Floats
) -> Part | None:
    if isinstance(node, Member):
        return _of_member(node, names, reference, weight)
    # A median or a vote is no sum of its parts.
    if node.combination.arithmetic not in ("mean", "logit"):
        return None
    parts = [part for one in node.parts if (part := _exact(one, names, reference, weight))]
    return BlendValues(node, parts) if len(parts) == len(node.parts) else None


def _of_member(member: Member, names: list[str], reference: Columns, weight: Floats) -> Part | None:
    recipe, learner = member.recipe, member.learner
    sources = players_by_feature(recipe)
    if not sources or any(len(own) != 1 for own in sources):
        return None
    owners, count = np.array([names.index(name) for (name,) in sources]), len(names)
    if isinstance(learner, TreeEnsemble):
        return TreeValues(recipe, learner, owners, count)
    if isinstance(learner, BasisModel):
        if any(len(own) > 2 for own in players_by_term(learner, owners)):
            return None
        return BasisValues(recipe, learner, owners, count, reference, weight)
    if isinstance(learner, Quadratic):

        def terms(columns: Columns) -> Floats:
            return quadratic_terms(learner, recipe.matrix(columns))

        intercept = float(learner.intercept[0])
        return AdditiveValues(terms, np.eye(count)[owners], intercept, reference, weight)
    if isinstance(learner, Surface):

        def surface(columns: Columns) -> Floats:
            return logit(member.predict(columns, {}))[:, None]

        return AdditiveValues(surface, np.eye(count)[[names.index(PLACE)]], 0, reference, weight)
    return None

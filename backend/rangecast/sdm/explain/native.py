"""The importance that can be read from a fitted model itself, without shuffling or refitting."""

from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.sdm.explain.of_terms import quadratic_terms
from rangecast.sdm.explain.players import players, players_by_feature
from rangecast.sdm.fitting.blending import logit
from rangecast.sdm.fitting.model import Blend, Member, Model
from rangecast.sdm.forms.basis import BasisModel
from rangecast.sdm.forms.posterior import Posterior
from rangecast.sdm.forms.quadratic import Quadratic
from rangecast.sdm.forms.surfaces import Surface
from rangecast.sdm.forms.trees import LEAF, TreeEnsemble
from rangecast.sdm.recipes.transforms import Rotate

GAIN, IMPURITY = "gain of splits", "decrease in impurity"
SPREAD, SPLITS, ONLY_PLACE = "spread of terms", "share of splits", "place alone"


@dataclass(frozen=True)
class NativeImportance:
    method: str
    percent: dict[str, float]
    """For every player. They sum to 100, unless the model is constant."""


def native_importance(model: Model, reference: Columns, weight: Floats) -> NativeImportance | None:
    """None if a member has no measure of its own, or only one of principal components."""
    names = players(model, reference)
    found = _shares(model.root, names, reference, weight)
    if found is None:
        return None
    methods, shares = found
    method = ", ".join(dict.fromkeys(methods))
    return NativeImportance(
        f"weighted over members: {method}" if len(methods) > 1 else method,
        dict(zip(names, (100 * shares).tolist(), strict=True)),
    )


def _shares(
    node: Member | Blend, names: list[str], reference: Columns, weight: Floats
) -> tuple[list[str], Floats] | None:
    """Each member's method, and each player's share."""
    if isinstance(node, Member):
        if (own := _amounts(node, names, reference, weight)) is None:
            return None
        methods, amounts = [own[0]], own[1]
    else:
        parts = [part for one in node.parts if (part := _shares(one, names, reference, weight))]
        if len(parts) < len(node.parts):
            return None
        methods = [method for labels, _ in parts for method in labels]
        amounts = _sway(node, reference, weight) @ np.array([shares for _, shares in parts])
    return methods, amounts / (amounts.sum() or 1)


def _sway(blend: Blend, reference: Columns, weight: Floats) -> Floats:
    """A part whose prediction hardly varies decides little, whatever its weight."""
    predicted = np.array([part.predict(reference, {}) for part in blend.parts], float)
    if blend.combination.arithmetic == "logit":
        predicted = logit(predicted, blend.combination.edge)
    spread = np.sqrt(np.diag(np.atleast_2d(np.cov(predicted, aweights=weight, ddof=0))))
    return np.asarray(spread * np.abs(blend.combination.weights))


def _amounts(
    member: Member, names: list[str], reference: Columns, weight: Floats
) -> tuple[str, Floats] | None:
    recipe, learner = member.recipe, member.learner
    if any(isinstance(transform, Rotate) for transform in recipe.transforms):
        return None
    # A recipe that leaves nothing still gives its learner one feature.
    sources = players_by_feature(recipe, fills=False) or [set()]

    def divided(owners: list[set[str]]) -> Floats:
        """Features or terms × players. A product is divided equally among its predictors."""
        shares = [[(name in own) / max(1, len(own)) for name in names] for own in owners]
        return np.array(shares).reshape(len(owners), len(names))

    def spread(terms: Floats, owners: list[set[str]]) -> tuple[str, Floats]:
        sums = terms @ divided(owners)
        squares = (sums - np.average(sums, axis=0, weights=weight)) ** 2
        return SPREAD, np.sqrt(np.average(squares, axis=0, weights=weight))

    if isinstance(learner, TreeEnsemble):
        gains = _gains(learner, len(sources)) @ divided(sources)
        return IMPURITY if learner.averaged[0] else GAIN, gains
    if isinstance(learner, Posterior):
        return SPLITS, np.bincount(learner.feature, minlength=len(sources)) @ divided(sources)
    if isinstance(learner, BasisModel):
        owners = [{n for piece in term for n in sources[piece.feature]} for term in learner.terms]
        return spread(learner.contributions(recipe.matrix(reference)), owners)
    if isinstance(learner, Quadratic):
        return spread(quadratic_terms(learner, recipe.matrix(reference)), sources)
    if isinstance(learner, Surface):
        return ONLY_PLACE, divided(sources)[learner.axes].sum(axis=0)
    return None


def _gains(trees: TreeEnsemble, features: int) -> Floats:
    """For each feature, the cover-weighted sum of squares of the leaves that its splits explain."""
    levels, nodes = [], trees.roots
    while len(splits := nodes[trees.left[nodes] != LEAF]):
        levels.append(splits)
        nodes = np.append(trees.left[splits], trees.right[splits])
    mean, gains = trees.value.astype(float), np.zeros(features)
    cover = trees.cover.astype(float).clip(1e-30)
    for splits in reversed(levels):
        left, right = trees.left[splits], trees.right[splits]
        share, gap = cover[left] / (cover[left] + cover[right]), mean[left] - mean[right]
        mean[splits] = mean[right] + share * gap
        gains += np.bincount(trees.feature[splits], share * cover[right] * gap**2, features)
    return gains

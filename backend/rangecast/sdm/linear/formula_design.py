"""From the terms of a formula to the columns of a design."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import log, prod

import numpy as np

from rangecast.arrays import Floats
from rangecast.errors import InputError, listing
from rangecast.sdm.forms.basis import LOG, LOG1P, SQRT, Piece, Term, term_values
from rangecast.sdm.learners.base import Training
from rangecast.sdm.linear.expansions import Expansion
from rangecast.sdm.linear.formulas import Effect, Variable, label, matched, parse
from rangecast.sdm.recipes.transforms import Bend, Rescale

MOST_COLUMNS = 500
# By function: its kind of piece, its scale, and what its argument must be.
_TRANSFORMS = {
    "log": (LOG, 1.0, "above 0"),
    "log10": (LOG, 1 / log(10), "above 0"),
    "log1p": (LOG1P, 1.0, "above −1"),
    "sqrt": (SQRT, 1.0, "0 or more"),
}


@dataclass(frozen=True)
class Block:
    """A term's columns, with one for every class of each factor in it."""

    expansion: Expansion
    labels: list[str]
    bases: list[set[Variable]]
    """For each column, the factors that are at their first class."""

    def coded(self, effect: Effect, earlier: Sequence[Effect]) -> list[int]:
        """The columns that R keeps: a factor loses its first class where its margin is fitted."""
        margins = [set(other) for other in ((), *earlier)]
        contrasted = {v for v in effect if any(set(effect) - {v} <= other for other in margins)}
        return [index for index, bases in enumerate(self.bases) if not bases & contrasted]


class Predictors:
    """The training rows' features, under the names that a formula knows them by."""

    def __init__(self, training: Training) -> None:
        self._training = training
        self.features: dict[str, list[int]] = {}
        for index, feature in enumerate(training.features):
            self.features.setdefault(feature.factor or feature.name, []).append(index)
        self._dropped: dict[str, str] = {}
        self._scalings: dict[str, tuple[float, float]] = {}
        self.bent: set[str] = set()
        """Those that the recipe has transformed beyond scaling."""
        if recipe := training.recipe:
            replaced = (name for name in recipe.inputs if name not in self.features)
            self._dropped = dict.fromkeys(replaced, "replaced by a recipe step") | recipe.dropped
            for transform in recipe.transforms:
                if isinstance(transform, Rescale):
                    for name, (centre, scale) in transform.centre_and_scale.items():
                        shift, unit = self._scalings.get(name, (0.0, 1.0))
                        self._scalings[name] = shift + unit * centre, unit * scale
                elif isinstance(transform, Bend):
                    self.bent.update(transform.curves)

    def is_factor(self, name: str) -> bool:
        return self._training.features[self.features[name][0]].factor is not None

    def levels(self, name: str) -> int:
        """How many distinct values it takes."""
        own = self.features[name]
        return len(own if self.is_factor(name) else np.unique(self._training.matrix[:, own]))

    def effects(self, formula: str) -> tuple[list[Effect], list[str]]:
        """Its terms without those of dropped predictors, and a note on each such predictor."""
        dropped = self._dropped
        # The stand-in feature of a model without predictors is not one to offer.
        names = [name for name in self.features if name != "\nconstant"]
        try:
            effects = parse(formula, names, lambda name: matched(name, [*names, *dropped]))
        except ValueError as error:
            raise InputError(f"With these predictors, {error}.") from None
        lost = dict.fromkeys(v.name for effect in effects for v in effect if v.name in dropped)
        notes = [
            f"The formula's terms in {listing([name])} were left out: {dropped[name]}."
            for name in lost
        ]
        return [effect for effect in effects if not any(v.name in lost for v in effect)], notes

    def blocks(self, effects: Sequence[Effect]) -> dict[Effect, Block]:
        variables = {v: self._variable(v) for effect in effects for v in effect}
        sizes = (prod(variables[v].expansion.size for v in effect) for effect in effects)
        if (size := sum(sizes)) > MOST_COLUMNS:
            raise InputError(
                f"The formula needs {size:,} columns, and the limit is {MOST_COLUMNS}. "
                "Remove interactions, or factors with many classes."
            )
        return {effect: reduce(_crossed, (variables[v] for v in effect)) for effect in effects}

    def _variable(self, variable: Variable) -> Block:
        own, text = self.features[variable.name], label((variable,))
        if not self.is_factor(variable.name):
            expansion = self._numeric(variable, own[0])
            numbered = [f"{text}{index + 1}" for index in range(expansion.size)]
            labels = numbered if variable.function in ("poly", "raw") else [text]
            return Block(expansion, labels, [set() for _ in labels])
        if variable.function:
            raise InputError(
                f"{listing([variable.name])} is categorical, so {text} has no meaning."
            )
        return Block(
            Expansion.of(*((Piece(index),) for index in own)),
            [self._training.features[index].label for index in own],
            [{variable} if index == own[0] else set() for index in own],
        )

    def _numeric(self, variable: Variable, feature: int) -> Expansion:
        values = self._training.matrix[:, feature]
        if variable.function == "poly":
            return _orthogonal(values, feature, variable.degree)
        # Undoing a recipe's scaling puts the coefficients in the predictor's own units.
        centre, scale = self._scalings.get(variable.name, (0.0, 1.0))
        if variable.name in self.bent:
            centre, scale = 0.0, 1.0
        if variable.function not in _TRANSFORMS:
            powers = range(
                1 if variable.function == "raw" else variable.degree, variable.degree + 1
            )
            piece = Piece(feature, origin=-centre / scale, scale=scale)
            return Expansion.of(*((piece._replace(power=power),) for power in powers))
        kind, factor, domain = _TRANSFORMS[variable.function]
        if (centre, scale) != (0, 1):
            raise InputError(f"{variable} needs unscaled values. Remove the recipe's scale step.")
        lowest = float(values.min()) + (kind == LOG1P)
        if lowest < 0 or (lowest == 0 and kind != SQRT):
            raise InputError(
                f"{variable} needs values that are {domain}, but the lowest is {values.min():g}. "
                "Change that term; log(x + 1) and sqrt(x) accept zeros."
            )
        return Expansion.of((Piece(feature, kind, scale=factor),))


def _crossed(first: Block, second: Block) -> Block:
    return Block(
        first.expansion.times(second.expansion),
        [f"{a}:{b}" for b, a in product(second.labels, first.labels)],
        [a | b for b, a in product(second.bases, first.bases)],
    )


def _orthogonal(values: Floats, feature: int, degree: int) -> Expansion:
    """R's `poly`: columns of length 1, each orthogonal to all lower powers."""
    degree = min(degree, len(np.unique(values)) - 1)
    centre, spread = float(values.mean(dtype=float)), float(values.std(dtype=float)) or 1

    def powers(column: int) -> list[Term]:
        piece = Piece(column, origin=centre, scale=1 / spread)
        return [(), *((piece._replace(power=power + 1),) for power in range(degree))]

    triangle = np.asarray(np.linalg.qr(term_values(powers(0), values[:, None]), "r"))
    mapping = np.linalg.inv(triangle) * np.sign(triangle.diagonal())
    return Expansion(powers(feature), mapping[:, 1:])

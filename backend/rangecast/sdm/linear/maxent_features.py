"""Maxent's candidate features and their penalties, as the maxnet package defines them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.basis import STEP, Piece, Term, term_values
from rangecast.sdm.linear.hinges import Hinges
from rangecast.sdm.linear.lasso import Candidates
from rangecast.sdm.samples.features import Feature

_KNOTS = 50
# By class: numbers of presences, and the constants to interpolate between.
_CONSTANTS = {
    "linear": ((0, 10, 30, 100), (1, 1, 0.2, 0.05)),
    "quadratic": ((0, 10, 17, 30, 100), (1.3, 0.8, 0.5, 0.25, 0.05)),
    "product": ((0, 10, 17, 30, 100), (2.6, 1.6, 0.9, 0.55, 0.05)),
    "hinge": ((0,), (0.5,)),
    "threshold": ((0, 100), (2, 1)),
    "category": ((0, 10, 17), (0.65, 0.5, 0.25)),
}
_POLYNOMIAL = ("linear", "quadratic", "product")


def automatic_classes(presences: int) -> str:
    return ("L", "LQ", "LQH", "LQHP")[np.searchsorted([10, 15, 80], presences, "right")]


@dataclass(frozen=True)
class _Class:
    name: str
    terms: list[Term]
    products: Callable[[Floats], Floats]
    run: int = 1
    """How many consecutive terms differ only in their knot."""


@dataclass(frozen=True)
class MaxentFeatures(Candidates):
    classes: list[str]
    ranges: Floats
    penalties: Floats
    """Per presence, at a multiplier of 1."""


def maxent_features(
    matrix: Floats, presences: Floats, features: Sequence[Feature], letters: str
) -> MaxentFeatures:
    """`matrix` holds all rows, and `presences` those that are presences."""
    classes = [one for one in _classes(matrix, features, letters) if one.terms]
    names = [one.name for one in classes]
    count, penalties = len(presences), [np.empty(0)]
    ranges: list[Floats] = [np.empty((0, 2))]
    for one in classes:
        table = one.name
        if one.name in _POLYNOMIAL:
            table = max(set(names) & set(_POLYNOMIAL), key=_POLYNOMIAL.index)
            ranges.append(_over(one.terms, matrix, lambda v: np.stack([v.min(0), v.max(0)], 1)))
        else:
            ranges.append(np.tile([0.0, 1.0], (len(one.terms), 1)))
        spread = _over(one.terms, presences, lambda values: values.std(0, ddof=int(count > 1)))
        least = 0.001 * np.ptp(ranges[-1], axis=1)
        if one.name == "hinge":
            least = np.maximum(least, 0.5 / count)
        elif one.name == "threshold":
            least[spread == 0] = 1
        constant = np.interp(count, *_CONSTANTS[table])
        penalties.append(np.maximum(least, spread * constant / np.sqrt(count)))
    leads = [index % one.run == 0 for one in classes for index in range(len(one.terms))]
    return MaxentFeatures(
        [term for one in classes for term in one.terms],
        lambda values: np.concatenate([[], *(one.products(values).ravel() for one in classes)]),
        np.cumsum(leads, dtype=int),
        [one.name for one in classes for _ in one.terms],
        np.concatenate(ranges),
        np.concatenate(penalties),
    )


def _over(terms: list[Term], matrix: Floats, summary: Callable[[Floats], Floats]) -> Floats:
    """Summarise the terms' values, few enough at a time to keep memory small."""
    size, by_feature = max(1, 2**21 // len(matrix)), np.asfortranarray(matrix)
    batches = (terms[start : start + size] for start in range(0, len(terms), size))
    return np.concatenate([summary(term_values(batch, by_feature)) for batch in batches])


def _classes(matrix: Floats, features: Sequence[Feature], letters: str) -> Iterator[_Class]:
    varies = np.ptp(matrix, axis=0) > 0
    marks = np.array([feature.factor is not None for feature in features])
    levels, numbers = (np.flatnonzero(varies & kind).tolist() for kind in (marks, ~marks))
    x, indicators = matrix.T[numbers].astype(float), matrix.T[levels].astype(float)
    if "L" in letters:
        yield _Class("linear", [(Piece(f),) for f in numbers], x.__matmul__)
    if "Q" in letters:
        squares: list[Term] = [(Piece(f, power=2),) for f in numbers]
        yield _Class("quadratic", squares, lambda values: np.einsum("fi,fi,i->f", x, x, values))
    if "P" in letters:
        pairs = np.triu_indices(len(numbers), 1)
        both: list[Term] = [(Piece(a), Piece(b)) for a, b in combinations(numbers, 2)]
        yield _Class("product", both, lambda values: ((x * values) @ x.T)[pairs])
    if "H" in letters and len(numbers):
        yield _hinges(numbers, Hinges(x, np.linspace(x.min(1), x.max(1), _KNOTS).T.copy()))
    if "T" in letters and len(numbers):
        # maxnet starts at the second of the inner knots.
        cuts = Hinges(x, np.linspace(x.min(1), x.max(1), _KNOTS + 2).T.copy())
        steps: list[Term] = [
            (Piece(f, STEP, origin=knot),)
            for f, knots in zip(numbers, cuts.knots, strict=True)
            for knot in knots[2:-1]
        ]
        yield _Class("threshold", steps, lambda values: cuts.sums(values)[0, :, 2:-1], _KNOTS - 1)
    yield _Class("category", [(Piece(f),) for f in levels], indicators.__matmul__)


def _hinges(numbers: list[int], hinges: Hinges) -> _Class:
    """For each feature, ramps from each knot to the maximum, then from the minimum to each."""
    knots = hinges.knots
    terms: list[Term] = []
    for f, own in zip(numbers, knots.tolist(), strict=True):
        terms += [(Piece.ramp(f, knot, own[-1]),) for knot in own[:-1]]
        terms += [(Piece.ramp(f, own[0], knot),) for knot in own[1:]]
    widths = np.hstack([knots[:, -1:] - knots[:, :-1], knots[:, 1:] - knots[:, :1]])

    def products(values: Floats) -> Floats:
        above = hinges.sums(values)[1]
        return np.asarray(np.hstack([above[:, :-1], above[:, :1] - above[:, 1:]]) / widths)

    return _Class("hinge", terms, products, _KNOTS - 1)

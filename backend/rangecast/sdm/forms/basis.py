"""The one form that all fitted basis-function learners share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from rangecast.arrays import Floats, Ints

# Stored models hold these numbers, and the positions in LINKS.
PLAIN, STEP, LOG, LOG1P, SQRT = range(5)
LINKS = ("logit", "probit", "cloglog")
MOST_POWER = 10


class Piece(NamedTuple):
    """clip((f(x) − origin) × scale, floor, ceiling) ** power, of one feature x.

    `kind` names f. A STEP is instead 1 where x ≥ origin, and 0 elsewhere.
    """

    feature: int
    kind: int = PLAIN
    power: int = 1
    origin: float = 0.0
    scale: float = 1.0
    floor: float = -inf
    ceiling: float = inf

    @classmethod
    def ramp(cls, feature: int, start: float, end: float, power: int = 1) -> Self:
        """0 up to `start`, and 1 from `end` on."""
        return cls(feature, PLAIN, power, start, 1 / (end - start), 0.0, 1.0)


Term: TypeAlias = tuple[Piece, ...]
"""A product of pieces. The empty one is the constant 1."""


def _packed(terms: Sequence[Term]) -> tuple[Ints, Ints, Floats]:
    table = np.array([piece for term in terms for piece in term], float).reshape(-1, 7)
    starts = np.cumsum([0, *map(len, terms)], dtype=np.int32)
    return starts, table[:, :3].astype(np.int32), table[:, 3:].copy()


def term_values(terms: Sequence[Term], matrix: Floats) -> Floats:
    """Float64 rows × terms, stored term by term. Nothing is clamped."""
    # Numba takes a third of a second to import, which reading a spec should not cost.
    from rangecast.sdm.forms.basis_kernel import each_term

    return each_term(np.ascontiguousarray(matrix.T, np.float32), *_packed(terms)).T


def _unbounded(count: int) -> Floats:
    return np.tile([-inf, inf], (count, 1))


@dataclass(frozen=True)
class BasisModel:
    """link⁻¹(intercept + Σ coefficient × term).

    Term t multiplies pieces `starts[t]` to `starts[t + 1]`; a row of `codes` and one of `shapes`
    make up a `Piece`. Features are first clipped to `feature_range`, and terms to `term_range`.
    Maxent's cloglog and logistic outputs are the cloglog and logit links, with its entropy and
    normaliser in the intercept.
    """

    family: ClassVar[str] = "basis"

    starts: Ints
    codes: Ints
    shapes: Floats
    coefficients: Floats
    term_range: Floats
    feature_range: Floats
    intercept: Floats
    link: Ints

    @classmethod
    def of(
        cls,
        terms: Sequence[Term],
        coefficients: Iterable[float],
        matrix: Floats,
        *,
        intercept: float = 0.0,
        link: str = "logit",
        clamp: bool = True,
        term_range: Floats | None = None,
    ) -> Self:
        """With `clamp`, features are held to their range in `matrix`, the training rows."""
        numbers = np.fromiter(coefficients, float)
        constant = np.array([not term for term in terms], bool)
        kept = np.flatnonzero(~constant & (numbers != 0))
        seen = np.column_stack([matrix.min(axis=0), matrix.max(axis=0)]).astype(float)
        return cls(
            *_packed([terms[index] for index in kept.tolist()]),
            numbers[kept],
            _unbounded(len(kept)) if term_range is None else term_range[kept],
            seen if clamp else _unbounded(len(seen)),
            np.array([intercept + numbers[constant].sum()]),
            np.array([LINKS.index(link)], np.int32),
        )

    @property
    def terms(self) -> list[Term]:
        rows = zip(self.codes.tolist(), self.shapes.tolist(), strict=True)
        pieces = [Piece(*codes, *shape) for codes, shape in rows]
        return [tuple(pieces[a:b]) for a, b in zip(self.starts, self.starts[1:], strict=False)]

    def contributions(self, matrix: Floats) -> Floats:
        """Rows × terms, which with the intercept add up to `linear`."""
        values = term_values(self.terms, matrix.clip(*self.feature_range.T))
        return np.asarray(values.clip(*self.term_range.T) * self.coefficients)

    def linear(self, matrix: Floats) -> Floats:
        """The prediction on the scale of the link."""
        from rangecast.sdm.forms.basis_kernel import sum_terms

        total = sum_terms(
            np.ascontiguousarray(matrix.T, np.float32),
            *(self.starts, self.codes, self.shapes),
            *(self.coefficients, self.term_range, self.feature_range),
        )
        return np.asarray(total + self.intercept[0])

    def predict(self, matrix: Floats) -> Floats:
        return inverse_link(self.linear(matrix), LINKS[self.link[0]])

    def check(self, features: int) -> None:
        """Raise ValueError unless the kernel, which checks no index, can use these arrays."""
        terms, pieces = self.coefficients.size, self.codes.size // 3
        layout = (
            (self.starts, np.int32, (terms + 1,)),
            (self.codes, np.int32, (pieces, 3)),
            (self.shapes, np.float64, (pieces, 4)),
            (self.coefficients, np.float64, (terms,)),
            (self.term_range, np.float64, (terms, 2)),
            (self.feature_range, np.float64, (features, 2)),
            (self.intercept, np.float64, (1,)),
            (self.link, np.int32, (1,)),
        )
        if not all(array.dtype == kind and array.shape == shape for array, kind, shape in layout):
            raise ValueError("the terms' arrays have the wrong types or lengths")
        ranges = np.concatenate([self.shapes[:, 2:], self.term_range, self.feature_range])
        numbers = (self.shapes[:, :2], self.coefficients, self.intercept)
        if not (
            self.starts[0] == 0
            and self.starts[-1] == pieces
            and (self.starts[1:] > self.starts[:-1]).all()
            and ((self.codes >= (0, 0, 1)) & (self.codes <= (features - 1, SQRT, MOST_POWER))).all()
            and 0 <= self.link[0] < len(LINKS)
            and all(np.isfinite(array).all() for array in numbers)
            and (ranges[:, 0] <= ranges[:, 1]).all()
        ):
            raise ValueError("the terms do not form a model")


def inverse_link(linear: Floats, link: str = "logit") -> Floats:
    """Float32 from 0 to 1. Terms that overflowed in opposite directions give 0."""
    bounded = np.fmin(np.fmax(linear, -80), 80).astype(np.float32)
    if link == "probit":
        from scipy.special import ndtr

        return np.asarray(ndtr(bounded), np.float32)
    shares = -np.expm1(-np.exp(bounded)) if link == "cloglog" else 1 / (1 + np.exp(-bounded))
    return np.asarray(shares, np.float32)

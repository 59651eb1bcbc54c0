"""Elastic-net logistic regression among more terms than would fit in memory.

Each proximal Newton step involves only the terms in use and a few that would most like to be, and
solves its quadratic exactly: coordinate descent crawls where terms are as alike as hinges.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.sdm.forms.basis import Term, term_values
from rangecast.sdm.linear.families import logit
from rangecast.sdm.linear.irls import gram

_CHUNK = 16_384
_NEWCOMERS = 30
_MOST_STEPS = 200
_DAMPING = 1e-10


@dataclass(frozen=True)
class Candidates:
    terms: Sequence[Term]
    products: Callable[[Floats], Floats]
    """Each term's sum of products with a value per row."""
    groups: Ints
    """Terms of a group are so alike that only one joins at a time."""


@dataclass(frozen=True)
class Sparse:
    intercept: float
    coefficients: Floats
    linear: Floats


def lasso(
    candidates: Candidates,
    matrix: Floats,
    present: Bools,
    weight: Floats,
    absolute: Floats,
    squared: Floats | float = 0.0,
    *,
    start: Sparse | None = None,
    tolerance: float = 1e-9,
) -> Sparse:
    """Minimise Σ absolute × |β| + ½ Σ squared × β² − log-likelihood, with a free intercept."""
    response, squared = present.astype(float), np.broadcast_to(squared, absolute.shape)
    chunks = [np.asfortranarray(matrix[at : at + _CHUNK]) for at in range(0, len(matrix), _CHUNK)]
    if start is None:
        odds = float(np.log((weight[present].sum() + 1e-9) / (weight[~present].sum() + 1e-9)))
        start = Sparse(odds, np.zeros(len(absolute)), np.full(len(matrix), odds))

    def cost(beta: Floats) -> float:
        return float(absolute @ np.abs(beta) + squared @ beta**2 / 2)

    fit, local = start, logit(start.linear, response)
    loss = weight @ local.deviance / 2 + cost(fit.coefficients)
    for _ in range(_MOST_STEPS):
        beta, residual = fit.coefficients, weight * local.score
        slopes = candidates.products(residual) - squared * beta
        used = _working_set(beta, slopes, absolute, candidates.groups)
        design = _Design([(), *(candidates.terms[index] for index in used)], chunks)
        curvature = design.gram(weight * local.information) + np.diag([0, *squared[used]])
        slope = np.append(0, slopes[used]) + residual.sum() * np.append(1, -design.centre[1:])
        step = _quadratic_step(
            curvature, slope, np.append(0, beta[used]), np.append(0, absolute[used])
        )
        change, before = design.times(step), loss
        for share in 0.5 ** np.arange(30):
            tried, linear = beta.copy(), fit.linear + share * change
            tried[used] += share * step[1:]
            there = logit(linear, response)
            if (lower := weight @ there.deviance / 2 + cost(tried)) <= loss:
                intercept = fit.intercept + share * (step[0] - design.centre @ step)
                fit, local, loss = Sparse(float(intercept), tried, linear), there, lower
                break
        if before - loss <= tolerance * before:
            break
    return fit


def _working_set(beta: Floats, slopes: Floats, absolute: Floats, groups: Ints) -> Ints:
    eager = np.flatnonzero((beta == 0) & (np.abs(slopes) > absolute * (1 + 1e-7)))
    eager = eager[np.argsort(absolute[eager] / np.abs(slopes[eager]), kind="stable")]
    leaders = np.sort(np.unique(groups[eager], return_index=True)[1])
    return np.append(np.flatnonzero(beta), eager[leaders[:_NEWCOMERS]])


class _Design:
    """The constant and some roughly centred terms. Only the first chunk of rows is kept."""

    def __init__(self, terms: list[Term], chunks: list[Floats]) -> None:
        self._terms, self._rest = terms, chunks[1:]
        self._first = term_values(terms, chunks[0])
        self.centre = np.append(0, self._first[:, 1:].mean(axis=0))
        self._first -= self.centre

    def _blocks(self) -> Iterator[Floats]:
        yield self._first
        for chunk in self._rest:
            block = term_values(self._terms, chunk)
            block -= self.centre
            yield block

    def gram(self, weight: Floats) -> Floats:
        weights = np.split(weight, range(_CHUNK, len(weight), _CHUNK))
        return np.asarray(sum(map(gram, self._blocks(), weights)))

    def times(self, coefficients: Floats) -> Floats:
        return np.concatenate([block @ coefficients for block in self._blocks()])


def _quadratic_step(curvature: Floats, slope: Floats, beta: Floats, absolute: Floats) -> Floats:
    """The d that minimises ½ dᵀHd − slope·d + Σ absolute × |β + d|, by an active-set method."""
    scale = np.sqrt(np.maximum(curvature.diagonal(), 1e-200))
    # Damped, so that dependent terms trade places until one of them reaches zero.
    unit = curvature / scale / scale[:, None] + _DAMPING * np.eye(len(scale))
    pull, cost, now = slope / scale, absolute / scale, beta * scale
    signs, free = np.sign(now), cost == 0
    for _ in range(10 * len(scale)):
        active = np.flatnonzero((signs != 0) | free)
        move = np.linalg.solve(unit[np.ix_(active, active)], (pull - cost * signs)[active])
        crossing = np.flatnonzero(((now[active] + move) * signs[active] < 0) & ~free[active])
        shares = -now[active[crossing]] / move[crossing]
        move *= shares.min(initial=1)
        now[active] += move
        pull -= unit[:, active] @ move
        if len(crossing):
            leaving = active[crossing[shares.argmin()]]
            now[leaving] = signs[leaving] = 0
            continue
        excess = np.abs(pull) - cost * (1 + 1e-7)
        excess[active] = 0
        if excess.max() <= 1e-10:
            break
        signs[excess.argmax()] = np.sign(pull[excess.argmax()])
    return np.asarray(now / scale - beta)

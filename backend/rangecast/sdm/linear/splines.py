"""Natural cubic splines of one feature, in columns that run from straight to wiggly."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.basis import Piece, Term
from rangecast.sdm.linear.expansions import Expansion
from rangecast.sdm.linear.irls import gram

# As a share of the range. Closer knots would make the roughness too uneven to compute with.
_LEAST_GAP = 1e-4


@dataclass(frozen=True)
class Spline(Expansion):
    """Columns that are uncorrelated, with mean 0 and variance 1 (Demmler and Reinsch's basis).

    The first is the straight line. Beyond the outer knots, all are flat.
    """

    roughness: Floats
    """∫f″² is proportional to Σ roughness × coefficient². It starts 0, 1, and rises."""


def knots_of(values: Floats, count: int) -> Floats:
    """At most `count` of the values, spread evenly through the distinct ones."""
    distinct = np.unique(values).astype(float)
    places = np.linspace(0, len(distinct) - 1, min(count, len(distinct))).round().astype(int)
    knots = distinct[places]
    return np.asarray(knots[np.diff(knots, prepend=-np.inf) > _LEAST_GAP * np.ptp(knots)])


def spline(matrix: Floats, feature: int, knots: int = 10, weight: Floats | None = None) -> Spline:
    """A column fewer than knots: just the line for two distinct values, and none for one."""
    values = matrix[:, feature : feature + 1]
    at = knots_of(values, knots)
    if len(at) < 2:
        return Spline([], np.zeros((0, 0)), np.zeros(0))
    mapping, penalty = _cardinal((at - at[0]) / (at[-1] - at[0]))

    def terms(column: int) -> list[Term]:
        ramps = [(Piece.ramp(column, a, b, p),) for a, b in pairwise(at) for p in (1, 2, 3)]
        return [(), *ramps]

    share = np.full(len(values), 1 / len(values)) if weight is None else weight / weight.sum()
    products = gram(Expansion(terms(0), mapping).columns(values), share)
    whiten = np.linalg.inv(np.linalg.cholesky(products + 1e-12 * np.eye(len(at)))).T
    # The constant and the line are set apart exactly, as they alone are not penalised.
    straight = np.linalg.solve(whiten, np.column_stack([np.ones(len(at)), at - at.mean()]))
    axes, signs = np.linalg.qr(straight, "complete")
    line, bends = whiten @ axes[:, 1:2] * np.sign(signs[1, 1]), whiten @ axes[:, 2:]
    roughness, turn = np.linalg.eigh(bends.T @ penalty @ bends)
    roughness = roughness.clip(1e-15 * roughness.max(initial=0))
    return Spline(
        terms(feature),
        mapping @ np.hstack([line, bends @ turn]),
        np.append(0, roughness / roughness[:1]),
    )


def _cardinal(knots: Floats) -> tuple[Floats, Floats]:
    """From a spline's values at its knots to the coefficients of its ramps, and to ∫f″²."""
    count, gap = len(knots), np.diff(knots)[:, None]
    rise = np.diff(np.eye(count), axis=0)
    kink = np.diff(rise / gap, axis=0)
    band = np.diag((gap[:-1, 0] + gap[1:, 0]) / 3)
    inner = np.arange(count - 3)
    band[inner, inner + 1] = band[inner + 1, inner] = gap[1:-1, 0] / 6
    curvature = np.zeros((count, count))
    curvature[1:-1] = np.linalg.solve(band, kink)
    square, cube = gap**2 * curvature[:-1] / 2, gap**2 * np.diff(curvature, axis=0) / 6
    ramps = np.stack([rise - square - cube, square, cube], axis=1).reshape(-1, count)
    return np.vstack([np.eye(1, count), ramps]), kink.T @ curvature[1:-1]

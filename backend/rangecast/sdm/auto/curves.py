"""The smooth members: penalised logistic curves, fitted together or one predictor at a time."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import ConfigDict

from rangecast.arrays import Floats
from rangecast.sdm.forms.basis import Piece
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.linear.expansions import INTERCEPT, Expansion, design_of, model_of
from rangecast.sdm.linear.irls import irls
from rangecast.sdm.linear.splines import spline
from rangecast.sdm.samples.sample import balanced

_MOST_ROWS, _QUICK_ROWS = 2000, 700
"""Of each class."""
_TOLERANCE = 1e-4
_KNOTS = 5
# With more predictors than this, curves are parabolas, as the cost grows with columns squared.
_MOST_SPLINES = 40
Terms = list[tuple[Expansion, Floats]]
"""Columns, each with how heavily it is penalised."""


def _balanced_rows(training: Training) -> Training:
    """A bounded sample whose classes each weigh the root of the rarer one's size.

    Records are not independent, so the evidence is taken to grow more slowly than their number.
    """
    random = np.random.default_rng(training.seed)
    most = _QUICK_ROWS if training.quick else _MOST_ROWS
    classes = np.flatnonzero(training.present), np.flatnonzero(~training.present)
    rows = np.concatenate([random.permutation(one)[:most] for one in classes])
    present = training.present[rows]
    weight = balanced(present, training.weight[rows].astype(float))
    weight *= 2 * min(map(len, classes)) ** 0.5 / weight.sum()
    return replace(training, matrix=training.matrix[rows], present=present, weight=weight)


def _by_predictor(rows: Training, knots: int, smoothing: float = 0.0) -> list[Terms]:
    """Standardised splines, or parabolas without knots. A factor's classes stay together."""
    terms: dict[str, Terms] = {}
    for index, (feature, values) in enumerate(zip(rows.features, rows.matrix.T, strict=True)):
        if not np.ptp(values):
            continue
        centre = float(np.average(values, weights=rows.weight))
        spread = float(np.average((values.astype(float) - centre) ** 2, weights=rows.weight) ** 0.5)
        if feature.factor:
            own = Expansion.of((Piece(index, origin=centre),)), np.array([0.25])
        elif knots:
            curve = spline(rows.matrix, index, knots, rows.weight)
            own = curve, 1 + smoothing * curve.roughness
        else:
            line = Piece(index, origin=centre, scale=1 / spread)
            own = Expansion.of((line,), (line._replace(power=2),)), np.array([1.0, 4.0])
        terms.setdefault(feature.factor or feature.name, []).append(own)
    return list(terms.values())


def _solved(terms: Terms, rows: Training, ridge: float) -> tuple[Floats, Floats]:
    """The coefficients, led by the intercept, and the rows' logits."""
    design = design_of([INTERCEPT, *(expansion for expansion, _ in terms)], rows.matrix)
    penalty = ridge * np.concatenate([[0], *(weights for _, weights in terms)])
    solution = irls(design, rows.present, rows.weight, penalty, tolerance=_TOLERANCE)
    return solution.coefficients, solution.linear


class Curves(Learner):
    """An additive model of ridge-penalised splines, with both classes weighing the same."""

    model_config = ConfigDict(title="Smooth curves")
    calibrated = False
    name: Literal["curves"] = "curves"
    smoothing: float = 1.0
    """How heavily bends are penalised, on top of the ridge."""

    def fit(self, training: Training) -> Fit:
        rows = _balanced_rows(training)
        few = sum(not feature.factor for feature in rows.features) <= _MOST_SPLINES
        predictors = _by_predictor(rows, _KNOTS if few else 0, self.smoothing)
        terms = [term for own in predictors for term in own]
        coefficients, _ = _solved(terms, rows, ridge=1.0)
        expansions = [INTERCEPT, *(expansion for expansion, _ in terms)]
        return Fit(model_of(expansions, coefficients, rows.matrix))


class SmallModels(Learner):
    """A logistic parabola for each predictor alone, with the logits added up.

    Their sum counts correlated predictors many times and their mean dilutes the few that matter,
    so it is divided by the root of their number.
    """

    model_config = ConfigDict(title="Small models")
    calibrated = False
    name: Literal["small_models"] = "small_models"

    def fit(self, training: Training) -> Fit:
        rows = _balanced_rows(training)
        predictors = _by_predictor(rows, knots=0)
        share = 1 / max(1, len(predictors)) ** 0.5
        expansions, coefficients, total = [], [], np.zeros(len(rows.present))
        for terms in predictors:
            own, logits = _solved(terms, rows, ridge=0.1)
            expansions += [INTERCEPT, *(expansion for expansion, _ in terms)]
            coefficients.append(share * own)
            total += share * logits
        # The shift that puts 0.5 back where presences are as dense as on average.
        shift = irls(np.ones((len(total), 1)), rows.present, rows.weight, offset=total).coefficients
        everything = np.concatenate([shift, *coefficients])
        return Fit(model_of([INTERCEPT, *expansions], everything, rows.matrix))

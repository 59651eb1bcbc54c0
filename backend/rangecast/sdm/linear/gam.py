"""Additive models, smoothed by Fellner and Schall's update (Wood & Fasiolo 2017)."""

from dataclasses import replace
from typing import Any

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.forms.basis import Piece
from rangecast.sdm.learners.base import Fit, Training
from rangecast.sdm.linear.expansions import INTERCEPT, Expansion, design_of, model_of, places_of
from rangecast.sdm.linear.irls import WEAK_RIDGE, Solution, inverse, irls
from rangecast.sdm.linear.likelihood import Likelihood, likelihood_of
from rangecast.sdm.linear.splines import Spline, spline
from rangecast.sdm.listing import Listing, Row

_QUICK_BACKGROUND = 2000
_MOST_ROUNDS = 40
_UPDATES_PER_ROUND = 5
_STIFFEST = 1e7


def fit_gam(training: Training, knots: int, shrink: bool) -> Fit:
    rows = training.with_less_background(_QUICK_BACKGROUND) if training.quick else training
    weight = rows.loss_weight
    parts = [INTERCEPT] + [
        Expansion.of((Piece(index),))
        if feature.factor
        else spline(rows.matrix, index, knots, weight)
        for index, feature in enumerate(rows.features)
    ]
    design, places = design_of(parts, rows.matrix), places_of(parts)
    # Each column's penalty is its shape times its group's strength. Group 0 keeps a weak one.
    shape, group = np.ones(design.shape[1]), np.zeros(design.shape[1], int)
    shape[0] = 0
    for index, (part, place) in enumerate(zip(parts, places, strict=True)):
        if isinstance(part, Spline):
            bends = part.roughness > 0
            shape[place] = np.where(bends, part.roughness, 1)
            group[place] = np.where(bends, 2 * index, (2 * index - 1) * shrink)
    strength = np.append(WEAK_RIDGE, np.full(group.max(), 5.0))

    def pilot(likelihood: Likelihood) -> tuple[Floats, float]:
        return _solve(design, likelihood, weight, shape * strength[group]).linear, design.shape[
            1
        ] / 2

    likelihood = likelihood_of(replace(rows, quick=True), "logit", pilot)
    # Penalties are in the logit's units, and a Gaussian response has its own.
    shape /= likelihood.scale.spread**2 if likelihood.scale else 1
    fit = _solve(
        design, likelihood, weight, shape * strength[group], most_steps=50 if rows.observed else 3
    )
    for done in range(_MOST_ROUNDS):
        training.progress(done / _MOST_ROUNDS)
        slope = (weight * likelihood.family(fit.linear, likelihood.response).score) @ design
        target = slope + fit.information @ fit.coefficients
        for _ in range(_UPDATES_PER_ROUND):
            strength = _updated(strength, shape, group, fit.information, target)
        penalty, before = shape * strength[group], fit.deviance
        fit = _solve(design, likelihood, weight, penalty, start=fit.coefficients, most_steps=1)
        if abs(fit.deviance - before) < (1e-3 if rows.quick else 2e-5) * (before + 1):
            break
    fit = _solve(design, likelihood, weight, penalty, start=fit.coefficients, tolerance=1e-6)

    freedom = 1 - inverse(fit.information + np.diag(penalty)).diagonal() * penalty
    totals: dict[tuple[str, str], float] = {}
    for feature, part, place in zip(rows.features, parts[1:], places[1:], strict=True):
        kind = "factor" if feature.factor else "smooth" if part.size > 1 else "linear"
        key = feature.factor or feature.label, kind
        totals[key] = totals.get(key, 0) + float(freedom[place].sum())
    table: list[Row] = [
        {"Predictor": name, "Term": kind, "Effective degrees of freedom": round(total, 2)}
        for (name, kind), total in totals.items()
    ]
    null = _solve(design[:, :1], likelihood, weight, 0).deviance
    caption = (
        "A smooth with 1 degree of freedom is a straight line. The model has "
        f"{freedom.sum():.1f} in all, and explains {1 - fit.deviance / null:.1%} of the "
        "training deviance."
    )
    listing = Listing(id="gam_terms", title="Smooth terms", caption=caption, rows=table)
    return Fit(likelihood.stored(model_of(parts, fit.coefficients, training.matrix)), [listing])


def _solve(
    design: Floats, likelihood: Likelihood, weight: Floats, penalty: Floats | float, **more: Any
) -> Solution:
    own: dict[str, Any] = {"family": likelihood.family, "offset": likelihood.offset}
    if likelihood.scale:
        # From 0, the way to large counts is too long to find.
        own["start"] = np.append(likelihood.scale.centre, np.zeros(design.shape[1] - 1))
    return irls(design, likelihood.response, weight, penalty, **own | more)


def _updated(
    strength: Floats, shape: Floats, group: Ints, information: Floats, target: Floats
) -> Floats:
    """One step towards the REML estimate: each group's degrees of freedom over its roughness."""
    penalty = shape * strength[group]
    covariance = inverse(information + np.diag(penalty))
    freedom = np.bincount(group, 1 - covariance.diagonal() * penalty)
    roughness = np.bincount(group, shape * (covariance @ target) ** 2)
    estimates = ((freedom + 1e-12) / (roughness + 1e-20)).clip(WEAK_RIDGE, _STIFFEST)
    return np.append(WEAK_RIDGE, estimates[1:])

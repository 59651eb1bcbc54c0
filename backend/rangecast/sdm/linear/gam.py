"""Additive logistic models, smoothed by Fellner and Schall's update (Wood & Fasiolo 2017)."""

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.basis import Piece
from rangecast.sdm.learners.base import Fit, Training
from rangecast.sdm.linear.expansions import INTERCEPT, Expansion, design_of, model_of, places_of
from rangecast.sdm.linear.families import logit
from rangecast.sdm.linear.irls import WEAK_RIDGE, inverse, irls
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

    fit = irls(design, rows.present, weight, shape * strength[group], most_steps=3)
    for done in range(_MOST_ROUNDS):
        training.progress(done / _MOST_ROUNDS)
        slope = (weight * logit(fit.linear, rows.present * 1.0).score) @ design
        target = slope + fit.information @ fit.coefficients
        for _ in range(_UPDATES_PER_ROUND):
            strength = _updated(strength, shape, group, fit.information, target)
        penalty, before = shape * strength[group], fit.deviance
        fit = irls(design, rows.present, weight, penalty, start=fit.coefficients, most_steps=1)
        if abs(fit.deviance - before) < (1e-3 if rows.quick else 2e-5) * (before + 1):
            break
    fit = irls(design, rows.present, weight, penalty, start=fit.coefficients, tolerance=1e-6)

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
    null = irls(design[:, :1], rows.present, weight).deviance
    caption = (
        "A smooth with 1 degree of freedom is a straight line. The model has "
        f"{freedom.sum():.1f} in all, and explains {1 - fit.deviance / null:.1%} of the "
        "training deviance."
    )
    listing = Listing(id="gam_terms", title="Smooth terms", caption=caption, rows=table)
    return Fit(model_of(parts, fit.coefficients, training.matrix), [listing])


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

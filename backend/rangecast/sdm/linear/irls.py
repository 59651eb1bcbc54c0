"""Penalised iteratively reweighted least squares."""

from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Bools, Floats
from rangecast.sdm.linear.families import Family, logit

# A normal prior with a standard deviation of 5 logits. It keeps separated classes finite.
WEAK_RIDGE = 1 / 25
_CHUNK = 2048
_MOST_HALVINGS = 30
_LONG_STEP = 10


def gram(design: Floats, weight: Floats) -> Floats:
    """XᵀWX, a chunk of rows at a time so that the design is never copied whole."""
    total, root = np.zeros((design.shape[1],) * 2), np.sqrt(weight)[:, None]
    for start in range(0, len(design), _CHUNK):
        scaled = design[start : start + _CHUNK] * root[start : start + _CHUNK]
        total += scaled.T @ scaled
    return total


def solve(curvature: Floats, right: Floats) -> Floats:
    """For a symmetric matrix that may be badly scaled, or singular by a hair."""
    scale = 1 / np.sqrt(np.maximum(curvature.diagonal(), 1e-200))
    unit = curvature * scale * scale[:, None] + 1e-13 * np.eye(len(scale))
    return np.asarray((np.linalg.solve(unit, (right.T * scale).T).T * scale).T)


def inverse(curvature: Floats) -> Floats:
    return solve(curvature, np.eye(len(curvature)))


@dataclass(frozen=True)
class Solution:
    coefficients: Floats
    linear: Floats
    deviance: float
    information: Floats
    """XᵀWX without the penalty, at the start of the last step."""


def irls(
    design: Floats,
    response: Floats | Bools,
    weight: Floats,
    penalty: Floats | float = 0.0,
    *,
    family: Family = logit,
    offset: Floats | float = 0.0,
    start: Floats | None = None,
    tolerance: float = 1e-8,
    most_steps: int = 50,
) -> Solution:
    """Minimise deviance + βᵀPβ. `penalty` is P or its diagonal; `design` holds any intercept.

    A step that does not help is halved, so the result is finite and no worse than `start`.
    """
    size, observed = design.shape[1], np.asarray(response, float)
    ridge = np.asarray(penalty) if np.ndim(penalty) == 2 else np.eye(size) * penalty
    coefficients = np.zeros(size) if start is None else start
    linear = design @ coefficients + offset
    local = family(linear, observed)
    loss = weight @ local.deviance + coefficients @ ridge @ coefficients

    def penalised(step: Floats, change: Floats) -> float:
        tried = coefficients + step
        return float(weight @ family(linear + change, observed).deviance + tried @ ridge @ tried)

    for _ in range(most_steps):
        information = gram(design, weight * local.information)
        slope = (weight * local.score) @ design - ridge @ coefficients
        step = solve(information + ridge, slope)
        converged = bool(step @ slope <= tolerance * (loss + 0.1))
        change = design @ step
        # Large counts gain even from a vast overshoot, from which there is no way back.
        for _ in range(2 * _MOST_HALVINGS):
            short = np.abs(change).max() < _LONG_STEP
            if short or penalised(step, change) < penalised(step / 2, change / 2):
                break
            step, change = step / 2, change / 2
        for _ in range(_MOST_HALVINGS):
            tried, there = coefficients + step, family(linear + change, observed)
            lower = weight @ there.deviance + tried @ ridge @ tried
            if lower <= loss * (1 + 1e-14):
                coefficients, linear, local, loss = tried, linear + change, there, lower
                break
            step, change = step / 2, change / 2
        else:
            break
        if converged:
            break
    return Solution(coefficients, linear, float(weight @ local.deviance), information)

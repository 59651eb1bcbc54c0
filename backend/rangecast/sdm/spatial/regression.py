"""How much of a term to add, judged by what it says of each site without that site."""

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.linear import families
from rangecast.sdm.spatial.residuals import Unexplained

_MOST_STEPS = 20


def family_of(rows: Unexplained) -> families.Family:
    if rows.target is None:
        return families.logit
    if rows.normal:
        return families.gaussian(float(np.var(rows.response - rows.offset)) or 1)
    mean = np.exp(rows.offset)
    excess = ((rows.response - mean) ** 2 - mean).sum() / (mean @ mean)
    return families.negative_binomial(1 / excess if excess > 0 else np.inf)


def regressed(rows: Unexplained, family: families.Family, columns: Floats) -> tuple[Floats, float]:
    """The slopes, and the deviance that the first column gains beyond the second."""

    def fitted(own: Floats) -> tuple[Floats, float]:
        slopes = np.zeros(own.shape[1])
        for _ in range(_MOST_STEPS):
            local = family(rows.offset + own @ slopes, rows.response)
            curvature = (own.T * local.information) @ own
            ridge = np.diag(1e-6 * curvature.diagonal() + 1e-12)
            step = np.linalg.solve(curvature + ridge, local.score @ own)
            if step @ curvature @ step < 1e-6:
                break
            # Far from the optimum, a whole step on a log or logit scale overshoots.
            slopes += step if rows.normal else step / max(1, np.abs(own @ step).max() / 2)
        return slopes, float(local.deviance.sum())

    slopes, deviance = fitted(columns)
    return slopes, max(0, fitted(columns[:, 1:])[1] - deviance)

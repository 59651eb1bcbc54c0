"""Each kind of source's likelihood, with the observed curvature that Laplace's method needs."""

import numpy as np
from scipy.special import gammaln

from rangecast.arrays import Floats
from rangecast.sdm.integrated.form import log_chance_of_zero
from rangecast.sdm.integrated.sources import Source
from rangecast.sdm.linear.families import Local, cloglog, logit


def likelihood(source: Source, linear: Floats, spread: float) -> Local:
    """`linear` includes the log of exposure. The deviance is −2 log-likelihood, up to a constant.

    `spread` is the SD of a continuous response, or for counts the coefficient of variation of
    their gamma-distributed rates: 0 is Poisson.
    """
    response = source.response
    if source.kind == "continuous":
        error, precision = response - linear, np.full(len(linear), spread**-2)
        return Local(precision * error**2 + 2 * np.log(spread), precision * error, precision)
    if source.logit:
        return logit(linear, response)
    if source.kind == "presence_absence":
        deviance, score, _ = cloglog(linear, response)
        return Local(deviance, score, (score * (score + np.expm1(linear.clip(max=20)))).clip(0))
    return _counts(linear.clip(-200, 200), response, spread, source.truncated)


def _counts(linear: Floats, count: Floats, spread: float, truncated: bool) -> Local:
    mean = np.exp(linear)
    log_zero, damping = log_chance_of_zero(mean, spread), 1 / (1 + spread**2 * mean)
    log_chance = count * linear + log_zero
    if spread:
        size = spread**-2
        log_chance += gammaln(count + size) - gammaln(size) - count * np.log(size + mean)
    score, information = (count - mean) * damping, (1 + spread**2 * count) * mean * damping**2
    if truncated:
        seen, slope = -np.expm1(log_zero), mean * damping
        pull = slope * np.exp(log_zero) / seen
        log_chance, score = log_chance - np.log(seen), score - pull
        # A very dispersed truncated count is slightly convex far above its value.
        information = (information + pull * (damping - slope / seen)).clip(0)
    return Local(-2 * log_chance, score, information)


def crude_intercept(source: Source) -> float:
    """Roughly the intercept without any effects, and finite whatever the responses."""
    if source.kind == "continuous":
        return float(source.response.mean())
    return float(np.log((source.response.sum() + 0.5) / source.exposure.sum()))

"""Likelihoods, as the solvers need them."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from rangecast.arrays import Floats


class Local(NamedTuple):
    """For each row, at one value of the linear predictor."""

    deviance: Floats
    score: Floats
    """The slope of the log-likelihood."""
    information: Floats
    """Its expected curvature."""


Family: TypeAlias = Callable[[Floats, Floats], Local]
"""Takes the linear predictor and the response."""


def logit(linear: Floats, response: Floats) -> Local:
    odds = np.exp(-np.abs(linear))
    larger = 1 / (1 + odds)
    smaller = odds * larger
    deviance = 2 * (np.log1p(odds) + np.maximum(linear, 0) - response * linear)
    return Local(deviance, response - np.where(linear > 0, larger, smaller), larger * smaller)


def _binomial(response: Floats, log_yes: Floats, log_no: Floats, log_slope: Floats) -> Local:
    """From logarithms, which stay accurate where a probability rounds to 0 or 1."""
    up, down = np.exp(log_slope - log_yes), np.exp(log_slope - log_no)
    deviance = -2 * (response * log_yes + (1 - response) * log_no)
    return Local(deviance, response * up - (1 - response) * down, up * down)


def probit(linear: Floats, response: Floats) -> Local:
    from scipy.special import log_ndtr

    linear = linear.clip(-1e3, 1e3)
    log_slope = -(linear**2 + np.log(2 * np.pi)) / 2
    return _binomial(response, log_ndtr(linear), log_ndtr(-linear), log_slope)


def cloglog(linear: Floats, response: Floats) -> Local:
    linear = linear.clip(-600, 20)
    rate = np.exp(linear)
    return _binomial(response, np.log(-np.expm1(-rate)), -rate, linear - rate)


BINOMIAL: dict[str, Family] = {"logit": logit, "probit": probit, "cloglog": cloglog}


def negative_binomial(size: float) -> Family:
    """With a log link, and variance μ + μ²/size. An infinite size is Poisson."""

    def local(linear: Floats, response: Floats) -> Local:
        mean = np.exp(linear.clip(-300, 40))
        damping = 1 / (1 + mean / size)
        own = response * np.log(np.where(response > 0, response, 1) / mean)
        if np.isinf(size):
            rest = response - mean
        else:
            rest = (response + size) * np.log1p((response - mean) / (mean + size))
        return Local(2 * (own - rest), (response - mean) * damping, mean * damping)

    return local


def gaussian(variance: float) -> Family:
    def local(linear: Floats, response: Floats) -> Local:
        error = response - linear
        return Local(error**2 / variance, error / variance, np.full(len(error), 1 / variance))

    return local


def pinball(level: float) -> Family:
    """A quantile's loss has no curvature. That of a normal's tail stands in for it."""

    def local(linear: Floats, response: Floats) -> Local:
        slope = level - (response < linear)
        return Local(2 * slope * (response - linear), slope, np.full(len(slope), 0.3))

    return local

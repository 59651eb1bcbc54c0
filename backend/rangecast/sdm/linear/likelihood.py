"""The likelihood of a learner's training rows, with any dispersion that must be estimated."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.basis import BasisModel
from rangecast.sdm.learners.base import Training
from rangecast.sdm.linear import families
from rangecast.sdm.samples.targets import Observed, Scale

_LOG_SIZES = (-5.0, 12.0)
_ROUNDS, _QUICK_ROUNDS = 8, 1


@dataclass(frozen=True)
class Likelihood:
    """On the link's own scale, so that coefficients are those that R gives."""

    label: str
    family: families.Family
    response: Floats
    offset: Floats | float = 0.0
    scale: Scale | None = None
    saturated: float = 0.0
    """What turns a deviance into −2 × the log-likelihood, plus 2 for any dispersion."""
    variance: float = 1.0
    """That a Gaussian deviance was divided by."""

    def stored(self, model: BasisModel) -> BasisModel:
        if (scale := self.scale) is None:
            return model
        return replace(
            model,
            coefficients=model.coefficients / scale.spread,
            intercept=(model.intercept - scale.centre) / scale.spread,
        )


def likelihood_of(
    rows: Training, link: str, pilot: Callable[[Likelihood], tuple[Floats, float]]
) -> Likelihood:
    """`pilot` fits under a likelihood, giving the linear predictor and its degrees of freedom."""
    if (observed := rows.observed) is None:
        return Likelihood(f"the {link} link", families.BINOMIAL[link], rows.present * 1.0)
    if not observed.target.counts:
        return _gaussian(observed, rows.weight, pilot)
    found = _counts(observed, rows.weight, np.inf)
    if observed.target.family == "negative_binomial":
        size = np.inf
        for _ in range(_QUICK_ROUNDS if rows.quick else _ROUNDS):
            before, size = size, likeliest_size(observed.response, pilot(found)[0], rows.weight)
            found = _counts(observed, rows.weight, size)
            if np.isclose(size, before, rtol=1e-4):
                break
    return found


def _log_likelihood(counts: Floats, mean: Floats, size: float) -> Floats:
    from scipy.special import gammaln, xlogy

    if np.isinf(size):
        return np.asarray(xlogy(counts, mean) - mean - gammaln(counts + 1))
    ways = gammaln(counts + size) - gammaln(size) - gammaln(counts + 1)
    return np.asarray(ways + xlogy(counts, mean / (mean + size)) - size * np.log1p(mean / size))


def likeliest_size(counts: Floats, linear: Floats, weight: Floats) -> float:
    from scipy.optimize import minimize_scalar

    mean = np.exp(linear.clip(-300, 40))
    found = minimize_scalar(
        lambda log: -weight @ _log_likelihood(counts, mean, np.exp(log)), bounds=_LOG_SIZES
    )
    return float(np.exp(found.x))


def _counts(observed: Observed, weight: Floats, size: float) -> Likelihood:
    counts, scale = observed.response, observed.target.scale
    name = "Poisson" if np.isinf(size) else f"negative binomial (size {size:.4g})"
    return Likelihood(
        f"{name} counts, the log link",
        families.negative_binomial(size),
        counts,
        observed.offset - scale.centre,
        scale,
        float(-2 * weight @ _log_likelihood(counts, counts, size)) + 2 * np.isfinite(size),
    )


def _gaussian(
    observed: Observed, weight: Floats, pilot: Callable[[Likelihood], tuple[Floats, float]]
) -> Likelihood:
    scale = observed.target.scale
    response = scale.centre + scale.spread * observed.response
    label = "normal errors" + " in ln(1 + amount)" * (scale.link == "log1p")

    def given(variance: float) -> Likelihood:
        variance = max(variance, 1e-12 * scale.spread**2)
        constant = float(weight.sum() * np.log(2 * np.pi * variance)) + 2
        return Likelihood(
            label, families.gaussian(variance), response, 0, scale, constant, variance
        )

    linear, freedom = pilot(given(float(response.var())))
    return given(float(weight @ (response - linear) ** 2 / max(1, weight.sum() - freedom)))

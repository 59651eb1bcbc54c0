"""The next candidate, by expected improvement under a Gaussian process."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.tuning.design import Space, parameters_at

_POOL = 1000
_LENGTHS, _NOISES = (0.1, 0.2, 0.4, 0.8, 1.6), (0.001, 0.03, 0.3)


def most_promising(
    space: Space, points: Sequence[Floats], merits: Sequence[float], seed: int
) -> Floats | None:
    """None once no untried candidate can be found."""
    from scipy.stats import norm
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern

    # A few failed fits would otherwise flatten every difference among the good ones.
    heights = np.maximum(merits, np.quantile(merits, 0.25))
    process = max(
        (
            GaussianProcessRegressor(
                Matern(length, nu=2.5), alpha=noise, optimizer=None, normalize_y=True
            ).fit(points, heights)
            for length in _LENGTHS
            for noise in _NOISES
        ),
        key=lambda fitted: fitted.log_marginal_likelihood_value_,
    )
    pool = np.random.default_rng(seed).random((_POOL, len(space)))
    mean, spread = process.predict(pool, return_std=True)
    gain = (mean - process.predict(points).max()) / spread.clip(1e-12)
    expected = spread * (gain * norm.cdf(gain) + norm.pdf(gain))
    tried = [parameters_at(space, point) for point in points]
    untried = (p for p in pool[np.argsort(-expected)] if parameters_at(space, p) not in tried)
    return next(untried, None)

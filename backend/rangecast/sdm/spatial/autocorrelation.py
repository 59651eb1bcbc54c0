"""How alike values are at each distance: Moran's I, the variogram, and its range."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import erfc, gamma

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.samples.space import Space

# Where automap's distance classes end, in per cent of 0.35 × the diagonal.
_CLASS_ENDS = (2, 4, 6, 9, 12, 15, 25, 35, 50, 65, 80, 100)
_FEWEST_PAIRS = 5
_RANGES = np.geomspace(0.005, 6, 80)
_LAGS = np.geomspace(1e-3, 40, 500)


@dataclass(frozen=True)
class Pairs:
    """Each pair of points within the last edge. Classes exclude their lower edge."""

    points: int
    edges: Floats
    first: Ints
    second: Ints
    lag: Ints
    distance: Floats

    @classmethod
    def of(cls, space: Space, edges: Floats | None = None) -> "Pairs":
        """Time and memory grow with the square of the points, so give a few thousand at most."""
        edges = 0.0035 * space.diagonal * np.array([0, *_CLASS_ENDS]) if edges is None else edges
        distances = space.to_all(space)
        first, second = np.nonzero(np.triu((distances > edges[0]) & (distances <= edges[-1])))
        distance = distances[first, second]
        return cls(len(space), edges, first, second, np.searchsorted(edges, distance) - 1, distance)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.lag, minlength=len(self.edges) - 1)

    def mean(self, values: Floats) -> Floats:
        """By class, of a value for each pair; NaN for a class without any."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.bincount(self.lag, values, len(self.edges) - 1) / self.counts)

    def semivariance(self, values: Floats) -> Floats:
        return self.mean((values[self.first] - values[self.second]) ** 2 / 2)


@dataclass(frozen=True)
class Moran:
    """With its moments under randomisation (Cliff & Ord 1981)."""

    i: float
    expected: float
    variance: float

    @property
    def p(self) -> float:
        """Two-sided."""
        return erfc(abs(self.i - self.expected) / (2 * self.variance) ** 0.5)


def correlogram(pairs: Pairs, values: Floats, *, by_row: bool = False) -> list[Moran | None]:
    """Weights are 1, or `by_row` sum to 1 for each point. Points with no neighbour count."""
    n, centred = pairs.points, values - values.mean()
    if n < 4 or not (squares := (centred**2).sum()):
        return [None] * len(pairs.counts)
    kurtosis, found = n * (centred**4).sum() / squares**2, list[Moran | None]()
    for lag in range(len(pairs.counts)):
        a, b = pairs.first[pairs.lag == lag], pairs.second[pairs.lag == lag]
        neighbours = np.bincount(np.append(a, b), minlength=n)
        # Of both directions together.
        weight = 1 / neighbours[a] + 1 / neighbours[b] if by_row else np.full(len(a), 2.0)
        s0, s1 = weight.sum(), (weight**2).sum()
        s2 = (np.bincount(np.append(a, b), np.tile(weight, 2), n) ** 2).sum()
        spread = n * ((n * n - 3 * n + 3) * s1 - n * s2 + 3 * s0**2)
        spread -= kurtosis * ((n * n - n) * s1 - 2 * n * s2 + 6 * s0**2)
        variance = spread / ((n - 1) * (n - 2) * (n - 3) * (s0 or 1) ** 2) - 1 / (n - 1) ** 2
        i = n / (s0 or 1) * (weight * centred[a] * centred[b]).sum() / squares
        found.append(Moran(float(i), -1 / (n - 1), float(variance)) if variance > 1e-15 else None)
    return found


@dataclass(frozen=True)
class Variogram:
    model: str
    nugget: float
    partial_sill: float
    range: float
    """The model's parameter."""
    practical_range: float
    """Where 95% of the partial sill is reached."""


def _shapes() -> Iterator[tuple[str, Floats]]:
    from scipy.special import kv

    def matern(smoothness: float) -> Callable[[Floats], Floats]:
        scale, norm = 2 * smoothness**0.5, 2 ** (1 - smoothness) / gamma(smoothness)
        return lambda h: 1 - norm * (scale * h) ** smoothness * kv(smoothness, scale * h)

    yield "spherical", np.where(_LAGS < 1, 1.5 * _LAGS - 0.5 * _LAGS**3, 1)
    yield "exponential", 1 - np.exp(-_LAGS)
    yield "Gaussian", 1 - np.exp(-(_LAGS**2))
    for smoothness in (0.2, 0.3, 0.8, 1.2, 2):
        yield "Matérn", matern(smoothness)(_LAGS)


def fit_variogram(pairs: Pairs, values: Floats) -> Variogram | None:
    """The best of several models, by least squares weighted with pairs ÷ distance²."""
    usable = pairs.counts >= _FEWEST_PAIRS
    observed, distance = pairs.semivariance(values)[usable], pairs.mean(pairs.distance)[usable]
    if usable.sum() < 4 or not observed.any():
        return None
    weight, ranges = pairs.counts[usable] / distance**2, _RANGES * pairs.edges[-1]
    weight /= weight.sum()
    best, least = None, np.inf
    for model, shape in _shapes():
        # A row for each range that is tried; nugget and sill then follow by regression.
        rising = np.interp(distance / ranges[:, None], _LAGS, shape)
        centred = rising - (rising @ weight)[:, None]
        sill = ((centred * observed) @ weight / ((centred**2) @ weight + 1e-12)).clip(0)
        nugget = observed @ weight - sill * (rising @ weight)
        sill = np.where(nugget < 0, (rising * observed) @ weight / (rising**2 @ weight), sill)
        error = (observed - nugget.clip(0)[:, None] - sill[:, None] * rising) ** 2 @ weight
        if error[at := error.argmin()] < least:
            reach = ranges[at] * _LAGS[np.argmax(shape >= 0.95)]
            least = error[at]
            best = Variogram(model, max(0, nugget[at]), sill[at], ranges[at], reach)
    return best


def autocorrelation_range(space: Space, variables: Floats) -> float | None:
    """The median practical range of the columns; 0 for one with next to no spatial pattern."""
    pairs, ranges = Pairs.of(space), []
    for values in variables.T:
        if fit := fit_variogram(pairs, values):
            classes = pairs.semivariance(values)[pairs.counts >= 10 * _FEWEST_PAIRS]
            patterned = len(classes) > 0 and classes[:2].min() < 0.8 * values.var()
            ranges.append(fit.practical_range if patterned else 0)
    return float(np.median(ranges)) if ranges else None

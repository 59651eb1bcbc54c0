"""The fitted form of an integrated model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.forms.basis import LINKS, BasisModel, inverse_link, term_values
from rangecast.sdm.integrated.cells import corners, matern, pair_shares

# Stored models hold these numbers: what a source's own prediction is.
INTENSITY, CLOGLOG, LOGIT, COUNT, TRUNCATED_COUNT, IDENTITY = range(6)
Z_95 = 1.959963984540054
_CHUNK = 4096


def log_chance_of_zero(mean: Floats, spread: float) -> Floats:
    """For a count with variance mean + (spread × mean)²."""
    return -np.log1p(spread**2 * mean) / spread**2 if spread else -mean


def _in_chunks(work: Callable[[Floats], Floats], matrix: Floats) -> Floats:
    starts = range(0, max(len(matrix), 1), _CHUNK)
    return np.concatenate([work(matrix[start : start + _CHUNK]) for start in starts])


@dataclass(frozen=True)
class Joint:
    """A Gaussian posterior of η = intercept + effects + field, the logarithm of intensity.

    A matrix holds the features, and then EAST and NORTH. Sources go by their position. Beyond the
    grid, a field fades from its value at the edge as its correlation does.
    """

    family: ClassVar[str] = "integrated"

    starts: Ints
    codes: Ints
    shapes: Floats
    feature_range: Floats
    """These four are the terms, as in a `BasisModel`."""
    mapping: Floats
    """1 + terms × coefficients: what the constant and each term add to each column."""
    coefficients: Floats
    """The sources' intercepts come first."""
    root: Floats
    """The coefficients' covariance is root × rootᵀ."""
    owners: Ints
    """The source that each coefficient belongs to, or −1 for all."""
    kinds: Ints
    """Sources × (its kind of prediction, whether it has the bias field)."""
    spreads: Floats
    reference: Ints
    """The source whose intercept the maps use."""
    log_area: Floats
    """Of the A in suitability = 1 − exp(−A × intensity)."""
    grid: Floats
    """The first node's EAST and NORTH, and the step between nodes."""
    scales: Floats
    """The range and SD of the field, and of the bias field. An absent one has SD 0."""
    nodes: Floats
    """The means of those two, each east × north."""
    leaning: Floats
    """Nodes × coefficients: how far the field falls as each rises."""
    covariances: Floats
    """Of the field given the coefficients: pairs of corners × each cell's first node."""

    @property
    def relative(self) -> bool:
        """Without a survey, suitability is 0.5 where records are as dense as on average."""
        return bool(self.kinds[self.reference[0], 0] == INTENSITY)

    def with_area(self, area: float) -> Self:
        """Suitability for another A, in the reference source's units. 1 is the scale-free form."""
        return replace(self, log_area=np.log([float(area)]))

    def of_first(self, features: int) -> Self:
        """For maps only: it needs no later feature, none of which may have a shared effect."""
        terms = self._effects(self._shared(None)).terms
        kept = [all(piece.feature < features for piece in term) for term in terms]
        basis = BasisModel.of(terms, kept, self.feature_range[:features].T)
        return replace(
            self,
            starts=basis.starts,
            codes=basis.codes,
            shapes=basis.shapes,
            feature_range=basis.feature_range,
            mapping=self.mapping[[True, *kept]],
        )

    def without_field(self) -> BasisModel:
        """Suitability with the field at zero, for a matrix that lacks the coordinates."""
        model = self._effects(self._shared(None))
        return replace(model, intercept=model.intercept + self.log_area)

    def predict(self, matrix: Floats) -> Floats:
        """The posterior median of suitability."""
        return self.suitability(self.linear(matrix))

    def suitability(self, linear: Floats) -> Floats:
        """Of η, such as `linear` ± `Z_95` × `sd` for the 2.5% and 97.5% maps."""
        return inverse_link(linear + self.log_area[0], self._link)

    def mean_suitability(self, linear: Floats, sd: Floats) -> Floats:
        points = np.linspace(-4.5, 4.5, 31)
        shares = np.exp(-(points**2) / 2) / np.exp(-(points**2) / 2).sum()
        each = (w * self.suitability(linear + z * sd) for z, w in zip(points, shares, strict=True))
        return np.asarray(sum(each), np.float32)

    def linear(self, matrix: Floats, source: int | None = None) -> Floats:
        """The mean of η, without any bias, with this source's intercept or the reference's."""
        return self._effects(self._shared(source)).linear(matrix[:, :-2]) + self.field(matrix)

    def sd(self, matrix: Floats, source: int | None = None) -> Floats:
        """The SD of `linear`, at the estimated hyperparameters."""
        used = self._shared(source)
        terms, loading = self._effects(used).terms, (self.mapping * used) @ self.root
        leaning = self.leaning @ self.root

        def variance(rows: Floats) -> Floats:
            values = term_values(terms, rows[:, :-2].clip(*self.feature_range.T))
            loose = values @ loading[1:] + loading[0]
            nodes, shares, kept = self._around(rows, 0)
            loose -= np.einsum("ci,cij->ij", shares, leaning[nodes])
            own = (pair_shares(shares) * self.covariances[:, nodes[0]]).sum(axis=0)
            own += (1 - kept**2) * self.scales[0, 1] ** 2
            return np.asarray(np.einsum("ij,ij->i", loose, loose) + own)

        return np.asarray(np.sqrt(_in_chunks(variance, matrix).clip(0)))

    def field(self, matrix: Floats) -> Floats:
        return self._surface(matrix, 0)

    def bias(self, matrix: Floats, source: int) -> Floats:
        """What this source's bias covariates and bias field add to η."""
        used = (self.owners == source) & (np.arange(len(self.owners)) != source)
        effects = self._effects(used * 1.0).linear(matrix[:, :-2])
        return effects + self._surface(matrix, 1) if self.kinds[source, 1] else effects

    def expected(self, matrix: Floats, source: int, exposure: Floats | float = 1.0) -> Floats:
        """What this source would record at the mean of η, with its bias and any truncation.

        That is a chance of presence, a count, a number of records or a continuous value.
        """
        linear = self.linear(matrix, source) + self.bias(matrix, source) + np.log(exposure)
        kind = self.kinds[source, 0]
        if kind in (CLOGLOG, LOGIT):
            return inverse_link(linear, "logit" if kind == LOGIT else "cloglog")
        if kind == IDENTITY:
            return np.asarray(linear)
        mean = np.exp(linear.clip(-80, 80))
        if kind == TRUNCATED_COUNT:
            mean /= -np.expm1(log_chance_of_zero(mean, self.spreads[source]))
        return np.asarray(mean)

    @property
    def _link(self) -> str:
        return "logit" if self.kinds[self.reference[0], 0] == LOGIT else "cloglog"

    def _shared(self, source: int | None) -> Floats:
        used = (self.owners < 0) * 1.0
        used[self.reference[0] if source is None else source] = 1
        return used

    def _effects(self, used: Floats) -> BasisModel:
        sums = self.mapping @ (self.coefficients * used)
        return BasisModel(
            *(self.starts, self.codes, self.shapes),
            coefficients=sums[1:],
            term_range=np.tile([-np.inf, np.inf], (len(sums) - 1, 1)),
            feature_range=self.feature_range,
            intercept=sums[:1],
            link=np.array([LINKS.index(self._link)], np.int32),
        )

    def _around(self, rows: Floats, which: int) -> tuple[Ints, Floats, Floats]:
        nodes, shares, beyond = corners(
            rows[:, -2:], self.grid[:2], self.grid[2], self.nodes.shape[1:]
        )
        kept, outside = np.ones(len(rows)), np.flatnonzero(beyond)
        if len(outside):
            kept[outside] = matern(beyond[outside], self.scales[which, 0])
        return nodes, shares * kept, kept

    def _surface(self, matrix: Floats, which: int) -> Floats:
        def interpolated(rows: Floats) -> Floats:
            nodes, shares, _ = self._around(rows, which)
            return np.asarray((self.nodes[which].ravel()[nodes] * shares).sum(axis=0))

        return _in_chunks(interpolated, matrix) if self.scales[which, 1] else np.zeros(len(matrix))

    def check(self, features: int) -> None:
        """`features` counts the two coordinates."""
        size, sources, nodes = self.coefficients.size, self.spreads.size, self.nodes.size // 2
        floats = (
            (self.mapping, (self.starts.size, size)),
            (self.coefficients, (size,)),
            (self.root, (size, size)),
            (self.spreads, (sources,)),
            (self.log_area, (1,)),
            (self.grid, (3,)),
            (self.scales, (2, 2)),
            (self.nodes, (2, *self.nodes.shape[-2:])),
            (self.leaning, (nodes, size)),
            (self.covariances, (10, nodes)),
        )
        ints = (self.owners, (size,)), (self.kinds, (sources, 2)), (self.reference, (1,))
        if not (
            all(a.dtype == np.float64 and a.shape == s and np.isfinite(a).all() for a, s in floats)
            and all(array.dtype == np.int32 and array.shape == shape for array, shape in ints)
        ):
            raise ValueError("the integrated model's arrays have the wrong types or lengths")
        if not (
            features >= 2
            and self.starts.size
            and min(self.nodes.shape) >= 2
            and 0 <= self.reference[0] < sources <= size
            and (self.owners[:sources] == np.arange(sources)).all()
            and ((self.owners >= -1) & (self.owners < sources)).all()
            and ((self.kinds >= 0) & (self.kinds <= (IDENTITY, 1))).all()
            and min(self.grid[2], *self.scales[:, 0]) > 0
            and min(*self.spreads, *self.scales[:, 1]) >= 0
        ):
            raise ValueError("the arrays do not form an integrated model")
        self._effects(self._shared(None)).check(features - 2)

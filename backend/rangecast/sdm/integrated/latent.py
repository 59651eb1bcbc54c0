"""Linear algebra on the latent vector: the design's coefficients, and then the fields' nodes.

The fields' nodes alternate, so their block of the curvature is one band. The coefficients are
eliminated through its Schur complement. Work is linear in the rows.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve_banded, cholesky_banded, solve_triangular

from rangecast.arrays import Floats, Ints
from rangecast.sdm.integrated.band_kernel import inverse_in_band
from rangecast.sdm.integrated.cells import pair_shares
from rangecast.sdm.integrated.design import Design
from rangecast.sdm.integrated.lattice import Lattice
from rangecast.sdm.linear.irls import gram


def _by_row(columns: Ints, values: Floats, width: int) -> sparse.csr_array:
    """From entries × rows."""
    starts = np.arange(columns.shape[1] + 1) * len(columns)
    kept = sparse.csr_array((values.T.ravel(), columns.T.ravel(), starts), (len(starts) - 1, width))
    kept.eliminate_zeros()
    return kept


class Latent:
    def __init__(self, design: Design, lattice: Lattice, seen_by: Floats) -> None:
        """`seen_by` is fields × sources, with 1 where the source's predictor holds the field."""
        self.columns, self.fields = design.columns, len(seen_by)
        self.fixed, self.nodes = design.columns.shape[1], self.fields * lattice.size
        self.width = self.fields * lattice.band + 1
        around, share = lattice.around(design.matrix[:, -2:])
        each = np.arange(self.fields)[:, None, None]
        nodes = (around * self.fields + each).reshape(-1, len(design.owner))
        shares = (share * seen_by[:, None, design.owner]).reshape(nodes.shape)
        self.spread = _by_row(nodes, shares, self.nodes)
        pairs = np.triu_indices(len(nodes))
        slots = self.slot(nodes[pairs[0]], nodes[pairs[1]])
        self.pairs = _by_row(slots, pair_shares(shares, pairs), self.nodes * self.width)
        self.parts = [
            sparse.kron(part, sparse.coo_array(np.diag(own)), "csr")
            for own in np.eye(self.fields)
            for part in lattice.parts
        ]
        """Three for each field. Their weighted sum is the nodes' prior precision."""
        entries = [part.tocoo() for part in self.parts]
        self.part_slots = [(self.slot(*one.coords), one.data) for one in entries]

    def slot(self, first: Ints, second: Ints) -> Ints:
        """Where the flattened band holds these entries."""
        return np.asarray(np.minimum(first, second) * np.intp(self.width) + np.abs(first - second))

    def linear(self, vector: Floats) -> Floats:
        return np.asarray(self.columns @ vector[: self.fixed] + self.spread @ vector[self.fixed :])

    def gathered(self, by_row: Floats) -> Floats:
        """The transpose of `linear`."""
        return np.append(by_row @ self.columns, by_row @ self.spread)

    def prior_times(self, ridge: Floats, multipliers: Floats, vector: Floats) -> Floats:
        nodes = vector[self.fixed :]
        pulls = (c * (part @ nodes) for c, part in zip(multipliers, self.parts, strict=True))
        return np.append(ridge * vector[: self.fixed], sum(pulls, np.zeros(self.nodes)))


class Curvature:
    """The posterior precision, factorised."""

    def __init__(
        self, latent: Latent, information: Floats, ridge: Floats, multipliers: Floats
    ) -> None:
        self.latent = latent
        band = (information @ latent.pairs).reshape(latent.nodes, latent.width)
        band[:, 1:] /= 2
        for multiplier, (slots, values) in zip(multipliers, latent.part_slots, strict=True):
            band.ravel()[slots] += multiplier * values
        self._factor = cholesky_banded(band.T, overwrite_ab=True, lower=True, check_finite=False)
        cross = latent.spread.T @ (latent.columns * information[:, None])
        self.leaning = self._within(cross)
        """How far each node falls as each coefficient rises."""
        rest = gram(latent.columns, information) - cross.T @ self.leaning
        lower = np.linalg.cholesky(rest + np.diag(ridge + 1e-12 * np.abs(rest.diagonal())))
        self.root = solve_triangular(lower, np.eye(len(lower)), lower=True, check_finite=False).T
        """The coefficients' covariance is root × rootᵀ."""
        self.log_determinant = 2 * np.log(np.append(self._factor[0], lower.diagonal())).sum()

    def _within(self, right: Floats) -> Floats:
        return np.asarray(cho_solve_banded((self._factor, True), right, check_finite=False))

    def solve(self, right: Floats) -> Floats:
        own, nodes = np.split(right, [self.latent.fixed])
        fixed = self.root @ ((own - nodes @ self.leaning) @ self.root)
        return np.append(fixed, self._within(nodes) - self.leaning @ fixed)

    @cached_property
    def band(self) -> Floats:
        """The nodes' covariances given the coefficients, by slot."""
        return inverse_in_band(np.ascontiguousarray(self._factor.T)).ravel()

    @cached_property
    def row_variances(self) -> Floats:
        loose = (self.latent.columns - self.latent.spread @ self.leaning) @ self.root
        return np.asarray(np.einsum("ij,ij->i", loose, loose) + self.latent.pairs @ self.band)

    def traces(self) -> Floats:
        """Of each part of the prior precision times the nodes' covariance."""
        loose, latent = self.leaning @ self.root, self.latent
        return np.array(
            [
                self.band[slots] @ values + np.vdot(loose, part @ loose)
                for part, (slots, values) in zip(latent.parts, latent.part_slots, strict=True)
            ]
        )

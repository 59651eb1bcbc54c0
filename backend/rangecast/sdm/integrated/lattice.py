"""A Matérn field (ν = 1) as a Markov field on a lattice: the SPDE of Lindgren et al. (2011).

With lumped masses C and stiffness G, the precision is (κ²C + 2G + GC⁻¹G/κ²)/(4πσ²), where
κ = √8/range. Lengths are in cells.
"""

import numpy as np
from scipy import sparse

from rangecast.arrays import Floats, Ints
from rangecast.errors import InputError
from rangecast.sdm.integrated.cells import corners

CELLS = 2000
# Ever wider cells carry the boundary, which inflates the variance, far from the study area.
_MARGIN = np.array([1.3, 2, 3.5, 7, 15, 45])
_MOST_BAND = 2e7
# Each axis is decomposed as a dense matrix, however narrow the area.
_MOST_ALONG = 2000


def _axis(count: int) -> tuple[Floats, Floats]:
    gaps = np.concatenate([_MARGIN[::-1], np.ones(count - 1), _MARGIN])
    rise = np.diff(np.eye(len(gaps) + 1), axis=0)
    return np.abs(rise).T @ gaps / 2, rise.T @ (rise / gaps[:, None])


class Lattice:
    def __init__(self, bounds: Floats, step: float | None = None, fields: int = 1) -> None:
        sides = np.ptp(bounds, axis=0)
        self.step = float(step or max(np.sqrt(sides.prod() / CELLS), sides.max() / 200) or 1)
        counts = np.maximum(np.ceil(sides / self.step), 1) + 1
        if 2 * fields**2 * counts.prod() * counts.min() > _MOST_BAND or counts.max() > _MOST_ALONG:
            raise InputError(
                f"A field resolution of {self.step:g} km is too fine for an area of "
                f"{sides[0]:.0f} × {sides[1]:.0f} km. Choose a coarser one, or leave it unset."
            )
        self.shape = tuple(map(int, counts))
        self.origin: Floats = bounds.mean(axis=0) - (counts - 1) * self.step / 2

        # Numbering along the shorter side keeps the precision's band narrow.
        axes = [_axis(count) for count in sorted(self.shape, reverse=True)]
        (long_mass, long), (short_mass, short) = axes
        mass = np.kron(long_mass, short_mass)
        stiffness = sparse.kron(sparse.csr_array(long), sparse.diags_array(short_mass), "csr")
        stiffness += sparse.kron(sparse.diags_array(long_mass), sparse.csr_array(short), "csr")
        bending = stiffness @ sparse.diags_array(1 / mass) @ stiffness
        self.parts = [sparse.diags_array(mass).tocsr(), stiffness, bending]
        self.size, self.band = len(mass), 2 * len(short_mass)
        edge = len(_MARGIN)
        inner = np.arange(self.size).reshape(len(long_mass), -1)[edge:-edge, edge:-edge]
        self.inner: Ints = (inner if inner.shape == self.shape else inner.T).ravel()
        spectra = [np.linalg.eigvalsh(one / np.sqrt(np.outer(own, own))) for own, one in axes]
        self._spectrum = np.add.outer(*spectra).ravel().clip(0)

    def around(self, places: Floats) -> tuple[Ints, Floats]:
        nodes, shares, _ = corners(places, self.origin, self.step, self.shape)
        return self.inner[nodes], shares

    def multipliers(self, reach: float, sd: float) -> Floats:
        """The precision is the sum of `parts` times these."""
        square = 8 * (self.step / reach) ** 2
        return np.asarray(np.array([square, 2, 1 / square]) / (4 * np.pi * sd**2))

    def log_determinant(self, reach: float, sd: float) -> tuple[float, Floats]:
        """Of the precision, up to a constant, and its slopes in log range and log SD."""
        square = 8 * (self.step / reach) ** 2
        shifted = square + self._spectrum
        value = 2 * np.log(shifted).sum() - self.size * np.log(square * sd**2)
        return value, np.array([(2 - 4 * square / shifted).sum(), -2 * self.size])

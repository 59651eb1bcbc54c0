"""The fitted form of radial kernel machines."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.standardised import Standardised, logistic, require_floats

BLOCK = 256
# Further down, float32 products become subnormal and many times slower.
LEAST_EXPONENT = -50


def radial_basis(centres: Floats, gamma: float) -> Callable[[Floats], Floats]:
    """The function from rows to exp(−gamma·‖row − centre‖²), as float32 rows × centres."""
    # With ‖row‖² and 1 beside each row, the whole exponent is one matrix product.
    squares = np.square(centres, dtype=float).sum(axis=1)
    factors = gamma * np.vstack([2 * centres.T, -np.ones(len(centres)), -squares])
    factors = factors.astype(np.float32)

    def basis(rows: Floats) -> Floats:
        extended = np.ones((len(rows), len(factors)), np.float32)
        extended[:, :-2], extended[:, -2] = rows, np.einsum("ij,ij->i", rows, rows)
        exponent: Floats = extended @ factors
        np.clip(exponent, LEAST_EXPONENT, 0, out=exponent)
        np.exp(exponent, out=exponent)
        return exponent

    return basis


@dataclass(frozen=True)
class RadialKernel(Standardised):
    """logit = intercept + Σ coefficient·exp(−gamma·‖z − centre‖²), for standardised features z.

    All arrays are float32. The centres are standardised; `gamma` and `intercept` hold one number.
    """

    family: ClassVar[str] = "radial_kernel"

    centres: Floats
    coefficients: Floats
    gamma: Floats
    intercept: Floats

    @classmethod
    def on(
        cls,
        scaling: Standardised,
        centres: Floats,
        coefficients: Floats,
        gamma: float,
        intercept: float,
    ) -> "RadialKernel":
        return cls(*scaling.followed_by(centres, coefficients, [gamma], [intercept]))

    def predict(self, matrix: Floats) -> Floats:
        return logistic(self.total(matrix))

    def total(self, matrix: Floats) -> Floats:
        basis = radial_basis(self.centres, float(self.gamma[0]))
        sums = self.in_blocks(matrix, BLOCK, lambda rows: basis(rows) @ self.coefficients)
        return np.asarray(sums + self.intercept[0])

    def check(self, features: int) -> None:
        super().check(features)
        count = self.coefficients.size
        require_floats(
            (self.centres, (count, features)),
            (self.coefficients, (count,)),
            (self.gamma, (1,)),
            (self.intercept, (1,)),
        )
        if self.gamma[0] <= 0:
            raise ValueError("the kernel's gamma is not positive")

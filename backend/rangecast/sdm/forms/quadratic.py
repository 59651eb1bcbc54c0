"""The fitted form of naive Bayes and of linear support vector machines."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.standardised import Standardised, logistic, require_floats


@dataclass(frozen=True)
class Quadratic(Standardised):
    """logit = intercept + Σ (linear·z + square·z²), for standardised features z."""

    family: ClassVar[str] = "quadratic"

    linear: Floats
    square: Floats
    intercept: Floats

    @classmethod
    def flat(cls, features: int, logit: float) -> "Quadratic":
        """For rows from which nothing can be learned."""
        zeros = np.zeros(features, np.float32)
        return cls(*Standardised.of(zeros[None]).followed_by(zeros, zeros, [logit]))

    def predict(self, matrix: Floats) -> Floats:
        sums = self.in_blocks(matrix, 1024, lambda z: z @ self.linear + (z * z) @ self.square)
        return logistic(sums + self.intercept[0])

    def check(self, features: int) -> None:
        super().check(features)
        require_floats(
            (self.linear, (features,)), (self.square, (features,)), (self.intercept, (1,))
        )

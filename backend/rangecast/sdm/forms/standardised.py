"""What the fitted forms that work on standardised features have in common."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rangecast.arrays import Floats


def logistic(logits: Floats) -> Floats:
    """As float32, and without overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), dtype=np.float32)


def require_floats(*expected: tuple[Floats, tuple[int, ...]]) -> None:
    """Raise ValueError unless each array is finite float32 of the shape beside it."""
    if not all(
        array.dtype == np.float32 and array.shape == shape and np.isfinite(array).all()
        for array, shape in expected
    ):
        raise ValueError("the model's arrays have the wrong types, lengths or values")


@dataclass(frozen=True)
class Standardised:
    """Features are clamped to their training range, then centred and scaled.

    A form extends it, and is made as `Form(*Standardised.of(matrix).followed_by(...))`.
    """

    lowest: Floats
    highest: Floats
    mean: Floats
    scale: Floats

    @staticmethod
    def of(matrix: Floats, weight: Floats | None = None) -> "Standardised":
        """A 0/1 column keeps its unit, or a rare class would lie far from everything else."""
        lowest, highest = matrix.min(axis=0), matrix.max(axis=0)
        weight = np.ones(len(matrix)) if weight is None else weight.astype(float)
        mean = np.average(matrix, axis=0, weights=weight)
        spread = np.sqrt(np.average((matrix - mean) ** 2, axis=0, weights=weight))
        marks = ((matrix == 0) | (matrix == 1)).all(axis=0)
        scale = np.where(marks | (lowest == highest) | (spread < 1e-30), 1, spread)
        return Standardised(*np.array([lowest, highest, mean, scale], np.float32))

    def followed_by(self, *own: ArrayLike) -> list[Floats]:
        """These four arrays and a form's own, all as float32."""
        parts = self.lowest, self.highest, self.mean, self.scale, *own
        return [np.array(part, np.float32, order="C") for part in parts]

    def standardise(self, matrix: Floats) -> Floats:
        clamped = np.clip(matrix, self.lowest, self.highest)
        return np.asarray((clamped - self.mean) / self.scale, dtype=np.float32)

    def in_blocks(self, matrix: Floats, size: int, score: Callable[[Floats], Floats]) -> Floats:
        """One number a row, from `score` of `size` standardised rows at a time.

        The last block is filled up, as BLAS rounds differently for different shapes and a row's
        prediction must not depend on its company.
        """
        scores = np.empty(len(matrix), np.float32)
        block = np.zeros((size, len(self.mean)), np.float32)
        for start in range(0, len(matrix), size):
            rows = self.standardise(matrix[start : start + size])
            block[: len(rows)] = rows
            scores[start : start + size] = score(block)[: len(rows)]
        return scores

    def check(self, features: int) -> None:
        arrays = self.lowest, self.highest, self.mean, self.scale
        require_floats(*((array, (features,)) for array in arrays))
        if (self.scale <= 0).any() or (self.lowest > self.highest).any():
            raise ValueError("the features' ranges or scales are impossible")

"""The fitted form of a logit that depends on place alone."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.forms.standardised import logistic, require_floats


def gaussian_kernel(points: int, width: float, cut: float) -> Floats:
    """`kernel @ grid @ kernel` sums around each point. `width` is in steps, `cut` in widths."""
    distance = np.subtract.outer(np.arange(points), np.arange(points)) / max(width, 0.5)
    # Cut off, as products of tiny numbers are many times slower.
    return np.where(abs(distance) < cut, np.exp(-(distance**2) / 2), 0).astype(np.float32)


@dataclass(frozen=True)
class Surface:
    """Logits at the points of a square grid: interpolated between them, and level beyond them.

    `axes` names the two features that are coordinates. `logits[i, j]` lies at
    `origin + (i, j) × step`.
    """

    family: ClassVar[str] = "surface"

    axes: Ints
    origin: Floats
    step: Floats
    logits: Floats

    def predict(self, matrix: Floats) -> Floats:
        size, flat = len(self.logits), self.logits.ravel()
        x, y = (
            np.fmin(np.fmax((matrix[:, axis] - origin) / self.step[0], 0), size - 1)
            for axis, origin in zip(self.axes, self.origin, strict=True)
        )
        i, j = np.minimum(np.floor(x), size - 2), np.minimum(np.floor(y), size - 2)
        corner, across, up = (i * size + j).astype(np.intp), x - i, y - j
        near = flat[corner] * (1 - up) + flat[corner + 1] * up
        far = flat[corner + size] * (1 - up) + flat[corner + size + 1] * up
        return logistic(near * (1 - across) + far * across)

    def check(self, features: int) -> None:
        size = round(self.logits.size**0.5)
        require_floats((self.origin, (2,)), (self.step, (1,)), (self.logits, (size, size)))
        if not (
            self.axes.dtype == np.int32
            and self.axes.shape == (2,)
            and ((self.axes >= 0) & (self.axes < features)).all()
            and self.step[0] > 0
            and 2 <= size <= 4096
        ):
            raise ValueError("the surface's grid is impossible")

"""Carrying the exact values of a blend's parts through its arithmetic."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.sdm.explain.parts import EXACT, PREDICTION, RESCALED, Part
from rangecast.sdm.fitting.blending import EDGE, expit, logit
from rangecast.sdm.fitting.model import Blend, Memo

# A chord is at least this long, so that it becomes a tangent where a row is at the base.
_LEAST_CHORD = 1e-7


def _smooth_prediction(total: Floats, scale: str) -> Floats:
    """In float64, as the slope of a short chord would not survive a prediction's rounding."""
    if scale == "probit":
        from scipy.special import ndtr

        return np.asarray(ndtr(total))
    if scale == "cloglog":
        return np.asarray(-np.expm1(-np.exp(total.clip(max=80))))
    return expit(total) if scale == "logit" else total


class BlendValues:
    """For a weighted sum of predictions or of logits.

    A part's values are multiplied by the slope of the chord, from its base to the row, of the
    curve that leads from its own scale to the blend's. They keep their signs and proportions.
    """

    def __init__(self, blend: Blend, parts: Sequence[Part]) -> None:
        self._blend, self._parts = blend, parts
        self.scale = "logit" if blend.combination.arithmetic == "logit" else PREDICTION
        linear = all(part.scale == self.scale and part.method == EXACT for part in parts)
        self.method = EXACT if linear and blend.combination.edge == EDGE else RESCALED
        self._bases = [self._carried(np.array([part.base]), part)[0] for part in parts]
        self.base = blend.combination.shift + float(np.dot(blend.combination.weights, self._bases))
        self.seconds_per_row = sum(part.seconds_per_row for part in parts)

    def _term(self, prediction: Floats) -> Floats:
        edge = self._blend.combination.edge
        return logit(prediction, edge) if self.scale == "logit" else prediction.astype(float)

    def _carried(self, total: Floats, part: Part) -> Floats:
        return self._term(_smooth_prediction(total, part.scale))

    def values(self, columns: Columns) -> Floats:
        memo: Memo = {}
        weighted, weights = [], self._blend.combination.weights
        for part, model, base, weight in zip(
            self._parts, self._blend.parts, self._bases, weights, strict=True
        ):
            values = part.values(columns)
            chord = values.sum(axis=1)
            chord[abs(chord) < _LEAST_CHORD] = _LEAST_CHORD
            values *= ((self._carried(part.base + chord, part) - base) / chord)[:, None]
            # The blend sees float32 predictions, whose logits are coarse near 1.
            rounding = self._term(model.predict(columns, memo)) - base - values.sum(axis=1)
            sizes = abs(values)
            values += sizes * (rounding / sizes.sum(axis=1).clip(1e-30))[:, None]
            weighted.append(weight * values)
        return np.asarray(sum(weighted))

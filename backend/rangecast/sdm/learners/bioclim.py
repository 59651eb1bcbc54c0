"""BIOCLIM: the envelope of the presences."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import ConfigDict

from rangecast.arrays import Floats, Ints
from rangecast.sdm.forms.quadratic import Quadratic
from rangecast.sdm.forms.standardised import require_floats
from rangecast.sdm.learners.base import Fit, Learner, Training


@dataclass(frozen=True)
class Envelope:
    """For each feature in `used`, the presences' sorted values and the share `before` each one.

    With r the share below a value plus half the share equal to it, the score is the lowest
    2·min(r, 1 − r) over those features.
    """

    family: ClassVar[str] = "envelope"

    used: Ints
    values: Floats
    before: Floats

    def predict(self, matrix: Floats) -> Floats:
        score = np.ones(len(matrix), np.float32)
        for feature, values, before in zip(self.used, self.values, self.before, strict=True):
            # Most of a map is soon outside the envelope, and needs no more searching.
            inside = np.flatnonzero(score)
            new = matrix[inside, feature]
            twice = sum(before[values.searchsorted(new, side)] for side in ("left", "right"))
            score[inside] = np.minimum(score[inside], np.minimum(twice, 2 - twice))
        return score

    def check(self, features: int) -> None:
        if self.used.dtype != np.int32 or self.used.ndim != 1 or self.values.ndim != 2:
            raise ValueError("the envelope's arrays have the wrong types or lengths")
        used, count = len(self.used), self.values.shape[1]
        require_floats((self.values, (used, count)), (self.before, (used, count + 1)))
        if not (
            ((self.used >= 0) & (self.used < features)).all()
            and (np.diff(self.values) >= 0).all()
            and (np.diff(self.before, prepend=0, append=1) >= 0).all()
        ):
            raise ValueError("the arrays do not form an envelope")


class Bioclim(Learner):
    """Scores a place by how typical of the presences its least typical predictor is."""

    model_config = ConfigDict(title="BIOCLIM")
    calibrated = False
    name: Literal["bioclim"] = "bioclim"

    def fit(self, training: Training) -> Fit:
        features, present = training.features, training.present
        used = np.flatnonzero([feature.factor is None for feature in features]).astype(np.int32)
        ignored = ", ".join(sorted({feature.factor for feature in features if feature.factor}))
        notes = [f"BIOCLIM ignores categorical predictors: {ignored}."] if ignored else []
        if not (len(used) and present.any()):
            return Fit(Quadratic.flat(len(features), 0), notes=notes)
        values = training.matrix[present][:, used].T
        order = values.argsort(axis=1, kind="stable")
        running = np.cumsum(training.weight[present][order], axis=1)
        before = np.pad(running / running[:, -1:], ((0, 0), (1, 0))).astype(np.float32)
        ordered = np.ascontiguousarray(np.sort(values, axis=1), np.float32)
        return Fit(Envelope(used, ordered, before), notes=notes)

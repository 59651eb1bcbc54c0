"""The member that asks only whether the species was recorded nearby."""

from typing import Literal

import numpy as np
from pydantic import ConfigDict

from rangecast.arrays import Bools, Floats
from rangecast.sdm.forms.surfaces import Surface, gaussian_kernel
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.samples.features import EAST, NORTH

POINTS = 256
# The kernels' standard deviations, as shares of the rows' distance from their centre (RMS).
WIDTHS = (0.015, 0.05, 0.15)
# In records. A lone one cannot then make its surroundings certain.
PRIOR = 0.1
# The grid reaches this many of the widest kernel beyond the rows.
_ROOM = 3


class NearbyRecords(Learner):
    """log((presences nearby + prior) / (those expected from the zeros nearby + prior)).

    It is averaged over three widths of Gaussian kernel. Far from all rows it is 0: no opinion.
    """

    model_config = ConfigDict(title="Nearby records")
    calibrated = False
    name: Literal["nearby"] = "nearby"

    def fit(self, training: Training) -> Fit:
        names = [feature.name for feature in training.features]
        axes = np.array([names.index(EAST), names.index(NORTH)], np.int32)
        places, present = training.matrix[:, axes].astype(float), training.present
        spread = float(np.sqrt(places.var(axis=0).sum())) or 1.0
        margin = _ROOM * max(WIDTHS) * spread
        origin = places.min(axis=0) - margin
        step = (np.ptp(places, axis=0).max() + 2 * margin) / (POINTS - 1)
        point = np.rint((places - origin) / step).astype(int) @ (POINTS, 1)
        # The rarer class sets how much evidence there is.
        evidence = min(present.sum(), (~present).sum())

        def counts(rows: Bools) -> Floats:
            sums = np.bincount(point[rows], training.weight[rows], POINTS**2)
            return np.asarray(sums * (evidence / sums.sum()), np.float32).reshape(POINTS, POINTS)

        both, logits = np.array([counts(present), counts(~present)]), np.zeros((POINTS, POINTS))
        for width in WIDTHS:
            kernel = gaussian_kernel(POINTS, width * spread / step, 6)
            found, expected = kernel @ both @ kernel + PRIOR
            logits += np.log(found / expected) / len(WIDTHS)
        grid = origin, [step], logits
        return Fit(Surface(axes, *(np.array(part, np.float32) for part in grid)))

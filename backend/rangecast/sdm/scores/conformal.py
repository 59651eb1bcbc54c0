"""Split conformal sets: which classes a prediction cannot rule out.

Each class has its own cut, since one quantile over all rows can cover most rows and none of a rare
species' presences. With background, the lower class means "unlike the presences", not absent.
"""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from rangecast.arrays import Floats
from rangecast.sdm.scores.scored import Scored

# An EMPTY set is as unsure as BOTH. Where a model separates the classes well, the cuts leave a gap,
# and a prediction in it is unusual for either class: the truth is certain to be outside its set.
ONLY_ABSENCE, BOTH, ONLY_PRESENCE, EMPTY = range(4)


class Conformal(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    level: float = Field(gt=0, lt=1)
    presence_from: float = Field(ge=0, le=1)
    """Presence is in the set of predictions at or above this. 0 if there were too few to tell."""
    absence_to: float = Field(ge=0, le=1)
    """Absence is in the set of predictions at or below this. 1 if there were too few to tell."""

    def classes(self, prediction: Floats) -> NDArray[np.uint8]:
        """A missing prediction rules nothing out."""
        no_presence, no_absence = prediction < self.presence_from, prediction > self.absence_to
        codes = np.array([BOTH, ONLY_ABSENCE, ONLY_PRESENCE, EMPTY], np.uint8)
        return np.asarray(codes[no_presence + 2 * no_absence])


def _covering(values: Floats, weight: Floats, level: float, otherwise: float) -> float:
    """The ⌈(n + 1)·level⌉-th smallest value, by weight.

    The 1 is the new row. Its weight is unknown, so it counts as much as the heaviest.
    """
    if not weight.any():
        return otherwise
    order = values.argsort()
    total = np.cumsum(weight[order] / weight.max(), dtype=float)
    # Rounding must not push a whole number of rows up to the next.
    rank = total.searchsorted((total[-1] + 1) * level * (1 - 1e-12))
    return float(values[order[rank]]) if rank < len(order) else otherwise


def fit_conformal(scored: Scored, level: float = 0.9) -> Conformal:
    """From held-out predictions. A class with under level / (1 − level) rows is in every set."""
    present, score, weight = scored.present, scored.score, scored.weight
    return Conformal(
        level=level,
        presence_from=abs(_covering(-score[present], weight[present], level, otherwise=0)),
        absence_to=_covering(score[~present], weight[~present], level, otherwise=1),
    )


def entropy(prediction: Floats) -> Floats:
    """In bits: 1 at a prediction of one half, and 0 at either end."""
    shares = np.array([prediction, 1 - prediction])
    return np.asarray((shares * -np.log2(np.where(shares > 0, shares, 1))).sum(axis=0) + 0.0)

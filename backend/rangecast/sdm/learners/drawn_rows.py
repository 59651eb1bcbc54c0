"""A bounded number of equally weighted rows, for learners whose cost grows fast with rows."""

from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.sdm.learners.base import Training

# Beyond this, more background adds time but little information.
BACKGROUND_PER_PRESENCE = 4
LEAST_BACKGROUND = 1000


@dataclass(frozen=True)
class Drawn:
    matrix: Floats
    present: Bools
    shift: float
    """Added to a logit learned from these rows, it restores the intended odds of the classes."""
    notes: list[str]


def intended_log_odds(training: Training) -> float:
    """Even with background, and otherwise those of the records. Finite with one class too."""
    if training.background:
        return 0.0
    ones, zeros = (training.weight[rows].sum() for rows in (training.present, ~training.present))
    return float(np.log((ones or 0.5) / (zeros or 0.5)))


def draw_rows(training: Training, most: int) -> Drawn:
    """Within a class, rows are drawn in proportion to weight. The rarer class is cut last."""
    classes = np.flatnonzero(training.present), np.flatnonzero(~training.present)
    ones = min(len(classes[0]), max(most // 2, most - len(classes[1])))
    zeros = min(len(classes[1]), most - ones)
    if training.background:
        zeros = min(zeros, max(LEAST_BACKGROUND, BACKGROUND_PER_PRESENCE * ones))
    random = np.random.default_rng(training.seed)

    def systematic(rows: Ints, count: int) -> Ints:
        """No row is drawn twice unless its weight calls for that."""
        rows = random.permutation(rows)
        ends = np.cumsum(training.weight[rows], dtype=float)
        places = (np.arange(count) + 0.5) / max(count, 1) * ends.max(initial=0)
        return np.asarray(rows[np.searchsorted(ends, places)])

    rows = np.sort(np.concatenate([systematic(classes[0], ones), systematic(classes[1], zeros)]))
    kind = "background rows" if training.background else "absences"
    note = (
        f"To bound its time, the learner drew {ones:,} of {len(classes[0]):,} presences and "
        f"{zeros:,} of {len(classes[1]):,} {kind}."
    )
    return Drawn(
        training.matrix[rows],
        training.present[rows],
        intended_log_odds(training) - float(np.log((ones or 0.5) / (zeros or 0.5))),
        [note] if len(rows) < len(training.present) else [],
    )

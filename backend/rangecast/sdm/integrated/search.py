"""Finding the hyperparameters' posterior mode, and the spread around it.

SciPy's optimisers cannot both cap a step and start from a known curvature, which is what makes a
refit cheap.
"""

import numpy as np

from rangecast.arrays import Floats
from rangecast.progress import Progress
from rangecast.sdm.integrated.laplace import Laplace, Point

_MOST_STEPS, _MOST_TRIES = 60, 6
_LONGEST_STEP = 1.0
# In squared posterior SDs: the search stops within about a tenth of one from the mode.
_CLOSE = 0.01
_NUDGE = 0.05
_WIDEST_SD = 3.0


def climb(
    laplace: Laplace, point: Point, covariance: Floats, progress: Progress
) -> tuple[Point, bool]:
    """BFGS, and whether it converged. A hyperparameter without variance stays where it is."""
    for done in range(_MOST_STEPS):
        progress(done / _MOST_STEPS)
        step = covariance @ point.gradient
        if (distance := step @ point.gradient) < _CLOSE:
            return point, True
        step *= min(1, _LONGEST_STEP / np.abs(step).max())
        for _ in range(_MOST_TRIES):
            tried = _attempt(laplace, point, step)
            if tried and tried.value > point.value:
                break
            step /= 3
        else:
            return point, bool(distance < 1)
        change, point = point.gradient - tried.gradient, tried
        if (bend := step @ change) > 0:
            turn = np.eye(len(step)) - np.outer(step, change) / bend
            covariance = turn @ covariance @ turn.T + np.outer(step, step) / bend
        else:
            covariance = 2 * covariance
    return point, False


def _attempt(laplace: Laplace, point: Point, step: Floats) -> Point | None:
    try:
        return laplace.at(point.logs + step, point)
    except np.linalg.LinAlgError:
        return None


def covariance_at(laplace: Laplace, point: Point) -> Floats:
    """From differences of the gradient."""
    steps = _NUDGE * np.eye(len(point.logs))
    slopes = [point.gradient - (_attempt(laplace, point, step) or point).gradient for step in steps]
    bends = np.reshape(slopes, steps.shape) / _NUDGE
    values, axes = np.linalg.eigh((bends + bends.T) / 2)
    return np.asarray(axes / values.clip(_WIDEST_SD**-2) @ axes.T)

"""The residual autocovariate of Crase et al. (2012), without a row's own residual."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import ConfigDict

from rangecast.arrays import Floats
from rangecast.sdm.forms.surfaces import gaussian_kernel
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.linear import families
from rangecast.sdm.listing import Listing, Row
from rangecast.sdm.spatial.regression import family_of, regressed
from rangecast.sdm.spatial.residuals import Unexplained

_POINTS = 256
# The kernels' standard deviations, as shares of the rows' diagonal.
_WIDTHS = (0.005, 0.01, 0.02, 0.04, 0.08)
_CUT = 4
# In units of information. It draws the mean of few residuals towards 0.
_PRIOR = 2.0
# Each pair of neighbours is counted from both sides, so luck gains twice the usual deviance.
_LUCKY_GAIN = 6.0


@dataclass(frozen=True)
class _Window:
    width: float
    gain: float
    coefficient: float
    origin: Floats
    step: float
    term: Floats


class Autocovariate(Learner):
    """The weighted mean of the residuals at other sites nearby, times a fitted coefficient."""

    model_config = ConfigDict(title="Residual autocovariate")
    takes_amounts = True
    name: Literal["autocovariate"] = "autocovariate"
    width_km: float | None = None

    def fit(self, training: Training) -> Fit:
        rows = Unexplained.of(training)
        if training.offset is None:
            return rows.nothing()
        widths = [self.width_km] if self.width_km else [own * rows.diagonal for own in _WIDTHS]
        windows = [_window(rows, family_of(rows), width) for width in widths]
        best = max(windows, key=lambda one: one.gain)
        table: list[Row] = [
            {
                "Width (km)": one.width,
                "Coefficient": one.coefficient,
                "Deviance gained": one.gain,
                "Used": "yes" if one is best and one.coefficient else "no",
            }
            for one in windows
        ]
        listing = Listing(
            id="autocovariate",
            title="Neighbourhoods",
            caption="Residuals are averaged with Gaussian weights whose SD is the width. A site's "
            "own are left out. A coefficient shrinks to 0 as its gain nears that of luck.",
            rows=table,
        )
        idle = "Errors nearby do not predict a site's own, so the term is 0."
        return rows.fit(
            best.origin, best.step, best.term, [listing], [idle] * (not best.coefficient)
        )


def _window(rows: Unexplained, family: families.Family, width: float) -> _Window:
    origin, step = rows.grid((_CUT + 0.5) * width, _POINTS)
    point = np.rint((rows.places - origin) / step).astype(int) @ (_POINTS, 1)
    local, kernel = family(rows.offset, rows.response), gaussian_kernel(_POINTS, width / step, _CUT)
    # A value's information depends on its units, which the prior must not.
    prior = _PRIOR * (local.information[0] if rows.normal else 1)
    own = np.array([np.bincount(point, part, _POINTS**2) for part in local[1:]])
    around = (kernel @ own.reshape(2, _POINTS, _POINTS) @ kernel).reshape(2, -1)

    def columns(sums: Floats) -> Floats:
        """The mean residual, and a level that fades with it, which keeps totals right."""
        mean, level = sums / (sums[1] + prior)
        return np.column_stack([np.log1p(mean) if rows.counts else mean, level])

    slopes, gain = regressed(rows, family, columns(around[:, point] - own[:, point]))
    gain *= slopes[0] > 0
    slopes *= 1 - _LUCKY_GAIN / max(gain, _LUCKY_GAIN)
    term = (columns(around) @ slopes).reshape(_POINTS, _POINTS)
    return _Window(width, float(gain), abs(float(slopes[0])), origin, step, term)

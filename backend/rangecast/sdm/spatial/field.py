"""A Matérn random effect over another model's linear predictor."""

from typing import Literal

from pydantic import ConfigDict

from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.spatial.residuals import Unexplained


class SpatialField(Learner):
    """A smooth surface whose range and strength are estimated from the model's errors."""

    model_config = ConfigDict(title="Spatial field")
    takes_amounts = True
    name: Literal["field"] = "field"
    resolution_km: float | None = None

    def fit(self, training: Training) -> Fit:
        rows = Unexplained.of(training)
        if training.offset is None:
            return rows.nothing()
        # It brings Numba and much of SciPy, which reading a spec should not cost.
        from rangecast.sdm.spatial.field_term import field_over

        return field_over(rows, self.resolution_km, quick=training.quick)

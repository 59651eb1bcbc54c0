"""Generalised additive models: the settings and the search space."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.tuning.tunable import Between, Span, one


class Gam(Learner):
    """A smooth curve for each predictor, as wiggly as the data support (chosen by REML)."""

    model_config = ConfigDict(title="GAM")
    takes_amounts = True
    name: Literal["gam"] = "gam"
    knots: Annotated[Span, Between(3, 30, usual=(4, 10), whole=True)] = Field(
        10, title="Basis size", description="Knots per curve (mgcv's k): the limit on its detail."
    )
    shrink: bool = Field(
        False,
        title="Shrink straight lines too",
        description="Lets a predictor that explains nothing fade out (mgcv's select).",
    )

    def fit(self, training: Training) -> Fit:
        from rangecast.sdm.linear.gam import fit_gam

        return fit_gam(training, one(self.knots), self.shrink)

    def complexity(self) -> tuple[float, ...]:
        return (one(self.knots),)

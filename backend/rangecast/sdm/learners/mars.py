"""Multivariate adaptive regression splines: the settings and the search space."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.basis_settings import Clamp
from rangecast.sdm.tuning.tunable import Between, Span, one


class Mars(Learner):
    """Responses made of straight segments, with the bends placed where the data ask for them."""

    model_config = ConfigDict(title="MARS")
    name: Literal["mars"] = "mars"
    terms: Annotated[Span, Between(2, 60, usual=(2, 20), whole=True)] = Field(
        20, title="Most terms", description="With the intercept. Pruning may keep fewer."
    )
    degree: Annotated[Span, Between(1, 2, whole=True)] = Field(
        1, title="Degree", description="1 is additive; 2 lets pairs of predictors interact."
    )
    clamp: Clamp = True

    def fit(self, training: Training) -> Fit:
        from rangecast.sdm.linear.mars import fit_mars

        return fit_mars(training, one(self.terms), one(self.degree), self.clamp)

    def complexity(self) -> tuple[float, ...]:
        return one(self.degree), one(self.terms)

"""Generalised linear models: the settings and the search space."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, field_validator

from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.basis_settings import Clamp
from rangecast.sdm.linear.formulas import parse
from rangecast.sdm.options import OneOf, Option
from rangecast.sdm.tuning.tunable import Among, Picked, one

LINKS = {
    "logit": Option("Logit", "Coefficients are log odds."),
    "probit": Option("Probit", "The normal distribution function."),
    "cloglog": Option("Complementary log-log", "Presence as at least one individual."),
}
# From the simplest result up.
CRITERIA = {
    "BIC": Option("BIC", "A coefficient costs ln n, which keeps fewer terms."),
    "AIC": Option("AIC", "A coefficient costs 2."),
    "none": Option("None", "Keep every term."),
}
DIRECTIONS = {
    "backward": Option("Backward", "Start with every term, and remove."),
    "forward": Option("Forward", "Start with none, and add."),
    "both": Option("Both", "Start with every term; remove, and add back."),
    "both_from_null": Option("Both, from none", "Start with none; add, and remove again."),
}


class Glm(Learner):
    """A regression, with a formula as in R and a table of coefficients."""

    model_config = ConfigDict(title="GLM")
    takes_amounts = True
    name: Literal["glm"] = "glm"
    formula: str | None = Field(
        None,
        title="Formula",
        description="Such as bio1 + I(bio1^2) + bio12 * soil. Without one: linear and quadratic "
        "terms and factors, for as many predictors as the records can bear.",
    )
    link: Annotated[Picked, Among(LINKS)] = Field(
        "logit", title="Link", description="How the sum of terms becomes a probability."
    )
    stepwise: Annotated[Picked, Among(CRITERIA, usual=("none", "AIC", "BIC"))] = Field(
        "none", title="Stepwise selection", description="The criterion by which terms are chosen."
    )
    direction: Annotated[str, OneOf(DIRECTIONS)] = Field(
        "both", title="Direction", description="How stepwise selection moves."
    )
    clamp: Clamp = True

    @field_validator("formula")
    @classmethod
    def _readable(cls, formula: str | None) -> str | None:
        if formula is None or not formula.strip():
            return None
        parse(formula)
        return formula

    def fit(self, training: Training) -> Fit:
        from rangecast.sdm.linear.glm import fit_glm

        return fit_glm(
            training, self.formula, one(self.link), one(self.stepwise), self.direction, self.clamp
        )

    def complexity(self) -> tuple[float, ...]:
        return (list(CRITERIA).index(one(self.stepwise)),)

"""Maxent: the settings and the search space."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.basis_settings import Clamp
from rangecast.sdm.options import OneOf, Option
from rangecast.sdm.tuning.tunable import Among, Between, Picked, Span, one

# From the simplest up.
CLASSES = {
    "L": Option("L", "Linear."),
    "LQ": Option("LQ", "Linear and quadratic."),
    "LQP": Option("LQP", "Linear, quadratic and product."),
    "H": Option("H", "Hinge."),
    "LQH": Option("LQH", "Linear, quadratic and hinge."),
    "auto": Option("Automatic", "L below 10 presences, LQ below 15, LQH below 80, else LQHP."),
    "LQHP": Option("LQHP", "Linear, quadratic, hinge and product."),
    "LQHT": Option("LQHT", "Linear, quadratic, hinge and threshold."),
    "LQHPT": Option("LQHPT", "Linear, quadratic, hinge, product and threshold."),
}
OUTPUTS = {
    "cloglog": Option("Cloglog", "About 0.63 at a typical presence."),
    "logistic": Option("Logistic", "About 0.5 at a typical presence."),
}


class Maxent(Learner):
    """The most even distribution that matches the conditions at the presences (as maxnet)."""

    model_config = ConfigDict(title="Maxent")
    calibrated = False
    has_aicc = True
    name: Literal["maxent"] = "maxent"
    classes: Annotated[Picked, Among(CLASSES, usual=("L", "LQ", "H", "LQH", "LQHP"))] = Field(
        "auto", title="Feature classes", description="The shapes that responses are built from."
    )
    multiplier: Annotated[Span, Between(0.01, 100, usual=(0.5, 4.0), logarithmic=True)] = Field(
        1.0, title="Regularisation multiplier", description="Larger values give smoother models."
    )
    output: Annotated[str, OneOf(OUTPUTS)] = Field(
        "cloglog", title="Output", description="The scale; both rank places alike."
    )
    add_presences: bool = Field(
        True,
        title="Add presences to the background",
        description="So that the background covers every condition that the species was found in.",
    )
    clamp: Clamp = True

    def fit(self, training: Training) -> Fit:
        from rangecast.sdm.linear.maxent import fit_maxent

        return fit_maxent(
            training,
            one(self.classes),
            one(self.multiplier),
            link="cloglog" if self.output == "cloglog" else "logit",
            clamp=self.clamp,
            augment=self.add_presences,
        )

    def complexity(self) -> tuple[float, ...]:
        return list(CLASSES).index(one(self.classes)), -one(self.multiplier)

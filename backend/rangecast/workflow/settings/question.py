"""What the study is for. Defaults elsewhere read the objective."""

from typing import Annotated

from pydantic import Field, StringConstraints

from rangecast.intake.options import Name
from rangecast.sdm.options import OneOf, Option, Settings

Prose = Annotated[str, StringConstraints(max_length=10_000, pattern=r"^[^\x00]*$")]

OBJECTIVES = {
    "explain": Option("Explain", "Which conditions does the species depend on?"),
    "map": Option("Map", "Where is it suitable now?"),
    "forecast": Option(
        "Forecast", "Where will it be suitable at another time, or in another region?"
    ),
}
ROLES = {
    "direct": Option("Direct", "Acts on the organism without being consumed, as temperature does."),
    "resource": Option("Resource", "Is consumed, as water, light and prey are."),
    "indirect": Option("Indirect", "Stands in for other things, as elevation does."),
}


class Question(Settings):
    """What the study is for."""

    objective: Annotated[str, OneOf(OBJECTIVES)] = Field("map", title="Objective")
    hypotheses: Prose | None = Field(
        None, title="Hypotheses", description="What you expect to limit the species, and why."
    )
    assumptions: Prose | None = Field(
        None, title="Assumptions", description="Such as that it has reached every suitable place."
    )
    roles: dict[Name, Annotated[str, OneOf(ROLES)]] = Field(
        {}, max_length=1000, title="Predictors' roles", description="By the predictor's name."
    )

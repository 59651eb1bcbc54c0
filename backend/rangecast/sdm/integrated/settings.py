"""What a user can set of the integrated model."""

from typing import Annotated

from pydantic import Field

from rangecast.sdm.options import OneOf, Option, Settings

EFFECTS = {
    "linear": Option("Linear", "The log of intensity changes steadily along each predictor."),
    "smooth": Option("Smooth", "A curve for each predictor, as wiggly as the records support."),
}


class Integration(Settings):
    """Sources share the predictors' effects and a spatial field, and keep their own intercepts."""

    field: bool = Field(
        True, title="Spatial field", description="Maps the pattern that the predictors leave."
    )
    effects: Annotated[str, OneOf(EFFECTS)] = Field("linear", title="Effects")
    range_km: float | None = Field(
        None,
        ge=1e-6,
        le=1e7,
        title="Short range (km)",
        description="The field's range is unlikely to be shorter. By default, a twentieth of the "
        "study area's diagonal.",
    )
    range_chance: float = Field(0.05, ge=0.001, le=0.99, title="Chance of a shorter range")
    sd: float = Field(
        2.0,
        ge=0.01,
        le=100,
        title="Large SD",
        description="The field's standard deviation, on the log scale, is unlikely to be larger.",
    )
    sd_chance: float = Field(0.05, ge=0.001, le=0.99, title="Chance of a larger SD")
    resolution_km: float | None = Field(
        None,
        ge=1e-6,
        le=1e7,
        title="Field resolution (km)",
        description="Best under a quarter of the range. By default, about 2,000 cells cover the "
        "study area.",
    )

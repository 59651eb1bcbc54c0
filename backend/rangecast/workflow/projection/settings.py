"""How scenarios are mapped and compared with the present."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from rangecast.sdm.options import OneOf, Option, Settings

DISPERSALS = {
    "unlimited": Option("Unlimited", "The species reaches every place that becomes suitable."),
    "none": Option("None", "It keeps only the part of its present range that stays suitable."),
    "limited": Option("Limited", "It reaches places within a distance of its present range."),
}
EXTENTS = {
    "auto": Option(
        "Automatic",
        "The present map's grid and area if the scenario covers most of it, otherwise its own.",
    ),
    "own": Option("The scenario's own", "Another region: all of its layers, with no change map."),
}


class Projection(Settings):
    """How scenarios are mapped and compared with the present."""

    hold: list[str] = Field(
        [], title="Hold constant", description="Predictors that keep their present values."
    )
    hold_missing: bool = Field(
        False,
        title="Hold what a scenario lacks",
        description="Such as soil or elevation, when a scenario has only climate.",
    )
    dispersal: Annotated[str, OneOf(DISPERSALS)] = Field("unlimited", title="Dispersal")
    dispersal_km: float | None = Field(
        None,
        gt=0,
        le=20_000,
        title="Dispersal distance (km)",
        description="From the present range, in total.",
    )
    trust_units: bool = Field(
        False,
        title="Trust the units",
        description="Go on although a layer seems to be in other units.",
    )
    extent: Annotated[str, OneOf(EXTENTS)] = Field("auto", title="Extent")

    @model_validator(mode="before")
    @classmethod
    def _a_distance_means_limited(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if type(km := given.get("dispersal")) in (int, float):
            return given | {"dispersal": "limited" if km else "none", "dispersal_km": km or None}
        return {"dispersal": "limited"} | given if given.get("dispersal_km") else given

    @model_validator(mode="after")
    def _limited_has_a_distance(self) -> Self:
        if self.dispersal == "limited" and self.dispersal_km is None:
            raise ValueError("limited dispersal needs a distance in km (--dispersal)")
        return self

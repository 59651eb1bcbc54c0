"""What can be asked of the field loop."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from rangecast.errors import InputError
from rangecast.geo.formulas import MAX_LENGTH
from rangecast.intake.options import Name, RecordOptions, Source
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.workflow.results.summary import Summary

SITES, RESULTS = "survey_sites", "survey_results"
SCORES = "survey_scores"
MOST_SITES = 1000
GOALS = {
    "find": Option("Find the species", "The most suitable places."),
    "improve": Option("Improve the model", "The places where a visit teaches it most."),
}
Km = Annotated[float, Field(ge=0, le=5000)]


class SurveySites(Settings):
    """Places for a crew to visit."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"goal": "find", "count": 20}]})
    kind: Literal["survey_sites"] = "survey_sites"
    goal: Annotated[str, OneOf(GOALS)] = "find"
    count: int = Field(20, ge=1, le=MOST_SITES, description="Fewer may fit.")
    spacing_km: Km | None = Field(
        None, description="The least distance between sites. By default it suits the area."
    )
    away_km: Km | None = Field(
        None,
        description="The least distance from places already surveyed. By default `spacing_km`, if "
        "that is given.",
    )
    access: Source | None = Field(
        None, description="A data set of the polygons, lines or points that a crew can reach."
    )
    access_km: Annotated[Km, Field(gt=0)] | None = Field(
        None, description="How far from them it can go. Lines and points need it."
    )
    access_rule: str | None = Field(
        None,
        min_length=1,
        max_length=MAX_LENGTH,
        pattern=r"^[^\x00]*$",
        description="A layer that is 0 where it cannot go, or a test of layers: slope < 20.",
    )
    avoid_extrapolation: bool = Field(False, description="Stay in the area of applicability.")


class SheetOptions(Settings):
    """How a survey's results are read and used. A field sheet needs none of it."""

    response: Name | None = Field(None, description="The column that says what was found.")
    crs: str | None = Field(
        None, max_length=10_000, pattern=r"^[^\x00]+$", description="If it is not in degrees."
    )
    sheet: Name | None = Field(None, description="Where the file has several tables.")
    refit: bool = Field(True, description="If false, the model is only scored.")
    integrate: bool = Field(
        False, description="Refit as an integrated model, with the visits as a source of their own."
    )

    def reading(self, response: str, response_type: str) -> RecordOptions:
        return RecordOptions(
            response=response, response_type=response_type, crs=self.crs, species_column="none"
        )


def require_placed_map(summary: Summary) -> None:
    if summary.map is None:
        raise InputError(
            "This run has no map to put sites on. Run the model with layers (--layers). To score "
            "it on a table, use `rangecast evaluate`."
        )
    if summary.map.crs is None:
        raise InputError(
            "This map has no CRS, so its cells have no place on Earth. Run the model again with "
            "one (--crs)."
        )

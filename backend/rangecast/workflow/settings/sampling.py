"""The sampling part of the spec."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rangecast.intake.options import Name, Source
from rangecast.sdm.options import OneOf, Option, Settings

MOST_BACKGROUND = 1_000_000
THINNINGS = {
    "auto": Option("Automatic", "One presence per cell, unless the zeros are surveyed absences."),
    "cell": Option("By cell", "One record per cell."),
    "distance": Option("By distance", "No two records closer than the distance below."),
    "none": Option("None", "Keeps every record. Well-visited places then count for more."),
}
METHODS = {
    "random": Option("Random", "Any cell of the training area without a presence."),
    "ring": Option("In a ring", "Between two distances from the nearest presence."),
    "far": Option("Weighted by distance", "The farther from the nearest presence, the likelier."),
    "near": Option(
        "Weighted by nearness",
        "Likelier near presences, as effort is; halving at each set distance.",
    ),
    "bias": Option("By a bias layer", "In proportion to a layer of survey effort."),
    "target_group": Option(
        "From a target group",
        "Cells with records of similar species: the file's others, or a file.",
    ),
    "own": Option("Your own points", "A file of points, or a Maxent background SWD."),
}
Distance = Annotated[float, Field(ge=0.001, le=20_000)]


class Sampling(Settings):
    """How records are thinned, and what presences are compared with where there are no zeros."""

    thin: Annotated[str, OneOf(THINNINGS)] = Field("auto", title="How")
    thin_km: Distance | None = Field(None, title="Thinning distance (km)")
    thin_days: float | None = Field(
        None,
        ge=1,
        le=1e8,
        title="Thinning interval (days)",
        description="Records at least this far apart in time do not thin each other.",
    )
    method: Annotated[str, OneOf(METHODS)] = Field("random", title="Where from")
    background: int = Field(
        10_000,
        ge=100,
        le=MOST_BACKGROUND,
        title="Background points",
        description="Cells are always drawn in proportion to their true area.",
    )
    ratio: float | None = Field(
        None, ge=0.1, le=1000, title="Points per presence", description="Replaces the number."
    )
    min_km: float | None = Field(
        None, ge=0, le=20_000, title="Least distance (km)", description="From the nearest presence."
    )
    max_km: Distance | None = Field(None, title="Greatest distance (km)")
    halving_km: Distance | None = Field(
        None, title="Halving distance (km)", description="For nearness. By default 50 km."
    )
    bias_layer: Name | None = Field(
        None,
        title="Bias layer",
        description="By its name. It is no predictor unless listed as one.",
    )
    source: Source | None = Field(
        None, title="Background file", description="The target group's records, or your own points."
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.thin == "distance") != (self.thin_km is not None):
            raise ValueError("thin_km goes with thinning by distance, and it with thin_km")
        if (self.method == "bias") != (self.bias_layer is not None):
            raise ValueError("bias_layer goes with the method bias, and it with bias_layer")
        if self.method == "own" and not self.source:
            raise ValueError("your own points need their source")
        if self.source and self.method not in ("own", "target_group"):
            raise ValueError("source goes with the methods own and target_group")
        if self.method == "ring" and not (self.min_km or self.max_km):
            raise ValueError("a ring needs min_km or max_km")
        if (self.min_km or 0) >= (self.max_km or float("inf")):
            raise ValueError("min_km must be less than max_km")
        return self

    def wanted(self, presences: int) -> int:
        return (
            min(MOST_BACKGROUND, round(self.ratio * presences)) if self.ratio else self.background
        )

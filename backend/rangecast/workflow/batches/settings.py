"""What can be asked of many species' maps."""

from pydantic import Field

from rangecast.sdm.options import Settings

RICHNESS, PRIORITIES = "richness", "priorities"


class Inclusion(Settings):
    """Which predictions count. By default all do, and the result says how many are doubtful."""

    without_unsuitable: bool = Field(
        False,
        title="Leave out models that are not suitable",
        description="For estimating range in richness, and for choosing sites in priorities.",
    )
    without_extrapolated: bool = Field(
        False,
        title="Leave out extrapolated cells",
        description="A range then holds only cells inside its model's area of applicability.",
    )


class Priorities(Inclusion):
    target: float = Field(
        0.3, gt=0, le=1, title="Target", description="The share of each species' range to hold."
    )
    seconds: float = Field(
        60, ge=1, le=3600, title="Time limit", description="For the solver, in seconds."
    )
    gap: float = Field(
        0.005,
        ge=0,
        le=1,
        title="Gap",
        description="The solver stops once no plan can be cheaper by more than this share.",
    )
    most_units: int = Field(
        5000,
        ge=4,
        le=50_000,
        title="Planning units",
        description="At most so many. A larger map's cells are merged into squares.",
    )

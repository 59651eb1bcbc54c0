"""What can be asked about zones."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rangecast.errors import InputError
from rangecast.sdm.options import Settings
from rangecast.workflow.analyses.settings import RefitCount

KIND = "zones"
Level = Annotated[float, Field(ge=0, le=1)]


class ZoneSettings(Settings):
    threshold: Level | None = Field(None, description="By default, the run's.")
    cuts: tuple[Level, Level] | None = Field(
        None, description="Where medium and high begin. By default, medium is at the threshold."
    )
    refits: RefitCount = Field(
        0, ge=0, le=500, description="For intervals; 50 are enough. 0 gives the table at once."
    )

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.cuts and self.cuts[0] >= self.cuts[1]:
            raise ValueError("the cut for high must be above that for medium")
        return self


def require_placed(*, mapped: bool, crs: object) -> None:
    if not mapped:
        raise InputError("Zones need a map, and this run has none. Run it with layers (--layers).")
    if not crs:
        raise InputError(
            "The layers have no CRS, so zones cannot be placed on them. Give them one, and run "
            "the model on those."
        )

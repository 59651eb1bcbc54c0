"""What a user can set of a spatial term, and its place in a plan."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rangecast.sdm.fitting.components import ADDED, Component, Mix, Plan
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.recipes import Omit
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.spatial.autocovariate import Autocovariate
from rangecast.sdm.spatial.field import SpatialField

TERMS = {
    "none": Option("None", "Nothing is added."),
    "autocovariate": Option("Residual autocovariate", "Adds the mean error at sites nearby. Fast."),
    "field": Option("Spatial field", "A Matérn random effect, with an estimated range and SD."),
}


class Spatial(Settings):
    """For errors that are alike at nearby places. Projections leave the term out."""

    term: Annotated[str, OneOf(TERMS)] = Field("none", title="Spatial term")
    width_km: float | None = Field(
        None,
        ge=1e-6,
        le=1e7,
        title="Neighbourhood (km)",
        description="The SD of the autocovariate's weights. By default, the best of five.",
    )
    resolution_km: float | None = Field(
        None,
        ge=1e-6,
        le=1e7,
        title="Field resolution (km)",
        description="Best under a quarter of the range. By default, about 2,000 cells cover the "
        "records.",
    )

    @model_validator(mode="after")
    def _nothing_idle(self) -> Self:
        if self.width_km and self.term != "autocovariate":
            raise ValueError("a neighbourhood is only for the autocovariate (--spatial)")
        if self.resolution_km and self.term != "field":
            raise ValueError("a resolution is only for the field (--spatial)")
        return self

    @property
    def wanted(self) -> bool:
        return self.term != "none"

    def added_to(self, plan: Plan, sample: Sample) -> Plan:
        if not self.wanted:
            return plan
        learner = (
            SpatialField(resolution_km=self.resolution_km)
            if self.term == "field"
            else Autocovariate(width_km=self.width_km)
        )
        only_place = [Omit(reasons=dict.fromkeys(sample.columns, "not a coordinate"))]
        return Mix([plan, Component(learner.label, learner, only_place, placed=True)], ADDED)

    def reason(self, sample: Sample) -> str:
        return (
            f"A {TERMS[self.term].label.lower()} adds the pattern that is left in the training "
            "records' errors. It fades away from them, and is left out for other places and times."
            + " Without absences, it also follows where people have looked."
            * sample.background
        )

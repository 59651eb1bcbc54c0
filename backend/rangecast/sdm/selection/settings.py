"""The spec's section on variable selection."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.recipes import Step
from rangecast.sdm.selection.filters import InformationGain, Select07, StepwiseVif

METHODS = {
    "none": Option("None", "Keeps every predictor."),
    "vif": Option(
        "Variance inflation", "Drops, one by one, the predictor that the others best explain."
    ),
    "select07": Option(
        "select07", "Of correlated predictors, keeps the one that best explains the records alone."
    ),
    "information_gain": Option(
        "Information gain", "Keeps the predictors that each tell most about presence."
    ),
    "forward": Option("Forward search", "Adds predictors while the cross-validated score rises."),
    "backward": Option(
        "Backward search", "Removes predictors while the cross-validated score holds."
    ),
}
ROWS = {
    "records": Option("Records", "The presences, and any surveyed absences."),
    "area": Option("Study area", "The background, or cells that stand for a surveyed area."),
}
_SEARCHES = ("forward", "backward")
_USED_BY = {
    "forced": tuple(method for method in METHODS if method != "none"),
    "limit": ("vif", "select07"),
    "over": ("vif",),
    "count": ("information_gain", *_SEARCHES),
    "min_gain": ("information_gain", *_SEARCHES),
}


class Selection(Settings):
    """Which predictors stay. They are chosen from training rows only."""

    method: Annotated[str, OneOf(METHODS)] = Field("none", title="Method")
    forced: list[str] = Field(
        [], max_length=1000, title="Always keep", description="Predictors that stay regardless."
    )
    limit: float | None = Field(
        None,
        gt=0,
        title="Limit",
        description="A predictor leaves at this VIF (10 if empty), or in select07 this |ρ| (0.7).",
    )
    over: Annotated[str, OneOf(ROWS)] = Field("records", title="Measure VIF over")
    count: int | None = Field(
        None, ge=1, title="Most predictors", description="Those that always stay count too."
    )
    min_gain: float | None = Field(
        None,
        ge=0,
        title="Least gain",
        description="What a predictor must add to a search's score (0.005 if empty), or the share "
        "of the uncertainty about presence that it must remove (0).",
    )

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        for name, methods in _USED_BY.items():
            given = getattr(self, name) != type(self).model_fields[name].default
            if given and self.method not in methods:
                raise ValueError(
                    f"{name} is for {', '.join(methods)}; remove it, or change the method from "
                    f"{self.method}"
                )
        if self.limit and self.method == "vif" and self.limit <= 1:
            raise ValueError("limit must be above 1, which is the least VIF there is")
        if self.limit and self.method == "select07" and self.limit > 1:
            raise ValueError("limit is a correlation for select07, so at most 1")
        if self.count and self.count < len(set(self.forced)):
            raise ValueError("count must be at least the number of forced predictors")
        return self

    @property
    def searches(self) -> bool:
        """Whether it needs `search_predictors`, and not a step."""
        return self.method in _SEARCHES

    def step(self) -> Step | None:
        """The filter, to go first in a recipe."""
        forced = tuple(self.forced)
        if self.method == "vif":
            return StepwiseVif(forced=forced, limit=self.limit or 10, over=self.over)
        if self.method == "select07":
            return Select07(forced=forced, limit=self.limit or 0.7)
        if self.method == "information_gain":
            return InformationGain(forced=forced, count=self.count, min_gain=self.min_gain or 0)
        return None

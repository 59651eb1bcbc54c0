"""The parts of the spec that say which model is built."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from rangecast.errors import listing
from rangecast.sdm.fitting.blending import BLENDS
from rangecast.sdm.learners import LEARNERS
from rangecast.sdm.learners.base import Learner
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.recipes import STEPS, Step

PRESETS = {
    "auto": Option("Automatic", "The best model we know for your data. It says what it chose."),
    "brt": Option("Boosted trees", "Tuned XGBoost, as tidymodels would fit it."),
    "custom": Option("Your own", "The learner or the ensemble that you give. Giving one sets it."),
}
OTHER_SPECIES = {
    "auto": Option("If they share the survey", "Those of the same group, class or genus."),
    "all": Option("All in the file", "You know that the same people looked for all of them."),
    "none": Option("None", "Only the species' own records."),
}


def _named(kinds: tuple[type[Settings], ...], key: str, default: str | None = None) -> Any:
    """One of these kinds, told apart by `key`. A bare name stands for its default settings."""
    names = [kind.model_fields[key].default for kind in kinds]

    def spelt_out(given: Any) -> Any:
        given = {key: given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        if (name := given.get(key, default)) not in names:
            raise ValueError(f"its {key} must be one of {listing(names, len(names))}")
        return given | {key: name}

    return Annotated[reduce(or_, kinds), Field(discriminator=key), BeforeValidator(spelt_out)]


if TYPE_CHECKING:
    AnyStep = Step
    AnyLearner = Learner
else:
    AnyStep = _named(STEPS, "step")
    AnyLearner = _named(LEARNERS, "name", "brt")


class Automation(Settings):
    """What the automatic model may draw on besides the predictors."""

    other_species: Annotated[str, OneOf(OTHER_SPECIES)] = Field(
        "auto", title="Other species", description="Their records show where people looked."
    )
    coordinates: bool = Field(
        True,
        title="Use coordinates",
        description="Where they help to map the present. Projections never use them.",
    )


class Ensemble(Settings):
    """Several learners, each tuned on the same folds and then blended."""

    members: list[AnyLearner] = Field([], max_length=20, title="Members")
    method: Annotated[str, OneOf(BLENDS)] = Field("mean", title="Blend")

    @model_validator(mode="after")
    def _has_several(self) -> "Ensemble":
        if len(self.members) == 1 or (not self.members and self.method != "mean"):
            raise ValueError("an ensemble needs at least two members")
        return self

"""The document that describes a run. Every field has a default."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator

from rangecast.errors import InputError
from rangecast.intake.roles import Name, RecordOptions
from rangecast.sdm.folds.plan import Validation
from rangecast.sdm.learners import LEARNERS
from rangecast.sdm.learners.base import Learner
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.recipes import DEFAULT_RECIPE, STEPS, ImputeMedian, Step
from rangecast.sdm.tuning.settings import Tuning

MAX_SPEC_BYTES = 2**20

PRESETS = {"brt": Option("Boosted trees", "Tuned XGBoost, tested on spatial blocks.")}

if TYPE_CHECKING:
    AnyStep = Step
    AnyLearner = Learner
else:
    AnyStep = Annotated[reduce(or_, STEPS), Field(discriminator="step")]
    AnyLearner = reduce(or_, LEARNERS)


class Predictors(Settings):
    """Which layers, or which columns where there are no layers, the model learns from."""

    use: list[Name] | None = Field(
        None, min_length=1, max_length=1000, title="Predictors", description="By default all."
    )
    categorical: list[Name] | None = Field(
        None,
        max_length=1000,
        title="Categorical predictors",
        description="All those whose numbers are class codes. By default they are recognised.",
    )


class Sampling(Settings):
    """What presences are compared with, where there are no zeros."""

    background: int = Field(
        10_000,
        ge=100,
        le=1_000_000,
        title="Background points",
        description="Cells without a presence, drawn in proportion to their true area.",
    )


class Spec(Settings):
    version: Literal[1] = Field(1, title="Version", description="Of this document's format.")
    preset: Annotated[str, OneOf(PRESETS)] = Field("brt", title="Preset")
    seed: int = Field(
        1, ge=0, lt=2**32, title="Seed", description="The same seed gives the same map."
    )
    records: RecordOptions = Field(RecordOptions(), title="Records")
    predictors: Predictors = Field(Predictors(), title="Predictors")
    sampling: Sampling = Field(Sampling(), title="Sampling")
    validation: Validation = Field(Validation(), title="Validation")
    recipe: list[AnyStep] = Field(
        list(DEFAULT_RECIPE),
        max_length=20,
        title="Recipe",
        description="Steps that prepare the predictors, fitted anew in every fold.",
    )
    learner: AnyLearner = Field(LEARNERS[0](), title="Learner")
    tuning: Tuning = Field(Tuning(), title="Tuning")

    @field_validator("recipe")
    @classmethod
    def _imputes_first(cls, steps: list[Step]) -> list[Step]:
        if not steps or not isinstance(steps[0], ImputeMedian):
            raise ValueError("must begin with impute_median, as learners take no missing values")
        return steps

    def changed(self, changes: Mapping[str, Any]) -> "Spec":
        """A validated copy with the given fields, and fields of sections, replaced."""
        document = self.model_dump(mode="json")
        for key, change in changes.items():
            document[key] = document[key] | change if isinstance(change, dict) else change
        try:
            return Spec.model_validate(document)
        except ValidationError as error:
            raise InputError(explain_invalid(error.errors())) from None


def read_spec(path: Path) -> Spec:
    if not path.is_file() or path.stat().st_size > MAX_SPEC_BYTES:
        raise InputError(f"“{path}” is not a spec. Give a JSON file, such as a run's spec.json.")
    try:
        return Spec.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InputError(f"In “{path.name}”: {explain_invalid(error.errors())}") from None


def explain_invalid(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors as one message that names each setting."""
    return " ".join(
        f"{'.'.join(map(str, error['loc'])).removeprefix('body.') or 'JSON'}: "
        + (
            "there is no such setting; check its spelling."
            if error["type"] == "extra_forbidden"
            else error["msg"].removeprefix("Value error, ") + "."
        )
        for error in list(errors)[:5]
    )

"""The document that describes a run. Every field has a default."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator

from rangecast.errors import InputError
from rangecast.geo.formulas import MAX_LENGTH, Formula
from rangecast.intake.cleaning.settings import Cleaning
from rangecast.intake.names import bind, matches
from rangecast.intake.options import Name, RecordOptions
from rangecast.intake.periods import Time
from rangecast.sdm.folds.settings import Validation
from rangecast.sdm.learners import LEARNERS
from rangecast.sdm.learners.base import Learner
from rangecast.sdm.options import OneOf, Option, Settings, explain_invalid, validated
from rangecast.sdm.recipes import DEFAULT_RECIPE, STEPS, ImputeMedian, Step
from rangecast.sdm.thresholds import Threshold
from rangecast.sdm.tuning.settings import Tuning
from rangecast.workflow.areas import Areas
from rangecast.workflow.question import Question
from rangecast.workflow.sampling_settings import Sampling

MAX_SPEC_BYTES = 16 * 2**20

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

    def chosen(
        self, default: list[str], available: list[str], noun: str
    ) -> tuple[list[str], set[str] | None]:
        """The names to use, and the categorical ones if the user has listed them."""
        use = bind(self.use or default, available, noun, "Correct the predictors (--predictors).")
        if self.categorical is None:
            return list(use.values()), None
        classes = bind(self.categorical, available, noun, "Correct the list (--categorical).")
        return list(use.values()), set(classes.values())


class LayerSettings(Settings):
    """The grid that the layers are put on, and the cells that are left out of it."""

    grid: Name | None = Field(
        None, title="Grid", description="A predictor whose grid is used. By default the commonest."
    )
    aggregate: int = Field(
        1,
        ge=1,
        le=1000,
        title="Aggregate",
        description="Cells along the side of a coarser one, which takes their mean or commonest "
        "class.",
    )
    mask: str | None = Field(
        None,
        min_length=1,
        max_length=MAX_LENGTH,
        pattern=r"^[^\x00]*$",
        title="Mask",
        description='Only cells where this is true are used and mapped: "open water" < 50.',
    )


class Spec(Settings):
    version: Literal[1] = Field(1, title="Version", description="Of this document's format.")
    preset: Annotated[str, OneOf(PRESETS)] = Field("brt", title="Preset")
    seed: int = Field(
        1, ge=0, lt=2**32, title="Seed", description="The same seed gives the same map."
    )
    question: Question = Field(Question(), title="Question")
    records: RecordOptions = Field(RecordOptions(), title="Records")
    cleaning: Cleaning = Field(Cleaning(), title="Cleaning")
    area: Areas = Field(Areas(), title="Areas")
    layers: LayerSettings = Field(LayerSettings(), title="Grid and mask")
    time: Time = Field(Time(), title="Time")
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
    threshold: Threshold = Field(Threshold(), title="Threshold")

    @field_validator("recipe")
    @classmethod
    def _imputes_first(cls, steps: list[Step]) -> list[Step]:
        if not steps or not isinstance(steps[0], ImputeMedian):
            raise ValueError("must begin with impute_median, as learners take no missing values")
        return steps

    @property
    def sources(self) -> list[str]:
        """The other files that it names."""
        areas = self.area.training, self.area.map
        named = [*self.records.sources, self.sampling.source]
        return list(dict.fromkeys(filter(None, [*named, *(area.source for area in areas)])))

    def helper_layers(self, names: Sequence[str]) -> list[str]:
        """Those of these layers that it needs besides the predictors."""
        wanted = [
            *(Formula(self.layers.mask).names if self.layers.mask else []),
            self.sampling.bias_layer,
            self.records.truth_layer,
        ]
        return [name for one in filter(None, wanted) for name in matches(one, names)]

    def changed(self, changes: Mapping[str, Any]) -> "Spec":
        """A validated copy with the given fields, and fields of sections, replaced."""
        document = self.model_dump(mode="json")
        for key, change in changes.items():
            document[key] = document[key] | change if isinstance(change, dict) else change
        return validated(Spec, document)


def read_spec(path: Path) -> Spec:
    if not path.is_file() or path.stat().st_size > MAX_SPEC_BYTES:
        raise InputError(f"“{path}” is not a spec. Give a JSON file, such as a run's spec.json.")
    try:
        return Spec.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InputError(f"In “{path.name}”: {explain_invalid(error.errors())}") from None

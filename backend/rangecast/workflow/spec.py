"""The document that describes a run. Every field has a default."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from rangecast.errors import InputError
from rangecast.geo.formulas import MAX_LENGTH, Formula
from rangecast.intake.cleaning.settings import Cleaning
from rangecast.intake.names import bind, matches
from rangecast.intake.options import Name, RecordOptions
from rangecast.intake.periods import Time
from rangecast.intake.visits import Fieldwork
from rangecast.sdm.fitting.components import Component
from rangecast.sdm.folds.settings import Validation
from rangecast.sdm.learners.base import Learner
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.learners.gbm_names import r_names
from rangecast.sdm.learners.glm import Glm
from rangecast.sdm.linear.formulas import predictors_of
from rangecast.sdm.options import OneOf, Settings, explain_invalid, validated
from rangecast.sdm.recipes import PLAIN_RECIPE
from rangecast.sdm.scores.thresholds import Threshold
from rangecast.sdm.selection.settings import Selection
from rangecast.sdm.spatial.settings import Spatial
from rangecast.sdm.tuning.settings import Tuning
from rangecast.workflow.integration.settings import IntegrationSettings
from rangecast.workflow.preparing.areas import Areas
from rangecast.workflow.settings.model import PRESETS, AnyLearner, AnyStep, Automation, Ensemble
from rangecast.workflow.settings.question import Question
from rangecast.workflow.settings.sampling import Sampling

MAX_SPEC_BYTES = 16 * 2**20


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
    preset: Annotated[str, OneOf(PRESETS)] = Field("auto", title="Model")
    seed: int = Field(
        1, ge=0, lt=2**32, title="Seed", description="The same seed gives the same map."
    )
    question: Question = Field(Question(), title="Question")
    records: RecordOptions = Field(RecordOptions(), title="Records")
    cleaning: Cleaning = Field(Cleaning(), title="Cleaning")
    fieldwork: Fieldwork = Field(Fieldwork(), title="Survey visits")
    area: Areas = Field(Areas(), title="Areas")
    layers: LayerSettings = Field(LayerSettings(), title="Grid and mask")
    time: Time = Field(Time(), title="Time")
    predictors: Predictors = Field(Predictors(), title="Predictors")
    sampling: Sampling = Field(Sampling(), title="Sampling")
    validation: Validation = Field(Validation(), title="Validation")
    auto: Automation = Field(Automation(), title="Automatic model")
    integration: IntegrationSettings = Field(IntegrationSettings(), title="Integrated model")
    learner: AnyLearner | None = Field(
        None, title="Learner", description="One learner: its name, or its settings with its `name`."
    )
    ensemble: Ensemble = Field(Ensemble(), title="Ensemble")
    recipe: list[AnyStep] | None = Field(
        None,
        max_length=30,
        title="Recipe",
        description="Steps that prepare the predictors, fitted anew in every fold. By default "
        "each learner's own.",
    )
    spatial: Spatial = Field(Spatial(), title="Spatial term")
    selection: Selection = Field(Selection(), title="Variable selection")
    tuning: Tuning = Field(Tuning(), title="Tuning")
    threshold: Threshold = Field(Threshold(), title="Threshold")

    @model_validator(mode="before")
    @classmethod
    def _as_in_gbm(cls, given: Any) -> Any:
        """gbm keeps correlated predictors, so R's names bring a recipe that does too."""
        if not isinstance(given, dict) or given.get("recipe") is not None:
            return given
        learner = given.get("learner")
        boosts = isinstance(learner, dict) and learner.get("name", "brt") in ("brt", "lightgbm")
        return given | {"recipe": PLAIN_RECIPE} if boosts and r_names(given["learner"]) else given

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        if self.learner and self.ensemble.members:
            raise ValueError("give a learner or an ensemble's members, not both")
        if self.preset == "custom" and not self.learners:
            raise ValueError("the preset custom needs a learner (--learner) or an ensemble")
        stays = self.preset == "brt" and isinstance(self.learner, BoostedTrees)
        if (self.learner or self.ensemble.members) and not stays:
            # The document is frozen, and a validator may not return a copy.
            object.__setattr__(self, "preset", "custom")
        if self.preset == "auto" and (
            self.tuning.asks_for_a_search or any(one.search_space() for one in self.recipe or [])
        ):
            raise ValueError(
                "the automatic model tunes nothing; to tune, choose a learner (--learner)"
            )
        if self.tuning.asks_for_a_search and not self.tunes:
            raise ValueError("there is nothing to tune; give a setting of the learner as a range")
        if self.tuning.select == "aicc" and not all(one.has_aicc for one in self.learners):
            raise ValueError("only Maxent can be selected by AICc")
        return self

    @property
    def learners(self) -> list[Learner]:
        """None for the automatic model."""
        usual: list[Learner] = [BoostedTrees()] if self.preset == "brt" else []
        return [self.learner] if self.learner else self.ensemble.members or usual

    @property
    def components(self) -> list[Component]:
        found: list[Component] = []
        for learner in self.learners:
            recipe = learner.recipe if self.recipe is None else self.recipe
            twins = sum(other.learner.name == learner.name for other in found)
            one = Component(f"{learner.label}{f' {twins + 1}' * bool(twins)}", learner, recipe)
            if self.tuning.asks_for_a_search and not one.search_space():
                one = replace(one, learner=learner.with_usual_ranges())
            found.append(one)
        return found

    @property
    def tunes(self) -> bool:
        return any(one.search_space() for one in self.components)

    def chosen_predictors(
        self, default: list[str], available: list[str], noun: str
    ) -> tuple[list[str], set[str] | None]:
        """The names to use, and the categorical ones if the user has listed them."""
        asked = self.predictors
        # A recipe may make the terms that a formula names.
        if not asked.use and isinstance(self.learner, Glm) and self.recipe is None:
            default = predictors_of(self.learner.formula or ".", available) or default
        use = bind(asked.use or default, available, noun, "Correct the predictors (--predictors).")
        if asked.categorical is None:
            return list(use.values()), None
        classes = bind(asked.categorical, available, noun, "Correct the list (--categorical).")
        return list(use.values()), set(classes.values())

    def spelt_out(self) -> "Spec":
        """With the learners, their ranges and a single one's recipe as they will be used."""
        learners = [one.learner for one in self.components]
        if len(learners) == 1:
            recipe = list(self.components[0].recipe)
            return self.model_copy(update={"learner": learners[0], "recipe": recipe})
        ensemble = self.ensemble.model_copy(update={"members": learners})
        return self.model_copy(update={"ensemble": ensemble})

    @property
    def sources(self) -> list[str]:
        """The other files that it names."""
        areas = self.area.training, self.area.map
        named = [*self.records.sources, self.sampling.source]
        return list(dict.fromkeys(filter(None, [*named, *(area.source for area in areas)])))

    @property
    def bias_layers(self) -> list[str]:
        return [*filter(None, [self.sampling.bias_layer]), *self.integration.bias_layers]

    def helper_layers(self, names: Sequence[str]) -> list[str]:
        """Those of these layers that it needs besides the predictors."""
        wanted = [
            *(Formula(self.layers.mask).names if self.layers.mask else []),
            *self.bias_layers,
            self.records.truth_layer,
        ]
        return [name for one in filter(None, wanted) for name in matches(one, names)]

    def changed(self, changes: Mapping[str, Any]) -> "Spec":
        """A validated copy with the given fields, and fields of sections, replaced."""
        document = self.model_dump(mode="json")
        for key, change in changes.items():
            merged = isinstance(change, dict) and key != "learner"
            document[key] = document[key] | change if merged else change
        return validated(Spec, document)


def in_brief(part: Settings) -> dict[str, Any]:
    """A spec without its defaults. Learners stay whole: their defaults depend on what is given."""
    whole, fields = part.model_dump(mode="json", exclude_none=True), type(part).model_fields
    return {
        name: in_brief(value) if isinstance(fields[name].default, Settings) else whole[name]
        for name, value in part
        if value != fields[name].default
    }


def read_spec(path: Path) -> Spec:
    if not path.is_file() or path.stat().st_size > MAX_SPEC_BYTES:
        raise InputError(f"“{path}” is not a spec. Give a JSON file, such as a run's spec.json.")
    try:
        return Spec.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InputError(f"In “{path.name}”: {explain_invalid(error.errors())}") from None

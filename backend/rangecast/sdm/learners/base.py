"""What the rest of the product asks of a learner."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol

import numpy as np
from pydantic import GetJsonSchemaHandler
from pydantic_core import CoreSchema

from rangecast.arrays import Bools, Floats, Ints
from rangecast.progress import SILENT, Progress
from rangecast.sdm.listing import Listing
from rangecast.sdm.recipes import PLAIN_RECIPE, Step
from rangecast.sdm.recipes.fitted import FittedRecipe
from rangecast.sdm.samples.features import Feature
from rangecast.sdm.samples.sample import balanced
from rangecast.sdm.samples.targets import Observed
from rangecast.sdm.tuning.tunable import Parameters, Tunable

# Growth stops after this many stages without a gain in log loss of at least this much.
PATIENCE = 2
LEAST_GAIN = 1e-4


class Fitted(Protocol):
    """A fitted learner as a dataclass of arrays, with no library's object inside."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    family: ClassVar[str]

    def predict(self, matrix: Floats) -> Floats:
        """Float32 from 0 to 1, for float32 rows × features without missing values."""
        ...

    def check(self, features: int) -> None:
        """Raise ValueError unless these arrays, which may come from any file, are safe to use."""
        ...


@dataclass(frozen=True)
class Training:
    """Rows as a recipe has left them. Other fits share the arrays, so none may be changed.

    With `background`, the amount of zeros is arbitrary and the output is relative: 0.5 where
    presences are as dense as on average, unless the method defines a scale of its own.
    """

    matrix: Floats
    present: Bools
    weight: Floats
    features: Sequence[Feature]
    background: bool = False
    seed: int = 0
    quick: bool = False
    """Allows a cheaper approximation, on the same scale."""
    progress: Progress = SILENT
    others: Bools | None = None
    """Rows × the group's other species, where the rows are the group's sites."""
    observed: Observed | None = None
    """If it is there, the logit of the prediction is fitted to these amounts, not to presence."""
    recipe: FittedRecipe | None = None
    """What made the features, for a learner that must know what became of a predictor."""
    ids: Ints | None = None
    """As in the sample."""
    offset: Floats | None = None
    """For a spatial term, the logits of the model that it is added to."""

    @property
    def loss_weight(self) -> Floats:
        """With background, the two classes weigh the same."""
        return balanced(self.present, self.weight) if self.background else self.weight

    def with_less_background(self, wanted: int) -> "Training":
        if not self.background or (~self.present).sum() <= wanted:
            return self
        kept = self.present.copy()
        zeros = np.flatnonzero(~self.present)
        kept[np.random.default_rng(self.seed).permutation(zeros)[:wanted]] = True
        others = None if self.others is None else self.others[kept]
        return replace(
            self,
            matrix=self.matrix[kept],
            present=self.present[kept],
            weight=self.weight[kept],
            others=others,
        )


@dataclass(frozen=True)
class Fit:
    fitted: Fitted
    listings: list[Listing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Warnings for the user. Those of the mapped model are shown."""
    aicc: float | None = None


class Learner(Tunable):
    """A learner's settings in the spec. Its title and docstring are its label and help.

    Its methods are called on a candidate, whose ranges have been narrowed to one value each.
    """

    name: str
    calibrated: ClassVar[bool] = True
    """Whether, given surveyed absences, its output is a probability. Others are recalibrated."""
    recipe: ClassVar[Sequence[Step]] = PLAIN_RECIPE
    """Unless the user gives one. It must also cope with any other, and with unscaled features."""
    has_aicc: ClassVar[bool] = False
    takes_amounts: ClassVar[bool] = False

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        described = handler(schema)
        steps = [step.model_dump(mode="json") for step in cls.recipe]
        handler.resolve_ref_schema(described)["x-recipe"] = steps
        return described

    @property
    def label(self) -> str:
        return str(self.model_config.get("title"))

    @property
    def assumed_prevalence(self) -> float | None:
        """What recalibration must assume in place of the records' own, if anything."""
        return None

    @abstractmethod
    def fit(self, training: Training) -> Fit: ...

    def stages(self, training: Training, new: Floats) -> Iterator[tuple[Parameters, Floats]]:
        """Predict `new` at ever larger sizes of one fit, naming the settings of each size."""
        yield {}, self.fit(training).fitted.predict(new)

    def has_grown_enough(self, losses: Sequence[float], null_loss: float) -> bool:
        """Given the held-out log loss of each stage so far, and that of a constant."""
        lowest, last_gain = np.inf, 0
        for stage, loss in enumerate(losses):
            if loss < lowest - LEAST_GAIN:
                lowest, last_gain = loss, stage
        return len(losses) - 1 - last_gain >= PATIENCE

    def complexity(self) -> tuple[float, ...]:
        """A key that sorts candidates from the simplest up."""
        return ()

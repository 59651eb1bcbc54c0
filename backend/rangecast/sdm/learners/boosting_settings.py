"""The settings and the search space of boosted trees, whichever library grows them."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, model_validator

from rangecast.arrays import Floats
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.gbm_names import translated
from rangecast.sdm.options import OneOf, Option
from rangecast.sdm.recipes import FILTERED_RECIPE
from rangecast.sdm.tuning.tunable import Between, Parameters, Span, one

if TYPE_CHECKING:
    from rangecast.sdm.learners.boosting import Growth

TREE_COUNTS = {
    "held_out": Option("Held-out loss", "Compares a few counts, and stops once more do not help."),
    "gbm_step": Option("As gbm.step", "Adds a step at a time, until dismo's rule stops it. Slow."),
    "fixed": Option("Fixed", "Uses all the trees."),
}
DEEPEST = 12
GBM_STEP_MOST_TREES = 10_000
# gbm.step's least gain between two spans of ten steps, as a share of a constant's loss.
GBM_STEP_TOLERANCE = 0.001


class Boosting(Learner):
    recipe = FILTERED_RECIPE
    takes_amounts = True
    trees: int = Field(
        1000,
        ge=1,
        le=50_000,
        title="Most trees",
        description="Unless the count is fixed, fewer are used when more would predict held-out "
        "rows worse.",
    )
    tree_count: Annotated[str, OneOf(TREE_COUNTS)] = Field("held_out", title="Choice of tree count")
    step: int = Field(
        50, ge=1, le=1000, title="Trees per step", description="For the choice as in gbm.step."
    )
    depth: Annotated[Span, Between(1, DEEPEST, whole=True)] = Field(
        (3, 8), title="Tree depth", description="Deeper trees fit more interactions."
    )
    splits: Annotated[Span, Between(0, 100, whole=True)] = Field(
        0,
        title="Tree complexity",
        description="The most splits in a tree, the best first: 5 gives six leaves. "
        "0 leaves the limit to the depth.",
    )
    min_node_size: Annotated[Span, Between(1, 10_000, whole=True)] = Field(
        (5, 30),
        title="Minimum node size",
        description="The fewest rows in a leaf, out of those drawn for its tree.",
    )
    learning_rate: Annotated[Span, Between(0.0001, 0.3, logarithmic=True)] = Field(
        (0.001, 0.1), title="Learning rate", description="How much each tree contributes."
    )
    predictor_share: Annotated[Span, Between(0.01, 1)] = Field(
        (0.1, 1.0),
        title="Predictors per split",
        description="The share of predictors tried at each split; at least one is.",
    )
    row_share: Annotated[Span, Between(0.01, 1)] = Field(
        (0.5, 0.9), title="Row share", description="The share of rows drawn for each tree."
    )
    loss_reduction: Annotated[Span, Between(0, 100)] = Field(
        (0.0, 5.0), title="Loss reduction", description="The least gain that justifies a split."
    )

    @model_validator(mode="before")
    @classmethod
    def _completed(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        settings = translated(given)
        if settings.get("tree_count") == "gbm_step":
            settings.setdefault("trees", GBM_STEP_MOST_TREES)
        if settings.get("splits"):
            settings.setdefault("depth", DEEPEST)
        return settings

    @abstractmethod
    def growth(self, training: Training, rate: float) -> "Growth":
        """A booster without trees yet."""

    def fit(self, training: Training) -> Fit:
        from rangecast.sdm.learners.boosting import boosted

        return boosted(self, training)

    def stages(self, training: Training, new: Floats) -> Iterator[tuple[Parameters, Floats]]:
        from rangecast.sdm.learners.boosting import boosted_stages

        if self.tree_count == "fixed":
            return super().stages(training, new)
        return boosted_stages(self, training, new)

    def has_grown_enough(self, losses: Sequence[float], null_loss: float) -> bool:
        if self.tree_count != "gbm_step":
            return super().has_grown_enough(losses, null_loss)
        if len(losses) < 20:
            return False
        # The two spans share a step, as they do in dismo.
        return fmean(losses[-20:-9]) - fmean(losses[-10:]) <= GBM_STEP_TOLERANCE * null_loss

    def complexity(self) -> tuple[float, ...]:
        size = min(one(self.splits) or 2**DEEPEST, 2 ** one(self.depth) - 1)
        return size, self.trees * one(self.learning_rate), -one(self.min_node_size)

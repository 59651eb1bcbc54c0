"""Boosted regression trees: the settings and the search space."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from rangecast.arrays import Floats
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.recipes import FILTERED_RECIPE
from rangecast.sdm.tunable import Between, Parameters, Span, one


class BoostedTrees(Learner):
    """Many small trees, each correcting those before it (XGBoost)."""

    model_config = ConfigDict(title="Boosted trees")
    recipe = FILTERED_RECIPE
    name: Literal["brt"] = "brt"
    trees: int = Field(
        1000,
        ge=500,
        le=2000,
        title="Most trees",
        description="Fewer are used when more would predict held-out rows worse.",
    )
    depth: Annotated[Span, Between(1, 12, whole=True)] = Field(
        (3, 8), title="Tree depth", description="Deeper trees fit more interactions."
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

    def fit(self, training: Training) -> Fit:
        # XGBoost takes over a second to import, and predicting does not need it.
        from rangecast.sdm.learners.boosting import boosted

        return Fit(boosted(self, training))

    def stages(self, training: Training, new: Floats) -> Iterator[tuple[Parameters, Floats]]:
        from rangecast.sdm.learners.boosting import boosted_stages

        return boosted_stages(self, training, new)

    def complexity(self) -> tuple[float, ...]:
        return one(self.depth), self.trees * one(self.learning_rate), -one(self.min_node_size)

"""Boosted regression trees: the settings and the search space."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from rangecast.sdm.learners.base import Dimension, Estimator, Learner, Parameters

Depth = Annotated[int, Field(ge=1, le=12)]
Rows = Annotated[int, Field(ge=1, le=10_000)]
Rate = Annotated[float, Field(ge=0.0001, le=0.3)]
Share = Annotated[float, Field(ge=0.01, le=1)]
Gain = Annotated[float, Field(ge=0, le=100)]


class BoostedTrees(Learner):
    """Many small trees, each correcting those before it (XGBoost). Pairs are ranges to search."""

    model_config = ConfigDict(title="Boosted trees")
    name: Literal["brt"] = "brt"
    trees: int = Field(
        1000,
        ge=500,
        le=2000,
        title="Most trees",
        description="Fewer are used when more would predict held-out rows worse.",
    )
    depth: tuple[Depth, Depth] = Field(
        (3, 8), title="Tree depth", description="Deeper trees fit more interactions."
    )
    min_node_size: tuple[Rows, Rows] = Field(
        (5, 30),
        title="Minimum node size",
        description="The fewest rows in a leaf, out of those drawn for its tree.",
    )
    learning_rate: tuple[Rate, Rate] = Field(
        (0.001, 0.1), title="Learning rate", description="How much each tree contributes."
    )
    predictor_share: tuple[Share, Share] = Field(
        (0.1, 1.0),
        title="Predictors per split",
        description="The share of predictors tried at each split; at least one is.",
    )
    row_share: tuple[Share, Share] = Field(
        (0.5, 0.9), title="Row share", description="The share of rows drawn for each tree."
    )
    loss_reduction: tuple[Gain, Gain] = Field(
        (0.0, 5.0), title="Loss reduction", description="The least gain that justifies a split."
    )

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        for name, dimension in self.search_space().items():
            if dimension.low > dimension.high:
                raise ValueError(f"{name} must give its lower end first")
        return self

    def search_space(self) -> dict[str, Dimension]:
        return {
            "depth": Dimension(*self.depth, whole=True),
            "min_node_size": Dimension(*self.min_node_size, whole=True),
            "learning_rate": Dimension(*self.learning_rate, logarithmic=True),
            "predictor_share": Dimension(*self.predictor_share),
            "row_share": Dimension(*self.row_share),
            "loss_reduction": Dimension(*self.loss_reduction),
        }

    def estimator(self, parameters: Parameters, *, background: bool, seed: int) -> Estimator:
        # XGBoost and scikit-learn take over a second to import, and predicting needs neither.
        from rangecast.sdm.learners.brt_estimator import BoostedTreesClassifier

        classifier = BoostedTreesClassifier(self.trees, background=background, seed=seed)
        classifier.set_params(**parameters)
        return classifier

    def complexity(self, parameters: Parameters) -> tuple[float, ...]:
        total_step = parameters["trees"] * parameters["learning_rate"]
        return parameters["depth"], total_step, -parameters["min_node_size"]

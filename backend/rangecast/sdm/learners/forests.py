"""Random forests, extra trees and the single decision tree."""

from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from rangecast.sdm.forms.trees import LEAF, TreeEnsemble
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.listing import Listing, Row
from rangecast.sdm.samples.features import Feature
from rangecast.sdm.tuning.tunable import Between, Span, one

_QUICK_TREES = 50
_ROWS_PER_LEAF = 4


class Forest(Learner):
    """Each tree draws as much background as presences, or a bootstrap sample of a survey."""

    # Deep trees are overconfident.
    calibrated = False
    takes_amounts = True
    random_cuts: ClassVar[bool]
    trees: int = Field(
        500, ge=10, le=5000, title="Trees", description="More are steadier, and slower."
    )
    predictor_share: Annotated[Span, Between(0.01, 1, usual=(0.1, 0.7))] = Field(
        0.25,
        title="Predictors per split",
        description="The share of predictors tried at each split; at least one is.",
    )
    min_node_size: Annotated[
        Span, Between(1, 10_000, usual=(1, 20), whole=True, logarithmic=True)
    ] = Field(
        1,
        title="Minimum node size",
        description="The fewest rows in a leaf, out of those drawn for its tree.",
    )
    depth: Annotated[Span, Between(1, 64, whole=True)] = Field(
        64, title="Greatest depth", description="Trees usually stop well before the default."
    )
    shrinkage: Annotated[Span, Between(0, 1000, usual=(0, 30))] = Field(
        5.0,
        title="Shrinkage",
        description="A split of this many rows counts half. 0 gives the classical forest.",
    )
    rows_per_tree: int = Field(
        4000,
        ge=100,
        le=50_000,
        title="Most rows per tree",
        description="A tree has at most a quarter as many leaves.",
    )

    def fit(self, training: Training) -> Fit:
        # Numba takes a third of a second to import, which reading a spec should not cost.
        from rangecast.sdm.learners.growing import Shape, bagged

        shape = Shape(
            tried=max(1, round(one(self.predictor_share) * training.matrix.shape[1])),
            random_cuts=self.random_cuts,
            min_leaf=one(self.min_node_size),
            depth=one(self.depth),
            leaves=self.rows_per_tree // _ROWS_PER_LEAF,
            shrinkage=one(self.shrinkage),
        )
        trees = min(self.trees, _QUICK_TREES) if training.quick else self.trees
        return Fit(bagged(training, shape, trees, self.rows_per_tree))

    def complexity(self) -> tuple[float, ...]:
        sizes = one(self.depth), -one(self.min_node_size), -one(self.shrinkage)
        return *sizes, one(self.predictor_share)


class RandomForest(Forest):
    """The mean of many deep trees, each grown on as much background as presences."""

    model_config = ConfigDict(title="Random forest")
    random_cuts = False
    name: Literal["random_forest"] = "random_forest"


class ExtraTrees(Forest):
    """A forest whose cuts are drawn at random, which gives smoother responses."""

    model_config = ConfigDict(title="Extra trees")
    random_cuts = True
    name: Literal["extra_trees"] = "extra_trees"


class DecisionTree(Learner):
    """One tree of yes-or-no rules. Easy to read, but less accurate than a forest."""

    model_config = ConfigDict(title="Decision tree")
    name: Literal["decision_tree"] = "decision_tree"
    depth: Annotated[Span, Between(1, 12, usual=(2, 8), whole=True)] = Field(
        4, title="Tree depth", description="The most conditions in a rule."
    )
    min_node_size: Annotated[
        Span, Between(1, 10_000, usual=(5, 50), whole=True, logarithmic=True)
    ] = Field(10, title="Minimum node size", description="The fewest rows in a leaf.")
    shrinkage: Annotated[Span, Between(0, 1000)] = Field(
        10.0,
        title="Shrinkage",
        description="A split of this many rows counts half. 0 gives each leaf its own share.",
    )

    def fit(self, training: Training) -> Fit:
        from rangecast.sdm.learners.growing import Shape, single

        shape = Shape(
            tried=training.matrix.shape[1],
            random_cuts=False,
            min_leaf=one(self.min_node_size),
            depth=one(self.depth),
            leaves=2 ** one(self.depth),
            shrinkage=one(self.shrinkage),
        )
        tree = single(training, shape)
        rules = Listing(
            id="rules",
            title="Rules",
            caption="One for each leaf, on the predictors as the recipe leaves them.",
            rows=list(_rules(tree, training.features)),
        )
        return Fit(tree, [rules])

    def complexity(self) -> tuple[float, ...]:
        return one(self.depth), -one(self.min_node_size), -one(self.shrinkage)


def _rules(
    tree: TreeEnsemble, features: Sequence[Feature], node: int = 0, path: tuple[str, ...] = ()
) -> Iterator[Row]:
    if tree.left[node] == LEAF:
        yield {
            "Where": " and ".join(path) or "everywhere",
            "Rows": int(tree.cover[node]),
            "Prediction": float(tree.value[node]),
        }
        return
    feature, cut = features[tree.feature[node]], tree.threshold[node]
    below, above = f"{feature.label} < {cut:g}", f"{feature.label} ≥ {cut:g}"
    if feature.factor:
        below, above = f"not {feature.label}", feature.label
    yield from _rules(tree, features, tree.left[node], (*path, below))
    yield from _rules(tree, features, tree.right[node], (*path, above))

"""Steps that prepare predictors. They learn from training rows only."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rangecast.arrays import Columns, Floats
from rangecast.sdm.listing import Listing
from rangecast.sdm.sample import Sample
from rangecast.sdm.transforms import Drop, Fill, Indicators, Rescale, Transform
from rangecast.sdm.tunable import Tunable


class Step(Tunable):
    """A step's title and docstring are its label and help in forms and docs."""

    step: str
    rebalances: ClassVar[bool] = False
    """Whether it changes the share of presences, so that outputs need recalibrating."""

    @abstractmethod
    def learn(self, continuous: Columns, categorical: Columns) -> Transform: ...


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


class ImputeMedian(Step):
    """Fills a missing value with the median, or with the commonest class."""

    model_config = ConfigDict(title="Impute missing values")
    step: Literal["impute_median"] = "impute_median"

    def learn(self, continuous: Columns, categorical: Columns) -> Fill:
        values = dict.fromkeys(continuous | categorical, 0.0)
        for name, column in (continuous | categorical).items():
            if not len(known := _known(column)):
                continue
            if name in continuous:
                values[name] = float(np.median(known))
            else:
                codes, counts = np.unique(known, return_counts=True)
                values[name] = float(codes[counts.argmax()])
        return Fill(values=values)


class DropConstant(Step):
    """Drops predictors with a single value. Nearly constant ones stay: they may be rare habitat."""

    model_config = ConfigDict(title="Drop constants")
    step: Literal["drop_constant"] = "drop_constant"

    def learn(self, continuous: Columns, categorical: Columns) -> Drop:
        known = {name: _known(values) for name, values in (continuous | categorical).items()}
        constant = [name for name, values in known.items() if (values == values[:1]).all()]
        return Drop(reasons=dict.fromkeys(constant, "constant"))


class DropCorrelated(Step):
    """Of two closely correlated predictors, drops the one more correlated with all the others."""

    model_config = ConfigDict(title="Drop correlated predictors")
    step: Literal["drop_correlated"] = "drop_correlated"
    threshold: float = Field(
        0.9, gt=0, le=1, title="Correlation limit", description="The largest Pearson |r| allowed."
    )

    def learn(self, continuous: Columns, categorical: Columns) -> Drop:
        names = list(continuous)
        reasons: dict[str, str] = {}
        if len(names) < 2:
            return Drop(reasons=reasons)
        with np.errstate(invalid="ignore", divide="ignore"):
            # Rounded, so that a tie between duplicates is settled by name and not by noise.
            strength = np.abs(np.nan_to_num(np.corrcoef(list(continuous.values())))).round(10)
        np.fill_diagonal(strength, 0)
        while strength.max() > self.threshold:
            pair = np.unravel_index(strength.argmax(), strength.shape)
            kept, dropped = sorted(pair, key=lambda i: (round(strength[i].sum(), 8), i))
            reasons[names[dropped]] = f"correlated with {names[kept]} (|r| = {strength[pair]:.2f})"
            strength[dropped, :] = strength[:, dropped] = 0
        return Drop(reasons=reasons)


class Standardise(Step):
    """Gives continuous predictors a mean of 0 and a standard deviation of 1."""

    model_config = ConfigDict(title="Scale")
    step: Literal["scale"] = "scale"

    def learn(self, continuous: Columns, categorical: Columns) -> Rescale:
        return Rescale(
            centre_and_scale={
                name: (float(values.mean(dtype=float)), float(values.std(dtype=float, ddof=1)) or 1)
                for name, values in continuous.items()
            }
        )


class DummyCode(Step):
    """Turns each class of a categorical predictor into a 0/1 column."""

    model_config = ConfigDict(title="Dummy-code classes")
    step: Literal["dummy"] = "dummy"

    def learn(self, continuous: Columns, categorical: Columns) -> Indicators:
        return Indicators(
            classes={name: np.unique(_known(codes)).tolist() for name, codes in categorical.items()}
        )


class Omit(Step):
    """Leaves out the predictors that a selection by cross-validation has rejected."""

    step: Literal["omit"] = "omit"
    reasons: dict[str, str]

    def learn(self, continuous: Columns, categorical: Columns) -> Drop:
        return Drop(reasons=self.reasons)


STEPS: tuple[type[Step], ...] = (ImputeMedian, DropConstant, DropCorrelated, Standardise, DummyCode)
PLAIN_RECIPE = (ImputeMedian(), DropConstant(), DummyCode())
FILTERED_RECIPE = (ImputeMedian(), DropConstant(), DropCorrelated(), Standardise(), DummyCode())


class FittedRecipe(BaseModel):
    transforms: list[Transform]
    features: list[str]

    def matrix(self, columns: Columns) -> Floats:
        """The learner's input, as float32 rows × features, stored feature by feature."""
        rows = len(next(iter(columns.values())))
        # A predictor that is going to be dropped need not be given.
        columns = {name: np.zeros(1, np.float32) for name in self.dropped} | columns
        for transform in self.transforms:
            columns = transform.apply(columns)
        return self.features_of(columns, rows)

    def features_of(self, columns: Columns, rows: int) -> Floats:
        """The same, of columns that have been transformed."""
        # With nothing left to learn from, one empty feature lets a learner fit the mean.
        features = [columns[name] for name in self.features] or [np.zeros(rows)]
        return np.array(features, dtype=np.float32).T

    @property
    def dropped(self) -> dict[str, str]:
        """Why each predictor that the learner does not see was left out."""
        drops = [transform for transform in self.transforms if isinstance(transform, Drop)]
        return {name: reason for drop in drops for name, reason in drop.reasons.items()}


class Cooked(NamedTuple):
    recipe: FittedRecipe
    rows: Sample
    """The training rows after every step, with the features as their columns."""
    listings: list[Listing]


def fit_recipe(steps: Sequence[Step], training: Sample, seed: int = 0) -> Cooked:
    # Sorted, so that the order of files or columns cannot change the model.
    columns = dict(sorted(training.columns.items()))
    transforms = []
    for step in steps:
        categorical = {name: columns[name] for name in columns if name in training.categorical}
        continuous = {name: columns[name] for name in columns if name not in categorical}
        transforms.append(step.learn(continuous, categorical))
        columns = transforms[-1].apply(columns)
    recipe = FittedRecipe(transforms=transforms, features=list(columns))
    return Cooked(recipe, replace(training, columns=columns), [])

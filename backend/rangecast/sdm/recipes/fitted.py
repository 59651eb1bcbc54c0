"""A recipe that has learned, as plain data."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from rangecast.arrays import Columns, Floats
from rangecast.sdm.recipes.neighbours import FillFromNeighbours
from rangecast.sdm.recipes.transforms import (
    MOST_DERIVED,
    Bend,
    Fill,
    Indicators,
    Products,
    Recode,
    Rescale,
    Rotate,
)

AnyTransform = Annotated[
    Fill | FillFromNeighbours | Rescale | Bend | Indicators | Recode | Products | Rotate,
    Field(discriminator="kind"),
]


def finite_or_missing(values: Floats) -> Floats:
    values = np.asarray(values, np.float32)
    infinite = np.isinf(values)
    return np.where(infinite, np.float32("nan"), values) if infinite.any() else values


def trace(
    transforms: Sequence[AnyTransform], features: Sequence[str]
) -> tuple[set[str], list[list[str]]]:
    """The inputs that the features depend on, and what each transform must make for them."""
    needed, wanted = set(features), []
    for transform in reversed(transforms):
        sources = transform.sources()
        wanted.append([name for name in sources if name in needed])
        needed = needed - set(sources) | {one for name in wanted[-1] for one in sources[name]}
    return needed, wanted[::-1]


class FittedRecipe(BaseModel):
    inputs: list[str]
    """The columns that must be given."""
    dropped: dict[str, str]
    """Why each of the other predictors was left out. Nothing depends on them."""
    transforms: list[AnyTransform] = Field(max_length=200)
    features: list[str]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        needed, wanted = trace(self.transforms, self.features)
        if needed != set(self.inputs) or needed & set(self.dropped):
            raise ValueError("the recipe's steps do not match its predictors")
        if len(set(self.features).union(*wanted) - needed) > MOST_DERIVED:
            raise ValueError("the recipe makes too many features")
        complete: set[str] = set()
        for transform in self.transforms:
            complete = transform.complete_after(complete)
        if not complete.issuperset(self.features):
            raise ValueError("the recipe lets missing values through")
        return self

    def matrix(self, columns: Columns) -> Floats:
        """The learner's input, as float32 rows × features, stored feature by feature."""
        rows = len(next(iter(columns.values())))
        columns = {name: finite_or_missing(columns[name]) for name in self.inputs}
        _, wanted = trace(self.transforms, self.features)
        for transform, own in zip(self.transforms, wanted, strict=True):
            if own:
                columns |= transform.apply(columns, own)
        return self.features_of(columns, rows)

    def features_of(self, columns: Columns, rows: int) -> Floats:
        """The same, of columns that have been transformed."""
        # With nothing left to learn from, one empty feature lets a learner fit the mean.
        features = [columns[name] for name in self.features] or [np.zeros(rows)]
        return np.array(features, dtype=np.float32).T

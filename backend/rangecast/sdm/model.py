"""A model is a recipe, a learner and a threshold, fitted as one."""

from dataclasses import dataclass

from rangecast.arrays import Columns, Floats
from rangecast.sdm.learners.base import Fitted
from rangecast.sdm.recipes import FittedRecipe


@dataclass(frozen=True)
class Model:
    recipe: FittedRecipe
    learner: Fitted
    threshold: float

    def predict(self, columns: Columns) -> Floats:
        """Float32 predictions from 0 to 1. Columns are found by name."""
        return self.learner.predict(self.recipe.matrix(columns))

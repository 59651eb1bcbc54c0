"""The share of presences among the records with the most similar environment."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.arrays import Floats
from rangecast.sdm.forms.standardised import Standardised, logistic, require_floats
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.drawn_rows import draw_rows
from rangecast.sdm.recipes import FILTERED_RECIPE
from rangecast.sdm.tuning.tunable import Between, Span, one

# Prediction compares every cell with every one of them.
MOST_ROWS = 4000


@dataclass(frozen=True)
class Neighbours(Standardised):
    """Standardised rows of both classes, the number that vote, and a shift of the vote's logit."""

    family: ClassVar[str] = "neighbours"

    presences: Floats
    zeros: Floats
    voters: Floats
    shift: Floats

    def predict(self, matrix: Floats) -> Floats:
        from rangecast.sdm.learners.neighbour_kernel import count_neighbours

        points = np.ascontiguousarray(np.concatenate([self.presences, self.zeros]).T)
        rows = np.ascontiguousarray(self.standardise(matrix))
        hits, votes = count_neighbours(rows, points, len(self.presences), int(self.voters[0])).T
        # One more vote, split as all the rows are, keeps the odds finite.
        usual = (len(self.presences) or 0.5) / (points.shape[1] + 1)
        return logistic(np.log((hits + usual) / (votes - hits + 1 - usual)) + self.shift[0])

    def check(self, features: int) -> None:
        super().check(features)
        classes = [
            (rows, (rows.size // features, features)) for rows in (self.presences, self.zeros)
        ]
        require_floats(*classes, (self.voters, (1,)), (self.shift, (1,)))
        if not 1 <= self.voters[0] <= len(self.presences) + len(self.zeros):
            raise ValueError("the number of neighbours is impossible")


class NearestNeighbours(Learner):
    """The share of presences among the records with the most similar environment."""

    model_config = ConfigDict(title="Nearest neighbours")
    # With several predictors neighbours are far away, which pulls votes towards the average.
    calibrated = False
    recipe = FILTERED_RECIPE
    name: Literal["nearest_neighbours"] = "nearest_neighbours"
    neighbours: Annotated[Span, Between(1, 1000, (5, 100), whole=True, logarithmic=True)] = Field(
        25, title="Neighbours", description="More give a smoother map. At most half the rows vote."
    )

    def fit(self, training: Training) -> Fit:
        rows = draw_rows(training, MOST_ROWS)
        scaling = Standardised.of(rows.matrix)
        z = scaling.standardise(rows.matrix)
        voters = max(1, min(one(self.neighbours), len(z) // 2))
        arrays = scaling.followed_by(z[rows.present], z[~rows.present], [voters], [rows.shift])
        return Fit(Neighbours(*arrays), notes=rows.notes)

    def complexity(self) -> tuple[float, ...]:
        return (-one(self.neighbours),)

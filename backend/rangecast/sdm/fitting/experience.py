"""What a model remembers of its training rows, to explain itself and to notice novelty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rangecast.arrays import Bools, Columns, Floats, Ints, take
from rangecast.sdm.novelty.applicability import Applicability, Yardstick, fit_yardstick
from rangecast.sdm.samples.sample import Sample, balanced
from rangecast.sdm.samples.space import some_rows

MOST_ROWS = 12_000


@dataclass(frozen=True)
class Experience:
    columns: Columns
    place: Columns
    present: Bools
    weight: Floats
    """As in a loss."""
    yardstick: Yardstick

    @classmethod
    def of(
        cls,
        sample: Sample,
        importance: Mapping[str, float],
        folds: Sequence[tuple[Ints, Ints]],
    ) -> "Experience":
        """`importance` names the predictors that matter. Folds are training and test rows."""
        rarer = sample.present if sample.presences <= len(sample) / 2 else ~sample.present
        few, many = np.flatnonzero(rarer), np.flatnonzero(~rarer)
        few = few[some_rows(len(few), MOST_ROWS // 2)]
        many = many[some_rows(len(many), MOST_ROWS - len(few))]
        rows = np.sort(np.append(few, many))
        stands_for = np.where(rarer, rarer.sum() / len(few), (~rarer).sum() / len(many))
        weight, present = (sample.weight * stands_for)[rows], sample.present[rows]
        columns = take(dict(sorted(sample.columns.items())), rows)
        kept = [
            (np.flatnonzero(np.isin(rows, training)), np.flatnonzero(np.isin(rows, test)))
            for training, test in folds
        ]
        return cls(
            columns,
            take(sample.place, rows),
            present,
            balanced(present, weight) if sample.background else weight,
            fit_yardstick(
                {n: columns[n] for n in sorted(importance)}, sample.categorical, importance, kept
            ),
        )

    @cached_property
    def applicability(self) -> Applicability:
        return Applicability(self.yardstick, self.columns)

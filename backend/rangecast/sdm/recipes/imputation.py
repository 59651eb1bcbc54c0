"""Steps that fill missing values, in training rows and in new ones."""

from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.arrays import take
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.neighbours import MOST_DONORS, FillFromNeighbours
from rangecast.sdm.recipes.statistics import is_constant, mean_and_spread
from rangecast.sdm.recipes.step import Chosen, Step
from rangecast.sdm.recipes.transforms import Fill
from rangecast.sdm.tuning.tunable import Between, Span, one


def _unfilled(bench: Bench, wanted: Chosen) -> list[str]:
    names = bench.find(wanted) or bench.named
    return [name for name in names if name in bench.columns and name not in bench.complete]


class ImputeMedian(Step):
    """Fills a missing value with the median, or with the commonest class."""

    model_config = ConfigDict(title="Impute by the median")
    step: Literal["impute_median"] = "impute_median"
    predictors: Chosen = ()

    def learn(self, bench: Bench) -> None:
        bench.fill(_unfilled(bench, self.predictors))


class ImputeMean(Step):
    """Fills a missing value with the mean, or with the commonest class."""

    model_config = ConfigDict(title="Impute by the mean")
    step: Literal["impute_mean"] = "impute_mean"
    predictors: Chosen = ()

    def learn(self, bench: Bench) -> None:
        names = _unfilled(bench, self.predictors)
        measured = [name for name in names if name not in bench.discrete]
        bench.add(Fill(values={name: mean_and_spread(bench.columns[name])[0] for name in measured}))
        bench.fill(names)


class ImputeNeighbours(Step):
    """Fills a missing value with the mean, or the commonest class, of the most similar rows."""

    model_config = ConfigDict(title="Impute by nearest neighbours")
    step: Literal["impute_neighbours"] = "impute_neighbours"
    predictors: Chosen = ()
    neighbours: Annotated[Span, Between(1, 25, (3, 15), whole=True)] = Field(5, title="Neighbours")

    def learn(self, bench: Bench) -> None:
        varied = [name for name in bench.predictors if not is_constant(bench.columns[name])]
        measured = [name for name in varied if name not in bench.discrete]
        names = _unfilled(bench, self.predictors)
        if measured and (filled := [name for name in names if name in varied]):
            bench.add(self._from_donors(bench, filled, measured))
        bench.fill(names)

    def _from_donors(
        self, bench: Bench, filled: list[str], measured: list[str]
    ) -> FillFromNeighbours:
        used = list(dict.fromkeys(measured + filled))
        rows = np.flatnonzero(~np.isnan([bench.columns[name] for name in used]).any(axis=0))
        if len(rows) < one(self.neighbours):
            rows = np.arange(len(bench.sample))
        rows = np.sort(bench.random().permutation(rows)[:MOST_DONORS])
        donors = bench.typical(used).apply(take(bench.columns, rows), used)
        return FillFromNeighbours(
            neighbours=min(one(self.neighbours), len(rows)),
            centre_and_scale={name: mean_and_spread(bench.columns[name]) for name in measured},
            donors={name: values.tolist() for name, values in donors.items()},
            categorical=[name for name in filled if name in bench.discrete],
            fallback=bench.typical(filled),
        )

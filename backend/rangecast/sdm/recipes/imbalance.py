"""Steps that even out presences and zeros. They change the training rows and nothing else.

As the ratio is at most 1, the rows can never more than double.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.arrays import Floats, Ints
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.statistics import extremes, known, mean_and_spread, standardised
from rangecast.sdm.recipes.step import Step
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.tuning.tunable import Between, Span, one


class _Rebalancing(Step):
    rebalances = True
    ratio: Annotated[Span, Between(0.01, 1, (0.2, 1))] = Field(
        1.0,
        title="Ratio",
        description="Of the rarer class to the commoner. Rows that are more even stay as they are.",
    )

    @abstractmethod
    def rebalanced(self, bench: Bench, rare: Ints, common: Ints) -> Sample: ...

    def learn(self, bench: Bench) -> None:
        present = bench.sample.present
        rare, common = sorted((np.flatnonzero(present), np.flatnonzero(~present)), key=len)
        if len(rare):
            # The group's sites follow rows one to one, which resampling undoes.
            bench.sample = replace(bench.sample, group=None)
            bench.sample = self.rebalanced(bench, rare, common)

    def _lacking(self, rare: Ints, common: Ints) -> int:
        return max(0, round(float(one(self.ratio)) * len(common)) - len(rare))


class ClassWeights(_Rebalancing):
    """Gives the rarer class more weight. Against background, learners already do."""

    model_config = ConfigDict(title="Class weights")
    step: Literal["class_weights"] = "class_weights"

    def rebalanced(self, bench: Bench, rare: Ints, common: Ints) -> Sample:
        weight = bench.sample.weight.astype(float)
        weight[rare] *= max(1, one(self.ratio) * weight[common].sum() / weight[rare].sum())
        return replace(bench.sample, weight=weight * bench.sample.weight.sum() / weight.sum())


class DownSample(_Rebalancing):
    """Leaves out rows of the commoner class at random."""

    model_config = ConfigDict(title="Down-sample")
    step: Literal["downsample"] = "downsample"

    def rebalanced(self, bench: Bench, rare: Ints, common: Ints) -> Sample:
        kept = bench.random().permutation(common)[: round(len(rare) / one(self.ratio))]
        return bench.sample.take(np.sort(np.append(rare, kept)))


def _with_copies(sample: Sample, rows: Ints) -> Sample:
    return sample.take(np.append(np.arange(len(sample)), rows))


def _evenly(count: int, wanted: int, random: np.random.Generator) -> Ints:
    return np.resize(random.permutation(count), wanted)


class UpSample(_Rebalancing):
    """Repeats rows of the rarer class, all about equally often."""

    model_config = ConfigDict(title="Up-sample")
    step: Literal["upsample"] = "upsample"

    def rebalanced(self, bench: Bench, rare: Ints, common: Ints) -> Sample:
        copies = _evenly(len(rare), self._lacking(rare, common), bench.random())
        return _with_copies(bench.sample, rare[copies])


def _nearest_others(points: Floats, rows: Ints, count: int) -> Ints:
    from scipy.spatial import KDTree

    count = min(count, len(points) - 1)
    nearest: Ints = KDTree(points).query(points[rows], count + 1)[1]
    # Among duplicates a row need not come first in its own list, or be in it at all.
    itself_last = np.argsort(nearest == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(nearest, itself_last[:, :count], axis=1)


def _is_graded(values: Floats) -> bool:
    return not np.isin(known(values), extremes(values)).all()


class _Synthesis(_Rebalancing):
    neighbours: Annotated[Span, Between(1, 25, (3, 10), whole=True)] = Field(5, title="Neighbours")

    @abstractmethod
    def origins(self, points: Floats, rare: Ints, wanted: int, random: np.random.Generator) -> Ints:
        """For each new row, the place in `rare` of the row that it starts from."""

    def rebalanced(self, bench: Bench, rare: Ints, common: Ints) -> Sample:
        wanted, random = self._lacking(rare, common), bench.random()
        graded = {
            name: bench.columns[name]
            for name in bench.continuous
            if name not in bench.discrete and _is_graded(bench.columns[name])
        }
        if len(rare) < 2 or not graded or not wanted:
            return _with_copies(bench.sample, rare[_evenly(len(rare), wanted, random)])
        points = np.nan_to_num(
            [standardised(own, mean_and_spread(own)) for own in graded.values()]
        ).T
        nearest = _nearest_others(points[rare], np.arange(len(rare)), one(self.neighbours))
        origins = self.origins(points, rare, wanted, random)
        start = rare[origins]
        end = rare[nearest[origins, random.integers(nearest.shape[1], size=wanted)]]
        along = random.random(wanted)
        # Whatever has no values in between comes whole from the nearer parent.
        grown = _with_copies(bench.sample, np.where(along < 0.5, start, end))
        for name, values in graded.items():
            between = (1 - along) * values[start] + along * values[end]
            np.copyto(grown.columns[name][-wanted:], between, where=~np.isnan(between))
        return grown


class Smote(_Synthesis):
    """Adds rows of the rarer class, each between a real one and one of its nearest neighbours."""

    model_config = ConfigDict(title="SMOTE")
    step: Literal["smote"] = "smote"

    def origins(self, points: Floats, rare: Ints, wanted: int, random: np.random.Generator) -> Ints:
        return _evenly(len(rare), wanted, random)


class Adasyn(_Synthesis):
    """Like SMOTE, but adds most where the commoner class surrounds the rarer."""

    model_config = ConfigDict(title="ADASYN")
    step: Literal["adasyn"] = "adasyn"

    def origins(self, points: Floats, rare: Ints, wanted: int, random: np.random.Generator) -> Ints:
        surrounded = np.isin(_nearest_others(points, rare, one(self.neighbours)), rare, invert=True)
        if not surrounded.any():
            return _evenly(len(rare), wanted, random)
        # One draw for each neighbour of the commoner class makes the shares proportional.
        draws = np.nonzero(surrounded)[0]
        return draws[_evenly(len(draws), wanted, random)]

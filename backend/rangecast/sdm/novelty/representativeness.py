"""How well the samples represent the map, as gbm.auto's `gbm.rsb` measures it.

Each predictor's joint range is cut into ten equal bins, and a cell takes its bin's share of the
samples minus its share of the map. A map is read twice: to add up `Bins.count` over its windows,
and then to apply `Bins.compared`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from rangecast.arrays import Columns, Floats, Ints
from rangecast.sdm.novelty.values import distinct, known, length, unseen
from rangecast.sdm.scores.scored import ratio

BINS = 10


@dataclass(frozen=True, eq=False)
class _Binning:
    """Ten intervals, closed on the left; or the samples' classes, and one bin for all others."""

    marks: Floats
    categorical: bool
    first: int
    """Its place among the bins of all predictors."""

    @property
    def bins(self) -> slice:
        return slice(self.first, self.first + len(self.marks) + 1)

    def place(self, values: Floats) -> Ints:
        if not self.categorical:
            return self.marks.searchsorted(values, "right")
        own = self.marks.searchsorted(values.astype(np.float32))
        return np.where(unseen(values, self.marks), len(self.marks), own)


@dataclass(frozen=True, eq=False)
class Bins:
    samples: Columns
    _binnings: dict[str, _Binning]

    @classmethod
    def over(
        cls,
        samples: Columns,
        categorical: Collection[str],
        ranges: Mapping[str, tuple[float, float]],
    ) -> Self:
        """`ranges` are those of the map's numeric predictors. The samples' are joined to them."""
        binnings, first = {}, 0
        for name, values in samples.items():
            if name in categorical:
                marks = distinct(values)
            else:
                joint = known(np.append(values, ranges[name]))
                low, high = (joint.min(), joint.max()) if len(joint) else (0, 0)
                marks = np.linspace(low, high, BINS + 1)[1:-1]
            binnings[name] = _Binning(marks, name in categorical, first)
            first = binnings[name].bins.stop
        return cls(samples, binnings)

    def count(self, columns: Columns) -> Ints:
        """The rows in each bin, without gaps. Windows' counts add up."""
        return np.concatenate(
            [
                np.bincount(binning.place(known(columns[name])), minlength=len(binning.marks) + 1)
                for name, binning in self._binnings.items()
            ]
        )

    def compared(self, map_counts: Ints) -> "Representativeness":
        sampled, tables = self.count(self.samples), {}
        for name, binning in self._binnings.items():
            ours, theirs = sampled[binning.bins], map_counts[binning.bins]
            tables[name] = binning, ratio(ours, ours.sum()) - ratio(theirs, theirs.sum())
        return Representativeness(tables)


@dataclass(frozen=True, eq=False)
class Representativeness:
    _tables: dict[str, tuple[_Binning, Floats]]

    def difference(self, name: str, values: Floats) -> Floats:
        """From −1 to 1, and negative where such values are undersampled. NaN in a gap."""
        binning, differences = self._tables[name]
        return np.where(np.isfinite(values), differences[binning.place(values)], np.nan)

    def unrepresentativeness(self, columns: Columns) -> Floats:
        """The mean absolute difference over the predictors that a row has, from 0 to 1."""
        total, count = np.zeros((2, length(columns)))
        for name in self._tables:
            size = np.abs(self.difference(name, columns[name]))
            total += np.fmax(size, 0)
            count += ~np.isnan(size)
        return np.asarray(ratio(total, count))

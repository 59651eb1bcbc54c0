"""The dissimilarity index (DI), area of applicability and local point density (LPD).

DI is the distance to the nearest training row, in standardised and weighted predictors, over the
mean distance between training rows. A gap, in training or later, stands at the training mean. A
class that training lacks, or a new value of a constant, has no scale: its DI is infinite.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from rangecast.arrays import Bools, Columns, Floats, Ints
from rangecast.sdm.novelty.search import Search, padded
from rangecast.sdm.novelty.values import distinct, known, length, unseen

# Rows at a time: few enough to stay in the processor's cache, yet seldom needing the GIL.
CHUNK = 33_000
# Standard deviations. Further out, squares would overflow float32.
FURTHEST = 1e15
MOST_AXES = 4096
# Shared, so that an `Applicability` can be copied and pickled.
_BUILDING = Lock()


class Axis(BaseModel):
    """(x − centre) / scale × weight, where x is a predictor or the indicator of one class."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str
    code: float | None = None
    centre: float
    scale: float = Field(gt=0)
    weight: float = Field(gt=0, le=1)
    """As a share of the largest. DI depends only on the weights' ratios."""

    def write(self, values: Floats, out: Floats) -> None:
        # Numba takes a third of a second to import, which reading a spec should not cost.
        from rangecast.sdm.novelty.search_kernel import standardise

        with np.errstate(over="ignore"):
            numbers = np.array([self.centre, self.weight / self.scale, FURTHEST], out.dtype)
        measured = _measured(values, self.code)
        real = np.result_type(np.float32, measured.dtype)
        standardise(np.require(measured, real, ["C", "W"]), numbers[0], numbers[1], numbers[2], out)


def _measured(values: Floats, code: float | None) -> Floats:
    if code is None:
        return values
    return np.where(np.isfinite(values), values.astype(np.float32) == np.float32(code), np.nan)


class Yardstick(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    axes: list[Axis] = Field(max_length=MOST_AXES)
    classes: dict[str, Annotated[list[float], Field(min_length=1)]]
    """The only values seen of each categorical or constant predictor."""
    mean_distance: float = Field(gt=0)
    threshold: float = Field(ge=0)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len({(axis.name, axis.code) for axis in self.axes}) < len(self.axes):
            raise ValueError("the yardstick measures a predictor twice")
        if any(axis.code not in self.classes.get(axis.name, [None]) for axis in self.axes):
            raise ValueError("the yardstick's classes do not match its predictors")
        return self

    @property
    def names(self) -> list[str]:
        """The columns that must be given."""
        return list(dict.fromkeys([*(axis.name for axis in self.axes), *self.classes]))


def _features(axes: Sequence[Axis], columns: Columns, rows: slice, dtype: np.dtype) -> Floats:
    features = np.zeros((padded(len(axes)), len(range(length(columns))[rows])), dtype)
    for axis, out in zip(axes, features, strict=False):
        axis.write(columns[axis.name][rows], out)
    return features


def _search(axes: Sequence[Axis], training: Columns) -> Search:
    dtype = np.result_type(np.float32, *{values.dtype for values in training.values()})
    return Search.among(_features(axes, training, slice(None), dtype))


def _index(squares: Floats, mean_distance: float) -> Floats:
    return np.asarray(np.sqrt(squares, dtype=float) / mean_distance)


def _shares(names: Sequence[str], weights: Mapping[str, float] | None) -> dict[str, float]:
    given = {name: (weights or {}).get(name, 0.0) for name in names}
    positive = {name: weight for name, weight in given.items() if 0 < weight < np.inf}
    if not positive:
        return dict.fromkeys(names, 1.0)
    return {name: weight / max(positive.values()) for name, weight in positive.items()}


def fit_yardstick(
    training: Columns,
    categorical: Collection[str],
    weights: Mapping[str, float] | None,
    folds: Sequence[tuple[Ints, Ints]] | None,
) -> Yardstick:
    """`folds` are (training rows, test rows); without any, each row is held out alone.

    A predictor whose weight is missing or not positive is ignored, unless all are. A constant
    never is: its weight says only that nothing could be learned about it.
    """
    if not (count := length(training)):
        raise ValueError("There are no training rows to measure from.")
    seen = {name: distinct(own) for name, own in training.items()}
    classes = {name: own.tolist() for name, own in seen.items() if len(own) == 1}
    axes = []
    for name, weight in _shares([name for name in seen if len(seen[name]) > 1], weights).items():
        if name in categorical:
            classes[name] = seen[name].tolist()
        for code in classes.get(name, [None]):
            values = known(_measured(training[name], code)).astype(float)
            centre, scale = float(values.mean()), float(values.std(ddof=1))
            axes.append(Axis(name=name, code=code, centre=centre, scale=scale, weight=weight))

    search = _search(axes, training)
    mean_distance = search.mean_distance() or 1.0
    usable = [(fitted, test) for fitted, test in folds or () if len(fitted) and len(test)]
    squares = [search.nearest_other(*fold) for fold in usable or [(np.arange(count),) * 2]]
    threshold = _upper_fence(known(_index(np.concatenate(squares), mean_distance)))
    return Yardstick(axes=axes, classes=classes, mean_distance=mean_distance, threshold=threshold)


def _upper_fence(index: Floats) -> float:
    if not len(index):
        return 0.0
    lower, upper = np.quantile(index, [0.25, 0.75])
    return float(min(upper + 1.5 * (upper - lower), index.max()))


@dataclass(frozen=True, eq=False)
class Applicability:
    """Distances are taken in the precision of the training columns."""

    yardstick: Yardstick
    training: Columns
    _built: list[Search] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        shapes = {values.shape for values in self.training.values()}
        count = length(self.training)
        if not count or shapes != {(count,)} or set(self.yardstick.names) - set(self.training):
            raise ValueError("the training rows do not match the yardstick")

    def inside(self, columns: Columns) -> Bools:
        """Exactly `index <= threshold`, without looking for the nearest row."""
        limit, found = self._limit(np.less_equal), np.empty(length(columns), bool)
        for rows, features in self._chunks(columns):
            found[rows] = self._search.any_within(features, limit)
        return found & ~self._unseen(columns)

    def index(self, columns: Columns) -> Floats:
        """DI, as float64."""
        return self._measure(columns, -1.0)[0]

    def index_and_density(self, columns: Columns) -> tuple[Floats, Ints]:
        """DI, and how many training rows are strictly closer than the threshold."""
        return self._measure(columns, self._limit(np.less))

    @property
    def _search(self) -> Search:
        with _BUILDING:
            if not self._built:
                self._built.append(_search(self.yardstick.axes, self.training))
        return self._built[0]

    def _limit(self, compare: np.ufunc) -> float:
        mean, threshold = self.yardstick.mean_distance, self.yardstick.threshold
        return self._search.largest_square(lambda square: compare(_index(square, mean), threshold))

    def _chunks(self, columns: Columns) -> Iterator[tuple[slice, Floats]]:
        for first in range(0, length(columns), CHUNK):
            rows = slice(first, first + CHUNK)
            yield rows, _features(self.yardstick.axes, columns, rows, self._search.rows.dtype)

    def _unseen(self, columns: Columns) -> Bools:
        found = np.zeros(length(columns), bool)
        for name, seen in self.yardstick.classes.items():
            found |= unseen(columns[name], seen)
        return found

    def _measure(self, columns: Columns, limit: float) -> tuple[Floats, Ints]:
        squares, density = np.empty(length(columns)), np.empty(length(columns), np.int32)
        for rows, features in self._chunks(columns):
            squares[rows], density[rows] = self._search.nearest(features, limit)
        novel = self._unseen(columns)
        squares[novel], density[novel] = np.inf, 0
        return _index(squares, self.yardstick.mean_distance), density

"""How a prediction changes along a predictor. All curves are on the prediction's scale.

Grids are arguments, so that several fits of a model can be compared point by point. Functions take
many predictors at once, as a call to `predict` has a cost of its own.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from rangecast.arrays import Columns, Floats, Ints, take
from rangecast.sdm.explain.rows import ROWS_PER_CALL
from rangecast.sdm.fitting.model import Model

Grids = Mapping[str, Floats]


def grid_of(
    values: Floats, weight: Floats, *, categorical: bool = False, points: int = 25
) -> Floats:
    """Ascending float32: every class or, of more than `points` numbers, weighted quantiles from
    the least to the greatest. It is empty if all values are missing."""
    known = np.isfinite(values) & (weight > 0)
    distinct = np.unique(values[known])
    if not categorical and len(distinct) > points:
        shares = np.linspace(0, 1, points)
        found = np.quantile(values[known], shares, weights=weight[known], method="inverted_cdf")
        distinct = np.unique(found)
    return distinct.astype(np.float32)


class _Altered(NamedTuple):
    """Some of the rows, with new values in some columns."""

    rows: Ints
    changes: Columns


def _predictions(model: Model, rows: Columns, alterations: Iterable[_Altered]) -> Iterator[Floats]:
    def predicted(batch: list[_Altered]) -> list[Floats]:
        tables = [take(rows, one.rows) | one.changes for one in batch]
        joined = {name: np.concatenate([t[name] for t in tables], dtype="f4") for name in rows}
        return np.split(model.values(joined), np.cumsum([len(one.rows) for one in batch[:-1]]))

    waiting: list[_Altered] = []
    for altered in alterations:
        waiting.append(altered)
        if sum(len(one.rows) for one in waiting) >= ROWS_PER_CALL:
            yield from predicted(waiting)
            waiting = []
    if waiting:
        yield from predicted(waiting)


def _at_each(count: int, points: Grids) -> _Altered:
    """Every row at the first point, then at the second: trees are quicker on a level column."""
    size = len(next(iter(points.values())))
    changes = {name: np.repeat(values, count) for name, values in points.items()}
    return _Altered(np.tile(np.arange(count), size), changes)


def individual_curves(model: Model, rows: Columns, grids: Grids) -> dict[str, Floats]:
    """For each predictor, rows × grid: what a row would get with that value, all else kept."""
    count = len(next(iter(rows.values())))
    found = _predictions(model, rows, (_at_each(count, {name: grids[name]}) for name in grids))
    return {name: own.reshape(-1, count).T for name, own in zip(grids, found, strict=True)}


def partial_dependence(
    model: Model, rows: Columns, weight: Floats, grids: Grids
) -> dict[str, Floats]:
    """The weighted mean of the individual curves."""
    curves = individual_curves(model, rows, grids)
    return {name: weight @ own / weight.sum() for name, own in curves.items()}


def joint_dependence(model: Model, rows: Columns, weight: Floats, grids: Grids) -> Floats:
    """Partial dependence on two predictors, as the first grid × the second."""
    (first, down), (second, across) = grids.items()
    lines = ({first: np.full(len(across), value), second: across} for value in down)
    found = _predictions(model, rows, (_at_each(len(weight), line) for line in lines))
    sums = np.array([own.reshape(-1, len(weight)) @ weight for own in found])
    return np.asarray(sums.reshape(len(down), len(across)) / weight.sum())


class _Steps(NamedTuple):
    """A route through a grid's points, and which rows measure each step along it."""

    route: Ints
    rows: Ints
    step: Ints


def _along_numbers(values: Floats, grid: Floats) -> _Steps:
    rows = np.flatnonzero(np.isfinite(values))
    step = np.searchsorted(grid[1:-1], values[rows])
    # An interval without a row borrows the nearest, or the curve would lose its rise.
    empty = np.setdiff1d(np.arange(len(grid) - 1), step)
    middles = grid[empty] / 2 + grid[empty + 1] / 2
    nearest = abs(values[rows] - middles[:, None]).argmin(axis=1)
    return _Steps(np.arange(len(grid)), np.append(rows, rows[nearest]), np.append(step, empty))


def _along_classes(values: Floats, grid: Floats, numbers: Floats, weight: Floats) -> _Steps:
    """Classes have no order, so those alike in the `numbers` (rows × predictors) become neighbours:
    they are sorted along the first principal axis of their means."""
    members = values == grid[:, None]
    totals = members @ weight
    means = (members * weight) @ numbers / np.where(totals > 0, totals, 1)[:, None]
    place = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[0][:, 0]
    route = np.argsort(place, kind="stable")
    measuring = members[route[:-1]] | members[route[1:]]
    measuring[~measuring.any(axis=1)] = True
    step, rows = np.nonzero(measuring)
    return _Steps(route, rows, step)


def _standardised(rows: Columns, categorical: Collection[str]) -> Floats:
    """Rows × numeric predictors, with gaps at the mean, after a column of zeros."""
    table = [np.zeros(len(next(iter(rows.values()))))]
    for name, values in rows.items():
        known = values[np.isfinite(values)].astype(float)
        if name not in categorical and len(known) and known.std():
            table.append(np.where(np.isfinite(values), (values - known.mean()) / known.std(), 0))
    return np.column_stack(table)


def accumulated_effects(
    model: Model, rows: Columns, weight: Floats, grids: Grids, categorical: Collection[str] = ()
) -> dict[str, Floats]:
    """Accumulated local effects (Apley and Zhu 2020) at each grid's points, with a mean of 0.

    A step between neighbouring points is measured only on the rows that lie there, so no row is
    moved far from where it is. Rows that lack the predictor are left out.
    """
    rows, weight = take(rows, weight > 0), weight[weight > 0].astype(float)
    numbers = _standardised(rows, categorical)
    plans = {
        name: _along_classes(rows[name], grid, numbers, weight)
        if name in categorical
        else _along_numbers(rows[name], grid)
        for name, grid in grids.items()
        if len(grid) > 1 and np.isfinite(rows[name]).any()
    }
    both_ends = (
        _Altered(np.tile(own, 2), {name: grids[name][route[np.append(step, step + 1)]]})
        for name, (route, own, step) in plans.items()
    )
    effects: dict[str, Floats] = {name: np.zeros(len(grid)) for name, grid in grids.items()}
    for name, ends in zip(plans, _predictions(model, rows, both_ends), strict=True):
        (route, own, step), (before, after) = plans[name], ends.astype(float).reshape(2, -1)
        rises = np.bincount(step, weight[own] * (after - before)) / np.bincount(step, weight[own])
        effects[name][route[1:]] = np.cumsum(rises)
        known = np.isfinite(rows[name])
        at_rows = np.interp(rows[name][known], grids[name], effects[name])
        effects[name] -= np.average(at_rows, weights=weight[known])
    return effects

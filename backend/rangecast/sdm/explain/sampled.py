"""Shapley values of any model, estimated from its predictions alone."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from rangecast.arrays import Columns, Floats, take
from rangecast.sdm.explain.parts import PREDICTION, SAMPLED
from rangecast.sdm.explain.players import inputs_of, player_of
from rangecast.sdm.explain.rows import ROWS_PER_CALL, typical_rows
from rangecast.sdm.fitting.blending import logit
from rangecast.sdm.fitting.model import Model

_PREDICTIONS_PER_ROW, _LEAST_ORDERS, _MOST_ORDERS = 1024, 16, 128
_SECONDS_PER_INPUT, _SECONDS_PER_NUMBER = 1.5e-8, 3e-11


class SampledValues:
    """A walk turns a reference row into the row to explain, one player at a time, and credits each
    with the change that it makes. Every random order is also walked backwards, which makes the
    split of an interaction of two exact. All rows take the same walks.
    """

    method = SAMPLED

    def __init__(
        self,
        model: Model,
        names: Sequence[str],
        reference: Columns,
        weight: Floats,
        orders: int | None,
        seed: int,
    ) -> None:
        self._model, self._count = model, len(names)
        self.scale = "logit" if model.scale else PREDICTION
        inputs = inputs_of(member.recipe for member in model.members)
        used = list(dict.fromkeys(map(player_of, inputs)))
        self._used = [names.index(name) for name in used]
        affordable = _PREDICTIONS_PER_ROW // (2 * max(1, len(used)))
        orders = orders or min(max(affordable, _LEAST_ORDERS), _MOST_ORDERS)
        predictions = self._predict(reference)
        columns = [reference[name] for name in inputs]
        starts = np.tile(typical_rows(columns, predictions, weight, orders), 2)
        self._starts, self._first = take(reference, starts), predictions[starts].astype(float)
        self.base = float(self._first.mean())

        turns = np.tile(np.arange(len(used)), (orders, 1))
        turns = np.random.default_rng(seed).permuted(turns, axis=1)
        self._turns = np.vstack([turns, len(used) - 1 - turns])
        # Walks × the steps between the two ends: whether a column has had its turn.
        steps = np.arange(len(used) - 1)
        self._known = {n: self._turns[:, [used.index(player_of(n))]] <= steps for n in inputs}
        self._between = len(starts) * len(steps)
        learners = [member.learner for member in model.members]
        numbers = sum(getattr(one, field.name).size for one in learners for field in fields(one))
        each = _SECONDS_PER_INPUT * len(inputs) + _SECONDS_PER_NUMBER * numbers
        self.seconds_per_row = float((self._between + 1) * each)

    def _predict(self, columns: Columns) -> Floats:
        prediction = self._model.predict(columns)
        return logit(prediction) if self._model.scale else prediction

    def values(self, columns: Columns) -> Floats:
        last = self._predict(columns)
        values, walks = np.zeros((len(last), self._count)), len(self._turns)
        batch = max(1, ROWS_PER_CALL // max(1, self._between))
        for start in range(0, len(last) if self._used else 0, batch):
            rows = slice(start, start + batch)
            along = np.empty((len(last[rows]), walks, len(self._used) + 1))
            along[:, :, 0], along[:, :, -1] = self._first, last[rows, None]
            if self._between:
                mixed = {
                    name: np.where(
                        known, columns[name][rows, None, None], self._starts[name][:, None]
                    ).ravel()
                    for name, known in self._known.items()
                }
                along[:, :, 1:-1] = self._predict(mixed).reshape(len(along), walks, -1)
            changes = np.take_along_axis(np.diff(along), self._turns[None], axis=2)
            values[rows, self._used] = changes.mean(axis=1)
        return values

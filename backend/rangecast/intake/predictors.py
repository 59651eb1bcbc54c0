"""Predictors: their description, and reading them from a table's columns."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError
from rangecast.intake.kinds import MAX_CLASSES, could_be_classes, suggests_classes
from rangecast.intake.roles import is_bookkeeping
from rangecast.intake.tables import Table

UNSEEN = -1.0
Kind = Literal["continuous", "categorical"]


class Predictor(BaseModel):
    """A predictor as training saw it."""

    name: str
    kind: Kind
    minimum: float | None = None
    maximum: float | None = None
    classes: list[float] | None = None
    labels: list[str] | None = None
    """For classes written as words: the word for code 0, 1, and so on."""

    def seen_in(self, values: Floats) -> "Predictor":
        known = values[~np.isnan(values)]
        if self.kind == "categorical":
            return self.model_copy(update={"classes": np.unique(known).tolist()})
        extent = (
            {"minimum": float(known.min()), "maximum": float(known.max())} if len(known) else {}
        )
        return self.model_copy(update=extent)

    def written(self, value: float) -> str:
        words = dict(enumerate(self.labels or ()))
        return words.get(int(value), "other") if self.labels else f"{float(f'{value:.4g}'):,g}"

    def count_novel(self, values: Floats) -> int:
        """How many values lie outside the training range, or are classes that it lacked."""
        if self.classes is not None:
            return int((~np.isin(values, self.classes) & ~np.isnan(values)).sum())
        if self.minimum is None or self.maximum is None:
            return 0
        return int(((values < self.minimum) | (values > self.maximum)).sum())


def candidate_columns(table: Table, taken: Sequence[str | None]) -> list[str]:
    """Columns that could be predictors: neither bookkeeping, nor free text, nor empty."""

    def informative(column: str) -> bool:
        values, unreadable = table.numbers(column)
        if (~np.isnan(values)).sum() > unreadable.sum():
            # Row numbers give the answer away in a file that is sorted by it.
            steps = np.diff(values)
            return not (
                len(steps) > 3
                and (steps % 1 == 0).all()
                and (steps > 0).all()
                and np.median(steps) == 1
            )
        return 0 < table.text(column)[unreadable].nunique() <= min(50, len(table) / 3)

    return [c for c in table.columns if c not in taken and not is_bookkeeping(c) and informative(c)]


def describe_column(table: Table, column: str, *, categorical: bool | None) -> Predictor:
    """Words are always classes. With `categorical` None, the name decides for numbers."""
    values, unreadable = table.numbers(column)
    distinct = np.unique(values[~np.isnan(values)])
    mostly_words = unreadable.sum() > (~np.isnan(values)).sum()
    if mostly_words or (categorical and (unreadable.any() or not could_be_classes(distinct))):
        labels = sorted(set(table.text(column).str.casefold()) - {""})
        if len(labels) > MAX_CLASSES:
            raise InputError(
                f"Column “{column}” has {len(labels):,} classes, over the limit of {MAX_CLASSES}. "
                "Group them, or leave it out of the predictors (--predictors)."
            )
        return Predictor(name=column, kind="categorical", labels=labels)
    if categorical is None:
        categorical = suggests_classes(column, distinct, from_values=False)
    return Predictor(name=column, kind="categorical" if categorical else "continuous")


def read_columns(table: Table, predictors: dict[str, Predictor]) -> Columns:
    """Read each column (the keys) as its predictor, under the predictor's name."""
    return {one.name: _read_column(table, column, one) for column, one in predictors.items()}


def _read_column(table: Table, column: str, predictor: Predictor) -> Floats:
    if predictor.labels is not None:
        codes = {label: float(code) for code, label in enumerate(predictor.labels)} | {"": np.nan}
        words = table.text(column).str.casefold()
        return words.map(lambda word: codes.get(word, UNSEEN)).to_numpy(np.float32)
    values, unreadable = table.numbers(column)
    if unreadable.any():
        raise InputError(
            f"{table.cite(column, unreadable)} is not a number. Correct it, or leave it empty."
        )
    return values.astype(np.float32)

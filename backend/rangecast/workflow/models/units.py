"""Stopping at layers or columns that are in other units than the model's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Columns, Floats, Ints, take
from rangecast.errors import InputError
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Patch, Stack
from rangecast.intake.predictors import Predictor
from rangecast.workflow.models.unit_changes import change_at_same_cells, changes_elsewhere
from rangecast.workflow.preparing.landscape import sample_cells

ENOUGH_VALUES = 30
_PLOT, _PLOTS, _SAMPLED_CELLS, _COMPARED_CELLS = 64, 48, 500, 20_000


@dataclass(frozen=True)
class Probe:
    """A stack's complete cells in a few plots, where other layers can be read cheaply too."""

    stack: Stack
    plots: list[Window]
    kept: Ints
    values: Columns

    @classmethod
    def of(cls, stack: Stack) -> "Probe":
        grid = stack.grid
        if grid.width * grid.height <= _PLOTS * _PLOT**2:
            plots = stack.windows()
        else:
            cells = sample_cells(stack, _SAMPLED_CELLS)
            corners = np.unique(
                np.floor_divide(grid.row_and_column(cells.x, cells.y), _PLOT), axis=1
            )
            chosen = corners.T[:: max(1, -(-corners.shape[1] // _PLOTS))].astype(int) * _PLOT
            plots = [
                Window(left, top, min(_PLOT, grid.width - left), min(_PLOT, grid.height - top))
                for top, left in chosen.tolist()
            ] or [Window(0, 0, 1, 1)]
        values = _read(stack, plots)
        kept = np.flatnonzero(~np.isnan(list(values.values())).any(axis=0))
        return cls(stack, plots, kept, take(values, kept))

    @property
    def cells(self) -> int:
        return len(self.kept)

    def read(self, layers: Sequence[Layer]) -> Columns:
        return take(_read(Stack(layers, self.stack.grid), self.plots), self.kept)


def _read(stack: Stack, plots: Sequence[Window]) -> Columns:
    def flat(patch: Patch) -> Columns:
        return {name: values.ravel() for name, values in patch.values.items()}

    parts = list(stack.scan(flat, windows=plots))
    return {name: np.concatenate([part[name] for part in parts]) for name in stack.by_name}


def refuse_changed_units(name: str, present: Columns, found: Columns) -> bool:
    """Compare a layer with the present's at the same cells. Returns whether that was possible."""
    if name not in found:
        return False
    both = ~np.isnan(found[name])
    before, after = present[name][both], found[name][both]
    if len(after) < ENOUGH_VALUES or before.min() == before.max():
        return False
    if change := change_at_same_cells(before, after):
        raise _refusal(f"Layer “{name}”", after, "the same cells have at present", before, change)
    return True


def refuse_other_units(
    predictors: Sequence[Predictor], stack: Stack, training: Columns | None = None
) -> None:
    """For layers whose cells cannot be paired with any that are known to be right."""
    wanted = {one.name for one in predictors if one.kind == "continuous"}
    if layers := [layer for layer in stack.layers if layer.name in wanted]:
        cells = sample_cells(replace(stack, layers=layers), _COMPARED_CELLS)
        refuse_other_values(predictors, cells.columns, training, "Layer")


def refuse_other_values(
    predictors: Sequence[Predictor], columns: Columns, training: Columns | None, noun: str
) -> None:
    """Without training rows, a predictor's range stands in for them."""
    known, found = {}, {}
    for one in predictors:
        if one.kind != "continuous" or one.name not in columns:
            continue
        if training is not None:
            reference = training.get(one.name, np.empty(0))
        elif one.minimum is not None and one.maximum is not None:
            reference = np.array([one.minimum, one.maximum])
        else:
            continue
        if np.isfinite(columns[one.name]).sum() >= ENOUGH_VALUES and np.isfinite(reference).any():
            known[one.name], found[one.name] = reference, columns[one.name]
    for name, change in changes_elsewhere(known, found).items():
        raise _refusal(f"{noun} “{name}”", found[name], "the model knows", known[name], change)


def _refusal(what: str, values: Floats, where: str, known: Floats, change: str) -> InputError:
    return InputError(
        f"{what} runs from {np.nanmin(values):.4g} to {np.nanmax(values):.4g}, and {where} "
        f"{np.nanmin(known):.4g} to {np.nanmax(known):.4g}: it seems to be {change}. "
        "Convert it, or say that the units are right (--trust-units)."
    )

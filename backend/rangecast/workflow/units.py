"""Noticing layers that are in other units than the model's."""

import numpy as np

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.geo.stack import Patch, Stack
from rangecast.intake.predictors import Predictor

_PROBED_WINDOWS = 40
# What it looks like, and the factor and offset that would undo it.
_CHANGES = (
    ("in kelvin", 1, -273.15),
    ("in °C instead of kelvin", 1, 273.15),
    *((f"multiplied by {factor}", 1 / factor, 0) for factor in (10, 100, 1000)),
    *((f"divided by {factor}", factor, 0) for factor in (10, 100, 1000)),
)


def refuse_other_units(predictors: list[Predictor], stack: Stack) -> None:
    def some_values(patch: Patch) -> dict[str, Floats]:
        return {name: values[~np.isnan(values)][::7] for name, values in patch.values.items()}

    windows = stack.windows()
    probed = list(stack.scan(some_values, windows=windows[:: -(-len(windows) // _PROBED_WINDOWS)]))
    for predictor in predictors:
        values = np.concatenate([found[predictor.name] for found in probed])
        low, high = predictor.minimum, predictor.maximum
        if low is None or high is None or not len(values):
            continue
        if change := _likely_change(values, low, high):
            raise InputError(
                f"Layer “{predictor.name}” runs from {values.min():.4g} to {values.max():.4g}, and "
                f"the model was fitted on {low:.4g} to {high:.4g}: it seems to be {change}. "
                "Convert it, or say that the units are right (--trust-units)."
            )


def _likely_change(values: Floats, low: float, high: float) -> str | None:
    """Another place or time shifts values too, so only a change that fits closely counts."""

    def mismatch(converted: Floats) -> float:
        return float(np.abs([converted.min() - low, converted.max() - high]).max() / (high - low))

    def inside(converted: Floats) -> float:
        return float(((converted >= low) & (converted <= high)).mean())

    if low == high or mismatch(values) < 0.6:
        return None
    change, factor, offset = min(_CHANGES, key=lambda one: mismatch(values * one[1] + one[2]))
    converted = values * factor + offset
    far_out = abs(np.median(values) - (low + high) / 2) > 2 * (high - low)
    return change if mismatch(converted) < 0.3 or (far_out and inside(converted) > 0.5) else None

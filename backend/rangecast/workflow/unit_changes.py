"""Telling a change of units from a change of climate or of place."""

import re
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.intake.names import name_key

_KELVIN = 273.15
_CELSIUS = (-90.0, 65.0)
_TEMPERATURE = re.compile(r"(.*bio\.([1256789]|10|11)|t(min|max|mean|avg)(\.\d+)?|tas(min|max)?)")
_QUANTILES = (0.02, 0.25, 0.5, 0.75, 0.98)


@dataclass(frozen=True)
class _Change:
    label: str
    factor: float
    offset: float = 0.0
    celsius: tuple[float, float] | None = None
    """For temperatures: the factor and offset that take the model's values to °C."""

    def undone(self, values: Floats) -> Floats:
        return (values - self.offset) / self.factor

    def could_apply(self, known: Floats, values: Floats) -> bool:
        if self.celsius is None:
            return True
        factor, offset = self.celsius
        return all(_could_be_celsius(one * factor + offset) for one in (known, self.undone(values)))


_OFFSETS = (
    _Change("kelvin instead of °C", 1, _KELVIN, (1, 0)),
    _Change("°C instead of kelvin", 1, -_KELVIN, (1, -_KELVIN)),
    _Change("kelvin × 10 instead of °C", 10, 10 * _KELVIN, (1, 0)),
    _Change("kelvin × 10 instead of °C × 10", 1, 10 * _KELVIN, (0.1, 0)),
    _Change("°C × 10 instead of kelvin × 10", 1, -10 * _KELVIN, (0.1, -_KELVIN)),
    _Change("°F instead of °C", 1.8, 32, (1, 0)),
    _Change("°C instead of °F", 1 / 1.8, -32 / 1.8, (1 / 1.8, -32 / 1.8)),
)
_FACTORS = (
    *(_Change(f"multiplied by {factor}", factor) for factor in (10, 100, 1000)),
    *(_Change(f"divided by {factor}", 1 / factor) for factor in (10, 100, 1000)),
)


def _could_be_celsius(values: Floats) -> bool:
    return bool(_CELSIUS[0] <= values.min() and values.max() <= _CELSIUS[1])


def _quantiles(values: Floats) -> Floats:
    return np.asarray(np.quantile(values[np.isfinite(values)].astype(float), _QUANTILES))


def _times_apart(ratio: float) -> float:
    return max(ratio, 1 / ratio) if ratio > 0 else np.inf


def change_at_same_cells(before: Floats, after: Floats) -> str | None:
    """A climate moves a layer's level, but hardly the contrast between its cells; units do."""
    before, after = before.astype(float), after.astype(float)
    if after.min() == after.max():
        return None
    stretch, alike = after.std() / before.std(), np.corrcoef(before, after)[0, 1] > 0.5
    known, values = _quantiles(before), _quantiles(after)
    for change in _OFFSETS:
        left = abs(change.undone(after).mean() - before.mean())
        # Fahrenheit is a small change, so only a close fit shows it.
        slack = 1.2 if 1 < _times_apart(change.factor) < 2 else 3
        if (
            change.could_apply(known, values)
            and _times_apart(stretch / change.factor) < slack
            and left < abs(after.mean() - before.mean()) / 4
        ):
            return change.label
    size = np.abs(after).mean() / np.abs(before).mean()
    if _times_apart(stretch) < 5 or not (alike or _times_apart(size / stretch) < 3):
        return None
    nearest = min(_FACTORS, key=lambda one: _times_apart(stretch / one.factor))
    if _times_apart(stretch / nearest.factor) < 2:
        return nearest.label
    return f"{'multiplied' if stretch > 1 else 'divided'} by about {_times_apart(stretch):,.0f}"


def changes_elsewhere(known: Columns, found: Columns) -> dict[str, str]:
    """The likely changes of units, from distributions alone.

    Another region can differ tenfold in rain or height, so a conversion counts only if the values
    are impossible without it, or if it makes the predictors as a whole look like the training.
    """
    fits = {name: _Fit.of(_quantiles(known[name]), _quantiles(found[name])) for name in known}
    usable = {name: fit for name, fit in fits.items() if fit}
    same_place = bool(usable) and np.median([min(f.raw, f.left) for f in usable.values()]) < 0.25
    return {
        name: fit.change.label
        for name, fit in usable.items()
        if fit.impossible(name) or (same_place and fit.close())
    }


@dataclass(frozen=True)
class _Fit:
    """The conversion that brings quantiles nearest to the known ones."""

    known: Floats
    values: Floats
    change: _Change
    raw: float
    left: float

    @classmethod
    def of(cls, known: Floats, values: Floats) -> "_Fit | None":
        if not np.ptp(known) or not np.ptp(values):
            return None

        def mismatch(converted: Floats) -> float:
            return float(np.abs(converted - known).mean() / np.ptp(known))

        changes = [one for one in (*_OFFSETS[:5], *_FACTORS) if one.could_apply(known, values)]
        change = min(changes, key=lambda one: mismatch(one.undone(values)) + np.log(
            _times_apart(np.ptp(one.undone(values)) / np.ptp(known))
        ))  # fmt: skip
        return cls(known, values, change, mismatch(values), mismatch(change.undone(values)))

    def close(self) -> bool:
        spread = _times_apart(np.ptp(self.change.undone(self.values)) / np.ptp(self.known))
        return self.left < min(self.raw / 3, 1) and spread < 2

    def impossible(self, name: str) -> bool:
        """Temperatures have limits on Earth, which tell their unit."""
        if not _TEMPERATURE.fullmatch(name_key(name)):
            return self.change.celsius is not None and self.close()
        if _could_be_celsius(self.known):
            return not _could_be_celsius(self.values)
        return _could_be_celsius(self.values) and self.close()

"""Telling a change of units from a change of climate or of place."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.sdm.samples.space import some_rows
from rangecast.spelling import name_key

_KELVIN = 273.15
_CELSIUS = (-90.0, 65.0)
_TEMPERATURE = re.compile(r"(.*bio\.([15689]|10|11)|t(min|max|mean|avg)(\.\d+)?|tas(min|max)?)")
_QUANTILES = (0.02, 0.25, 0.5, 0.75, 0.98)
_TRAINING_ROWS, _NEW_ROWS = 30, 20_000
# In standard deviations of the training rows.
_FAR, _ALIKE, _TELLING = 3.0, 0.2, 0.8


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
    _Change("in kelvin", 1, _KELVIN, (1, 0)),
    _Change("in °C instead of kelvin", 1, -_KELVIN, (1, -_KELVIN)),
    _Change("in kelvin × 10 instead of °C", 10, 10 * _KELVIN, (1, 0)),
    _Change("in kelvin × 10 instead of °C × 10", 1, 10 * _KELVIN, (0.1, 0)),
    _Change("in °C × 10 instead of kelvin × 10", 1, -10 * _KELVIN, (0.1, -_KELVIN)),
    _Change("in °F instead of °C", 1.8, 32, (1, 0)),
    _Change("in °C instead of °F", 1 / 1.8, -32 / 1.8, (1 / 1.8, -32 / 1.8)),
)
_FACTORS = (
    *(_Change(f"multiplied by {factor}", factor) for factor in (10, 100, 1000)),
    *(_Change(f"divided by {factor}", 1 / factor) for factor in (10, 100, 1000)),
)


def is_temperature(name: str) -> bool:
    return bool(_TEMPERATURE.fullmatch(name_key(name)))


def _could_be_celsius(values: Floats) -> bool:
    return bool(_CELSIUS[0] <= values.min() and values.max() <= _CELSIUS[1])


def _quantiles(values: Floats, levels: tuple[float, ...] = _QUANTILES) -> Floats:
    return np.asarray(np.quantile(values[np.isfinite(values)].astype(float), levels))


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
    """The likely changes of units, where no cell can be compared with itself.

    Another region can differ tenfold in rain or height. So a conversion counts only if the values
    are impossible without it, or if it makes the predictors as a whole look like the training:
    in their distributions, or, in a larger area, in some of the cells. `known` holds training rows,
    or just each predictor's minimum and maximum.
    """
    ranges_only = all(len(values) == 2 for values in known.values())
    levels = (0, 1) if ranges_only else _QUANTILES
    fits = {
        name: _Fit(_quantiles(known[name], levels), _quantiles(found[name], levels))
        for name in known
    }
    fits = {name: fit for name, fit in fits.items() if np.ptp(fit.known) and np.ptp(fit.values)}
    if not fits:
        return {}
    same_place = np.median([fit.misshapen for fit in fits.values()]) < 0.08
    changes = {
        name: fit.change
        for name, fit in fits.items()
        if fit.close() and (same_place or (fit.change.celsius and fit.raw > 5))
    } | _impossible_temperatures(fits)
    if not changes and not ranges_only:
        changes = _revealing_analogues(known, found, fits)
    return {name: change.label for name, change in changes.items()}


@dataclass(frozen=True)
class _Fit:
    """A predictor's quantiles in training, and in the new values."""

    known: Floats
    values: Floats

    @property
    def possible(self) -> list[_Change]:
        # Fahrenheit cannot be told from a warmer place.
        changes = (one for one in (*_OFFSETS, *_FACTORS) if "°F" not in one.label)
        return [one for one in changes if one.could_apply(self.known, self.values)]

    @cached_property
    def change(self) -> _Change:
        """The one that brings level and spread nearest to the training's."""
        return min(
            self.possible,
            key=lambda one: self._mismatch(one.undone(self.values)) + np.log(self._stretch(one)),
        )

    @property
    def raw(self) -> float:
        return self._mismatch(self.values)

    @property
    def left(self) -> float:
        return self._mismatch(self.change.undone(self.values))

    def _mismatch(self, values: Floats) -> float:
        return float(np.abs(values - self.known).mean() / np.ptp(self.known))

    def _stretch(self, change: _Change) -> float:
        return _times_apart(float(np.ptp(self.values) / change.factor / np.ptp(self.known)))

    @property
    def misshapen(self) -> float:
        """How much the distributions differ besides their level, which a climate moves."""
        readings = (self.values, self.change.undone(self.values))
        return min(self._mismatch(one - np.median(one - self.known)) for one in readings)

    def close(self) -> bool:
        # Where most values are one, such as no frost, the few in the tail can differ by chance.
        if any(len(one) > 2 and one[1] == one[-2] for one in (self.known, self.values)):
            return False
        stretch = self._stretch(self.change)
        if self.change.celsius:
            return self.left < self.raw / 5 and stretch < 1.5
        return stretch < 1.5 and (self.left < self.raw / 2 or self.misshapen < 0.1)


def _impossible_temperatures(fits: dict[str, _Fit]) -> dict[str, _Change]:
    """Temperatures have limits on Earth. Tenths of a degree near 0 °C lie within them too, so
    only all of them together show that they are in degrees."""
    named = {name: fit for name, fit in fits.items() if is_temperature(name)}
    if all(_could_be_celsius(fit.known) for fit in named.values()):
        return {
            name: fit.change for name, fit in named.items() if not _could_be_celsius(fit.values)
        }
    if all(_could_be_celsius(fit.values) for fit in named.values()):
        return {name: fit.change for name, fit in named.items() if fit.known[0] > _CELSIUS[1]}
    return {}


def _revealing_analogues(
    known: Columns, found: Columns, fits: dict[str, _Fit]
) -> dict[str, _Change]:
    """Conversions without which the training rows have no likeness among the new ones."""
    if len(fits) < 3:
        return {}
    rows, cells = _complete(known, fits, _TRAINING_ROWS), _complete(found, fits, _NEW_ROWS)
    if not all(len(next(iter(one.values()))) for one in (rows, cells)):
        return {}

    # A small area's own spread may be less than a change of climate.
    scales = {name: max(np.nanstd(known[name]), abs(np.nanmean(known[name])) / 7) for name in fits}

    def apart(name: str, change: _Change | None) -> Floats:
        values = change.undone(cells[name]) if change else cells[name]
        gaps = np.abs(rows[name][:, None] - values) / scales[name]
        return np.asarray(gaps.clip(max=_FAR), np.float32)

    def unlikeness(distances: Floats) -> float:
        return float(distances.min(axis=1).mean())

    chosen: dict[str, _Change] = {}
    total = np.asarray(sum(apart(name, None) for name in fits))
    options = [
        (name, change)
        for name, fit in fits.items()
        for change in fit.possible
        if np.ptp(np.clip(change.undone(fit.values), *fit.known[[0, -1]])) > np.ptp(fit.known) / 2
    ]
    while options and (before := unlikeness(total)) > _TELLING:
        after = [unlikeness(total - apart(name, None) + apart(name, one)) for name, one in options]
        if before - min(after) < _TELLING:
            break
        name, chosen[name] = options[int(np.argmin(after))]
        total += apart(name, chosen[name]) - apart(name, None)
        options = [option for option in options if option[0] != name]
    return chosen if unlikeness(total) < _ALIKE * len(fits) else {}


def _complete(columns: Columns, names: Collection[str], most: int) -> Columns:
    rows = np.flatnonzero(np.isfinite([columns[name] for name in names]).all(axis=0))
    return {name: columns[name][rows[some_rows(len(rows), most)]] for name in names}

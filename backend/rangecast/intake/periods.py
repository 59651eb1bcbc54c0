"""Layers that change with time. `ndvi@2015-06` is the slice of `ndvi` for June 2015."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Annotated

import numpy as np
from pydantic import Field

from rangecast.arrays import Floats, Ints
from rangecast.errors import InputError, listing
from rangecast.geo.reading import Layer
from rangecast.intake.cleaning.settings import Period
from rangecast.intake.dates import Dates, month_of, period_span, read_period
from rangecast.sdm.options import OneOf, Option, Settings

MATCHINGS = {
    "instantaneous": Option("Instantaneous", "Each record takes the slice of its own date."),
    "contemporaneous": Option(
        "Contemporaneous", "The mean of the slices in the record's own month, season or year."
    ),
    "climatological": Option(
        "Climatological", "The mean over all years, of the record's month or season if chosen."
    ),
}
SPANS = {
    "month": Option("Month", "A calendar month."),
    "season": Option("Season", "Three months, from December to February on."),
    "year": Option("Year", "A calendar year."),
}
_MONTHS_IN = {"month": 1, "season": 3, "year": 12}


class Time(Settings):
    """How records meet layers that have a slice for each period."""

    matching: Annotated[str, OneOf(MATCHINGS)] = Field("instantaneous", title="Matching")
    span: Annotated[str, OneOf(SPANS)] = Field(
        "year", title="Span", description="What the means are taken over."
    )
    mapped: Period | None = Field(
        None,
        title="Time to map",
        description="Such as 2015, 2015-06 or 20000BP. By default that of the most presences.",
    )


def variable_of(name: str) -> str:
    variable, _, time = name.rpartition("@")
    return variable if variable and read_period(time) else name


def _time_of(layer: Layer) -> str:
    return layer.name.rpartition("@")[2]


@dataclass(frozen=True)
class Timeline:
    fixed: list[Layer]
    series: dict[str, list[Layer]]
    settings: Time

    @classmethod
    def of(cls, layers: Sequence[Layer], settings: Time) -> "Timeline":
        fixed = [layer for layer in layers if variable_of(layer.name) == layer.name]
        series: dict[str, list[Layer]] = {}
        for layer in sorted(set(layers) - set(fixed), key=lambda one: period_span(_time_of(one))):
            series.setdefault(variable_of(layer.name), []).append(layer)
        if both := [layer.name for layer in fixed if layer.name in series]:
            raise InputError(
                f"{listing(both)} is there both with and without a time. Leave one out."
            )
        return cls(fixed, series, settings)

    @property
    def needs_dates(self) -> bool:
        timeless = self.settings.matching == "climatological" and self.settings.span == "year"
        return bool(self.series) and not timeless

    def periods(self, dates: Dates) -> Ints:
        """For each date and series, a key to its slices; -1 where none fits."""
        return np.column_stack([self._keys(slices, dates) for slices in self.series.values()])

    def layers_in(self, period: Ints) -> list[Layer]:
        """Under their variables' names, so that a stack blends the slices of each."""
        chosen = [
            replace(layer, name=name, categorical=all(one.categorical for one in slices))
            for (name, slices), key in zip(self.series.items(), period, strict=True)
            for layer, own in zip(slices, self._keys(slices, _spans(slices)), strict=True)
            if own == key
        ]
        return sorted([*self.fixed, *chosen], key=lambda layer: layer.name)

    def period_at(self, time: str) -> Ints:
        start, end = period_span(time)
        (period,) = self.periods(Dates(np.array([start]), np.array([end])))
        if (period < 0).any():
            raise InputError(f"No slice of the layers fits {time}. They have {self.times()}.")
        return np.asarray(period)

    def times(self) -> str:
        return listing(
            dict.fromkeys(_time_of(one) for slices in self.series.values() for one in slices)
        )

    def describe(self, period: Ints) -> str:
        slices = next(iter(self.series.values()))
        own = self._keys(slices, _spans(slices)) == period[0]
        times = [_time_of(one) for one in compress(slices, own)]
        return (
            times[0]
            if len(times) == 1
            else f"the mean of {len(times)} slices from {times[0]} to {times[-1]}"
        )

    def _keys(self, slices: list[Layer], dates: Dates) -> Ints:
        spans = _spans(slices)
        if not self.needs_dates:
            return np.zeros(len(dates.start), dtype=int)
        if self.settings.matching == "instantaneous":
            return _nearest(spans, dates)
        known, theirs = np.unique(self._calendar(spans.middle)), self._calendar(dates.middle)
        at = np.searchsorted(known, theirs).clip(max=len(known) - 1)
        longest = max(_MONTHS_IN[self.settings.span] / 12, (spans.end - spans.start).max())
        sharp = dates.end - dates.start < 1.15 * longest
        return np.where((known[at] == theirs) & sharp, at, -1)

    def _calendar(self, years: Floats) -> Floats:
        """A number for the month, season or year that each instant falls in."""
        months = _MONTHS_IN[self.settings.span]
        # December belongs to the next year's winter.
        count: Floats = (np.floor(years) * 12 + month_of(years) + (months == 3)) // months
        return count % (12 // months) if self.settings.matching == "climatological" else count


def _spans(slices: list[Layer]) -> Dates:
    return Dates(*np.array([period_span(_time_of(layer)) for layer in slices]).T)


def _nearest(slices: Dates, dates: Dates) -> Ints:
    """The slice that holds each date or, for snapshots, the nearest within half of their step."""
    middles, when = slices.middle, dates.middle
    step = np.median(np.diff(middles)) if len(middles) > 1 else (slices.end - slices.start)[0]
    holder = (np.searchsorted(slices.start, when, "right") - 1).clip(0)
    held = (slices.start[holder] <= when) & (when < slices.end[holder])
    nearest = np.searchsorted((middles[1:] + middles[:-1]) / 2, when).clip(max=len(middles) - 1)
    close = np.abs(when - middles[nearest]) <= 0.5001 * step
    sharp = dates.end - dates.start <= 1.15 * max(step, (slices.end - slices.start).max())
    return np.where(sharp & held, holder, np.where(sharp & close, nearest, -1))

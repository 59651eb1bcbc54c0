"""A result as protect / don't protect, or as high / medium / low. Neither needs a refit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.workflow.analyses.products import MapClass, MapFile
from rangecast.workflow.fitting.assessment import EXTRAPOLATED, LEVELS, Thresholds
from rangecast.workflow.fitting.certainty import share_of
from rangecast.workflow.results.recutting import at_threshold
from rangecast.workflow.results.summary import Summary

PROTECT_CLASSES = [
    MapClass(value=0, label="Don't protect", colour="#d9d4c7"),
    MapClass(value=1, label="Protect", colour="#0b6e4f"),
]
GRADE_CLASSES = [
    MapClass(value=0, label="Low", colour="#d9d4c7"),
    MapClass(value=1, label="Medium", colour="#78c679"),
    MapClass(value=2, label="High", colour="#00502f"),
]
GRADES_REASON = (
    "Medium starts at the model's threshold, so medium and high together are the range. High "
    "holds the better half of the held-out presences in that range."
)
_LAST = len(LEVELS) - 1


class _Kind(NamedTuple):
    title: str
    classes: list[MapClass]
    reason: str


_KINDS = {
    "protect": _Kind(
        "Protect / don't protect",
        PROTECT_CLASSES,
        "Protection starts at the model's threshold, so it covers the range. It weighs no costs.",
    ),
    "grades": _Kind("High / medium / low", GRADE_CLASSES, GRADES_REASON),
}


def default_cuts(table: Thresholds) -> tuple[float, float]:
    """Where medium and high begin. `table` is `thresholds` of `assessment.json`."""
    found = np.nan_to_num(np.array(table.scores["sensitivity"], float))
    medium = min(int(np.searchsorted(LEVELS, np.float32(table.chosen), "right")) - 1, _LAST - 1)
    high = int(np.flatnonzero(found >= found[medium] / 2)[-1]) if found[medium] else 0
    return min(table.chosen, (_LAST - 1) / _LAST), max(high, medium + 1) / _LAST


class ViewClass(MapClass):
    start: float = Field(description="The least prediction in it.")
    km2: float | None = Field(description="Null without a map or a CRS.")
    share: float | None = Field(description="Of the mapped area.")
    extrapolated_share: float | None = Field(description=EXTRAPOLATED)
    presences: float = Field(description="The share of the held-out presences that fall in it.")


class View(BaseModel):
    kind: str
    title: str
    cuts: list[float] = Field(description="Where each class but the lowest begins.")
    adjusted: bool = Field(description="Whether they are other than the defaults.")
    about: str = Field(description="What is cut, and the area that the km² are counted within.")
    reason: str = Field(description="For the cut-offs.")
    classes: list[ViewClass] = Field(description="From the lowest up.")

    @property
    def key(self) -> str:
        """What a GeoTIFF's values mean."""
        return "; ".join(f"{one.value:g} {one.label} from {one.start:.4g}" for one in self.classes)

    @property
    def name(self) -> str:
        """Of its map. It carries the cut-offs, so that an address alone can draw it."""
        levels = [f"{cut * _LAST:.0f}" for cut in self.cuts] if self.adjusted else []
        return "-".join([self.kind, *levels])

    def drawn_from(self, suitability: MapFile) -> MapFile:
        classes = _KINDS[self.kind].classes
        own = {"name": self.name, "title": self.title, "classes": classes, "cuts": self.cuts}
        return suitability.model_copy(update=own | {"threshold": None})


def view_of(summary: Summary, table: Thresholds, kind: str, asked: str | None = None) -> View:
    """`asked` holds the cut-offs between commas: numbers, or the names of threshold rules."""
    if kind not in _KINDS:
        raise InputError(
            f"There is no view “{kind[:40]}”. Choose protect or grades; the continuous view is "
            "the result's own map."
        )
    title, classes, reason = _KINDS[kind]
    cuts = [table.chosen] if kind == "protect" else list(default_cuts(table))
    if asked:
        cuts, reason = _asked_cuts(table, kind, asked), "These are not the defaults."
    found, km2, outside = (-np.diff(own, append=0) for own in _from_each(summary, table, cuts))
    measured, applicable = summary.range_km2 is not None, _has_applicability(summary)
    about = f"The cut-offs apply to the {summary.output}."
    if summary.map and measured:
        about += f" Areas are within {summary.map.area}."
    return View(
        kind=kind,
        title=title,
        cuts=cuts,
        adjusted=bool(asked),
        about=about,
        reason=reason,
        classes=[
            ViewClass(
                **dict(one),
                start=[0, *cuts][at],
                km2=area if measured else None,
                share=share_of(area, km2.sum()),
                extrapolated_share=share_of(max(0, outside[at]), area) if applicable else None,
                presences=round(found[at], 4),
            )
            for at, (one, area) in enumerate(zip(classes, km2.clip(0).round(5), strict=True))
        ],
    )


def parse_name(name: str) -> tuple[str, str] | None:
    """The kind and the cut-offs in a `View.name`."""
    if not (match := re.fullmatch(r"(protect|grades)((?:-[0-9]{1,4}){0,2})", name)):
        return None
    return match[1], ",".join(str(int(level) / _LAST) for level in match[2].split("-")[1:])


def _asked_cuts(table: Thresholds, kind: str, asked: str) -> list[float]:
    parts, wanted = asked.split(","), len(_KINDS[kind].classes) - 1
    if len(parts) != wanted:
        such = "one cut-off, such as 0.4" if wanted == 1 else "two cut-offs, such as 0.3,0.6"
        raise InputError(f"The view “{kind}” takes {such}.")
    cuts = [at_threshold(table, part.strip()).threshold for part in parts]
    if wanted == 2 and cuts[0] >= cuts[1]:
        raise InputError(
            f"Medium would begin at {cuts[0]:g} and high at {cuts[1]:g}. Give the lower first, at "
            "least 0.001 apart."
        )
    return cuts


def _has_applicability(summary: Summary) -> bool:
    """A spatial field alone has no environment to be outside of."""
    return summary.extrapolated_share is not None or summary.range_km2 == 0


def _from_each(summary: Summary, table: Thresholds, cuts: Sequence[float]) -> Floats:
    """The presences, km² and extrapolated km² that reach 0, and each cut."""
    rows = []
    for cut in (0, *cuts):
        at = at_threshold(table, str(cut))
        km2, outside = at.range_km2, at.extrapolated_share
        # The table has only three decimals, and the range must be the one in the headline.
        if cut == table.chosen:
            km2, outside = summary.range_km2, summary.extrapolated_share
        rows.append((at.scores["sensitivity"] or 0, km2 or 0, (km2 or 0) * (outside or 0)))
    return np.array(rows, float).T

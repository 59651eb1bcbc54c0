"""The record of a selection: what became of each predictor, and why."""

import math
from dataclasses import dataclass, field

from rangecast.sdm.listing import Listing, Row

FORCED = "it is always kept"


@dataclass
class Path:
    statistic: str
    """The heading of the numbers."""
    caption: str
    reasons: dict[str, str] = field(default_factory=dict)
    """For each predictor left out."""
    rows: list[Row] = field(default_factory=list)

    def keep(self, name: str, value: float | None, why: str) -> None:
        self._note(name, value, "Kept", why)

    def leave(self, name: str, value: float | None, why: str) -> None:
        self.reasons[name] = why
        self._note(name, value, "Left out", why)

    def _note(self, name: str, value: float | None, outcome: str, why: str) -> None:
        shown = round(float(value), 4) if value is not None and math.isfinite(value) else None
        row: Row = {"Step": len(self.rows) + 1, "Variable": name, self.statistic: shown}
        self.rows.append(row | {"Outcome": outcome, "Why": why})

    @property
    def listing(self) -> Listing:
        title = "Variable selection"
        return Listing(id="selection", title=title, caption=self.caption, rows=self.rows)

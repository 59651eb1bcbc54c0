"""Where a map is sure, by conformal sets. They follow from the prediction, so they cost nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from rangecast.sdm.scores.conformal import fit_conformal
from rangecast.sdm.scores.scored import Scored
from rangecast.workflow.analyses.products import MapClass
from rangecast.workflow.fitting.assessment import LEVELS
from rangecast.workflow.maps.mapping import MapTotals
from rangecast.workflow.models.model_file import PROBABILITY, RELATIVE, Output

USUAL_LEVEL = 0.9
_COLOURS = ("#d9d4c7", "#eecc66", "#0b6e4f")


class CertaintyClass(BaseModel):
    label: str
    km2: float | None
    extrapolated_share: float | None


class Certainty(BaseModel):
    level: float = Field(description="The share of each class that the sets should cover.")
    cuts: tuple[float, float] = Field(description="Where unsure begins, and sure presence.")
    classes: list[CertaintyClass] = Field(description="From the lowest predictions up.")

    def code_of(self, prediction: Any) -> Any:
        return np.searchsorted(np.array(self.cuts, np.float32), prediction, "right")

    @property
    def legend(self) -> list[MapClass]:
        return [
            MapClass(value=code, label=one.label, colour=_COLOURS[code])
            for code, one in enumerate(self.classes)
        ]


def labels_for(output: Output) -> tuple[str, str, str]:
    if output == RELATIVE:
        return "Unlike the presences", "Unsure", "Surely suitable"
    if output == PROBABILITY:
        return "Sure absent", "Unsure", "Sure present"
    event = output.removeprefix("probability of ")
    return f"Surely not {event}", "Unsure", f"Surely {event}"


def share_of(part: float, whole: float) -> float | None:
    return round(min(1, part / whole), 6) if whole else None


def certainty_of(
    held_out: Scored, output: Output, threshold: float, level: float, totals: MapTotals | None
) -> Certainty:
    sets = fit_conformal(held_out, level)
    # An empty set is as unsure as a full one. Rounding outwards only widens the unsure class.
    # So does the range's threshold, without which a place could be suitable yet surely absent.
    low, _, high = sorted((sets.presence_from, sets.absence_to, threshold))
    first = int(np.searchsorted(LEVELS, np.float32(low), "right")) - 1
    last = int(np.searchsorted(LEVELS, np.float32(high), "right"))

    def split(by_level: Sequence[float]) -> list[float]:
        return [float(part.sum()) for part in np.split(np.array(by_level), [first, last])]

    known = totals if totals and totals.mapped_km2 else MapTotals()
    return Certainty(
        level=level,
        cuts=(first / 1000, last / 1000),
        classes=[
            CertaintyClass(
                label=label,
                km2=km2 if known.mapped_km2 else None,
                extrapolated_share=share_of(outside, km2),
            )
            for label, km2, outside in zip(
                labels_for(output),
                split(known.km2_by_level),
                split(known.extrapolated_km2_by_level),
                strict=True,
            )
        ],
    )

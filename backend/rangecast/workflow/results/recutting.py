"""A finished result at another threshold."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from rangecast.arrays import Floats
from rangecast.errors import InputError, listing
from rangecast.geo.cog import BYTE_NO_DATA, cog_writer
from rangecast.geo.formulas import Formula
from rangecast.geo.stack import Rule, Stack
from rangecast.intake.layers import read_layers
from rangecast.workflow.fitting.assessment import EXTRAPOLATED, LEVELS, Thresholds
from rangecast.workflow.results.outputs import APPLICABILITY


class Cut(BaseModel):
    threshold: float = Field(description="To three decimals.")
    range_km2: float | None
    extrapolated_share: float | None = Field(description=EXTRAPOLATED)
    scores: dict[str, float | None]


def at_threshold(table: Thresholds, asked: str) -> Cut:
    try:
        value = table.by_rule[asked] if asked in table.by_rule else float(asked)
    except ValueError:
        value = np.nan
    if not 0 <= value <= 1:
        raise InputError(
            f"“{asked[:40]}” is no threshold. Give one from 0 to 1, or "
            f"{listing(table.by_rule, 12)}."
        )
    # A rule's cut is rounded down, so that it still finds the presences that it was chosen for.
    level = int(np.searchsorted(LEVELS, np.float32(value), "right")) - 1
    return Cut(
        threshold=level / (len(LEVELS) - 1),
        range_km2=table.range_km2[level] if table.range_km2 else None,
        extrapolated_share=table.extrapolated_share[level] if table.extrapolated_share else None,
        scores={name: values[level] for name, values in table.scores.items()},
    )


def classify(values: Floats, cuts: Sequence[float]) -> NDArray[np.uint8]:
    """How many of the rising cuts each value reaches."""
    classes = np.searchsorted(np.array(cuts, np.float32), values, "right").astype(np.uint8)
    classes[np.isnan(values)] = BYTE_NO_DATA
    return classes


def write_range(suitability: Path, threshold: float, target: Path, *, masked: bool = False) -> None:
    write_classes(suitability, [threshold], f"range at {threshold:g}", target, masked=masked)


def write_classes(
    suitability: Path, cuts: Sequence[float], key: str, target: Path, *, masked: bool = False
) -> None:
    (layer,) = read_layers(suitability)
    mask = read_layers(suitability.with_name(APPLICABILITY.name)) if masked else []
    stack = Stack([layer], layer.grid, rule=Rule(Formula(mask[0].name), mask) if mask else None)
    with cog_writer(target, stack, key, dtype="uint8") as write:
        for patch in stack.scan(lambda patch: patch):
            write(patch.window, classify(patch.values[layer.name], cuts))

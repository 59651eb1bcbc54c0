"""What a projection says of each cell of the present range."""

from dataclasses import dataclass, replace
from math import isclose
from pathlib import Path

import numpy as np

from rangecast.arrays import Bools, Columns
from rangecast.errors import InputError, listing
from rangecast.geo.stack import Stack
from rangecast.intake.layers import read_layers
from rangecast.workflow.analyses.products import MANIFEST
from rangecast.workflow.preparing.landscape import sample_cells
from rangecast.workflow.projection.results import ProjectionResult, ScenarioResult
from rangecast.workflow.projection.scenario_maps import CHANGE, GAINED, LOST, STABLE
from rangecast.workflow.results.outputs import APPLICABILITY, SUITABILITY
from rangecast.workflow.results.result import Result


@dataclass(frozen=True)
class Fates:
    lost: Bools
    stable: Bools
    gained: Bools
    extrapolated: Bools


@dataclass(frozen=True)
class Futures:
    scenarios: list[ScenarioResult]
    files: dict[str, Path]
    threshold: float | None
    """At which to cut the scenarios anew."""
    notes: list[str]

    def fates(self, values: Columns, one: ScenarioResult) -> Fates:
        """`values` holds `files`, and the run's `suitability`."""
        extrapolated = values[f"{one.folder}/{APPLICABILITY.name}"] == 0
        if self.threshold is None:
            change = values[f"{one.folder}/{CHANGE}"]
            return Fates(change == LOST, change == STABLE, change == GAINED, extrapolated)
        now, then = values["suitability"], values[f"{one.folder}/{SUITABILITY.name}"]
        before, after = now >= self.threshold, then >= self.threshold
        return Fates(
            before & (then < self.threshold), before & after, ~before & after, extrapolated
        )


def futures_of(result: Result, folder: Path | None, threshold: float | None) -> Futures:
    """`folder` may hold a projection of the result. `threshold` is the user's own."""
    if folder is None or not (folder / MANIFEST).is_file():
        return Futures([], {}, None, [])
    found = ProjectionResult.found_in(folder)
    if not found or not _is_of(result, found, folder):
        raise InputError(
            f"“{folder}” is no projection of this run. Project it again, or give another folder "
            "(--scenarios)."
        )
    scenarios, notes = [one for one in found.scenarios if one.change], []
    if apart := [one.name for one in found.scenarios if not one.change]:
        notes.append(f"Scenarios of other regions are left out: {listing(apart)}.")
    if scenarios and result.portable.placeless:
        threshold = None
        notes.append(
            "The scenarios come from the model's coordinate-free form at its own threshold "
            f"({found.threshold:.3g}), and are compared with that form's present range. Lost and "
            "stable therefore need not add up to the suitable km²."
        )
    elif any(map(_held_back, scenarios)):
        threshold, own = None, f", at the projection's threshold ({found.threshold:.3g})"
        notes.append(f"Gains count only what the species can reach. Change is as projected{own}.")
    elif scenarios and threshold is not None:
        notes.append("The scenarios are cut at your threshold too, with no limit to dispersal.")
    names = (APPLICABILITY.name, CHANGE if threshold is None else SUITABILITY.name)
    files = [f"{one.folder}/{name}" for one in scenarios for name in names]
    return Futures(scenarios, {name: folder / name for name in files}, threshold, notes)


def _is_of(result: Result, found: ProjectionResult, folder: Path) -> bool:
    if not isclose(found.threshold, result.portable.for_projection().model.threshold):
        return False
    if found.present is None or result.portable.placeless:
        return True
    # Any two runs can share a fixed threshold, but not a map.
    folders = {"run": result.folder, "projection": folder / found.present.folder}
    layers = [
        replace(read_layers(own / SUITABILITY.name)[0], name=name) for name, own in folders.items()
    ]
    cells = sample_cells(Stack(layers, layers[0].grid), 300)
    alike = np.isclose(cells.columns["run"], cells.columns["projection"], atol=1e-3)
    return bool(len(cells) and alike.mean() >= 0.95)


def _held_back(one: ScenarioResult) -> bool:
    assert one.change is not None
    assert one.range is not None
    return not isclose(one.range.km2, one.change.km2_by_dispersal["unlimited"])


def refugia(suitable: Bools, fates: list[Fates]) -> tuple[Bools, Bools, Bools]:
    """The range that every scenario keeps, that which any loses, and where any extrapolates."""
    return (
        suitable & np.all([one.stable for one in fates], axis=0),
        suitable & np.any([one.lost for one in fates], axis=0),
        np.any([one.extrapolated for one in fates], axis=0),
    )

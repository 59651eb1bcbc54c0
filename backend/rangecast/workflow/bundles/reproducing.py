"""Running a bundle again, and comparing the outcome with the first."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from rangecast.arrays import Floats
from rangecast.errors import counted
from rangecast.geo.stack import Patch, Stack
from rangecast.intake.layers import read_layers
from rangecast.progress import SILENT, Progress
from rangecast.workflow.analyses.publishing import replacing
from rangecast.workflow.bundles.opening import Unpacked
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.projection.running import project
from rangecast.workflow.results.outputs import SCENARIOS
from rangecast.workflow.results.result import Result

# Processors and libraries may round the last bits of a 32-bit number differently.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Difference:
    file: str
    values: int = 0
    changed: int = 0
    """Of the values, by more than rounding."""
    largest: float = 0
    fault: str | None = None
    """Why it cannot be compared."""

    def __str__(self) -> str:
        if self.fault:
            return f"{self.file} {self.fault}."
        noun = "cell" if self.file.endswith(".tif") else "row"
        by = f", by up to {self.largest:.3g}" if self.largest else ""
        return f"{self.file} differs in {self.changed:,} of {counted(self.values, noun)}{by}."


@dataclass(frozen=True)
class Reproduction:
    result: Result
    comparisons: list[Difference]
    versions: list[str]
    """A line for each that differs."""

    @property
    def differences(self) -> list[Difference]:
        return [one for one in self.comparisons if one.changed or one.fault]

    @property
    def verdict(self) -> str:
        mapped = self.result.summary.map
        subject = "The map is" if mapped else "The run has no map. Its predictions are"
        if self.differences:
            return f"{subject} NOT the same as the original."
        exact = not any(one.largest for one in self.comparisons)
        how = "value for value" if exact else "apart from rounding"
        files = counted(len(self.comparisons), "file")
        return f"{subject} the same as the original, {how} ({files} compared)."


def reproduce(
    bundle: Unpacked, out: Path, *, threads: int = 1, progress: Progress = SILENT
) -> Reproduction:
    manifest, inputs, given = bundle.manifest, bundle.inputs(), bundle.materials()
    if not manifest.projected_afterwards:
        inputs = replace(inputs, scenarios=given.scenarios, projection=given.projection)
    study = prepare_study(inputs, bundle.spec, threads=threads)
    run_study(study, out, threads=threads, progress=progress)
    result = Result(out)
    if manifest.projected_afterwards:
        present = result.present(given.layers)
        with replacing(out / SCENARIOS) as draft:
            asked = result.portable, present, given.scenarios, given.projection
            project(*asked, draft, threads=threads, progress=progress)
    then, now = manifest.versions, result.summary.provenance.versions
    return Reproduction(
        result,
        [_compare(of, out / of, bundle.folder / copy) for of, copy in manifest.originals.items()],
        [
            f"{name} was {then[name]} and is {now[name]}"
            for name in now
            if then.get(name, now[name]) != now[name]
        ],
    )


def _tally(new: Floats, old: Floats) -> tuple[int, int, float]:
    changed = ~np.isclose(new, old, rtol=ROUNDING, atol=ROUNDING, equal_nan=True)
    largest = np.nan_to_num(np.abs(new - old)).max(initial=0)
    return int((~np.isnan(new) | ~np.isnan(old)).sum()), int(changed.sum()), float(largest)


def _compare(name: str, new: Path, old: Path) -> Difference:
    if not new.is_file():
        return Difference(name, fault="was not made this time")
    if new.suffix == ".csv":
        try:
            first, second = (
                pd.read_csv(path, usecols=["prediction"])["prediction"].to_numpy(float)
                for path in (new, old)
            )
        except ValueError:
            return Difference(name, fault="has no predictions in the bundle")
        if len(first) != len(second):
            return Difference(name, fault="has another number of rows")
        return Difference(name, *_tally(first, second))
    ours, theirs = read_layers(new)[0], read_layers(old)[0]
    if not ours.grid.matches(theirs.grid):
        return Difference(name, fault="lies on another grid")

    def tally(patch: Patch) -> tuple[int, int, float]:
        return _tally(patch.values["new"], patch.values["old"])

    both = Stack([replace(ours, name="new"), replace(theirs, name="old")], ours.grid)
    values, changed, largest = zip(*both.scan(tally), strict=True)
    return Difference(name, sum(values), sum(changed), max(largest))

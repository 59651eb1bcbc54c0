"""Runs side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from rangecast.sdm.scores.scoring import interval
from rangecast.workflow.fitting.assessment import COMPARED, EXTRAPOLATED, Assessment
from rangecast.workflow.results.documents import read_assessment, read_summary
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.settings.differences import SpecDifference, difference_of, spec_differences
from rangecast.workflow.spec import Spec


class Compared(BaseModel):
    value: float | None
    interval: tuple[float, float] | None
    difference: float | None = Field(description="From the first run, if they share their folds.")
    difference_interval: tuple[float, float] | None = Field(
        description="95%, from resampling the same blocks for both."
    )


class ComparedRun(BaseModel):
    name: str
    scheme: str
    shares_folds: bool = Field(description="With the first run. Other scores cannot be ranked.")
    range_km2: float | None
    extrapolated_share: float | None = Field(description=EXTRAPOLATED)
    scores: dict[str, Compared]
    differences: list[SpecDifference] | None = Field(
        description="How it was set up otherwise than the first run. Null for a sensitive "
        "project's viewers."
    )


@dataclass(frozen=True)
class Entrant:
    name: str
    summary: Summary
    assessment: Assessment
    spec: Spec | None = None
    records: str | None = None
    """The file, which is no part of the spec."""


def read_result(folder: Path) -> tuple[Summary, Assessment]:
    return read_summary(folder), read_assessment(folder)


def _differences(
    first: Entrant, own: Entrant, file_names: Mapping[str, str]
) -> list[SpecDifference] | None:
    if not (first.spec and own.spec):
        return None
    found = spec_differences(first.spec, own.spec, file_names)
    if first.records and own.records and first.records != own.records:
        baseline, value = (file_names.get(one, one) for one in (first.records, own.records))
        found.insert(0, difference_of("dataset_id", "File of records", baseline, value))
    return found


def compare(
    results: Sequence[Entrant], file_names: Mapping[str, str] | None = None
) -> list[ComparedRun]:
    """`file_names` says what to call the files that the specs name."""
    first_summary, first = results[0].summary, results[0].assessment
    base = {score.metric: score.test for score in first.scores}
    compared = []
    for index, entrant in enumerate(results):
        summary, own = entrant.summary, entrant.assessment
        shared = summary.validation.fingerprint == first_summary.validation.fingerprint
        scores = {}
        for score in (one for one in own.scores if one.metric in COMPARED):
            difference = spread = None
            if (
                index
                and shared
                and score.test is not None
                and (other := base[score.metric]) is not None
            ):
                difference = score.test - other
                if summary.seed == first_summary.seed:
                    paired = np.array([one.replicates[score.metric] for one in (own, first)], float)
                    spread = interval(paired[0] - paired[1], own.units)
            scores[score.metric] = Compared(
                value=score.test,
                interval=score.interval,
                difference=difference,
                difference_interval=spread,
            )
        compared.append(
            ComparedRun(
                name=entrant.name,
                scheme=summary.validation.scheme,
                shares_folds=shared,
                range_km2=summary.range_km2,
                extrapolated_share=summary.extrapolated_share,
                scores=scores,
                differences=_differences(results[0], entrant, file_names or {}),
            )
        )
    return compared

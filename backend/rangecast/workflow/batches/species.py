"""The species of a file, and how each one's run has ended."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel, Field

from rangecast.errors import InputError
from rangecast.intake.export import write_table
from rangecast.intake.records import Records
from rangecast.sdm.listing import Row
from rangecast.workflow.fitness.verdicts import USES, VERDICTS, Use, Verdict
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.spec import Spec

MOST_SPECIES = 2000
State = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Figures(BaseModel):
    """What a status table shows of a summary."""

    presences: int = Field(description="Of the records that were used.")
    auc: float
    range_km2: float | None
    area: str | None = Field(description="What the km² are counted within.")
    extrapolated_share: float | None = Field(description="Of the range.")
    verdicts: dict[Use, Verdict]

    @classmethod
    def of(cls, summary: Summary) -> "Figures":
        uses = summary.fitness.uses if summary.fitness else []
        return cls(
            presences=summary.records.presences,
            auc=summary.performance.auc,
            range_km2=summary.range_km2,
            area=summary.map.area if summary.map else None,
            extrapolated_share=summary.extrapolated_share,
            verdicts={one.use: one.verdict for one in uses},
        )


class SpeciesStatus(BaseModel):
    species: str
    status: State
    reason: str | None = Field(None, description="Why it failed.")
    figures: Figures | None = Field(None, description="Once it has succeeded.")

    def row(self) -> Row:
        found = self.figures.model_dump() if self.figures else {}
        verdicts = found.get("verdicts", {})
        return {
            "species": self.species,
            "status": self.status,
            "reason": self.reason,
            **{name: found.get(name) for name in Figures.model_fields if name != "verdicts"},
            **{f"for_{use}": VERDICTS[verdicts[use]] if verdicts else None for use in USES},
        }


def write_status(rows: Sequence[Row], path: Path) -> None:
    table = pd.DataFrame(
        rows, columns=[*SpeciesStatus(species="", status="queued").row(), "result"]
    )
    numbers = {"presences": "Int64"} | dict.fromkeys(
        ("auc", "range_km2", "extrapolated_share"), "float64"
    )
    text = dict.fromkeys(table.columns.difference(list(numbers)), "")
    write_table(table.astype(numbers).fillna(text).round(4), path)


def tally(species: Sequence[SpeciesStatus]) -> str:
    counts = Counter(one.status for one in species)
    rest = [f"{n:,} {status}" for status, n in counts.items() if status != "succeeded"]
    return f"{counts['succeeded']:,} of {len(species):,} species modelled" + "".join(
        f", {one}" for one in rest
    )


def require_few_enough(species: int) -> None:
    if species > MOST_SPECIES:
        raise InputError(
            f"There are {species:,} species, and a batch holds at most {MOST_SPECIES:,}. Split "
            "the file, or choose some of them (--species)."
        )


def sharing(inputs: Inputs, spec: Spec, found: Records) -> Inputs:
    """The inputs with what has been read already, so that no species reads it again."""
    if spec.records.also or spec.integration.integrate:
        # What kind each file is may depend on the species.
        return inputs
    if found.species_columns:
        return with_species_columns(inputs, found.species_columns)
    return replace(inputs, every_species=found)


def with_species_columns(inputs: Inputs, columns: list[str]) -> Inputs:
    about = inputs.records.about.model_copy(update={"species_columns": columns})
    return replace(inputs, records=replace(inputs.records, about=about))

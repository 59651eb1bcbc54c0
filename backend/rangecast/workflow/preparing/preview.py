"""What a run would use, without fitting anything."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import BaseModel, Field

from rangecast.errors import InputError
from rangecast.intake.export import write_table
from rangecast.sdm.folds.plan import Plan
from rangecast.workflow.integration.summary import SourceAccount, accounts_of
from rangecast.workflow.layers.exploration import explore
from rangecast.workflow.preparing.fold_outputs import sites_table, write_blocks
from rangecast.workflow.preparing.folding import FoldsView, plan_folds, view_of
from rangecast.workflow.preparing.ledger import CheckResult, check_results, write_preparation
from rangecast.workflow.preparing.sites import Sites, gather_sites
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results import outputs


class Preview(BaseModel):
    read: int
    presences: int
    zeros: int
    response_type: str = Field(description="What is modelled, with `auto` worked out.")
    background: int | None = Field(description="Null where it was not drawn for the preview.")
    left_out: dict[str, int] = Field(description="By reason, in the order of the funnel.")
    checks: list[CheckResult]
    predictors: list[str]
    training_area: str
    training_km2: float | None
    mapped_area: str | None
    mapped_time: str | None
    validation: FoldsView | None = Field(description="Null where the background was not drawn.")
    sources: list[SourceAccount] = Field([], description="Empty unless they are integrated.")
    notes: list[str]


@dataclass(frozen=True)
class Rehearsal:
    sites: Sites
    plan: Plan

    @classmethod
    def of(cls, study: Study, threads: int = 1) -> "Rehearsal":
        sites = gather_sites(study, threads=threads)
        return cls(sites, plan_folds(study, sites, threads))


def preview_of(study: Study, rehearsal: Rehearsal | None) -> Preview:
    records, sites = study.records, rehearsal and rehearsal.sites
    plan = rehearsal.plan if rehearsal else None
    return Preview(
        read=records.read,
        presences=int(records.present.sum()),
        zeros=int((~records.present).sum()),
        response_type=study.modelled.kind if study.modelled else "presence",
        background=sites.drawn if sites else None,
        left_out=records.left_out,
        checks=check_results(study),
        predictors=[predictor.name for predictor in study.predictors],
        training_area=study.training.name,
        training_km2=sites.training_km2 if sites else None,
        mapped_area=study.map_area if study.map_stack else None,
        mapped_time=study.mapped_time,
        validation=rehearsal and view_of(rehearsal.plan, rehearsal.sites),
        sources=accounts_of(study, study.sources, plan) if study.sources else [],
        notes=study.notes + (rehearsal.sites.notes + rehearsal.plan.notes if rehearsal else []),
    )


def write_preview(study: Study, out: Path, threads: int) -> Preview:
    if (out / outputs.SUMMARY.name).exists():
        raise InputError(f"“{out}” holds a result, which a dry run would muddle. Change --out.")
    rehearsal = Rehearsal.of(study, threads)
    out.mkdir(parents=True, exist_ok=True)
    for optional in (outputs.FLAGGED, outputs.AREA, outputs.BLOCKS):
        (out / optional.name).unlink(missing_ok=True)
    write_preparation(study, out)
    write_blocks(rehearsal.plan, out / outputs.BLOCKS.name)
    sample, table = rehearsal.sites.sample, sites_table(study, rehearsal.sites, rehearsal.plan)
    values = {
        f"{name} (predictor)" if name in table else name: cells
        for name, cells in sample.columns.items()
    }
    write_table(pd.concat([table, pd.DataFrame(values)], axis=1), out / "sample.csv")
    preview = preview_of(study, rehearsal)
    for name, document in (("preview.json", preview), ("exploration.json", explore(sample))):
        (out / name).write_text(document.model_dump_json(indent=2), "utf-8")
    return preview

"""What a run would use, without fitting anything."""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from rangecast.errors import InputError
from rangecast.intake.export import write_table
from rangecast.workflow import outputs
from rangecast.workflow.exploration import explore
from rangecast.workflow.ledger import CheckResult, check_results, write_preparation
from rangecast.workflow.sites import Sites, gather_sites
from rangecast.workflow.study import Study


class Preview(BaseModel):
    read: int
    presences: int
    zeros: int
    background: int | None = Field(description="Null where it was not drawn for the preview.")
    left_out: dict[str, int] = Field(description="By reason, in the order of the funnel.")
    checks: list[CheckResult]
    predictors: list[str]
    training_area: str
    training_km2: float | None
    mapped_area: str | None
    mapped_time: str | None
    notes: list[str]


def preview_of(study: Study, sites: Sites | None) -> Preview:
    records = study.records
    return Preview(
        read=records.read,
        presences=int(records.present.sum()),
        zeros=int((~records.present).sum()),
        background=sites.drawn if sites else None,
        left_out=records.left_out,
        checks=check_results(study),
        predictors=[predictor.name for predictor in study.predictors],
        training_area=study.training.name,
        training_km2=sites.training_km2 if sites else None,
        mapped_area=study.map_area if study.map_stack else None,
        mapped_time=study.mapped_time,
        notes=study.notes + (sites.notes if sites else []),
    )


def write_preview(study: Study, out: Path, threads: int) -> Preview:
    if (out / outputs.SUMMARY.name).exists():
        raise InputError(f"“{out}” holds a result, which a dry run would muddle. Change --out.")
    sites = gather_sites(study, threads=threads)
    out.mkdir(parents=True, exist_ok=True)
    for optional in (outputs.FLAGGED, outputs.AREA):
        (out / optional.name).unlink(missing_ok=True)
    write_preparation(study, out)
    sample, (longitude, latitude) = sites.sample, sites.in_degrees()
    rows = pd.array(np.append(study.records.rows, np.full(sites.drawn, np.nan)), "Int64")
    facts = {
        "row": rows,
        "longitude": longitude,
        "latitude": latitude,
        "presence": sample.present * 1,
        "weight": sample.weight,
    }
    values = {
        f"{name} (predictor)" if name in facts else name: cells
        for name, cells in sample.columns.items()
    }
    write_table(pd.DataFrame(facts | values), out / "sample.csv")
    preview = preview_of(study, sites)
    for name, document in (("preview.json", preview), ("exploration.json", explore(sample))):
        (out / name).write_text(document.model_dump_json(indent=2), "utf-8")
    return preview

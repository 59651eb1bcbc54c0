"""Gathering what a run's report is made from."""

from collections.abc import Sequence
from uuid import UUID

import sqlalchemy as sa
from pydantic import ConfigDict, Field
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.intake.periods import variable_of
from rangecast.intake.services.catalogue import COLLECTIONS
from rangecast.sdm.options import Settings
from rangecast.server.analyses.service import path_of, product_of, result_of
from rangecast.server.analyses.submission import Order
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.reports.tables import StoredAnswers
from rangecast.server.reviews.service import reviews_of
from rangecast.server.runs.tables import Run, RunLayer
from rangecast.server.site import Site
from rangecast.workflow.analyses.products import MANIFEST
from rangecast.workflow.reporting.dossier import MOST_ANALYSES, TITLES, Analysis, Dossier

KIND = "report"
_BYTES_PER_PART = 3_000_000


class ReportRequest(Settings):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})
    analyses: list[UUID] | None = Field(
        None,
        max_length=MOST_ANALYSES,
        description="Of this run, by id. By default the newest of each kind that has succeeded.",
    )
    records: bool | None = Field(
        None,
        description="Draw the presences on a map. By default, unless the project is sensitive.",
    )


def report_order(asked: ReportRequest, analyses: int) -> Order:
    return Order(KIND, KIND, asked, (1 + analyses) * _BYTES_PER_PART, long=False)


def analyses_for(db: Session, run: Run, asked: Sequence[UUID] | None) -> list[StoredAnalysis]:
    """The oldest first."""
    query = sa.select(StoredAnalysis).join(StoredAnalysis.job)
    query = query.where(StoredAnalysis.run_id == run.id, Job.status == "succeeded")
    rows = db.scalars(
        query.where(StoredAnalysis.kind.in_(TITLES)).order_by(StoredAnalysis.created_at)
    ).all()
    if asked is None:
        return list({row.kind: row for row in rows}.values())
    if missing := set(asked) - {row.id for row in rows}:
        raise InputError(
            f"{min(missing)} is no finished analysis of this run that a report can show. Leave it "
            "out."
        )
    return [row for row in rows if row.id in asked]


def dossier_of(site: Site, db: Session, run: Run, asked: Sequence[UUID] | None = None) -> Dossier:
    analyses = [
        Analysis(row.kind, path_of(site, row, MANIFEST).parent, product_of(site, row))
        for row in analyses_for(db, run, asked)
    ]
    saved = db.get(StoredAnswers, run.id)
    result = result_of(site, run)
    answers = saved.answers if saved else {}
    return Dossier(result, analyses, reviews_of(db, run.id), answers, _credits(db, run))


def _credits(db: Session, run: Run) -> dict[str, str]:
    """Other layers' origins are only the names of files, or formulas."""
    query = sa.select(RunLayer.name, StoredLayer.origin).join(StoredLayer)
    used = db.execute(query.where(RunLayer.run_id == run.id).order_by(RunLayer.name))
    published = tuple(f"{one.label} ({one.citation})" for one in COLLECTIONS.values())
    return {variable_of(name): origin for name, origin in used if origin.startswith(published)}

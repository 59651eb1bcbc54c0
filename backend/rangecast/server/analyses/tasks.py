"""The job that carries out an analysis."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session
from threadpoolctl import threadpool_limits

from rangecast.server.accounts.quotas import require_disk
from rangecast.server.analyses import service
from rangecast.server.analyses.schemas import AnalysisCreate, ProjectionRequest
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.jobs.attempt import Attempt, Handler, Publish, patiently
from rangecast.server.runs.tables import Run
from rangecast.server.runs.tasks import study_of
from rangecast.workflow.analyses.running import analyse
from rangecast.workflow.projection.running import project

KIND = "analysis"


def carry_out(attempt: Attempt, write: Callable[[StoredAnalysis, Path], object]) -> Publish:
    """`write` fills a folder with a product, which is then stored as the job's analysis."""
    site, folder = attempt.site, attempt.folder / "analysis"
    query = sa.select(StoredAnalysis).filter_by(job_id=attempt.job.id)
    row = patiently(site, lambda db: db.scalars(query).one())
    require_disk(site, 2 * row.size)
    folder.mkdir()
    with threadpool_limits(1):
        write(row, folder)
    staged = site.storage.stage(folder, partial(patiently, site))
    return lambda db: staged.give_to(db, db.get_one(StoredAnalysis, row.id))


def analysis_job(write: Callable[[Attempt, StoredAnalysis, Path], object]) -> Handler:
    return lambda attempt: carry_out(attempt, partial(write, attempt))


def run_of(attempt: Attempt, row: StoredAnalysis) -> Run:
    return patiently(attempt.site, lambda db: db.get_one(Run, row.run_id))


def _write(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    site = attempt.site
    asked, threads = AnalysisCreate.model_validate(attempt.job.payload).root, site.settings.threads

    def load(db: Session) -> tuple[Run | ImportedModel, service.Subject]:
        of = db.get_one(Run, row.run_id) if row.run_id else db.get_one(ImportedModel, row.model_id)
        return of, service.subject_of(site, db, of, asked)

    of, subject = patiently(site, load)
    if isinstance(asked, ProjectionRequest):
        scenarios = patiently(
            site, lambda db: service.scenarios_of(site, db, row.project_id, asked.scenarios)
        )
        project(
            subject.portable,
            subject.present,
            scenarios,
            asked,
            folder,
            threads=threads,
            progress=attempt.progress,
            notes=subject.notes,
        )
    elif subject.result and isinstance(of, Run):
        study = partial(study_of, site, of)
        analyse(
            asked,
            subject.result,
            subject.present,
            study,
            folder,
            threads=threads,
            progress=attempt.progress,
        )


execute = analysis_job(_write)

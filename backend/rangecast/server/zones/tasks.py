"""The job that counts a run's km² in zones."""

from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from rangecast.geo.stack import Stack
from rangecast.intake.zones import zones_of
from rangecast.server.analyses import service
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.analyses.tasks import carry_out
from rangecast.server.datasets.service import geography, named_dataset, table_of
from rangecast.server.jobs.attempt import Attempt, Handler, Publish, patiently
from rangecast.server.runs.tables import Run
from rangecast.server.runs.tasks import study_of
from rangecast.server.site import Site
from rangecast.server.zones.schemas import ZonesCreate
from rangecast.workflow.analyses.products import MANIFEST
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.zones.running import count_zones
from rangecast.workflow.zones.settings import KIND
from rangecast.workflow.zones.territories import territories_of


def execute(attempt: Attempt) -> Publish:
    return carry_out(attempt, partial(_write, attempt))


def _write(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    site, asked = attempt.site, ZonesCreate.model_validate(attempt.job.payload)
    run = patiently(site, lambda db: db.get_one(Run, row.run_id))
    result = service.result_of(site, run)
    if asked.dataset_id:
        file = patiently(site, lambda db: named_dataset(db, row.project_id, str(asked.dataset_id)))
        zones = zones_of(table_of(site, file), asked.column)
    else:
        attempt.progress.part(0, 0, "Finding the countries or provinces")(0)
        zones = territories_of(result, geography(site, row.project_id).provinces)

    def inputs() -> tuple[Study, Stack | None]:
        subject = patiently(site, lambda db: service.subject_of(site, db, run))
        return study_of(site, run), subject.present

    count_zones(
        asked,
        zones,
        result,
        folder,
        projection=patiently(site, lambda db: _latest_projection(site, db, run)),
        inputs=inputs,
        threads=site.settings.threads,
        progress=attempt.progress,
    )


def _latest_projection(site: Site, db: Session, run: Run) -> Path | None:
    row = next(service.finished(db, run, "projection"), None)
    return service.path_of(site, row, MANIFEST).parent if row else None


HANDLERS: dict[str, Handler] = {KIND: execute}

"""The job that writes a report."""

from pathlib import Path

from sqlalchemy.orm import Session

from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.analyses.tasks import analysis_job
from rangecast.server.jobs.attempt import Attempt, Handler, patiently
from rangecast.server.projects.tables import Project
from rangecast.server.reports.service import KIND, ReportRequest, dossier_of
from rangecast.server.runs.tables import Run
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.writing import make_report


def _write(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    asked = ReportRequest.model_validate(attempt.job.payload)

    def load(db: Session) -> tuple[Dossier, bool]:
        run = dossier_of(attempt.site, db, db.get_one(Run, row.run_id), asked.analyses)
        return run, db.get_one(Project, row.project_id).sensitive

    run, sensitive = patiently(attempt.site, load)
    records = not sensitive if asked.records is None else asked.records
    report = make_report(run, show_records=records, sensitive=sensitive, progress=attempt.progress)
    report.write_product(folder)


HANDLERS: dict[str, Handler] = {KIND: analysis_job(_write)}

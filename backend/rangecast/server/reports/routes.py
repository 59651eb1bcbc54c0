"""Reports and ODMAP protocols. Their maps, extents and answers could show where records lie."""

from typing import Annotated

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from rangecast.server.access import Action
from rangecast.server.analyses.schemas import AnalysisRead
from rangecast.server.analyses.service import path_of
from rangecast.server.analyses.submission import queue_analysis
from rangecast.server.audit import service as audit
from rangecast.server.database import take_turn
from rangecast.server.http.dependencies import EditedRun, Held, SeenAnalysis, ThisSite, on_run
from rangecast.server.http.files import DOWNLOAD
from rangecast.server.http.schemas import ACCEPTED
from rangecast.server.problems import not_found
from rangecast.server.reports.service import (
    KIND,
    ReportRequest,
    analyses_for,
    dossier_of,
    report_order,
)
from rangecast.server.reports.tables import StoredAnswers
from rangecast.server.runs.service import summary_of
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.workflow.reporting.protocol import Answers, Protocol
from rangecast.workflow.reporting.writing import ODMAP, REPORT, protocol_for

router = APIRouter(tags=["Reports"])
SeenRun = Annotated[Held[Run], on_run(Action.SEE_LOCATIONS)]
# No script and no origin, although the page comes from the app's own address.
_POLICY = "sandbox allow-modals; default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@router.post("/runs/{run_id}/reports", **ACCEPTED)
def create_report(
    site: ThisSite, held: EditedRun, body: ReportRequest, response: Response
) -> AnalysisRead:
    """Queue the report of a finished run. Its files are `report.html` and `odmap.csv`."""
    summary_of(site, held.row, held.access)
    with site.transaction() as db:
        order = report_order(body, len(analyses_for(db, held.row, body.analyses)))
    return queue_analysis(site, held.access, held.row, order, response)


@router.get("/analyses/{analysis_id}/report", response_class=HTMLResponse)
def view_report(site: ThisSite, held: SeenAnalysis) -> HTMLResponse:
    """A finished report, to read and print in the browser."""
    if held.row.kind != KIND:
        raise not_found("report")
    page = path_of(site, held.row, REPORT.file).read_bytes()
    with site.transaction() as db:
        audit.record(db, held.access, "file.download", REPORT.file, held.row.id)
    policy = f"{_POLICY}; frame-ancestors 'none'"
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})


def _protocol(site: Site, held: Held[Run]) -> Protocol:
    summary_of(site, held.row, held.access)
    with site.transaction() as db:
        run = dossier_of(site, db, held.row)
    return protocol_for(run)


@router.get("/runs/{run_id}/odmap")
def get_odmap(site: ThisSite, held: SeenRun) -> Protocol:
    """The ODMAP protocol: what the run says, the saved answers, and what is still open."""
    return _protocol(site, held)


@router.patch("/runs/{run_id}/odmap")
def answer_odmap(site: ThisSite, held: EditedRun, body: Answers) -> Protocol:
    """Save answers. Those not named stay as they are, and an empty one is removed."""
    summary_of(site, held.row, held.access)
    with site.transaction() as db:
        take_turn(db)
        held.access.confirm(db, Action.EDIT)
        if db.get(Run, held.row.id) is None:
            raise not_found("item")
        saved = db.get(StoredAnswers, held.row.id)
        merged = Answers(answers=(saved.answers if saved else {}) | body.answers)
        db.merge(StoredAnswers(run_id=held.row.id, answers=merged.given))
        audit.record(db, held.access, "run.describe", held.row.name, held.row.id)
    return _protocol(site, held)


@router.get("/runs/{run_id}/odmap.csv", response_class=Response, responses=DOWNLOAD)
def download_odmap(site: ThisSite, held: SeenRun) -> Response:
    """The protocol as it stands, in the layout that ODMAP's own form imports."""
    text = _protocol(site, held).as_csv()
    with site.transaction() as db:
        audit.record(db, held.access, "file.download", ODMAP.file, held.row.id)
    headers = {"Content-Disposition": f'attachment; filename="{ODMAP.file}"'}
    return Response(text, media_type=ODMAP.media_type, headers=headers)

"""The field loop. Both steps are analyses, so a sensitive project's viewers see neither."""

from typing import Annotated, Any
from uuid import uuid4

from fastapi import APIRouter, Depends, Query, Response

from rangecast.intake.formats.table_files import read_table
from rangecast.server.access import Access
from rangecast.server.accounts import quotas
from rangecast.server.analyses.schemas import AnalysisRead
from rangecast.server.analyses.service import opened
from rangecast.server.analyses.submission import Order, queue_analysis
from rangecast.server.fieldwork import service
from rangecast.server.http.dependencies import EditedRun, Held, ThisSite
from rangecast.server.http.files import UPLOAD_BODY, Upload, upload_by
from rangecast.server.http.schemas import ACCEPTED
from rangecast.server.runs.service import output_path
from rangecast.server.runs.submission import try_out
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.workflow.fieldwork.access import access_of
from rangecast.workflow.fieldwork.candidates import map_stack
from rangecast.workflow.fieldwork.proposing import require_proposable
from rangecast.workflow.fieldwork.refitting import refit_spec
from rangecast.workflow.fieldwork.settings import RESULTS, SITES, SheetOptions, SurveySites
from rangecast.workflow.fieldwork.sheets import read_survey
from rangecast.workflow.preparing.estimate import estimate_run
from rangecast.workflow.preparing.preparation import screened_study
from rangecast.workflow.results import outputs
from rangecast.workflow.results.result import Result

router = APIRouter(tags=["Fieldwork"])
MAX_SHEET_BYTES = 20_000_000
_QUICK_CELLS, _OTHER_FILES_BYTES = 20_000_000, 2_000_000


def _access(held: EditedRun) -> Access:
    return held.access


_EDITOR: Any = Depends(_access)


def _result(site: Site, held: Held[Run]) -> Result:
    return opened(output_path(site, held.row, held.access, outputs.MODEL).parent)


def _map_bytes(result: Result) -> int:
    files = outputs.SUITABILITY, outputs.APPLICABILITY
    return sum((result.folder / one.name).stat().st_size for one in files) + _OTHER_FILES_BYTES


@router.post("/runs/{run_id}/survey-sites", **ACCEPTED)
def propose_survey_sites(
    site: ThisSite, held: EditedRun, body: SurveySites, response: Response
) -> AnalysisRead:
    """Queue the choice of sites for a crew, as GPX, KML and a sheet to fill in."""
    result = _result(site, held)
    require_proposable(body, result)
    with site.transaction() as db:
        shapes, layers = service.access_inputs(site, db, held.row, body)
    grid = map_stack(result.folder).grid
    access_of(shapes, body.access_km, body.access_rule, layers, grid)
    order = Order(SITES, SITES, body, _map_bytes(result), grid.width * grid.height > _QUICK_CELLS)
    return queue_analysis(site, held.access, held.row, order, response)


@router.post("/runs/{run_id}/survey-results", **ACCEPTED, openapi_extra=UPLOAD_BODY)
def add_survey_results(
    site: ThisSite,
    held: EditedRun,
    upload: Annotated[Upload, upload_by(_EDITOR, lambda _: MAX_SHEET_BYTES)],
    options: Annotated[SheetOptions, Query()],
    response: Response,
) -> AnalysisRead:
    """Upload a filled-in field sheet, to score the model on it and refit it as a new run.

    Once the analysis has succeeded, that run's id is its `request.refit_id`.
    """
    result = _result(site, held)
    with site.storage.scratch() as folder:
        table = read_table(upload.save(folder / "upload"), upload.name, options.sheet)
    survey, size, long = read_survey(table, options, result), 3 * _map_bytes(result), False
    if spec := refit_spec(result, survey, options):
        with site.transaction() as db:
            inputs = service.inputs_of_run(site, db, held.row)
        try_out(study := screened_study(inputs, spec, threads=site.settings.threads))
        estimate = estimate_run(study, site.settings.threads)
        quotas.require_disk(site, estimate.disk_bytes)
        size += estimate.result_bytes
        long = estimate.seconds > site.settings.short_job_seconds
    asked = service.SurveyResults(survey=survey, options=options, refit_id=spec and uuid4())
    order = Order(RESULTS, RESULTS, asked, size, long)
    return queue_analysis(site, held.access, held.row, order, response)

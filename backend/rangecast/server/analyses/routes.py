"""Starting analyses, and fetching what they found. All of it could show where records lie."""

from typing import Annotated, Any
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response

from rangecast.server.access import Access, Action
from rangecast.server.analyses import schemas, service, tasks
from rangecast.server.analyses.submission import Order, queue_analysis
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.audit import service as audit
from rangecast.server.http.dependencies import (
    Held,
    SeenAnalysis,
    SignedIn,
    ThisSite,
    on_analysis,
    on_model,
    on_project,
    on_run,
)
from rangecast.server.http.files import DOWNLOAD, Masked, download, download_masked
from rangecast.server.http.schemas import ACCEPTED, Page, Paging
from rangecast.server.problems import not_found
from rangecast.server.runs.service import summary_of
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.workflow.analyses.products import MANIFEST
from rangecast.workflow.analyses.running import require_possible
from rangecast.workflow.projection.cost import cost_of
from rangecast.workflow.projection.running import plans_for
from rangecast.workflow.results.outputs import GEOTIFF

router = APIRouter(tags=["Analyses"])
# Larger maps are coarsened, unless the user says otherwise.
_MOST_UNASKED_CELLS = 20_000_000
_QUICK_CELLS = 1_000_000


def _checked(
    site: Site, of: Run | ImportedModel, asked: schemas.Asked
) -> tuple[schemas.Asked, int, int]:
    """What will be done, on about how many cells, and the most bytes that it will keep."""
    with site.transaction() as db:
        subject = service.subject_of(site, db, of, asked)
    cells = subject.present.grid.width * subject.present.grid.height if subject.present else 0
    if not isinstance(asked, schemas.ProjectionRequest):
        if subject.result:
            require_possible(asked, subject.result.summary)
        cells = cells // asked.aggregate**2 if asked.aggregate else min(cells, _MOST_UNASKED_CELLS)
        return asked, cells, cells * (50 + 5 * len(subject.portable.predictors))
    with site.transaction() as db:
        scenarios = service.scenarios_of(site, db, of.project_id, asked.scenarios)
    plans = plans_for(subject.portable, subject.present, scenarios, asked)
    cost = cost_of(subject.portable, subject.present, plans)
    names = [one.name for one in scenarios]
    return asked.model_copy(update={"scenarios": names}), cost.cells, cost.result_bytes


def _submit(
    site: Site, access: Access, of: Run | ImportedModel, asked: schemas.Asked, response: Response
) -> schemas.AnalysisRead:
    asked, cells, size = _checked(site, of, asked)
    long = cells > _QUICK_CELLS or bool(getattr(asked, "refits", 0))
    return queue_analysis(
        site, access, of, Order(asked.kind, tasks.KIND, asked, size, long), response
    )


@router.get("/analysis-schema")
def get_analysis_schema(_: SignedIn) -> dict[str, Any]:
    """The JSON Schema of the analyses' settings, with the labels and help of the app's forms."""
    return schemas.AnalysisCreate.model_json_schema()


@router.post("/runs/{run_id}/analyses", **ACCEPTED)
def analyse_run(
    site: ThisSite,
    held: Annotated[Held[Run], on_run(Action.EDIT)],
    body: schemas.AnalysisCreate,
    response: Response,
) -> schemas.AnalysisRead:
    """Queue bootstrap intervals, Shapley maps, novelty maps or a projection of a finished run."""
    summary_of(site, held.row, held.access)
    return _submit(site, held.access, held.row, body.root, response)


@router.post("/models/{model_id}/projections", **ACCEPTED)
def project_model(
    site: ThisSite,
    held: Annotated[Held[ImportedModel], on_model(Action.EDIT)],
    body: schemas.ProjectionRequest,
    response: Response,
) -> schemas.AnalysisRead:
    """Queue a projection of an imported model. Its present is the project's layers."""
    return _submit(site, held.access, held.row, body, response)


@router.get("/projects/{project_id}/analyses")
def list_analyses(
    site: ThisSite,
    access: Annotated[Access, on_project(Action.SEE_LOCATIONS)],
    paging: Paging,
    of: Annotated[UUID | None, Query(description="Only those of this run, model or batch.")] = None,
    run: Annotated[UUID | None, Query(description="Leaves out those of other runs.")] = None,
) -> Page[schemas.AnalysisBrief]:
    """A project's analyses, the newest first."""
    query = sa.select(StoredAnalysis).filter_by(project_id=access.project_id)
    if of:
        owners = StoredAnalysis.run_id, StoredAnalysis.model_id, StoredAnalysis.batch_id
        query = query.where(sa.or_(*(owner == of for owner in owners)))
    if run:
        query = query.where((StoredAnalysis.run_id == run) | StoredAnalysis.run_id.is_(None))
    with site.transaction() as db:
        newest_first = query.order_by(StoredAnalysis.created_at.desc(), StoredAnalysis.id)
        return paging.of(db, newest_first, service.brief)


@router.get("/analyses/{analysis_id}")
def get_analysis(site: ThisSite, held: SeenAnalysis) -> schemas.AnalysisRead:
    """Its progress and, once it has succeeded, its figures, maps, charts and files."""
    return service.detail(site, held.row)


@router.get("/analyses/{analysis_id}/file", response_class=Response, responses=DOWNLOAD)
def download_analysis(
    site: ThisSite,
    held: SeenAnalysis,
    name: Annotated[str, Query(max_length=400, description="As `files` lists it.")] = MANIFEST,
    masked: Masked = False,
) -> Response:
    """A file of the analysis."""
    row, product = held.row, service.product_of(site, held.row)
    if name not in (*product.files, MANIFEST):
        raise not_found("file in this analysis")
    path, saved_as = service.path_of(site, row, name), name.replace("/", "_")
    if masked:
        return download_masked(site, held.access, path, saved_as, row.id)
    types = {one.file: one.media_type for one in product.attachments}
    types[MANIFEST] = "application/json"
    return download(site, held.access, path, saved_as, types.get(name, GEOTIFF), row.id)


@router.delete("/analyses/{analysis_id}", status_code=204)
def delete_analysis(
    site: ThisSite, held: Annotated[Held[StoredAnalysis], on_analysis(Action.EDIT)]
) -> None:
    """Delete it, stopping it if need be."""
    with site.transaction() as db:
        service.discard_analyses(db, StoredAnalysis.id == held.row.id)
        audit.record(db, held.access, "analysis.delete", held.row.kind, held.row.id)

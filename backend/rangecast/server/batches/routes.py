"""Running every species of a file, and combining their maps."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Response

from rangecast.intake.export import CSV
from rangecast.server.access import Action
from rangecast.server.analyses.schemas import AnalysisRead
from rangecast.server.analyses.submission import Order, queue_analysis
from rangecast.server.audit import service as audit
from rangecast.server.batches import schemas, service, submission, tasks
from rangecast.server.batches.tables import Batch
from rangecast.server.http.dependencies import (
    Held,
    ProjectEditor,
    ProjectViewer,
    ThisSite,
    on_batch,
)
from rangecast.server.http.files import DOWNLOAD
from rangecast.server.http.schemas import ACCEPTED, Page, Paging
from rangecast.workflow.batches.community import Community
from rangecast.workflow.batches.richness import MOST_BYTES_PER_CELL
from rangecast.workflow.batches.settings import PRIORITIES, RICHNESS
from rangecast.workflow.batches.species import write_status

router = APIRouter(tags=["Many species"])
ViewedBatch = Annotated[Held[Batch], on_batch(Action.VIEW)]
EditedBatch = Annotated[Held[Batch], on_batch(Action.EDIT)]
# Cells times species that are read in a few seconds.
_QUICK_VALUES = 100_000_000
_BYTES_PER_ROW = 500


def _cells(community: Community) -> int:
    return community.grid.width * community.grid.height


@router.post("/projects/{project_id}/batches", **ACCEPTED)
def create_batch(
    site: ThisSite, access: ProjectEditor, body: schemas.BatchCreate, response: Response
) -> schemas.BatchRead:
    """Queue a run for each species of a file. One that fails stops no other."""
    batch = submission.submit(site, access, body)
    response.headers["Location"] = f"/api/v1/batches/{batch.id}"
    with site.transaction() as db:
        return service.detail(db, batch, access)


@router.get("/projects/{project_id}/batches")
def list_batches(site: ThisSite, access: ProjectViewer, paging: Paging) -> Page[schemas.BatchBrief]:
    """A project's batches, the newest first."""
    query = sa.select(Batch).filter_by(project_id=access.project_id)
    with site.transaction() as db:
        newest_first = query.order_by(Batch.created_at.desc(), Batch.id)
        return paging.together(db, newest_first, lambda batches: service.briefs(db, batches))


@router.get("/batches/{batch_id}")
def get_batch(site: ThisSite, held: ViewedBatch) -> schemas.BatchRead:
    """Each species' status and run, with its figures and verdicts or why it failed."""
    with site.transaction() as db:
        return service.detail(db, held.row, held.access)


@router.get("/batches/{batch_id}/status.csv", response_class=Response, responses=DOWNLOAD)
def download_batch_status(site: ThisSite, held: ViewedBatch) -> Response:
    """The same as a table. `result` is the run's id."""
    with site.transaction() as db:
        species = service.detail(db, held.row, held.access).species
    with site.storage.scratch() as folder:
        path = folder / "status.csv"
        write_status([one.row() | {"result": str(one.run_id)} for one in species], path)
        saved_as = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(path.read_bytes(), media_type=CSV, headers=saved_as)


@router.post("/batches/{batch_id}/cancel")
def cancel_batch(site: ThisSite, held: EditedBatch) -> schemas.BatchBrief:
    """Stop the species that are queued or running. Those that have ended stay as they are."""
    with site.transaction() as db:
        if service.cancel(db, held.row):
            audit.record(db, held.access, "batch.cancel", held.row.name, held.row.id)
        return service.brief(db, held.row)


@router.delete("/batches/{batch_id}", status_code=204)
def delete_batch(site: ThisSite, held: EditedBatch) -> None:
    """Delete a batch with its runs and all their analyses, stopping them if need be."""
    with site.transaction() as db:
        if service.delete(db, held.row):
            audit.record(db, held.access, "batch.delete", held.row.name, held.row.id)


@router.post("/batches/{batch_id}/richness", **ACCEPTED)
def create_richness(
    site: ThisSite, held: EditedBatch, body: schemas.RichnessCreate, response: Response
) -> AnalysisRead:
    """Queue maps of richness and rarity, and a watch list for each zone, as an analysis."""
    community, zones = tasks.for_richness(site, held.row, body)
    cells, species = _cells(community), len(community.members)
    rows = species * (1 + len(zones or ()))
    size = cells * MOST_BYTES_PER_CELL + rows * _BYTES_PER_ROW
    long = cells * species + 1000 * rows > _QUICK_VALUES
    order = Order(RICHNESS, RICHNESS, body, size, long)
    return queue_analysis(site, held.access, held.row, order, response)


@router.post("/batches/{batch_id}/priorities", **ACCEPTED)
def create_priorities(
    site: ThisSite, held: EditedBatch, body: schemas.PrioritiesCreate, response: Response
) -> AnalysisRead:
    """Queue a map of the cheapest ground that holds a share of every range, as an analysis."""
    community, *_ = tasks.for_priorities(site, held.row, body)
    cells, species = _cells(community), len(community.members)
    long = cells * species > _QUICK_VALUES or body.seconds > site.settings.short_job_seconds
    order = Order(PRIORITIES, PRIORITIES, body, cells + species * _BYTES_PER_ROW, long)
    return queue_analysis(site, held.access, held.row, order, response)

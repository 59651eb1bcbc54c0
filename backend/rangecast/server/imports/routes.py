from typing import Annotated, Any
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from rangecast.intake.services.catalogue import COLLECTIONS, Collection
from rangecast.intake.services.records import SOURCES, Found, look_up
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.audit import service as audit
from rangecast.server.datasets import service as datasets
from rangecast.server.http.dependencies import (
    Held,
    ProjectEditor,
    ShownSecret,
    SignedIn,
    ThisSite,
    hold,
    on_project,
)
from rangecast.server.http.schemas import ACCEPTED, Page, Paging
from rangecast.server.imports import schemas, tasks
from rangecast.server.imports.tables import Import
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import Job
from rangecast.server.layers import service as layers
from rangecast.server.runs.submission import require_place_in_queue
from rangecast.server.site import Site
from rangecast.server.storage import discard
from rangecast.workflow.layers.deriving import OPERATIONS, Derivation
from rangecast.workflow.layers.fetching import Offer, box_around, geography_of, offer_layers
from rangecast.workflow.layers.simulation import Simulation

router = APIRouter(tags=["Fetching and deriving"])
# Deriving a layer of more cells than this is a long job.
_QUICK_CELLS = 30_000_000


def _on_import(action: Action) -> Any:
    def check(import_id: UUID, shown: ShownSecret) -> Held[Import]:
        return hold(shown, Import, import_id, action)

    return Depends(check)


def _show(row: Import) -> schemas.ImportRead:
    return schemas.ImportRead.model_validate(
        row.job.fields() | row.fields() | row.result | {"kind": row.job.kind}
    )


def queue_import(
    site: Site,
    access: Access,
    response: Response,
    title: str,
    kind: str,
    payload: BaseModel,
    *,
    long: bool = True,
) -> schemas.ImportRead:
    user = access.caller.user
    job = Job(kind=kind, user_id=user.id, long=long, payload=payload.model_dump(mode="json"))
    with site.transaction() as db:
        access.confirm(db, Action.EDIT)
        require_place_in_queue(site, db, user)
        quotas.require_room(site, db, user, 1)
        db.add(
            row := Import(project_id=access.project_id, created_by=user.id, title=title, job=job)
        )
        db.flush()
        audit.record(db, access, "import.create", title, row.id)
    site.broker.wake()
    response.headers["Location"] = f"/api/v1/imports/{row.id}"
    return _show(row)


@router.post("/projects/{project_id}/species-matches")
def match_species(site: ThisSite, access: ProjectEditor, body: schemas.RecordsRequest) -> Found:
    """What GBIF or OBIS takes a name to be, and how many records it has."""
    bounds = box_around(body.area, datasets.geography(site, access.the_project.id))
    return look_up(body.source, body.name, bounds, site.settings)


@router.post("/projects/{project_id}/record-imports", **ACCEPTED)
def fetch_records(
    site: ThisSite, access: ProjectEditor, body: schemas.RecordsRequest, response: Response
) -> schemas.ImportRead:
    """Get all of a species' records with their citations, and follow the work at `Location`."""
    bounds = box_around(body.area, datasets.geography(site, access.the_project.id))
    job = schemas.RecordsJob(name=body.name, source=body.source, bounds=bounds)
    title = f"{body.name} from {SOURCES[body.source].label}"
    return queue_import(site, access, response, title, tasks.RECORDS, job)


@router.get("/layer-catalogue")
def list_collections(_: SignedIn) -> list[Collection]:
    """The published layers that can be fetched, with their licences."""
    return list(COLLECTIONS.values())


@router.post("/projects/{project_id}/layer-offers")
def offer(site: ThisSite, access: ProjectEditor, body: schemas.LayersRequest) -> Offer:
    """The layers, resolution and area that would be fetched. No service is asked."""
    project_id = access.the_project.id
    with site.transaction() as db:
        dataset = datasets.chosen_dataset(db, project_id, body.dataset_id)
    if dataset is None:
        return offer_layers(body.spec, datasets.geography(site, project_id), body.order)
    spec = datasets.with_options(body.spec, dataset)
    return offer_layers(spec, geography_of(datasets.inputs_of(site, dataset, []), spec), body.order)


@router.post("/projects/{project_id}/layer-imports", **ACCEPTED)
def fetch_layers(
    site: ThisSite, access: ProjectEditor, body: schemas.LayersRequest, response: Response
) -> schemas.ImportRead:
    """Get published layers, cut to the study's area. A future's are kept as a scenario."""
    offered = offer(site, access, body)
    order = offered.order
    with site.transaction() as db:
        layers.require_free_names(db, access.project_id, order.scenario, order.names)
    quotas.require_disk(site, 10 * offered.cells * len(order.names))
    title = ", ".join(filter(None, (offered.label, order.scenario)))
    job = schemas.LayersJob(order=order, bounds=offered.bounds)
    return queue_import(site, access, response, title, tasks.LAYERS, job)


@router.get("/layer-operations")
def list_operations(_: SignedIn) -> list[schemas.Operation]:
    """The ways of deriving a layer."""
    return [schemas.Operation(value=name, **vars(one)) for name, one in OPERATIONS.items()]


@router.post("/projects/{project_id}/derived-layers", **ACCEPTED)
def derive_layers(
    site: ThisSite, access: ProjectEditor, body: Derivation, response: Response
) -> schemas.ImportRead:
    """Make a layer from others, from features, or from a table of points."""
    project_id = access.the_project.id
    with site.transaction() as db:
        sources = layers.named_layers(db, project_id, body.layer_names)
        for source in filter(None, (body.source, body.area.source)):
            datasets.named_dataset(db, project_id, source)
        layers.require_free_names(db, project_id, None, [body.result_name] * bool(sources))
    cells = max((one.info["width"] * one.info["height"] for one in sources), default=0)
    title = body.result_name if sources else "Layers from points"
    return queue_import(
        site, access, response, title, tasks.DERIVED, body, long=cells > _QUICK_CELLS
    )


@router.get("/simulation-schema")
def get_simulation_schema(_: SignedIn) -> dict[str, Any]:
    """A simulation's JSON Schema, with the labels and help that the app's form is made from."""
    return Simulation.model_json_schema()


@router.post("/projects/{project_id}/simulations", **ACCEPTED)
def simulate_species(
    site: ThisSite, access: ProjectEditor, body: Simulation, response: Response
) -> schemas.ImportRead:
    """Make up a species on the project's layers. Runs on its records say how well they find it."""
    project_id = access.the_project.id
    with site.transaction() as db:
        sources = layers.named_layers(db, project_id, body.layer_names)
        layers.require_free_names(db, project_id, layers.TRUTH, [body.truth_name])
    long = max(one.info["width"] * one.info["height"] for one in sources) > _QUICK_CELLS
    return queue_import(site, access, response, body.name, tasks.SIMULATED, body, long=long)


@router.get("/projects/{project_id}/imports")
def list_imports(
    site: ThisSite, access: Annotated[Access, on_project(Action.SEE_LOCATIONS)], paging: Paging
) -> Page[schemas.ImportRead]:
    """A project's fetches and derivations, the newest first."""
    query = sa.select(Import).filter_by(project_id=access.project_id)
    with site.transaction() as db:
        return paging.of(db, query.order_by(Import.created_at.desc(), Import.id), _show)


@router.get("/imports/{import_id}")
def get_import(
    held: Annotated[Held[Import], _on_import(Action.SEE_LOCATIONS)],
) -> schemas.ImportRead:
    """Its progress and, once it has succeeded, what it added."""
    return _show(held.row)


@router.delete("/imports/{import_id}", status_code=204)
def delete_import(site: ThisSite, held: Annotated[Held[Import], _on_import(Action.EDIT)]) -> None:
    """Stop it if need be, and forget it. What it has added stays."""
    with site.transaction() as db:
        queue.cancel(db, Job.id == held.row.job_id)
        if row := db.get(Import, held.row.id):
            discard(db, row)

"""Models that were fitted elsewhere."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter

from rangecast.errors import InputError
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.analyses import schemas, service
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.audit import service as audit
from rangecast.server.database import take_turn
from rangecast.server.http.dependencies import Held, ThisSite, on_model, on_project
from rangecast.server.http.files import UPLOAD_BODY, Upload, upload_by
from rangecast.server.http.schemas import Page, Paging
from rangecast.server.storage import discard
from rangecast.workflow.models.model_file import load_model
from rangecast.workflow.results.outputs import MODEL

router = APIRouter(tags=["Analyses"])
MAX_MODEL_BYTES = 500_000_000


@router.post("/projects/{project_id}/models", status_code=201, openapi_extra=UPLOAD_BODY)
def import_model(
    site: ThisSite,
    upload: Annotated[Upload, upload_by(on_project(Action.EDIT), lambda _: MAX_MODEL_BYTES)],
) -> schemas.ModelRead:
    """Upload a `model.zip` of up to 500 MB, to project it."""
    access, user = upload.access, upload.access.caller.user
    with site.storage.scratch() as folder, site.storage.refusable() as pending:
        portable = load_model(upload.save(folder / MODEL.name))
        if any("\0" in text for text in (portable.species or "", *portable.training)):
            raise InputError("The model's names hold a NUL character, which no run writes.")
        info = schemas.ModelInfo(
            species=portable.species, output=portable.output, predictors=portable.needed
        )
        row = ImportedModel(
            project_id=access.project_id,
            name=(portable.species or upload.name)[:200],
            info=info.model_dump(),
            created_by=user.id,
        )
        pending.append(staged := site.storage.stage(folder))
        with site.transaction() as db:
            access.confirm(db, Action.EDIT)
            quotas.require_room(site, db, user, staged.size)
            staged.give_to(db, row)
            db.flush()
            audit.record(db, access, "model.upload", row.name, row.id)
    return schemas.ModelRead.model_validate(row)


@router.get("/projects/{project_id}/models")
def list_models(
    site: ThisSite, access: Annotated[Access, on_project(Action.SEE_LOCATIONS)], paging: Paging
) -> Page[schemas.ModelRead]:
    """A project's imported models, the newest first."""
    query = sa.select(ImportedModel).filter_by(project_id=access.project_id)
    with site.transaction() as db:
        newest_first = query.order_by(ImportedModel.created_at.desc(), ImportedModel.id)
        return paging.of(db, newest_first, schemas.ModelRead.model_validate)


@router.delete("/models/{model_id}", status_code=204)
def delete_model(
    site: ThisSite, held: Annotated[Held[ImportedModel], on_model(Action.EDIT)]
) -> None:
    """Delete an imported model and its projections."""
    with site.transaction() as db:
        take_turn(db)
        service.discard_analyses(db, StoredAnalysis.model_id == held.row.id)
        if row := db.get(ImportedModel, held.row.id):
            discard(db, row)
            audit.record(db, held.access, "model.delete", row.name, row.id)

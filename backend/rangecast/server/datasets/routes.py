from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse
from pydantic import Field

from rangecast.intake.inspection import RecordsInfo
from rangecast.intake.roles import RecordOptions
from rangecast.intake.tables import MAX_BYTES
from rangecast.server.access import Access, Action
from rangecast.server.audit import service as audit
from rangecast.server.datasets import service
from rangecast.server.datasets.tables import Dataset
from rangecast.server.http.dependencies import Held, ProjectViewer, ThisSite, on_dataset, on_project
from rangecast.server.http.files import DOWNLOAD, UPLOAD_BODY, Upload, download, upload_by
from rangecast.server.http.points import PointCollection, point_collection
from rangecast.server.http.schemas import EntityRead, Page, Paging
from rangecast.server.layers.service import as_layer, usable_layers
from rangecast.server.runs.service import refuse_if_used
from rangecast.server.runs.tables import Run
from rangecast.server.storage import discard

router = APIRouter(tags=["Records"])
Viewed = Annotated[Held[Dataset], on_dataset(Action.VIEW)]
Located = Annotated[Held[Dataset], on_dataset(Action.SEE_LOCATIONS)]
Edited = Annotated[Held[Dataset], on_dataset(Action.EDIT)]


class DatasetRead(EntityRead):
    project_id: UUID
    name: str
    rows: int
    options: RecordOptions | None = Field(description="Withheld with `info`.")
    info: RecordsInfo | None = Field(description="Withheld from a sensitive project's viewers.")


def _show(dataset: Dataset, access: Access) -> DatasetRead:
    withheld = {} if access.allows(Action.SEE_LOCATIONS) else {"options": None, "info": None}
    return DatasetRead.model_validate(dataset.fields() | {"rows": dataset.info["rows"]} | withheld)


@router.get("/projects/{project_id}/datasets")
def list_datasets(site: ThisSite, access: ProjectViewer, paging: Paging) -> Page[DatasetRead]:
    """A project's files of records, the newest first."""
    query = sa.select(Dataset).filter_by(project_id=access.project_id)
    with site.transaction() as db:
        newest_first = query.order_by(Dataset.created_at.desc(), Dataset.id)
        return paging.of(db, newest_first, lambda dataset: _show(dataset, access))


@router.post("/projects/{project_id}/datasets", status_code=201, openapi_extra=UPLOAD_BODY)
def upload_dataset(
    site: ThisSite,
    upload: Annotated[Upload, upload_by(on_project(Action.EDIT), lambda _: MAX_BYTES)],
    options: Annotated[RecordOptions, Query()],
    response: Response,
) -> DatasetRead:
    """Upload a CSV file of records, up to 1 GB. The reply shows how it was read."""
    with site.storage.scratch() as folder:
        file = upload.save(folder / "upload")
        dataset = service.add_dataset(site, upload.access, file, upload.name, options)
    response.headers["Location"] = f"/api/v1/datasets/{dataset.id}"
    return _show(dataset, upload.access)


@router.get("/datasets/{dataset_id}")
def get_dataset(held: Viewed) -> DatasetRead:
    """How a file of records is read."""
    return _show(held.row, held.access)


@router.patch("/datasets/{dataset_id}")
def update_dataset(site: ThisSite, held: Edited, body: RecordOptions) -> DatasetRead:
    """Correct how the file is read. Fields that are not sent stay; earlier runs keep theirs."""
    changes = body.model_dump(exclude_unset=True)
    return _show(service.change_options(site, held.access, held.row, changes), held.access)


@router.delete("/datasets/{dataset_id}", status_code=204)
def delete_dataset(site: ThisSite, held: Edited) -> None:
    """Delete records. If runs used them, this is refused with the list of those runs."""
    with site.transaction() as db:
        refuse_if_used(db, held.access, held.row.name, Run.dataset_id == held.row.id)
        discard(db, held.row)
        audit.record(db, held.access, "records.delete", held.row.name, held.row.id)


@router.get("/datasets/{dataset_id}/points")
def get_dataset_points(
    site: ThisSite,
    held: Located,
    layer_id: Annotated[
        UUID | None,
        Query(description="A layer whose CRS the records may share, if they state none."),
    ] = None,
) -> PointCollection:
    """The records as GeoJSON, with `presence` and their `row` in the file."""
    with site.transaction() as db:
        layers = usable_layers(db, held.access, [layer_id] if layer_id else [])
        audit.record(db, held.access, "records.view", held.row.name, held.row.id)
    points = service.located_points(
        site.storage.path(held.row, service.ORIGINAL),
        RecordOptions(**held.row.options),
        as_layer(site, layers[0]).grid if layers else None,
    )
    return point_collection(points.longitude, points.latitude, points.present, {"row": points.rows})


@router.get("/datasets/{dataset_id}/file", response_class=FileResponse, responses=DOWNLOAD)
def download_dataset(site: ThisSite, held: Located) -> FileResponse:
    """The file, byte for byte as it was uploaded."""
    dataset = held.row
    path = site.storage.path(dataset, service.ORIGINAL)
    return download(site, held.access, path, dataset.name, "application/octet-stream", dataset.id)

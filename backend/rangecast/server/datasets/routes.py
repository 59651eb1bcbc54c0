from typing import Annotated, Literal
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import FileResponse
from pydantic import Field

from rangecast.geo.point_tiles import MAX_ZOOM, vector_tile
from rangecast.intake.formats.layer_files import holds_layers
from rangecast.intake.inspection import RecordsInfo, ZonesInfo, previewed_records
from rangecast.intake.options import Name, RecordOptions
from rangecast.server.access import Access, Action
from rangecast.server.audit import service as audit
from rangecast.server.datasets import service
from rangecast.server.datasets.points import Points, located_points
from rangecast.server.datasets.tables import Dataset
from rangecast.server.http.dependencies import Held, ProjectViewer, ThisSite, on_dataset, on_project
from rangecast.server.http.files import DOWNLOAD, UPLOAD_BODY, Upload, download, upload_by
from rangecast.server.http.points import PointCollection, point_collection
from rangecast.server.http.schemas import EntityRead, Page, Paging, Reply
from rangecast.server.layers.routes import LayerRead, Scenario, show_layer, upload_limit
from rangecast.server.layers.service import add_layers, as_layer, usable_layers
from rangecast.server.problems import not_found
from rangecast.server.runs.service import refuse_if_used
from rangecast.server.runs.tables import Run, RunDataset
from rangecast.server.site import Site
from rangecast.server.storage import discard

router = APIRouter(tags=["Records"])
Viewed = Annotated[Held[Dataset], on_dataset(Action.VIEW)]
Located = Annotated[Held[Dataset], on_dataset(Action.SEE_LOCATIONS)]
Edited = Annotated[Held[Dataset], on_dataset(Action.EDIT)]


class DatasetRead(EntityRead):
    project_id: UUID
    name: str
    kind: Literal["records", "zones"] = Field(description="Zones are polygons or lines.")
    rows: int
    kinds_differ: bool = Field(
        False, description="From the files in `also`, so that a run integrates them unasked."
    )
    options: RecordOptions | None = Field(description="Withheld with `info`.")
    info: RecordsInfo | ZonesInfo | None = Field(
        description="Withheld from a sensitive project's viewers."
    )


def _show(dataset: Dataset, access: Access) -> DatasetRead:
    withheld = {} if access.allows(Action.SEE_LOCATIONS) else {"options": None, "info": None}
    return DatasetRead.model_validate(dataset.info | dataset.fields() | withheld)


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
    upload: Annotated[Upload, upload_by(on_project(Action.EDIT), upload_limit)],
    options: Annotated[RecordOptions, Query()],
    response: Response,
) -> DatasetRead:
    """Upload a table, a download or a GIS file. The reply shows how it was read."""
    with site.storage.scratch() as folder:
        file = upload.save(folder / "upload")
        dataset = service.add_dataset(site, upload.access, file, upload.name, options)
    response.headers["Location"] = f"/api/v1/datasets/{dataset.id}"
    return _show(dataset, upload.access)


class Added(Reply):
    dataset: DatasetRead | None = None
    layers: list[LayerRead] = Field([])


@router.post("/projects/{project_id}/files", status_code=201, openapi_extra=UPLOAD_BODY)
def upload_any_file(
    site: ThisSite,
    upload: Annotated[Upload, upload_by(on_project(Action.EDIT), upload_limit)],
    sheet: Annotated[Name | None, Query(description="Where the file has several tables.")] = None,
    scenario: Scenario = None,
) -> Added:
    """Upload a file as whatever it holds: records, shapes or layers."""
    access, name = upload.access, upload.name
    with site.storage.scratch() as folder:
        if holds_layers(file := upload.save(folder / "upload"), name):
            layers = add_layers(site, access, file, name, scenario)
            return Added(layers=[show_layer(layer, access) for layer in layers])
        dataset = service.add_dataset(site, access, file, name, RecordOptions(sheet=sheet))
    return Added(dataset=_show(dataset, access))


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
        uses = (Run.dataset_id == held.row.id) | Run.others.any(
            RunDataset.dataset_id == held.row.id
        )
        refuse_if_used(db, held.access, held.row.name, uses)
        service.refuse_if_part(db, held.row)
        discard(db, held.row)
        audit.record(db, held.access, "records.delete", held.row.name, held.row.id)


LayerId = Annotated[
    UUID | None, Query(description="A layer whose CRS the records may share, if they state none.")
]
_MVT = "application/vnd.mapbox-vector-tile"
Index = Annotated[int, Path(ge=0, lt=2**MAX_ZOOM)]


def _points(site: Site, held: Held[Dataset], layer_id: UUID | None) -> Points:
    with site.transaction() as db:
        layers = usable_layers(db, held.access.project_id, [layer_id] if layer_id else [])
    return located_points(site, held.row, as_layer(site, layers[0]).grid if layers else None)


@router.get("/datasets/{dataset_id}/points")
def get_dataset_points(site: ThisSite, held: Located, layer_id: LayerId = None) -> PointCollection:
    """The records as GeoJSON, with `presence` and their `row` in the file."""
    points = _points(site, held, layer_id)
    with site.transaction() as db:
        audit.record(db, held.access, "records.view", held.row.name, held.row.id)
    return point_collection(points.longitude, points.latitude, points.present, {"row": points.rows})


@router.get(
    "/datasets/{dataset_id}/tiles/{z}/{x}/{y}.mvt",
    response_class=Response,
    responses={200: {"content": {_MVT: {"schema": {"type": "string", "format": "binary"}}}}},
)
def get_dataset_tile(
    site: ThisSite,
    held: Located,
    z: Annotated[int, Path(ge=0, le=MAX_ZOOM)],
    x: Index,
    y: Index,
    layer_id: LayerId = None,
) -> Response:
    """A vector tile with the layers `presences` and `zeros`. A point's id is its row."""
    if max(x, y) >= 2**z:
        raise not_found("tile")
    return Response(vector_tile(_points(site, held, layer_id).index, z, x, y), media_type=_MVT)


@router.get("/datasets/{dataset_id}/values")
def list_values(site: ThisSite, held: Located, column: Annotated[Name, Query()]) -> dict[str, int]:
    """A column's 200 commonest values with their numbers of rows, to filter by."""
    options, find = RecordOptions(**held.row.options), service.finder(site, held.row.project_id)
    table = previewed_records(service.table_of(site, held.row), options, find)[0].table
    counts = table.text(table.find(column, "Choose one of them.")).value_counts()
    return {str(value): int(rows) for value, rows in counts.head(200).items()}


@router.get("/datasets/{dataset_id}/file", response_class=FileResponse, responses=DOWNLOAD)
def download_dataset(site: ThisSite, held: Located) -> FileResponse:
    """The file, byte for byte as it was uploaded."""
    dataset = held.row
    path = site.storage.path(dataset, service.ORIGINAL)
    return download(site, held.access, path, dataset.name, "application/octet-stream", dataset.id)

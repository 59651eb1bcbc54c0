from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import Field

from rangecast.geo.crs import Bounds
from rangecast.intake.inspection import LayerInfo
from rangecast.intake.predictors import Kind
from rangecast.server.access import Access, Action
from rangecast.server.audit import service as audit
from rangecast.server.geometry import overlaps
from rangecast.server.http.dependencies import (
    Held,
    ProjectViewer,
    SignedIn,
    ThisSite,
    on_layer,
    on_project,
    on_server,
)
from rangecast.server.http.files import DOWNLOAD, UPLOAD_BODY, Upload, download, upload_by
from rangecast.server.http.schemas import Body, EntityRead, Label, Page, Paging, example
from rangecast.server.layers import service
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.runs.service import refuse_if_used
from rangecast.server.runs.tables import Run, RunLayer
from rangecast.server.site import Site
from rangecast.server.storage import discard
from rangecast.server.tiles.legends import MapRead, layer_map
from rangecast.workflow.results.outputs import GEOTIFF

router = APIRouter(tags=["Layers"])
Edited = Annotated[Held[StoredLayer], on_layer(Action.EDIT)]
# Nobody has declared an uploaded layer safe: it could be the distance to each nest.
Located = Annotated[Held[StoredLayer], on_layer(Action.SEE_LOCATIONS)]
_NUMBER = r"-?[0-9]{1,3}(\.[0-9]{1,20})?"
Box = Annotated[
    str | None,
    Query(
        pattern=rf"^{_NUMBER}(,{_NUMBER}){{3}}$",
        description="Only layers that overlap west,south,east,north in degrees.",
        examples=["-80,-20,-40,10"],
    ),
]
Scenario = Annotated[Label | None, Query(description="Keeps them apart from the present layers.")]


class LayerUpdate(Body):
    model_config = example(kind="categorical")
    name: Label | None = None
    kind: Kind | None = None


class LayerRead(EntityRead):
    project_id: UUID | None = Field(description="Null for a layer of the library.")
    name: str
    scenario: str | None = Field(description="Null for the present.")
    kind: Kind
    origin: str | None = Field(description="Its file, formula or publisher. Withheld with `info`.")
    info: LayerInfo | None = Field(description="Withheld from a sensitive project's viewers.")
    map: MapRead | None = Field(description="Null without a CRS, and where `info` is withheld.")


def show_layer(layer: StoredLayer, access: Access) -> LayerRead:
    visible = access.allows(Action.SEE_LOCATIONS)
    return LayerRead(
        id=layer.id,
        created_at=layer.created_at,
        project_id=layer.project_id,
        name=layer.name,
        scenario=layer.scenario,
        origin=layer.origin if visible else None,
        kind=layer.info["kind"],
        info=LayerInfo(**layer.info) if visible else None,
        map=layer_map(layer) if visible else None,
    )


def _list(site: Site, access: Access, paging: Paging, bbox: str | None) -> Page[LayerRead]:
    query = service.layers_of(access.project_id)
    if bbox:
        # Or repeated boxes would find a footprint that is withheld.
        access.require(Action.SEE_LOCATIONS)
        west, south, east, north = map(float, bbox.split(","))
        box: Bounds = west, south, east, north
        query = query.where(overlaps(StoredLayer.footprint, box, site.engine.dialect))
    with site.transaction() as db:
        return paging.of(db, query, lambda layer: show_layer(layer, access))


def _add(site: Site, upload: Upload, scenario: str | None) -> list[LayerRead]:
    with site.storage.scratch() as folder:
        layers = service.add_layers(
            site, upload.access, upload.save(folder / "upload"), upload.name, scenario
        )
    return [show_layer(layer, upload.access) for layer in layers]


def upload_limit(site: Site) -> float:
    return site.settings.max_upload_gb * 1e9


@router.get("/projects/{project_id}/layers")
def list_layers(
    site: ThisSite, access: ProjectViewer, paging: Paging, bbox: Box = None
) -> Page[LayerRead]:
    """A project's own layers, by name."""
    return _list(site, access, paging, bbox)


@router.post("/projects/{project_id}/layers", status_code=201, openapi_extra=UPLOAD_BODY)
def upload_layers(
    site: ThisSite,
    upload: Annotated[Upload, upload_by(on_project(Action.EDIT), upload_limit)],
    scenario: Scenario = None,
) -> list[LayerRead]:
    """Upload a raster, a zip of them or a table of grid points, up to 20 GB by default."""
    return _add(site, upload, scenario)


@router.get("/library/layers")
def list_library(
    site: ThisSite, access: SignedIn, paging: Paging, bbox: Box = None
) -> Page[LayerRead]:
    """The layers that every project can use, by name."""
    return _list(site, access, paging, bbox)


@router.post("/library/layers", status_code=201, openapi_extra=UPLOAD_BODY)
def upload_to_library(
    site: ThisSite,
    upload: Annotated[Upload, upload_by(on_server(Action.EDIT), upload_limit)],
    scenario: Scenario = None,
) -> list[LayerRead]:
    """Upload layers for the whole lab. For administrators."""
    return _add(site, upload, scenario)


@router.get("/layers/{layer_id}")
def get_layer(held: Annotated[Held[StoredLayer], on_layer(Action.VIEW)]) -> LayerRead:
    """A layer, with its legend and the address of its tiles."""
    return show_layer(held.row, held.access)


@router.patch("/layers/{layer_id}")
def update_layer(site: ThisSite, held: Edited, body: LayerUpdate) -> LayerRead:
    """Rename a layer, or correct its kind. Earlier runs keep what they used."""
    with site.transaction() as db:
        service.update_layer(db, held.access, held.row, body.name, body.kind)
    return show_layer(held.row, held.access)


@router.delete("/layers/{layer_id}", status_code=204)
def delete_layer(site: ThisSite, held: Edited) -> None:
    """Delete a layer. If runs used it, this is refused with the list of those runs."""
    layer = held.row
    with site.transaction() as db:
        refuse_if_used(db, held.access, layer.name, Run.layers.any(RunLayer.layer_id == layer.id))
        discard(db, layer)
        audit.record(db, held.access, "layer.delete", layer.name, layer.id)


@router.get("/layers/{layer_id}/file", response_class=FileResponse, responses=DOWNLOAD)
def download_layer(site: ThisSite, held: Located) -> FileResponse:
    """The layer as a Cloud Optimized GeoTIFF."""
    layer = held.row
    path = site.storage.path(layer, service.RASTER)
    return download(site, held.access, path, f"{layer.name}.tif", GEOTIFF, layer.id)

from datetime import datetime
from functools import partial
from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import Field

from rangecast.errors import InputError
from rangecast.server.access import Action
from rangecast.server.accounts import credentials
from rangecast.server.audit import service as audit
from rangecast.server.http.dependencies import Held, ThisSite, on_run
from rangecast.server.http.files import DOWNLOAD, download, download_made
from rangecast.server.http.schemas import (
    Body,
    Days,
    EntityRead,
    Label,
    Page,
    Paging,
    Reply,
    example,
)
from rangecast.server.problems import Refusal, not_found
from rangecast.server.reviews.service import for_outsiders
from rangecast.server.runs import service as runs
from rangecast.server.runs.schemas import ViewRead
from rangecast.server.runs.tables import Run
from rangecast.server.shares.service import SharedRun
from rangecast.server.shares.tables import Share
from rangecast.server.tiles.legends import MapRead
from rangecast.server.tiles.routes import MapName
from rangecast.workflow.fitness.reviews import Review
from rangecast.workflow.fitness.verdicts import Fitness
from rangecast.workflow.maps.coarse_maps import WITHHELD
from rangecast.workflow.results.outputs import GEOTIFF
from rangecast.workflow.results.recutting import write_classes
from rangecast.workflow.results.views import parse_name

router = APIRouter(tags=["Sharing"])
ManagedRun = Annotated[Held[Run], on_run(Action.MANAGE)]


class ShareCreate(Body):
    model_config = example(name="For the park service", days=30)
    name: Label = Field(description="Whom it is for. The audit log shows it.")
    days: Days | None = Field(90, description="Until it expires; null for never.")


class ShareRead(EntityRead):
    name: str
    expires_at: datetime | None
    last_used_at: datetime | None


class ShareCreated(ShareRead):
    """The addresses are shown only now."""

    url: str = Field(description="For a browser.")
    xyz: dict[str, str] = Field(description="By map, for QGIS's XYZ Tiles.")
    tilejson: dict[str, str]


class SharedResult(Reply):
    name: str
    headline: str
    fitness: Fitness | None
    reviews: list[Review] = Field(description="Without their authors' names or comments.")
    maps: list[MapRead]
    views: list[ViewRead] = Field(description="At their default cut-offs.")


@router.get("/runs/{run_id}/shares")
def list_shares(
    site: ThisSite, held: Annotated[Held[Run], on_run(Action.OVERSEE)], paging: Paging
) -> Page[ShareRead]:
    """The links to a result. For the project's owners."""
    query = sa.select(Share).filter_by(run_id=held.row.id).order_by(Share.created_at.desc())
    with site.transaction() as db:
        return paging.of(db, query, ShareRead.model_validate)


@router.post("/runs/{run_id}/shares", status_code=201)
def create_share(site: ThisSite, held: ManagedRun, body: ShareCreate) -> ShareCreated:
    """Make a read-only link to a result's maps. It shows no records."""
    run, access, secret, base = (
        held.row,
        held.access,
        credentials.new_secret(),
        site.settings.base_url,
    )
    if not (maps := runs.visible_maps(site, run, access, f"{base}/api/v1/shared/{secret}")):
        raise InputError("This result has no maps to share. Run it with layers that have a CRS.")
    share = Share(
        secret_hash=credentials.digest(secret),
        run_id=run.id,
        created_by=access.caller.user.id,
        name=body.name,
        expires_at=credentials.in_days(body.days),
    )
    with site.transaction() as db:
        db.add(share)
        audit.record(db, access, "link.create", f"{body.name}, to {run.name}", run.id)
    return ShareCreated(
        **dict(ShareRead.model_validate(share)),
        url=f"{base}/shared/{secret}",
        xyz={one.name: one.url + "/tiles/{z}/{x}/{y}.png" for one in maps},
        tilejson={one.name: f"{one.url}/tilejson.json" for one in maps},
    )


@router.delete("/runs/{run_id}/shares/{share_id}", status_code=204)
def revoke_share(site: ThisSite, held: ManagedRun, share_id: UUID) -> None:
    """Make a link stop working."""
    with site.transaction() as db:
        if not (share := db.scalar(sa.select(Share).filter_by(id=share_id, run_id=held.row.id))):
            raise not_found("link")
        db.delete(share)
        audit.record(db, held.access, "link.revoke", share.name, held.row.id)


@router.get("/shared/{secret}")
def get_shared(site: ThisSite, held: SharedRun, secret: str) -> SharedResult:
    """What a link shows. It needs no account."""
    run, summary = held.row, runs.summary_of(site, held.row, held.access)
    url = f"/api/v1/shared/{secret}"
    if not (maps := runs.visible_maps(site, run, held.access, url)):
        raise Refusal(403, WITHHELD)
    with site.transaction() as db:
        reviews = for_outsiders(db, run.id)
    return SharedResult(
        name=run.name,
        headline=summary.headline,
        fitness=summary.fitness,
        reviews=reviews,
        maps=maps,
        views=[runs.read_view(site, run, held.access, k, None, url) for k in ("protect", "grades")],
    )


@router.get("/shared/{secret}/maps/{name}/file", response_class=FileResponse, responses=DOWNLOAD)
def download_shared(site: ThisSite, held: SharedRun, name: MapName) -> FileResponse:
    """A shared map as a Cloud Optimized GeoTIFF."""
    if asked := parse_name(name):
        view, source = runs.view_source(site, held.row, held.access, *asked)
        write = partial(write_classes, source, view.cuts, view.key)
        return download_made(site, held.access, write, f"{view.name}.tif", held.row.id)
    path, _ = runs.open_map(site, held.row, held.access, name, url="")
    return download(site, held.access, path, path.name, GEOTIFF, held.row.id)

from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter

from rangecast.server.access import Access, Action
from rangecast.server.audit.tables import AuditEvent
from rangecast.server.http.dependencies import Monitor, ThisSite, on_project
from rangecast.server.http.schemas import EntityRead, Page, Paging

router = APIRouter(tags=["Audit"])
_NEWEST_FIRST = sa.select(AuditEvent).order_by(AuditEvent.created_at.desc(), AuditEvent.id)


class EventRead(EntityRead):
    actor: str
    action: str
    subject: str
    subject_id: UUID | None
    project_id: UUID | None
    address: str | None


@router.get("/projects/{project_id}/audit")
def list_project_events(
    site: ThisSite, access: Annotated[Access, on_project(Action.OVERSEE)], paging: Paging
) -> Page[EventRead]:
    """Who changed, shared and downloaded what in a project, the newest first. For its owners."""
    with site.transaction() as db:
        events = _NEWEST_FIRST.where(AuditEvent.project_id == access.project_id)
        return paging.of(db, events, EventRead.model_validate)


@router.get("/admin/audit")
def list_events(site: ThisSite, _: Monitor, paging: Paging) -> Page[EventRead]:
    """The whole server's audit log, the newest first."""
    with site.transaction() as db:
        return paging.of(db, _NEWEST_FIRST, EventRead.model_validate)

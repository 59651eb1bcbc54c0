from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Path, Query, Response
from pydantic import Field

from rangecast.server.access import Access, Action
from rangecast.server.accounts.service import find_user
from rangecast.server.audit import service as audit
from rangecast.server.http.dependencies import (
    ProjectOwner,
    ProjectViewer,
    SignedIn,
    ThisSite,
    on_project,
    on_server,
)
from rangecast.server.http.schemas import Body, EntityRead, Label, Page, Paging, Reply, example
from rangecast.server.projects import service
from rangecast.server.projects.example import create_example
from rangecast.server.projects.tables import RESTORABLE_FOR, Member, Project, Role

router = APIRouter(tags=["Projects"])
Creator = Annotated[Access, on_server(Action.CREATE)]
Restorer = Annotated[Access, on_project(Action.RESTORE)]
Username = Annotated[Label, Path(examples=["field-team"])]


class ProjectCreate(Body):
    model_config = example(name="Sloths of the Amazon", sensitive=False)
    name: Label
    sensitive: bool = Field(False, description="Keeps locations from viewers and shared links.")


class ProjectUpdate(Body):
    model_config = example(sensitive=True)
    name: Label | None = None
    sensitive: bool | None = None


class ProjectRead(EntityRead):
    name: str
    sensitive: bool
    role: Role | None = Field(description="The caller's.")
    can_edit: bool
    can_manage: bool
    can_see_locations: bool
    restorable_until: datetime | None = Field(description="Set while the project is deleted.")


class MemberUpdate(Body):
    model_config = example(role="viewer")
    role: Role


class MemberRead(Reply):
    username: str
    role: Role


def _show(access: Access) -> ProjectRead:
    project = access.the_project
    return ProjectRead(
        id=project.id,
        created_at=project.created_at,
        name=project.name,
        sensitive=project.sensitive,
        role=access.role,
        can_edit=access.allows(Action.EDIT),
        can_manage=access.allows(Action.MANAGE),
        can_see_locations=access.allows(Action.SEE_LOCATIONS),
        restorable_until=project.deleted_at and project.deleted_at + RESTORABLE_FOR,
    )


def _created(access: Access, response: Response) -> ProjectRead:
    response.headers["Location"] = f"/api/v1/projects/{access.project_id}"
    return _show(access)


@router.get("/projects")
def list_projects(
    site: ThisSite,
    access: SignedIn,
    paging: Paging,
    deleted: Annotated[bool, Query(description="List those that can be restored.")] = False,
) -> Page[ProjectRead]:
    """The caller's projects, the newest first."""
    mine = sa.select(Member).join(Project).where(Member.user_id == access.caller.user.id)
    restorable = sa.and_(Project.deleted_at.is_not(None), Member.role == "owner")
    query = mine.where(restorable if deleted else Project.deleted_at.is_(None))
    with site.transaction() as db:
        return paging.of(
            db,
            query.order_by(Project.created_at.desc(), Project.id),
            lambda member: _show(Access(access.caller, member.project, member.role)),
        )


@router.post("/projects", status_code=201)
def create_project(
    site: ThisSite, access: Creator, body: ProjectCreate, response: Response
) -> ProjectRead:
    """Start a private project."""
    with site.transaction() as db:
        created = service.create_project(db, access.caller, body.name, sensitive=body.sensitive)
    return _created(created, response)


@router.post("/examples", status_code=201)
def create_example_project(site: ThisSite, access: Creator, response: Response) -> ProjectRead:
    """Start a project that holds a simulated species and its layers, and queue a run of it."""
    return _created(create_example(site, access.caller), response)


@router.get("/projects/{project_id}")
def get_project(access: ProjectViewer) -> ProjectRead:
    """A project, and what the caller may do in it."""
    return _show(access)


@router.patch("/projects/{project_id}")
def update_project(site: ThisSite, access: ProjectOwner, body: ProjectUpdate) -> ProjectRead:
    """Rename a project, or mark it sensitive."""
    with site.transaction() as db:
        db.add(project := access.the_project)
        for name, value in body.model_dump(exclude_none=True).items():
            setattr(project, name, value)
            audit.record(db, access, "project.update", f"{name} = {value}", project.id)
    return _show(access)


@router.delete("/projects/{project_id}", status_code=204)
def delete_project(site: ThisSite, access: ProjectOwner) -> None:
    """Close a project to everyone, and cancel its jobs. It can be restored for 30 days."""
    with site.transaction() as db:
        service.delete_project(db, access, service.latest(db, access))


@router.post("/projects/{project_id}/restore")
def restore_project(site: ThisSite, access: Restorer) -> ProjectRead:
    """Bring back a deleted project, with its members and links."""
    with site.transaction() as db:
        project = service.latest(db, access)
        project.deleted_at = None
        audit.record(db, access, "project.restore", project.name, project.id)
    return _show(Access(access.caller, project, access.role))


@router.post("/projects/{project_id}/erase", status_code=204)
def erase_project(site: ThisSite, access: Restorer) -> None:
    """Remove a deleted project and its files for good, without waiting for the 30 days."""
    with site.transaction() as db:
        service.erase_project(db, access, service.latest(db, access))


@router.get("/projects/{project_id}/members")
def list_members(site: ThisSite, access: ProjectViewer, paging: Paging) -> Page[MemberRead]:
    """Who has access to a project."""
    members = sa.select(Member).filter_by(project_id=access.project_id).order_by(Member.user_id)
    with site.transaction() as db:
        return paging.of(db, members, lambda m: MemberRead(username=m.user.username, role=m.role))


@router.put("/projects/{project_id}/members/{username}")
def set_member(
    site: ThisSite, access: ProjectOwner, username: Username, body: MemberUpdate
) -> MemberRead:
    """Add someone to a project, or change their role."""
    with site.transaction() as db:
        user = find_user(db, username)
        service.set_role(db, access, access.the_project, user, body.role)
        return MemberRead(username=user.username, role=body.role)


@router.delete("/projects/{project_id}/members/{username}", status_code=204)
def remove_member(site: ThisSite, access: ProjectOwner, username: Username) -> None:
    """Take someone's access away, and revoke the links that they made."""
    with site.transaction() as db:
        service.set_role(db, access, access.the_project, find_user(db, username), None)

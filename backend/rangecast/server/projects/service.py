"""Projects: members, deletion, and passing them on."""

from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.server.access import Access, Caller
from rangecast.server.accounts.tables import User
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.audit import service as audit
from rangecast.server.database import now, take_turn
from rangecast.server.imports.tables import Import
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import Job
from rangecast.server.problems import Refusal, not_found
from rangecast.server.projects.tables import Member, Project, Role
from rangecast.server.runs.tables import Run
from rangecast.server.shares.tables import Share
from rangecast.server.storage import discard
from rangecast.server.tables import STORED


def create_project(db: Session, caller: Caller, name: str, *, sensitive: bool = False) -> Access:
    project = Project(name=name, sensitive=sensitive)
    db.add(Member(project=project, user_id=caller.user.id, role="owner"))
    db.flush()
    access = Access(caller, project, "owner")
    audit.record(db, access, "project.create", name, project.id)
    return access


def set_role(db: Session, access: Access, project: Project, user: User, role: Role | None) -> None:
    """A role of None removes the user."""
    take_turn(db)
    members = sa.select(Member).where(Member.project_id == project.id)
    if role is None:
        db.execute(sa.delete(Member).filter_by(project_id=project.id, user_id=user.id))
    elif user.disabled:
        raise InputError(f"The account “{user.username}” is disabled.")
    else:
        db.merge(Member(project_id=project.id, user_id=user.id, role=role))
    owners = db.scalars(members.where(Member.role == "owner").order_by(Member.user_id)).all()
    if not owners:
        raise Refusal(409, "A project needs an owner. Make someone else an owner first.")
    if role in (None, "viewer"):
        # They can no longer delete these files, so an owner's quota takes them over.
        heir = next((one for one in owners if not one.user.disabled), owners[0])
        _pass_on_files(db, project, user.id, heir.user_id)
    if role != "owner":
        # Or someone could keep their access through a link that they made.
        runs = sa.select(Run.id).where(Run.project_id == project.id)
        db.execute(sa.delete(Share).where(Share.created_by == user.id, Share.run_id.in_(runs)))
    audit.record(db, access, "member.set", f"{user.username}: {role or 'removed'}", user.id)


def _pass_on_files(db: Session, project: Project, giver: UUID, taker: UUID) -> None:
    theirs = {"project_id": project.id, "created_by": giver}
    # A key belongs to the user who sent it.
    db.execute(sa.update(Run).filter_by(**theirs).values(idempotency_key=None))
    for table in STORED:
        db.execute(sa.update(table).filter_by(**theirs).values(created_by=taker))


def latest(db: Session, access: Access) -> Project:
    """The project as it is now, safe from a rival deletion, restoration or erasure."""
    take_turn(db)
    if project := db.get(Project, access.project_id):
        return project
    raise not_found("item")


def delete_project(db: Session, access: Access, project: Project) -> None:
    project.deleted_at = now()
    for table in (Run, Import, StoredAnalysis):
        queue.cancel(db, Job.id.in_(sa.select(table.job_id).where(table.project_id == project.id)))
    audit.record(db, access, "project.delete", project.name, project.id)


def erase_project(db: Session, access: Access, project: Project) -> None:
    if project.deleted_at is None:
        raise Refusal(409, "Only a deleted project can be erased. Delete it first.")
    for table in STORED:
        for row in db.scalars(sa.select(table).where(table.project_id == project.id)).all():
            discard(db, row)
        db.flush()
    db.execute(sa.delete(Project).where(Project.id == project.id))
    audit.record(db, access, "project.erase", project.name, project.id)


def transfer_projects(db: Session, caller: Caller, giver: User, taker: User) -> list[UUID]:
    """Pass on every project that `giver` owns, with the storage that they used in it."""
    if giver.id == taker.id:
        raise InputError("Choose another user to take over the projects.")
    owned = db.scalars(sa.select(Member).filter_by(user_id=giver.id, role="owner")).all()
    projects = [member.project for member in owned]
    for project in projects:
        access = Access(caller, project)
        set_role(db, access, project, taker, "owner")
        _pass_on_files(db, project, giver.id, taker.id)
        set_role(db, access, project, giver, None)
    told = f"{len(projects)} from {giver.username} to {taker.username}"
    audit.record(db, Access(caller), "projects.transfer", told, giver.id)
    return [project.id for project in projects]

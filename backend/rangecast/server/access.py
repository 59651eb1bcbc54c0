"""Who may do what. `refusal` is the one function that decides."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.server.accounts.credentials import valid
from rangecast.server.accounts.tables import Credential, Purpose, User
from rangecast.server.database import take_turn
from rangecast.server.problems import Refusal, not_found
from rangecast.server.projects.tables import Member, Project, Role


class Action(Enum):
    # On a project, or on the library where there is none.
    VIEW = auto()
    """See what has been declared safe for a sensitive project."""
    SEE_LOCATIONS = auto()
    """See anything else."""
    EDIT = auto()
    OVERSEE = auto()
    """Read its links and its audit log."""
    MANAGE = auto()
    RESTORE = auto()
    # On the server.
    CREATE = auto()
    MANAGE_ACCOUNT = auto()
    MONITOR = auto()
    ADMINISTER = auto()


_READING = {Action.VIEW, Action.SEE_LOCATIONS, Action.OVERSEE, Action.MONITOR}
_FOR_OWNERS = {Action.OVERSEE, Action.MANAGE, Action.RESTORE}
_MEMBER = sa.select(Member).filter_by(
    project_id=sa.bindparam("project"), user_id=sa.bindparam("user")
)


@dataclass(frozen=True)
class Caller:
    """A user with the session or token that they showed, or else the holder of a shared link."""

    name: str
    address: str | None = None
    credential: Credential | None = None

    @property
    def user(self) -> User:
        if self.credential is None:
            raise ValueError("This caller has no account.")
        return self.credential.user


def refusal(
    caller: Caller, action: Action, project: Project | None, role: Role | None
) -> Refusal | None:
    credential = caller.credential
    if project and (role is None or (project.deleted_at and action is not Action.RESTORE)):
        # The same answer as for an id that does not exist.
        return not_found("item")
    if action not in _READING and (credential is None or credential.read_only):
        return Refusal(403, "This token is read-only. Make one that can write.")

    if project is None:
        if credential is None:
            return not_found("item")
        if action is Action.MANAGE_ACCOUNT and credential.purpose != Purpose.SESSION:
            return Refusal(403, "A token cannot make tokens or set passwords. Sign in to the app.")
        for_anyone = {Action.VIEW, Action.SEE_LOCATIONS, Action.CREATE, Action.MANAGE_ACCOUNT}
        if action not in for_anyone and not credential.user.is_admin:
            return Refusal(403, "Only an administrator may do this.")
        return None

    if action in _FOR_OWNERS and role != "owner":
        return Refusal(403, "Only an owner of the project may do this.")
    if action is Action.EDIT and role == "viewer":
        return Refusal(403, "Viewers cannot change a project. Ask an owner to make you an editor.")
    if action is Action.SEE_LOCATIONS and role == "viewer" and project.sensitive:
        return Refusal(403, "This project is sensitive, and this could show where its records are.")
    return None


@dataclass(frozen=True)
class Access:
    """A caller's standing in one project, or on the server at large."""

    caller: Caller
    project: Project | None = None
    role: Role | None = None

    @classmethod
    def to(cls, db: Session, caller: Caller, project_id: UUID | None) -> "Access":
        if project_id is None:
            return cls(caller)
        if member := db.scalar(_MEMBER, {"project": project_id, "user": caller.user.id}):
            return cls(caller, member.project, member.role)
        raise not_found("item")

    def allows(self, action: Action) -> bool:
        return refusal(self.caller, action, self.project, self.role) is None

    def require(self, action: Action) -> "Access":
        if refused := refusal(self.caller, action, self.project, self.role):
            raise refused
        return self

    def confirm(self, db: Session, action: Action) -> None:
        """Ask again, in the transaction that ends slow work: access may have been revoked since."""
        take_turn(db)
        if self.caller.credential is None:
            return
        credential = db.get(Credential, self.caller.credential.id)
        if credential is None or not valid(credential):
            raise Refusal(401, "Your session or token has ended. Sign in again.")
        Access.to(db, replace(self.caller, credential=credential), self.project_id).require(action)

    @property
    def the_project(self) -> Project:
        if self.project is None:
            raise ValueError("This access is not to a project.")
        return self.project

    @property
    def project_id(self) -> UUID | None:
        return self.project.id if self.project else None


# Whoever can run commands on the server holds its files and database anyway.
COMMAND_LINE = Access(Caller("command line"))


def to_see(safe: bool) -> Action:
    """What it takes to see an output, given its declaration."""
    return Action.VIEW if safe else Action.SEE_LOCATIONS

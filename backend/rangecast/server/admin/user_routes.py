"""Managing people."""

from datetime import datetime
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import Field
from sqlalchemy.orm import Session

from rangecast.server.accounts import credentials, quotas, service
from rangecast.server.accounts.schemas import UserRead
from rangecast.server.accounts.tables import Credential, Purpose, User
from rangecast.server.audit import service as audit
from rangecast.server.http.dependencies import Administrator, Monitor, ThisSite
from rangecast.server.http.schemas import Body, EntityRead, Label, Page, Paging, Reply, example
from rangecast.server.problems import not_found
from rangecast.server.projects.service import transfer_projects
from rangecast.server.site import Site

router = APIRouter(prefix="/admin", tags=["Administration"])
_INVITATIONS = sa.select(Credential).filter_by(purpose=Purpose.INVITATION)


class UserUpdate(Body):
    model_config = example(disabled=True)
    disabled: bool | None = Field(
        None, description="Also revokes their sessions, tokens and links."
    )
    is_admin: bool | None = None
    quota_gb: float | None = Field(None, gt=0, le=1e6)


class InvitationCreate(Body):
    model_config = example(name="For the new field team")
    name: Label = Field(description="Whom it is for.")


class InvitationRead(EntityRead):
    name: str
    expires_at: datetime


class LinkCreated(InvitationRead):
    url: str = Field(description="Works once, and is shown only now.")


class Transfer(Body):
    model_config = example(to="field-team")
    to: Label = Field(description="The user name of the new owner.")


class Transferred(Reply):
    project_ids: list[UUID]


def _user(db: Session, user_id: UUID) -> User:
    if user := db.get(User, user_id):
        return user
    raise not_found("user")


def _link(site: Site, credential: Credential, secret: str) -> LinkCreated:
    url = credentials.link(site.settings.base_url, credential, secret)
    return LinkCreated.model_validate(credential.fields() | {"url": url})


@router.get("/users")
def list_users(site: ThisSite, _: Monitor, paging: Paging) -> Page[UserRead]:
    """Every account, with what it stores."""
    with site.transaction() as db:
        used = quotas.usage(db)
        return paging.of(
            db,
            sa.select(User).order_by(User.username),
            lambda user: UserRead.of(user, used[user.id], quotas.quota_bytes(site, user)),
        )


@router.patch("/users/{user_id}")
def update_user(site: ThisSite, access: Administrator, user_id: UUID, body: UserUpdate) -> UserRead:
    """Disable or enable an account, make it an administrator's, or set its quota."""
    with site.transaction() as db:
        user = _user(db, user_id)
        service.update_user(db, access, user, **body.model_dump(exclude_none=True))
        return UserRead.of(user, quotas.usage(db, user.id)[user.id], quotas.quota_bytes(site, user))


@router.post("/users/{user_id}/password-reset", status_code=201)
def reset_password(site: ThisSite, access: Administrator, user_id: UUID) -> LinkCreated:
    """End a user's password, sessions and tokens, and make a link to choose a new password."""
    with site.transaction() as db:
        return _link(site, *service.begin_reset(db, access, _user(db, user_id)))


@router.post("/users/{user_id}/transfer")
def transfer(site: ThisSite, access: Administrator, user_id: UUID, body: Transfer) -> Transferred:
    """Give every project that a user owns to another user."""
    with site.transaction() as db:
        giver, taker = _user(db, user_id), service.find_user(db, body.to)
        return Transferred(project_ids=transfer_projects(db, access.caller, giver, taker))


@router.get("/invitations")
def list_invitations(site: ThisSite, _: Monitor, paging: Paging) -> Page[InvitationRead]:
    """Invitations that can still be used."""
    usable = _INVITATIONS.where(credentials.unexpired(Credential.expires_at))
    with site.transaction() as db:
        return paging.of(db, usable.order_by(Credential.created_at), InvitationRead.model_validate)


@router.post("/invitations", status_code=201)
def invite(site: ThisSite, access: Administrator, body: InvitationCreate) -> LinkCreated:
    """Make a link with which one person can create an account within seven days."""
    with site.transaction() as db:
        return _link(site, *service.invite(db, access, access.caller.user, body.name))


@router.delete("/invitations/{invitation_id}", status_code=204)
def revoke_invitation(site: ThisSite, access: Administrator, invitation_id: UUID) -> None:
    """Withdraw an invitation."""
    with site.transaction() as db:
        if not (invitation := db.scalar(_INVITATIONS.filter_by(id=invitation_id))):
            raise not_found("invitation")
        db.delete(invitation)
        audit.record(db, access, "invitation.revoke", invitation.name, invitation.id)

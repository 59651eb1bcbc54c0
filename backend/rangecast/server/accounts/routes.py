"""Signing in, and a user's own account."""

from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Response
from sqlalchemy.orm import Session

from rangecast.server.access import Access, Action, Caller
from rangecast.server.accounts import credentials, passwords, quotas, schemas, service
from rangecast.server.accounts.tables import Credential, Purpose, User
from rangecast.server.audit import service as audit
from rangecast.server.database import take_turn
from rangecast.server.http.dependencies import (
    SESSION_COOKIE,
    Address,
    ShownSecret,
    SignedIn,
    ThisSite,
    on_server,
)
from rangecast.server.http.schemas import Page, Paging
from rangecast.server.problems import not_found
from rangecast.server.site import Site

router = APIRouter(tags=["Accounts"])
AccountHolder = Annotated[Access, on_server(Action.MANAGE_ACCOUNT)]


def _describe(site: Site, db: Session, user: User, secret: str | None) -> schemas.SessionRead:
    used, quota = quotas.usage(db, user.id)[user.id], quotas.quota_bytes(site, user)
    csrf_token = credentials.csrf_token(secret) if secret else None
    return schemas.SessionRead(user=schemas.UserRead.of(user, used, quota), csrf_token=csrf_token)


class _Door:
    """Starts a session, and sets its cookie."""

    def __init__(self, site: ThisSite, address: Address, response: Response) -> None:
        self.site, self.address, self._response = site, address, response

    def admit(self, db: Session, user: User, action: str) -> schemas.SessionRead:
        _, secret = credentials.issue(db, user, Purpose.SESSION)
        self._response.set_cookie(
            SESSION_COOKIE,
            secret,
            max_age=int(credentials.LIFETIMES[Purpose.SESSION].total_seconds()),
            httponly=True,
            samesite="strict",
            secure=self.site.settings.base_url.startswith("https"),
        )
        audit.record(
            db, Access(Caller(user.username, self.address)), action, user.username, user.id
        )
        return _describe(self.site, db, user, secret)

    def hash_for(self, secret: str, purpose: Purpose, password: str) -> str:
        """Hashing is costly, so only the holder of a good link can cause it."""
        with self.site.transaction() as db:
            service.usable_link(db, secret, purpose)
        return passwords.hash_password(password)


Door = Annotated[_Door, Depends()]


@router.post("/session")
def sign_in(body: schemas.SignIn, door: Door) -> schemas.SessionRead:
    """Sign in with a password. Five failures pause a name at an address for 15 minutes."""
    username = service.normal_username(body.username)
    user = passwords.check_password(door.site, username, body.password, door.address)
    with door.site.transaction() as db:
        return door.admit(db, user, "sign-in")


@router.post("/session/link")
def sign_in_by_link(body: schemas.LinkUse, door: Door) -> schemas.SessionRead:
    """Sign in with the link that a personal `rangecast serve` prints."""
    with door.site.transaction() as db:
        link = service.usable_link(db, body.secret, Purpose.SIGN_IN_LINK)
        return door.admit(db, link.user, "sign-in")


@router.post("/session/invitation")
def accept_invitation(body: schemas.Joining, door: Door) -> schemas.SessionRead:
    """Make an account from an invitation, and sign in."""
    hashed = door.hash_for(body.secret, Purpose.INVITATION, body.password)
    with door.site.transaction() as db:
        user = service.accept_invitation(db, body.secret, body.username, hashed)
        return door.admit(db, user, "user.join")


@router.post("/session/reset")
def finish_reset(body: schemas.Resetting, door: Door) -> schemas.SessionRead:
    """Choose a new password with an administrator's reset link, and sign in."""
    hashed = door.hash_for(body.secret, Purpose.RESET, body.password)
    with door.site.transaction() as db:
        take_turn(db)
        user = service.usable_link(db, body.secret, Purpose.RESET).user
        service.set_password(db, user, hashed)
        return door.admit(db, user, "password.change")


@router.get("/session")
def get_session(site: ThisSite, access: SignedIn, shown: ShownSecret) -> schemas.SessionRead:
    """Who the caller is, and how much they store."""
    with site.transaction() as db:
        secret = shown.secret if shown.purpose is Purpose.SESSION else None
        return _describe(site, db, access.caller.user, secret)


@router.delete("/session", status_code=204)
def sign_out(site: ThisSite, access: AccountHolder, shown: ShownSecret, response: Response) -> None:
    """Sign out of the app."""
    with site.transaction() as db:
        this = Credential.secret_hash == credentials.digest(shown.secret)
        db.execute(sa.delete(Credential).where(this))
        audit.record(db, access, "sign-out", access.caller.name)
    response.delete_cookie(SESSION_COOKIE)
    response.headers["Clear-Site-Data"] = '"cache"'


@router.put("/account/password")
def change_password(
    access: AccountHolder, body: schemas.PasswordChange, door: Door
) -> schemas.SessionRead:
    """Set a new password. Every other session ends."""
    user = access.caller.user
    if user.password_hash:
        passwords.check_password(door.site, user.username, body.current or "", door.address)
    user.password_hash = passwords.hash_password(body.password)
    with door.site.transaction() as db:
        service.set_password(db, user, user.password_hash)
        return door.admit(db, user, "password.change")


@router.get("/account/tokens")
def list_tokens(site: ThisSite, access: SignedIn, paging: Paging) -> Page[schemas.TokenRead]:
    """The caller's API tokens."""
    with site.transaction() as db:
        return paging.of(
            db, service.tokens_of(access.caller.user), schemas.TokenRead.model_validate
        )


@router.post("/account/tokens", status_code=201)
def create_token(
    site: ThisSite, access: AccountHolder, body: schemas.TokenCreate
) -> schemas.TokenCreated:
    """Make an API token. Only a signed-in session can, so that a token cannot outlive itself."""
    with site.transaction() as db:
        token, secret = service.create_token(
            db,
            access,
            access.caller.user,
            body.name,
            body.read_only,
            credentials.in_days(body.days),
        )
        return schemas.TokenCreated(**dict(schemas.TokenRead.model_validate(token)), token=secret)


@router.delete("/account/tokens/{token_id}", status_code=204)
def revoke_token(
    site: ThisSite, access: Annotated[Access, on_server(Action.CREATE)], token_id: UUID
) -> None:
    """Revoke one of the caller's tokens."""
    with site.transaction() as db:
        token = db.scalar(service.tokens_of(access.caller.user).where(Credential.id == token_id))
        if token is None:
            raise not_found("token")
        db.delete(token)
        audit.record(db, access, "token.revoke", token.name, token.id)


@router.get("/users")
def list_usernames(site: ThisSite, _: SignedIn, paging: Paging) -> Page[schemas.UserName]:
    """The people who can be added to a project."""
    with site.transaction() as db:
        active = sa.select(User).where(~User.disabled).order_by(User.username)
        return paging.of(db, active, schemas.UserName.model_validate)

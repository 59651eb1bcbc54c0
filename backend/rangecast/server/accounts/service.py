"""Accounts: how they begin, change and end."""

import re
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.server.access import Access
from rangecast.server.accounts import credentials
from rangecast.server.accounts.tables import Credential, Purpose, User
from rangecast.server.audit import service as audit
from rangecast.server.database import count, take_turn
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import Job
from rangecast.server.problems import Refusal
from rangecast.server.shares.tables import Share

OWNER = "owner"
MAX_TOKENS = 100


def normal_username(written: str) -> str:
    return written.strip().lower()


def find_user(db: Session, username: str) -> User:
    if user := db.scalar(sa.select(User).where(User.username == normal_username(username))):
        return user
    raise InputError(f"There is no user “{username}”. Check the spelling, or have them invited.")


def _free_username(db: Session, written: str) -> str:
    username = normal_username(written)
    # ASCII only, so that no name can pass for another.
    if not re.fullmatch(r"[a-z0-9][a-z0-9._@+-]{1,99}", username):
        raise InputError(
            "A user name is 2 to 100 plain letters, digits and . _ @ + -, without spaces."
        )
    if db.scalar(sa.select(User.id).where(User.username == username)):
        raise Refusal(409, f"The name “{username}” is taken. Choose another.")
    return username


def first_admin(db: Session) -> User | None:
    admins = sa.select(User).where(User.is_admin, ~User.disabled)
    return db.scalars(admins.order_by(User.created_at)).first()


def ensure_owner(db: Session) -> User:
    """The first administrator. A personal installation gets one that has no password."""
    take_turn(db)
    if (owner := first_admin(db)) is None:
        db.add(owner := User(username=OWNER, is_admin=True))
        db.flush()
    return owner


def create_admin(db: Session, access: Access, username: str, password_hash: str) -> User:
    """A personal installation's owner becomes this administrator, and keeps their projects."""
    take_turn(db)
    user = first_admin(db)
    if user is None or user.username != OWNER or user.password_hash:
        user = User(is_admin=True)
    if user.username != normal_username(username):
        user.username = _free_username(db, username)
    user.password_hash = password_hash
    db.add(user)
    db.flush()
    credentials.revoke_all(db, user, Purpose.SIGN_IN_LINK)
    audit.record(db, access, "user.create", f"{user.username}, as administrator", user.id)
    return user


def invite(db: Session, access: Access, inviter: User, name: str) -> tuple[Credential, str]:
    invitation, secret = credentials.issue(db, inviter, Purpose.INVITATION, name=name)
    audit.record(db, access, "invitation.create", name, invitation.id)
    return invitation, secret


def usable_link(db: Session, secret: str, purpose: Purpose) -> Credential:
    if credential := credentials.find(db, secret, purpose):
        return credential
    again = (
        "Start `rangecast serve` again"
        if purpose is Purpose.SIGN_IN_LINK
        else "Ask an administrator"
    )
    raise Refusal(401, f"This link has expired or has been used. {again} for a new one.")


def accept_invitation(db: Session, secret: str, username: str, password_hash: str) -> User:
    take_turn(db)
    db.delete(usable_link(db, secret, Purpose.INVITATION))
    db.add(user := User(username=_free_username(db, username), password_hash=password_hash))
    db.flush()
    return user


def begin_reset(db: Session, access: Access, user: User) -> tuple[Credential, str]:
    """The account may be in the wrong hands, so everything that opens it stops working now."""
    user.password_hash = None
    credentials.revoke_all(db, user, *Purpose)
    audit.record(db, access, "password.reset", user.username, user.id)
    return credentials.issue(db, user, Purpose.RESET)


def set_password(db: Session, user: User, password_hash: str) -> None:
    db.execute(sa.update(User).where(User.id == user.id).values(password_hash=password_hash))
    credentials.revoke_all(db, user, Purpose.SESSION, Purpose.RESET, Purpose.SIGN_IN_LINK)


def create_token(
    db: Session, access: Access, user: User, name: str, read_only: bool, expires_at: datetime | None
) -> tuple[Credential, str]:
    if count(db, tokens_of(user)) >= MAX_TOKENS:
        raise Refusal(409, f"An account can have {MAX_TOKENS} tokens. Revoke some first.")
    token, secret = credentials.issue(
        db, user, Purpose.TOKEN, name=name, read_only=read_only, expires_at=expires_at
    )
    audit.record(db, access, "token.create", f"{name}, for {user.username}", token.id)
    return token, secret


def tokens_of(user: User) -> sa.Select[Credential]:
    own = sa.select(Credential).where(Credential.user_id == user.id)
    return own.where(Credential.purpose == Purpose.TOKEN).order_by(Credential.created_at.desc())


def update_user(db: Session, access: Access, user: User, **changes: bool | float | None) -> None:
    take_turn(db)
    for name, value in changes.items():
        setattr(user, name, value)
    db.flush()
    if first_admin(db) is None:
        raise Refusal(409, "This is the last administrator. Make another one first.")
    if user.disabled:
        credentials.revoke_all(db, user, *Purpose)
        queue.cancel(db, Job.user_id == user.id)
        db.execute(sa.delete(Share).where(Share.created_by == user.id))
    elif not user.is_admin:
        credentials.revoke_all(db, user, Purpose.INVITATION)
    told = ", ".join(f"{name} = {value}" for name, value in changes.items())
    audit.record(db, access, "user.update", f"{user.username}: {told}", user.id)

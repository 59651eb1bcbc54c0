"""Making, checking and revoking secrets."""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.server.accounts.tables import Credential, Purpose, User
from rangecast.server.database import now
from rangecast.server.shares.tables import Share

LIFETIMES = {
    Purpose.SESSION: timedelta(days=14),
    Purpose.SIGN_IN_LINK: timedelta(hours=12),
    Purpose.INVITATION: timedelta(days=7),
    Purpose.RESET: timedelta(days=1),
}
DEFAULT_TOKEN_DAYS = 365
# Every request asks this, and building a statement takes longer than running it.
_BY_HASH = sa.select(Credential).filter_by(secret_hash=sa.bindparam("hash"))


def new_secret() -> str:
    return f"rc_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def csrf_token(session_secret: str) -> str:
    return digest(f"csrf {session_secret}")


def in_days(days: float | None) -> datetime | None:
    return None if days is None else now() + timedelta(days=days)


def unexpired(column: Any) -> sa.ColumnElement[bool]:
    return sa.or_(column.is_(None), column > now())


def issue(db: Session, user: User, purpose: Purpose, **details: Any) -> tuple[Credential, str]:
    """The secret is returned here, and never again."""
    if purpose in LIFETIMES:
        details["expires_at"] = now() + LIFETIMES[purpose]
    secret = new_secret()
    credential = Credential(secret_hash=digest(secret), purpose=purpose, user_id=user.id, **details)
    db.add(credential)
    db.flush()
    return credential, secret


def link(base_url: str, credential: Credential, secret: str) -> str:
    """After the #, the secret reaches no server's log."""
    return f"{base_url}/{credential.purpose}#{secret}"


def find(db: Session, secret: str, purpose: Purpose) -> Credential | None:
    credential = db.scalar(_BY_HASH, {"hash": digest(secret)})
    return (
        credential if credential and credential.purpose == purpose and valid(credential) else None
    )


def valid(credential: Credential) -> bool:
    expired = credential.expires_at is not None and credential.expires_at <= now()
    return not expired and not credential.user.disabled


def note_use(secret: Credential | Share) -> bool:
    """Record the time, at most once an hour, and say whether it was recorded."""
    due = secret.last_used_at is None or now() - secret.last_used_at > timedelta(hours=1)
    if due:
        secret.last_used_at = now()
    return due


def revoke_all(db: Session, user: User, *purposes: Purpose) -> None:
    db.execute(
        sa.delete(Credential).where(Credential.user_id == user.id, Credential.purpose.in_(purposes))
    )

from datetime import datetime
from enum import StrEnum
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from rangecast.server.database import Entity


class User(Entity):
    __tablename__ = "users"
    username: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    is_admin: Mapped[bool] = mapped_column(default=False)
    disabled: Mapped[bool] = mapped_column(default=False)
    quota_gb: Mapped[float | None]


class Purpose(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    SIGN_IN_LINK = "sign-in"
    INVITATION = "join"
    RESET = "reset"


class Credential(Entity):
    """A secret, of which only the hash is kept. An invitation's user is the one who invited."""

    __tablename__ = "credentials"
    secret_hash: Mapped[str] = mapped_column(unique=True)
    purpose: Mapped[str]
    user_id: Mapped[UUID] = mapped_column(sa.ForeignKey(User.id), index=True)
    name: Mapped[str] = mapped_column(default="")
    read_only: Mapped[bool] = mapped_column(default=False)
    expires_at: Mapped[datetime | None]
    last_used_at: Mapped[datetime | None]
    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class SignInAttempt(Entity):
    """One that failed, or has not succeeded yet."""

    __tablename__ = "sign_in_attempts"
    # Hashed, as people type passwords into the name field.
    username_hash: Mapped[str] = mapped_column(index=True)
    address: Mapped[str] = mapped_column(index=True)

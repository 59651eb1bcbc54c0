from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from rangecast.server.accounts.credentials import DEFAULT_TOKEN_DAYS
from rangecast.server.accounts.tables import User
from rangecast.server.http.schemas import Body, Days, EntityRead, Label, Reply, example

Secret = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
_PASSWORD = "a long phrase of your own"


class SignIn(Body):
    model_config = example(username="field-team", password=_PASSWORD)
    username: Label
    password: Secret


class LinkUse(Body):
    model_config = example(secret="rc_…")
    secret: Secret = Field(description="The part of the link after the #.")


class Joining(LinkUse):
    model_config = example(secret="rc_…", username="field-team", password=_PASSWORD)
    username: Label
    password: Secret


class Resetting(LinkUse):
    model_config = example(secret="rc_…", password=_PASSWORD)
    password: Secret


class PasswordChange(Body):
    model_config = example(current="the old phrase", password=_PASSWORD)
    current: Secret | None = Field(None, description="Needed if the account has a password.")
    password: Secret


class UserName(Reply):
    username: str


class UserRead(EntityRead):
    username: str
    is_admin: bool
    disabled: bool
    has_password: bool
    used_bytes: int
    quota_bytes: int

    @classmethod
    def of(cls, user: User, used: int, quota: int) -> "UserRead":
        sizes = {"used_bytes": used, "quota_bytes": quota}
        return cls.model_validate(
            user.fields() | sizes | {"has_password": bool(user.password_hash)}
        )


class SessionRead(Reply):
    user: UserRead
    csrf_token: str | None = Field(description="Send it as `X-CSRF-Token` with the cookie.")


class TokenCreate(Body):
    model_config = example(name="nightly maps", read_only=True, days=90)
    name: Label
    read_only: bool = False
    days: Days | None = Field(DEFAULT_TOKEN_DAYS, description="Until it expires; null for never.")


class TokenRead(EntityRead):
    name: str
    read_only: bool
    expires_at: datetime | None
    last_used_at: datetime | None


class TokenCreated(TokenRead):
    token: str = Field(description="Shown only now.")

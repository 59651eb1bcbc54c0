"""Refusals that services raise. The API shows them as RFC 9457 problem documents."""

from typing import Any

from rangecast.errors import InputError


class Refusal(InputError):
    """A plain InputError is a 422; this one carries another status."""

    def __init__(
        self, status: int, detail: str, headers: dict[str, str] | None = None, **members: Any
    ) -> None:
        super().__init__(detail)
        self.status, self.headers, self.members = status, headers, members


def not_found(what: str) -> Refusal:
    return Refusal(404, f"There is no such {what}, or you have no access to it.")

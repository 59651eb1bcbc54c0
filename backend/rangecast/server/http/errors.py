"""Every failure as an RFC 9457 problem document."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from uuid import UUID

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from sqlalchemy.exc import IntegrityError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm.exc import StaleDataError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from rangecast.errors import InputError, Undecided, is_disk_full
from rangecast.intake.services.client import ServiceError
from rangecast.sdm.options import explain_invalid
from rangecast.server.http.schemas import example
from rangecast.server.problems import Refusal

MEDIA_TYPE = "application/problem+json"
logger = logging.getLogger(__name__)


class RunReference(BaseModel):
    id: UUID
    name: str


class Problem(BaseModel):
    model_config = example(
        type="about:blank",
        title="Unprocessable Entity",
        status=422,
        detail="“sloth.csv” has 3 usable presences in separate places, and at least 5 are needed.",
    )
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy, fit to show to a user.")
    runs: list[RunReference] | None = Field(None, description="Runs that block a deletion.")
    choices: list[str] | None = Field(None, description="The sheets of a file that has several.")


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **members: Any
) -> JSONResponse:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail="", **members)
    # A request's own text may hold half a surrogate pair, which JSON cannot carry back.
    body = document.model_dump(mode="json", exclude_none=True)
    body["detail"] = detail.encode(errors="replace").decode()
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JSONResponse(body, status, {**challenge, **(headers or {})}, MEDIA_TYPE)


def as_problem(request: Request, error: Exception) -> JSONResponse:
    match error:
        case Refusal():
            return problem(error.status, str(error), error.headers, **error.members)
        case Undecided():
            return problem(422, str(error), choices=error.choices[:200])
        case ServiceError():
            return problem(424, str(error))
        case InputError():
            return problem(422, str(error))
        case RequestValidationError():
            return problem(422, explain_invalid(error.errors()))
        case HTTPException():
            return problem(error.status_code, str(error.detail), error.headers)
        case ClientDisconnect():
            return problem(400, "The request broke off.")
        case IntegrityError() | StaleDataError():
            return problem(409, "Someone else changed this at the same moment. Try again.")
        case _ if is_disk_full(error):
            return problem(507, "The server's disk is full. Ask an administrator to make room.")
        case OperationalError() | PoolTimeout():
            return problem(
                503, "The database is not answering. Try again shortly.", {"Retry-After": "5"}
            )
    logger.error("A request failed", exc_info=error)
    return problem(500, "The server failed. Its log has the details.")


def answer_with_problems(app: FastAPI) -> None:
    expected = (InputError, RequestValidationError, HTTPException, ClientDisconnect, OSError)
    for kind in (
        *expected,
        IntegrityError,
        StaleDataError,
        OperationalError,
        PoolTimeout,
        Exception,
    ):
        app.add_exception_handler(kind, as_problem)

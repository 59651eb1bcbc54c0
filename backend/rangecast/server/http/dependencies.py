"""Finding who calls, and the things that a path names. Routes get them only through here."""

import hmac
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, TypeVar
from uuid import UUID

import sqlalchemy as sa
from fastapi import Depends, Request
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from rangecast.server.access import Access, Action, Caller
from rangecast.server.accounts import credentials
from rangecast.server.accounts.tables import Purpose
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.batches.tables import Batch
from rangecast.server.datasets.tables import Dataset
from rangecast.server.http.guard import SAFE_METHODS
from rangecast.server.imports.tables import Import
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.problems import Refusal, not_found
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site

SESSION_COOKIE = "rangecast_session"
CSRF_HEADER = "X-CSRF-Token"

Row = TypeVar("Row", Dataset, StoredLayer, Run, Import, StoredAnalysis, ImportedModel, Batch)

_bearer = HTTPBearer(auto_error=False, scheme_name="token", description="From `rangecast token`.")
_cookie = APIKeyCookie(name=SESSION_COOKIE, auto_error=False, scheme_name="session")


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


ThisSite = Annotated[Site, Depends(_site)]
Address = Annotated[str, Depends(_address)]


@dataclass(frozen=True)
class Shown:
    """The secret that a request shows, not yet checked."""

    request: Request
    site: Site
    address: str
    purpose: Purpose
    secret: str

    def caller(self, db: Session) -> Caller:
        credential = credentials.find(db, self.secret, self.purpose)
        if credential is None:
            raise Refusal(401, "Sign in, or send a valid token as `Authorization: Bearer TOKEN`.")
        if self.purpose is Purpose.SESSION and self.request.method not in SAFE_METHODS:
            sent = self.request.headers.get(CSRF_HEADER, "").encode()
            if not hmac.compare_digest(sent, credentials.csrf_token(self.secret).encode()):
                raise Refusal(
                    403, f"The {CSRF_HEADER} header is missing or wrong. Reload the page."
                )
        if self.purpose is Purpose.TOKEN:
            credentials.note_use(credential)
        self.request.state.user = name = credential.user.username
        via = f" (token “{credential.name}”)" if self.purpose is Purpose.TOKEN else ""
        return Caller(name + via, self.address, credential)


async def _shown(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
    cookie: Annotated[str | None, Depends(_cookie)],
) -> Shown:
    # Called directly: resolving a dependency costs a tile more than this does.
    site, address = await _site(request), await _address(request)
    if bearer:
        return Shown(request, site, address, Purpose.TOKEN, bearer.credentials)
    return Shown(request, site, address, Purpose.SESSION, cookie or "")


ShownSecret = Annotated[Shown, Depends(_shown)]


@dataclass(frozen=True)
class Held(Generic[Row]):
    """A row, with the access under which it was fetched."""

    row: Row
    access: Access


@cache
def _by_id(table: type[Row]) -> sa.Select[Row]:
    """Built once, as every tile asks."""
    return sa.select(table).filter_by(id=sa.bindparam("id"))


def hold(shown: Shown, table: type[Row], row_id: UUID, action: Action) -> Held[Row]:
    with shown.site.transaction() as db:
        caller = shown.caller(db)
        if (row := db.scalar(_by_id(table), {"id": row_id})) is None:
            raise not_found("item")
        return Held(row, Access.to(db, caller, row.project_id).require(action))


def on_server(action: Action) -> Any:
    def check(shown: ShownSecret) -> Access:
        with shown.site.transaction() as db:
            return Access(shown.caller(db)).require(action)

    return Depends(check)


def on_project(action: Action) -> Any:
    def check(project_id: UUID, shown: ShownSecret) -> Access:
        with shown.site.transaction() as db:
            return Access.to(db, shown.caller(db), project_id).require(action)

    return Depends(check)


def on_dataset(action: Action) -> Any:
    def check(dataset_id: UUID, shown: ShownSecret) -> Held[Dataset]:
        return hold(shown, Dataset, dataset_id, action)

    return Depends(check)


def on_layer(action: Action) -> Any:
    def check(layer_id: UUID, shown: ShownSecret) -> Held[StoredLayer]:
        return hold(shown, StoredLayer, layer_id, action)

    return Depends(check)


def on_run(action: Action) -> Any:
    def check(run_id: UUID, shown: ShownSecret) -> Held[Run]:
        return hold(shown, Run, run_id, action)

    return Depends(check)


def on_analysis(action: Action) -> Any:
    def check(analysis_id: UUID, shown: ShownSecret) -> Held[StoredAnalysis]:
        return hold(shown, StoredAnalysis, analysis_id, action)

    return Depends(check)


def on_model(action: Action) -> Any:
    def check(model_id: UUID, shown: ShownSecret) -> Held[ImportedModel]:
        return hold(shown, ImportedModel, model_id, action)

    return Depends(check)


def on_batch(action: Action) -> Any:
    def check(batch_id: UUID, shown: ShownSecret) -> Held[Batch]:
        return hold(shown, Batch, batch_id, action)

    return Depends(check)


SeenAnalysis = Annotated[Held[StoredAnalysis], on_analysis(Action.SEE_LOCATIONS)]
SignedIn = Annotated[Access, on_server(Action.VIEW)]
Monitor = Annotated[Access, on_server(Action.MONITOR)]
Administrator = Annotated[Access, on_server(Action.ADMINISTER)]
ProjectViewer = Annotated[Access, on_project(Action.VIEW)]
ProjectEditor = Annotated[Access, on_project(Action.EDIT)]
ProjectOwner = Annotated[Access, on_project(Action.MANAGE)]
ViewedRun = Annotated[Held[Run], on_run(Action.VIEW)]
EditedRun = Annotated[Held[Run], on_run(Action.EDIT)]

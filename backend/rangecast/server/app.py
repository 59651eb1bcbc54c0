"""The FastAPI application."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from starlette.types import Receive, Scope, Send

from rangecast import __version__
from rangecast.server.accounts import routes as accounts
from rangecast.server.admin import status_routes, user_routes
from rangecast.server.analyses import explaining_routes, model_routes
from rangecast.server.analyses import routes as analyses
from rangecast.server.answers import routes as answers
from rangecast.server.audit import routes as audit
from rangecast.server.batches import routes as batches
from rangecast.server.datasets import routes as datasets
from rangecast.server.exports import routes as exports
from rangecast.server.fieldwork import routes as fieldwork
from rangecast.server.http.errors import MEDIA_TYPE, Problem, answer_with_problems
from rangecast.server.http.frontend import Frontend
from rangecast.server.http.guard import Guard
from rangecast.server.http.observing import Observer
from rangecast.server.imports import routes as imports
from rangecast.server.jobs.caretaker import Caretaker
from rangecast.server.layers import routes as layers
from rangecast.server.projects import routes as projects
from rangecast.server.reports import routes as reports
from rangecast.server.reviews import routes as reviews
from rangecast.server.runs import judging_routes, preview_routes, result_routes, reuse_routes
from rangecast.server.runs import routes as runs
from rangecast.server.shares import routes as shares
from rangecast.server.site import Site
from rangecast.server.tiles import routes as tiles
from rangecast.server.zones import routes as zones

# In the order of the work, which the API's documentation follows.
_FEATURES = (
    projects,
    datasets,
    layers,
    imports,
    preview_routes,
    runs,
    answers,
    result_routes,
    tiles,
    judging_routes,
    reuse_routes,
    explaining_routes,
    analyses,
    model_routes,
    reviews,
    zones,
    batches,
    fieldwork,
    reports,
    exports,
    shares,
    accounts,
    audit,
    user_routes,
    status_routes,
)
_DESCRIPTION = (
    "Upload records and layers to a project, queue a run, and fetch its maps. Send "
    "`Authorization: Bearer TOKEN`. Errors are RFC 9457 problem documents, whose `detail` names "
    "the cause and the remedy."
)


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        # FastAPI files a declared model under the route's own media type.
        for operations in document["paths"].values():
            for operation in operations.values():
                schema = {"$ref": "#/components/schemas/Problem"}
                operation["responses"]["default"]["content"] = {MEDIA_TYPE: {"schema": schema}}
        return document


def create_api(lifespan: Callable[[FastAPI], Any] | None = None) -> FastAPI:
    """The routes alone, which is all that the OpenAPI document needs."""
    tags = (tag for feature in _FEATURES for tag in feature.router.tags)
    app = _Api(
        title="Rangecast",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        openapi_tags=[{"name": tag} for tag in dict.fromkeys(tags)],
        generate_unique_id_function=lambda route: route.name,
        responses={"default": {"model": Problem, "description": "A problem."}},
    )
    # Routes are tried in order, and most requests are for tiles.
    for feature in dict.fromkeys((tiles, *_FEATURES)):
        app.include_router(feature.router, prefix="/api/v1")
    app.include_router(status_routes.probes)
    answer_with_problems(app)
    return app


def create_app(site: Site, on_ready: Callable[[], None]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        caretaker = Caretaker(site)
        caretaker.start()
        on_ready()
        yield
        caretaker.stop()

    app = create_api(lifespan)
    app.state.site = site
    not_found, frontend = app.router.default, GZipMiddleware(Frontend(), compresslevel=3)

    async def unrouted(scope: Scope, receive: Receive, send: Send) -> None:
        await (not_found if scope["path"].startswith("/api/") else frontend)(scope, receive, send)

    app.router.default = unrouted
    app.add_middleware(Guard, settings=site.settings)
    app.add_middleware(Observer)
    return app

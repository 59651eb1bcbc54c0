"""A log line and Prometheus samples for each request."""

import logging
from time import perf_counter

from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger("rangecast.requests")

REQUESTS = Counter("rangecast_requests", "Requests answered.", ["route", "status"])
SECONDS = Histogram("rangecast_request_seconds", "Time to answer a request.", ["route"])


class Observer:
    """Requests are named by route, never by URL: those hold locations and the secrets of links."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_and_note)
        finally:
            route, seconds = getattr(scope.get("route"), "name", "other"), perf_counter() - started
            REQUESTS.labels(route, status).inc()
            SECONDS.labels(route).observe(seconds)
            details = {"route": route, "status": status, "ms": round(1000 * seconds, 1)}
            logger.info("request", extra=details | {"user": scope.get("state", {}).get("user")})

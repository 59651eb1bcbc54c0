"""Checks on every request before it reaches a route, and headers on every reply."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rangecast.server.http.errors import problem
from rangecast.server.settings import ServerSettings

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
MAX_BODY_BYTES = 16 * 2**20
# The upload routes raise this key of the scope, once they know who is asking.
BODY_LIMIT = "rangecast.body_limit"

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "style-src 'self' 'unsafe-inline'; worker-src 'self' blob:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    # Shared links carry their secret in the path.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0
        scope[BODY_LIMIT] = MAX_BODY_BYTES

        async def receive_within_limit() -> Message:
            nonlocal received
            _refuse_beyond(int(headers.get("content-length", 0)), scope[BODY_LIMIT])
            message = await receive()
            received += len(message.get("body", b""))
            _refuse_beyond(received, scope[BODY_LIMIT])
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                outgoing = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    outgoing.setdefault(name, value)
            await send(message)

        answer = self._refusal(scope["method"], headers) or self._app
        return await answer(scope, receive_within_limit, send_with_headers)

    def _refusal(self, method: str, headers: Headers) -> ASGIApp | None:
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # A page elsewhere can point its own name at this address, but cannot forge the header.
        if name not in self._settings.allowed_hosts:
            return problem(400, "This server does not go by that name. Set RANGECAST_PUBLIC_URL.")
        own = (f"http://{host}", f"https://{host}", self._settings.base_url)
        if method not in SAFE_METHODS and headers.get("origin", own[0]) not in own:
            return problem(403, "Another site may not change anything here.")
        return None


def _refuse_beyond(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(
            413,
            f"The request is over the {limit / 1e6:,.1f} MB that its limit and your quota allow. "
            "Send less, or ask an administrator for more room.",
        )

"""Running the API."""

import socket
import tempfile
import threading
import webbrowser

import uvicorn
from threadpoolctl import threadpool_limits

from rangecast.errors import InputError
from rangecast.server.accounts import credentials, service
from rangecast.server.accounts.tables import Purpose
from rangecast.server.app import create_app
from rangecast.server.logs import configure_logs
from rangecast.server.settings import ServerSettings
from rangecast.server.site import Site


def serve(settings: ServerSettings, *, open_browser: bool) -> None:
    configure_logs(settings)
    listener = _listen(settings)
    site = Site.open(settings.model_copy(update={"port": listener.getsockname()[1]}))
    # Uploads wait here, not in a /tmp that may be small or held in memory.
    tempfile.tempdir = str(site.storage.scratch_root)
    # The work is spread over requests; a BLAS team for each small product would only spin.
    threadpool_limits(1)
    message, url = _welcome(site)

    def announce() -> None:
        print(message, flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    config = uvicorn.Config(
        create_app(site, announce),
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_graceful_shutdown=3,
        # Longer than a proxy keeps idle connections, or it would use one that is closing.
        timeout_keep_alive=130,
    )
    uvicorn.Server(config).run([listener])


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). Stop what uses "
            "that port, or choose another (--port)."
        ) from None
    # Connections inherit it. asyncio sets it only on its own sockets, and replies would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _welcome(site: Site) -> tuple[str, str]:
    """What to print, and the address to open. A shared server's log never holds a secret."""
    url = site.settings.base_url
    with site.transaction() as db:
        owner = service.first_admin(db) if site.settings.public_url else service.ensure_owner(db)
        if owner:
            credentials.revoke_all(db, owner, Purpose.SIGN_IN_LINK)
        if owner and owner.password_hash:
            return f"Rangecast is running. Sign in at {url}", url
        if owner is None or site.settings.public_url:
            first = "Make its first administrator with `rangecast users add-admin NAME`."
            return f"Rangecast is running at {url}. {first}", url
        url = credentials.link(url, *credentials.issue(db, owner, Purpose.SIGN_IN_LINK))
    return (
        f"Rangecast is running. Sign in with this link, which works for 12 hours:\n\n  {url}\n",
        url,
    )

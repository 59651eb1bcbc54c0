"""Commands that run a server."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from rangecast.server.site import Site

DataDir = Annotated[
    Path | None, Option(metavar="DIR", help="By default RANGECAST_DATA_DIR, or ~/.rangecast.")
]


@contextmanager
def _loading() -> Iterator[None]:
    """Modules live as long as the process, and searching them for garbage slows its start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def open_site(data_dir: Path | None) -> "Site":
    from rangecast.server.settings import ServerSettings
    from rangecast.server.site import Site

    return Site.open(ServerSettings.load(data_dir=data_dir))


def serve(
    host: Annotated[str | None, Option(metavar="H", help="By default 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(metavar="N", help="By default 8000.")] = None,
    data_dir: DataDir = None,
    open_browser: Annotated[bool, Option("--open", help="Open the app in a browser.")] = False,
) -> None:
    """Run the app and the REST API. Without a lab's broker, it runs a worker too."""
    with _loading():
        from rangecast.server import serving
        from rangecast.server.settings import ServerSettings

    settings = ServerSettings.load(host=host, port=port, data_dir=data_dir)
    serving.serve(settings, open_browser=open_browser)


def worker(
    data_dir: DataDir = None, until_stdin_closes: Annotated[bool, Option(hidden=True)] = False
) -> None:
    """Run jobs. Start any number, on hosts that share the database, broker and data folder."""
    with _loading():
        from rangecast.server.jobs.worker import run_worker

    run_worker(open_site(data_dir), until_stdin_closes=until_stdin_closes)


def check(data_dir: DataDir = None) -> None:
    """Check that this host can reach the database, the broker and the data folder."""
    from rangecast.server.settings import ServerSettings
    from rangecast.server.site import Site

    Site(ServerSettings.load(data_dir=data_dir)).require_ready()
    print("The database, the broker and the data folder all answer.")


def token(
    data_dir: DataDir = None,
    user: Annotated[str | None, Option(metavar="NAME", help="By default the owner.")] = None,
    name: Annotated[str, Option(help="What it is for.")] = "command line",
    read_only: Annotated[bool, Option("--read-only", help="It can change nothing.")] = False,
    days: Annotated[int, Option(min=0, max=3650, help="Until it expires; 0 for never.")] = 365,
) -> None:
    """Print a new API token."""
    from rangecast.server.access import COMMAND_LINE
    from rangecast.server.accounts import credentials, service

    with open_site(data_dir).transaction() as db:
        holder = service.find_user(db, user) if user else service.ensure_owner(db)
        expiry = credentials.in_days(days or None)
        _, secret = service.create_token(db, COMMAND_LINE, holder, name, read_only, expiry)
    print(secret)

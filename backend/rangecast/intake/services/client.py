"""Requests to a service: one at a time, tried again when it is busy, and resumed when cut off."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import httpx
import tenacity
from filelock import FileLock, Timeout

from rangecast import __version__
from rangecast.errors import InputError
from rangecast.intake.services.settings import ServiceSettings
from rangecast.progress import SILENT, Progress

Result = TypeVar("Result")

ATTEMPTS = 5
MAX_WAIT_SECONDS = 120
MAX_DOWNLOAD_BYTES = 30 * 10**9
_BUSY = (429, 500, 502, 503, 504)


class ServiceError(InputError):
    """An outside service failed, or cannot be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Busy(Exception):
    def __init__(self, reply: httpx.Response) -> None:
        self.status, wait = reply.status_code, reply.headers.get("Retry-After", "")
        self.seconds = int(wait) if wait.isdecimal() else 0


@dataclass(frozen=True)
class Service:
    name: str
    settings: ServiceSettings
    client: httpx.Client
    progress: Progress
    attempts: int

    def json(self, url: str, params: Mapping[str, Any] | None = None) -> Any:
        def fetch() -> Any:
            with self._reply("GET", url, params=params) as reply:
                reply.read()
                return reply.json()

        return self._persistently(fetch)

    def post(self, url: str, document: Any, auth: tuple[str, str]) -> str:
        """Sent once only: it may have been acted on although the reply was lost."""

        def send() -> str:
            with self._reply("POST", url, json=document, auth=auth) as reply:
                return reply.read().decode(errors="replace")

        return self._persistently(send, attempts=1)

    def download(self, url: str, target: Path, progress: Progress = SILENT) -> None:
        """The file appears only when whole. A part left by an earlier try is continued."""
        part, version = (target.with_name(f"{target.name}.{end}") for end in ("part", "version"))

        def fetch() -> None:
            have = part.stat().st_size if part.exists() and version.exists() else 0
            resuming = {"Range": f"bytes={have}-", "If-Range": version.read_text()} if have else {}
            headers = {"Accept-Encoding": "identity", **resuming}
            with self._reply("GET", url, headers=headers, accepted=416) as reply:
                continues = reply.headers.get("Content-Range", "").startswith(f"bytes {have}-")
                if reply.status_code != 200 and not continues:
                    version.unlink(missing_ok=True)
                    raise httpx.RemoteProtocolError("the part does not fit")
                have *= continues
                total = have + int(reply.headers.get("Content-Length", 0))
                version.unlink(missing_ok=True)
                with part.open("ab" if continues else "wb") as file:
                    if stamp := reply.headers.get("ETag") or reply.headers.get("Last-Modified"):
                        version.write_text(stamp)
                    for chunk in reply.iter_bytes():
                        if max(total, have := have + file.write(chunk)) > MAX_DOWNLOAD_BYTES:
                            raise ServiceError(
                                f"A file of {self.name} is over 30 GB. Ask for less."
                            )
                        progress(have / max(total, have))

        self._persistently(fetch)
        part.replace(target)
        version.unlink(missing_ok=True)

    def cached(self, url: str, progress: Progress, check: Callable[[Path], object]) -> Path:
        """Downloaded once for all who share the data folder. `check` raises if it is unsound."""
        self.settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder := self.settings.data_dir / "downloads").mkdir(mode=0o700, exist_ok=True)
        path = folder / hashlib.sha256(url.encode()).hexdigest()[:32]
        while not path.exists():
            progress(0)
            with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=1):
                if not path.exists():
                    self.download(url, fresh := path.with_suffix(".new"), progress)
                    try:
                        check(fresh)
                    except InputError as error:
                        fresh.unlink()
                        raise ServiceError(
                            f"{self.name} sent a file that is unsound: {error}"
                        ) from None
                    fresh.replace(path)
        return path

    def pause(self, seconds: float) -> None:
        """Progress is reported meanwhile, so that the work can be cancelled."""
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self.progress(0)
            time.sleep(min(left, 0.5))

    @contextmanager
    def _reply(
        self, method: str, url: str, accepted: int = 200, **options: Any
    ) -> Iterator[httpx.Response]:
        if self.settings.offline:
            raise self._unreachable("this installation is set to stay offline")
        with self.client.stream(method, url, **options) as reply:
            if reply.status_code in _BUSY:
                raise _Busy(reply)
            if not reply.is_success and reply.status_code != accepted:
                raise ServiceError(
                    f"{self.name} refused the request (status {reply.status_code}).",
                    reply.status_code,
                )
            yield reply

    def _persistently(self, request: Callable[[], Result], attempts: int | None = None) -> Result:
        def wait(state: tenacity.RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            backing_off = self.settings.service_wait_seconds * 2.0 ** (state.attempt_number - 1)
            return min(MAX_WAIT_SECONDS, max(backing_off, getattr(error, "seconds", 0)))

        retrying = tenacity.Retrying(
            sleep=self.pause,
            stop=tenacity.stop_after_attempt(attempts or self.attempts),
            wait=wait,
            # Without a network, waiting would only delay the news.
            retry=tenacity.retry_if_exception_type((_Busy, httpx.RequestError, ValueError))
            & tenacity.retry_if_not_exception_type(_UNREACHABLE),
            reraise=True,
        )
        try:
            return retrying(request)
        except _UNREACHABLE:
            raise self._unreachable("this machine seems to be offline") from None
        except _Busy as busy:
            raise ServiceError(
                f"{self.name} is busy (status {busy.status}). Try again later."
            ) from None
        except (httpx.RequestError, ValueError):
            raise ServiceError(
                f"The replies of {self.name} keep breaking off. Try again later."
            ) from None

    def _unreachable(self, cause: str) -> ServiceError:
        return ServiceError(
            f"{self.name} cannot be reached: {cause}. Get the files elsewhere, and upload them."
        )


_UNREACHABLE = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


@contextmanager
def connect(
    name: str, settings: ServiceSettings, progress: Progress = SILENT, *, patient: bool = True
) -> Iterator[Service]:
    """Not `patient` while someone waits for the answer."""
    agent = f"Rangecast/{__version__}" + (f" ({settings.contact})" if settings.contact else "")
    timeout = httpx.Timeout(120 if patient else 15, connect=10)
    with httpx.Client(
        headers={"User-Agent": agent}, timeout=timeout, follow_redirects=True
    ) as client:
        try:
            yield Service(name, settings, client, progress, ATTEMPTS if patient else 2)
        except (KeyError, TypeError, AttributeError) as error:
            raise ServiceError(
                f"{name} answered in a form that Rangecast does not know."
            ) from error

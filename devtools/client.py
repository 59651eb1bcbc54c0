"""A small client of the REST API."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import httpx

from devtools.services import wait_until


class Client(httpx.Client):
    def __init__(self, url: str, token: str | None = None, **options: Any) -> None:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=120, **options)

    def ok(self, method: str, path: str, **options: Any) -> Any:
        """The reply's JSON. Anything but success raises, with the problem's text."""
        response = self.request(method, path, **options)
        if not response.is_success:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text}")
        return response.json() if response.content else None

    def upload(self, path: str, file: Path, **query: str) -> httpx.Response:
        with file.open("rb") as content:
            return self.post(path, files={"file": (file.name, content)}, params=query)

    def project(self, records: Path, layers: Iterable[Path] = (), **options: str) -> str:
        """Make a project that holds these files, and return its path."""
        path = f"/projects/{self.ok('POST', '/projects', json={'name': records.stem})['id']}"
        self.upload(f"{path}/datasets", records, **options).raise_for_status()
        for layer in layers:
            self.upload(f"{path}/layers", layer).raise_for_status()
        return path

    def submit(self, project: str, spec: dict[str, Any], **body: Any) -> str:
        """Queue a run, and return its path."""
        return f"/runs/{self.ok('POST', f'{project}/runs', json={'spec': spec, **body})['id']}"

    def wait(self, run: str, *statuses: str, seconds: float = 180) -> Any:
        """The run, once it has one of these statuses or has ended."""

        def reached() -> Any:
            state = self.ok("GET", run)
            ended = state["status"] not in ("queued", "running")
            return state if ended or state["status"] in statuses else None

        return wait_until(reached, f"{run} to be {statuses or 'over'}", seconds, every=0.1)

"""Files in and out. An upload is read only after access has been granted."""

import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, BinaryIO
from urllib.parse import quote
from uuid import UUID

from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask
from starlette.datastructures import UploadFile

from rangecast.errors import InputError
from rangecast.server.access import Access
from rangecast.server.accounts import quotas
from rangecast.server.audit import service as audit
from rangecast.server.http.dependencies import ThisSite
from rangecast.server.http.guard import BODY_LIMIT
from rangecast.server.site import Site
from rangecast.spelling import tidy
from rangecast.workflow.results.masking import write_masked
from rangecast.workflow.results.outputs import APPLICABILITY, GEOTIFF

Masked = Annotated[bool, Query(description="Without the cells outside the area of applicability.")]
_BINARY = {"type": "string", "format": "binary"}
# Declared by hand: FastAPI would read a declared file before it checks who is sending it.
UPLOAD_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {"type": "object", "required": ["file"], "properties": {"file": _BINARY}}
            }
        },
    }
}
DOWNLOAD: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The file, under its own media type.",
        "content": {
            "application/octet-stream": {"schema": _BINARY},
            "application/json": {"schema": {"type": "object"}},
        },
    }
}


@dataclass(frozen=True)
class Upload:
    access: Access
    name: str
    """A label only; it never becomes a path."""
    content: BinaryIO

    def save(self, path: Path) -> Path:
        with path.open("wb") as file:
            shutil.copyfileobj(self.content, file, 2**20)
        return path


def upload_by(permission: Any, limit: Callable[[Site], float], *, kept: bool = True) -> Any:
    async def receive(
        request: Request, site: ThisSite, access: Access = permission
    ) -> AsyncIterator[Upload]:
        size, most = int(request.headers.get("content-length", 0)), int(limit(site))
        if size <= most:
            most = min(most, await run_in_threadpool(_room, site, access, size, kept=kept))
        request.scope[BODY_LIMIT] = most
        async with request.form(max_files=1, max_fields=5) as form:
            if not isinstance(file := form.get("file"), UploadFile):
                raise InputError("Send the file as multipart/form-data, in a field named `file`.")
            name = tidy(PureWindowsPath(file.filename or "").name)[-200:]
            yield Upload(access, name or "upload", file.file)

    return Depends(receive)


def _room(site: Site, access: Access, size: int, *, kept: bool) -> int:
    """The most that may be sent, which also bounds a request that declares no length."""
    quotas.require_disk(site, 2 * size)
    if not kept or access.project is None:
        return site.storage.free_bytes() // 2
    with site.transaction() as db:
        return quotas.require_room(site, db, access.caller.user, size)


def download(
    site: Site, access: Access, path: Path, name: str, media_type: str, subject_id: UUID
) -> FileResponse:
    with site.transaction() as db:
        audit.record(db, access, "file.download", name, subject_id)
    return FileResponse(path, media_type=media_type, filename=name)


def attachment(content: bytes, name: str, media_type: str) -> Response:
    disposition = f'attachment; filename="{quote(name)}"'
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


def download_made(
    site: Site,
    access: Access,
    write: Callable[[Path], None],
    name: str,
    subject_id: UUID,
    media_type: str = GEOTIFF,
) -> FileResponse:
    """A file that is made for this request, and removed once it has been sent."""
    with ExitStack() as cleanup:
        write(path := cleanup.enter_context(site.storage.scratch()) / "map.tif")
        response = download(site, access, path, name, media_type, subject_id)
        response.background = BackgroundTask(cleanup.pop_all().close)
    return response


def download_masked(
    site: Site, access: Access, path: Path, name: str, subject_id: UUID
) -> FileResponse:
    if path.suffix != ".tif" or path.name.startswith("coarse_"):
        raise InputError("Only a map in full detail can be masked.")
    write = partial(write_masked, path, path.with_name(APPLICABILITY.name))
    return download_made(site, access, write, f"masked_{name}", subject_id)

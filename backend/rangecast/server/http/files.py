"""Files in and out. An upload is read only after access has been granted."""

import shutil
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO
from uuid import UUID

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.datastructures import UploadFile

from rangecast.errors import InputError
from rangecast.intake.names import tidy
from rangecast.server.access import Access
from rangecast.server.accounts import quotas
from rangecast.server.audit import service as audit
from rangecast.server.http.dependencies import ThisSite
from rangecast.server.http.guard import BODY_LIMIT
from rangecast.server.site import Site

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

"""Zip and gzip files. A member's name is only ever a label, and what unpacks is bounded."""

import gzip
import io
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from rangecast.errors import InputError

MAX_MEMBERS = 50_000
MAX_UNPACKED_BYTES = 100 * 10**9
# Real tables and grids shrink up to some 50-fold, and archives made to explode 1,000-fold.
MAX_RATIO = 300
# Below this size the ratio does not matter.
_HARMLESS_BYTES = 50 * 10**6

DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


def refuse_expansion(unpacked: int, packed: int, label: str) -> None:
    if unpacked > min(MAX_UNPACKED_BYTES, max(_HARMLESS_BYTES, MAX_RATIO * packed)):
        raise InputError(
            f"“{label}” unpacks to over {MAX_RATIO} times its size, or to over "
            f"{MAX_UNPACKED_BYTES // 10**9} GB, which is the limit. If it is sound, unpack it "
            "first."
        )


@contextmanager
def open_zip(path: Path, label: str) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(path) as archive:
        listed = archive.infolist()
        if len(listed) > MAX_MEMBERS:
            raise InputError(f"“{label}” holds over {MAX_MEMBERS:,} files. Zip only those needed.")
        # The zipfile module never yields more of a member than it declares.
        refuse_expansion(sum(one.file_size for one in listed), path.stat().st_size, label)
        for member in listed:
            name = PureWindowsPath(member.filename)
            if name.anchor or ".." in name.parts:
                raise InputError(
                    f"“{label}” names a path outside itself, “{member.filename[:80]}”. Zip the "
                    "files again from within their folder."
                )
            if member.flag_bits & 1 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
                raise InputError(
                    f"“{label}” has a password, or an unusual compression. Unpack it, and zip it "
                    "again with the usual settings."
                )
        yield archive


def members(archive: zipfile.ZipFile, *suffixes: str) -> list[str]:
    """The files with these endings, without those that macOS and editors leave behind."""
    return sorted(
        name
        for name in archive.namelist()
        if name.lower().endswith(suffixes)
        and not any(
            part.startswith((".", "__MACOSX", "~$")) for part in PureWindowsPath(name).parts
        )
    )


def extract(archive: zipfile.ZipFile, member: str, target: Path, *companions: str) -> Path:
    """Copy a member to `target`, and beside it the members that differ only in these endings."""
    by_name = {name.lower(): name for name in archive.namelist()}
    stem = member.lower().rpartition(".")[0]
    wanted = {target.with_suffix(end): by_name.get(stem + end) for end in companions}
    for path, name in (wanted | {target: member}).items():
        if name:
            with archive.open(name) as source, path.open("wb") as file:
                shutil.copyfileobj(source, file, 2**20)
    return target


class _Gunzipped(io.RawIOBase):
    """A gzip file's trailer may lie about its size, so what comes out is counted."""

    def __init__(self, path: Path, label: str) -> None:
        self._packed, self._label = path.open("rb"), label
        self._content = gzip.GzipFile(fileobj=self._packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._content.readinto(buffer)
        refuse_expansion(self._content.tell(), self._packed.tell(), self._label)
        return size

    def close(self) -> None:
        self._packed.close()


def open_gzip(path: Path, label: str) -> IO[bytes]:
    return io.BufferedReader(_Gunzipped(path, label), 2**20)

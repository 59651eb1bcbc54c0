"""Zip files of one JSON document and NumPy arrays."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from rangecast.errors import InputError

MAX_UNPACKED_BYTES = 2**30
_DOCUMENT = "model.json"


def write_archive(path: Path, document: BaseModel, arrays: Mapping[str, NDArray[Any]]) -> None:
    members = {_DOCUMENT: document.model_dump_json().encode()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"arrays/{name}.npy"] = buffer.getvalue()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


@dataclass(frozen=True)
class Archive:
    file: zipfile.ZipFile

    def document(self) -> bytes:
        return self.file.read(_DOCUMENT)

    def array(self, name: str) -> NDArray[Any]:
        content = io.BytesIO(self.file.read(f"arrays/{name}.npy"))
        return np.asarray(np.load(content, allow_pickle=False))


@contextmanager
def opened_archive(path: Path) -> Iterator[Archive]:
    """Whatever goes wrong while its content is read and checked is reported as damage."""
    try:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"“{path.name}” unpacks to over 1 GB, which no model does. Check its source."
                )
            yield Archive(file)
    except (
        zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, EOFError, MemoryError
    ):  # fmt: skip
        raise InputError(
            f"“{path.name}” is not a Rangecast model, or is damaged. Give the model.zip that a "
            "run wrote."
        ) from None

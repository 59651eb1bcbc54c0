"""Unpacking a bundle. It is a user's file, so only what its manifest may name is written."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from pydantic import ValidationError

from rangecast.errors import InputError
from rangecast.geo.files import open_raster
from rangecast.geo.reading import Layer
from rangecast.intake.checksums import checksum
from rangecast.intake.formats.archives import DAMAGE
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.layers import read_layers
from rangecast.intake.tables import Table
from rangecast.workflow.bundles.manifest import (
    MANIFEST,
    MAX_BYTES,
    BundledLayer,
    BundledTable,
    Manifest,
)
from rangecast.workflow.bundles.packing import Materials, TableFile
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.projection.scenarios import Scenario
from rangecast.workflow.results.outputs import SPEC
from rangecast.workflow.spec import Spec, read_spec

_MAX_MANIFEST_BYTES = 2**24
_AGAIN = "Download or make it again."


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            # Other methods unpack without a bound on memory.
            usual = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
            if any(x.flag_bits & 1 or x.compress_type not in usual for x in archive.infolist()):
                raise zipfile.BadZipFile
            if any(member.header_offset < 0 for member in archive.infolist()):
                raise zipfile.BadZipFile
            yield archive
    except (*DAMAGE, NotImplementedError, UnicodeError, OverflowError):
        raise InputError(
            f"“{path.name}” is damaged, or is no bundle. Give a zip that `rangecast bundle` or the "
            "app wrote."
        ) from None


def _manifest(archive: zipfile.ZipFile, label: str) -> Manifest:
    try:
        if archive.getinfo(MANIFEST).file_size > _MAX_MANIFEST_BYTES:
            raise zipfile.BadZipFile
        document = json.loads(archive.read(MANIFEST))
        if document["format"] == "rangecast bundle" and document["version"] > 1:
            raise InputError(f"“{label}” was made by a newer Rangecast. Upgrade this one.")
    except (KeyError, TypeError, ValueError, RecursionError):
        raise zipfile.BadZipFile from None
    try:
        return Manifest.model_validate(document)
    except ValidationError:
        raise InputError(
            f"The {MANIFEST} of “{label}” is damaged, or names a file that a bundle cannot hold. "
            + _AGAIN
        ) from None


def unpack(path: Path, folder: Path) -> "Unpacked":
    """Into a new folder, checking every file against its checksum."""
    with _opened(path) as archive:
        manifest = _manifest(archive, path.name)
        if missing := sorted(set(manifest.sha256) - set(archive.namelist())):
            raise InputError(f"“{path.name}” lacks its file “{missing[0]}”. {_AGAIN}")
        # The zipfile module never yields more of a member than it declares.
        size = sum(archive.getinfo(name).file_size for name in manifest.sha256)
        if size > 2 * MAX_BYTES:
            raise InputError(
                f"“{path.name}” unpacks to over {2 * MAX_BYTES // 10**9} GB, which no bundle does. "
                "Check its source."
            )
        if size > shutil.disk_usage(folder.parent).free:
            raise InputError(
                f"“{path.name}” unpacks to {size / 1e9:,.1f} GB, which is more than is free. Make "
                "room, or write to another disk (--out)."
            )
        folder.mkdir()
        for name, expected in manifest.sha256.items():
            (folder / name).parent.mkdir(exist_ok=True)
            with archive.open(name) as source, (folder / name).open("xb") as file:
                shutil.copyfileobj(source, file)
            if checksum(folder / name) != expected:
                raise InputError(
                    f"“{name}” in “{path.name}” does not match its checksum, so it has been "
                    f"changed or damaged. {_AGAIN}"
                )
    for name in manifest.sha256:
        if name.endswith(".tif"):
            _require_self_contained(folder / name)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
    return Unpacked(folder)


def _require_self_contained(path: Path) -> None:
    with open_raster(path) as file:
        if file.driver != "GTiff" or file.tags(ns="OVERVIEWS"):
            raise InputError(f"The bundle's “{path.name}” refers to another file. {_AGAIN}")


@dataclass(frozen=True, eq=False)
class Unpacked:
    folder: Path

    @cached_property
    def manifest(self) -> Manifest:
        try:
            return Manifest.model_validate_json((self.folder / MANIFEST).read_bytes())
        except (OSError, ValidationError):
            raise InputError(
                f"The bundle's files are no longer in “{self.folder}”. Reproduce it again."
            ) from None

    @cached_property
    def spec(self) -> Spec:
        return read_spec(self.folder / SPEC.name)

    def _file(self, table: BundledTable) -> TableFile:
        return TableFile(self.folder / table.file, table.label, table.sheet)

    def _table(self, table: BundledTable | None, name: str) -> Table:
        if table is None:
            raise InputError(f"The bundle's spec needs “{name[:80]}”, which it lacks. {_AGAIN}")
        return read_table(self.folder / table.file, table.label, table.sheet)

    def _layer(self, layer: BundledLayer) -> Layer:
        bands = {one.band: one for one in read_layers(self.folder / layer.file)}
        if layer.band not in bands:
            raise InputError(f"The bundle's “{layer.file}” has no band {layer.band}. {_AGAIN}")
        return replace(bands[layer.band], **layer.model_dump(exclude={"file"}))

    def materials(self) -> Materials:
        manifest = self.manifest
        return Materials(
            self._file(manifest.records),
            {one.file: self._file(one) for one in manifest.sources},
            [self._layer(one) for one in manifest.layers],
            lambda: self._table(manifest.provinces, "provinces"),
            [Scenario(one.name, list(map(self._layer, one.layers))) for one in manifest.scenarios],
            manifest.projection,
        )

    def inputs(self) -> Inputs:
        """Without scenarios. The spec's sources are looked up in the manifest, never as paths."""
        given, sources = self.materials(), {one.file: one for one in self.manifest.sources}
        return Inputs(
            self._table(self.manifest.records, "records"),
            given.layers,
            cache(lambda name: self._table(sources.get(name), name)),
            given.provinces,
        )

"""Backups: one tar file with every row and stored file, readable by either database.

It holds `manifest.json`, `tables/NAME.jsonl` and `store/FOLDER/FILE`. The manifest names the
schema's revision and each column's kind, so a later release restores into that schema and migrates.
"""

import json
import os
import re
import shutil
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

import sqlalchemy as sa
from alembic.runtime.migration import MigrationContext
from pydantic import BaseModel

from rangecast.errors import InputError
from rangecast.intake.checksums import checksum
from rangecast.server.accounts.tables import User
from rangecast.server.database import Base, Instant, count, now
from rangecast.server.geometry import Footprint
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.migrations.runner import begin_migration, upgrade
from rangecast.server.projects.tables import Project
from rangecast.server.site import Site

_MANIFEST = "manifest.json"
_TRANSIENT = {"turnstile", "trash", "sign_in_attempts"}
_MEMBER = re.compile(r"tables/[a-z_]+\.jsonl|store/[0-9a-f]{32}(/\w[\w.-]*)+")
# Each kind's column type, and how its value is read back from JSON.
_KINDS: dict[str, tuple[sa.types.TypeEngine[Any], Callable[[Any], Any]]] = {
    "uuid": (sa.Uuid(), UUID),
    "instant": (Instant(), datetime.fromisoformat),
    "footprint": (Footprint(), tuple),
    "json": (sa.JSON(none_as_null=True), lambda value: value),
    "boolean": (sa.Boolean(), bool),
    "integer": (sa.BigInteger(), int),
    "real": (sa.Double(), float),
    "text": (sa.String(), str),
}


class Manifest(BaseModel):
    format: Literal[1] = 1
    made_at: datetime
    revision: str
    tables: dict[str, dict[str, str]]
    """In the order in which they can be filled."""
    sha256: dict[str, str]


def _kind(column: sa.Column[Any]) -> str:
    return next(name for name, (known, _) in _KINDS.items() if isinstance(column.type, type(known)))


def contents(site: Site) -> dict[str, int]:
    """The numbers of things that a person would miss."""
    queries = {
        "account": sa.select(User.id).where(User.password_hash.is_not(None)),
        "project": sa.select(Project.id),
        "layer": sa.select(StoredLayer.id),
    }
    with site.transaction() as db:
        return {name: count(db, query) for name, query in queries.items()}


def back_up(site: Site, target: Path) -> Manifest:
    """Safe while the server runs: the rows are one snapshot, and its files cannot be removed."""
    if target.exists():
        raise InputError(f"“{target}” exists already. Choose a new name for the backup.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder “{target.parent}”. Make it, or choose another.")
    if not any(contents(site).values()):
        raise InputError(
            f"{site.settings.described} holds nothing, so no backup was made. Check --data-dir, "
            "and that RANGECAST_DATABASE_URL is set as it is for the server."
        )
    with site.storage.removal_lock(), site.storage.scratch() as scratch:
        manifest, folders = _dump_tables(site, scratch)
        members = {f"tables/{name}.jsonl": scratch / name for name in manifest.tables}
        for folder in folders:
            if not (site.storage.store / folder.hex).is_dir():
                raise InputError(
                    f"The data folder lacks store/{folder.hex}, which the database refers to. "
                    "Check that RANGECAST_DATA_DIR belongs with this database."
                )
            files = (
                path for path in (site.storage.store / folder.hex).rglob("*") if path.is_file()
            )
            members |= {path.relative_to(site.storage.root).as_posix(): path for path in files}
        manifest.sha256 = {name: checksum(path) for name, path in members.items()}
        (scratch / _MANIFEST).write_text(manifest.model_dump_json())
        with _whole_or_nothing(target) as file, tarfile.open(fileobj=file, mode="w") as archive:
            for name, path in {_MANIFEST: scratch / _MANIFEST, **members}.items():
                archive.add(path, name)
    return manifest


@contextmanager
def _whole_or_nothing(target: Path) -> Iterator[Any]:
    partial = target.with_name(f"{target.name}.partial")
    try:
        # It holds every location and password hash.
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _dump_tables(site: Site, scratch: Path) -> tuple[Manifest, list[UUID]]:
    tables = [table for table in Base.metadata.sorted_tables if table.name not in _TRANSIENT]
    folders = []
    with site.engine.connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        else:
            connection.exec_driver_sql("BEGIN")
        revision = MigrationContext.configure(connection).get_current_revision() or ""
        for table in tables:
            with (scratch / table.name).open("w") as file:
                for row in connection.execute(
                    table.select().execution_options(yield_per=1000)
                ).mappings():
                    print(json.dumps(dict(row), default=str), file=file)
                    folders += [row["folder"]] if row.get("folder") else []
    kinds = {table.name: {column.name: _kind(column) for column in table.c} for table in tables}
    return Manifest(made_at=now(), revision=revision, tables=kinds, sha256={}), folders


def restore(site: Site, source: Path) -> Manifest:
    """Fill an installation that holds nothing yet, on either database."""
    if any(contents(site).values()):
        raise InputError(
            "This installation holds projects, layers or accounts, which restoring would replace. "
            "Restore into an empty data folder and database."
        )
    with site.storage.scratch() as scratch:
        manifest = _unpack(source, scratch)
        with site.engine.begin() as connection:
            begin_migration(connection)
            for name in [*(t.name for t in Base.metadata.sorted_tables), "alembic_version"][::-1]:
                connection.execute(sa.schema.DropTable(sa.Table(name, sa.MetaData())))
            upgrade(connection, manifest.revision)
            for name, kinds in manifest.tables.items():
                _load_table(connection, name, kinds, scratch / "tables" / f"{name}.jsonl")
            upgrade(connection)
            for folder in scratch.glob("store/*"):
                shutil.rmtree(site.storage.store / folder.name, ignore_errors=True)
                folder.rename(site.storage.store / folder.name)
            os.sync()
    return manifest


def _unpack(source: Path, scratch: Path) -> Manifest:
    if not source.is_file():
        raise InputError(f"There is no file “{source}”. Check the path.")
    try:
        with tarfile.open(source, "r:") as archive:
            members = {member.name: member for member in archive if member.isfile()}
            archive.extract(members[_MANIFEST], scratch, filter="data")
            manifest = Manifest.model_validate_json((scratch / _MANIFEST).read_bytes())
            for name, expected in manifest.sha256.items():
                if not _MEMBER.fullmatch(name):
                    raise ValueError(name)
                archive.extract(members[name], scratch, filter="data")
                if checksum(scratch / name) != expected:
                    raise ValueError(name)
    except (tarfile.TarError, KeyError, ValueError):
        raise InputError(
            f"“{source.name}” is damaged, cut short, or not a backup that this release can read. "
            "Nothing was changed. Use another copy."
        ) from None
    return manifest


def _load_table(connection: sa.Connection, name: str, kinds: dict[str, str], path: Path) -> None:
    table = sa.table(name, *(sa.column(column, _KINDS[kind][0]) for column, kind in kinds.items()))
    with path.open() as file:
        while lines := list(islice(file, 1000)):
            rows = [
                {
                    c: None if v is None else _KINDS[kinds[c]][1](v)
                    for c, v in json.loads(line).items()
                }
                for line in lines
            ]
            connection.execute(table.insert(), rows)

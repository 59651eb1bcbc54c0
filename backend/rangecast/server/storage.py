"""The data folder. Work happens in scratch folders; a stored folder never changes.

A folder is listed as trash from before it is moved into the store until the row that owns it is
committed, so a crash leaves nothing behind, and nothing is ever removed merely for lacking a row.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from uuid import UUID, uuid4

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.orm import Mapped, Session, mapped_column, sessionmaker

from rangecast.errors import InputError
from rangecast.server.database import Base, Entity, now

_TIME_TO_COMMIT = timedelta(hours=6)
Transact = Callable[[Callable[[Session], object]], object]


class Trash(Base):
    __tablename__ = "trash"
    folder: Mapped[UUID] = mapped_column(primary_key=True)
    due_at: Mapped[datetime]


class Stored(Entity):
    """A row that owns a folder, whose size counts towards its creator's quota."""

    __abstract__ = True
    folder: Mapped[UUID | None]
    size: Mapped[int] = mapped_column(default=0)
    created_by: Mapped[UUID | None] = mapped_column(sa.ForeignKey("users.id"), index=True)


@dataclass(frozen=True)
class Staged:
    folder: UUID
    size: int

    def give_to(self, db: Session, owner: Stored) -> None:
        owner.folder, owner.size = self.folder, self.size
        db.add(owner)
        db.execute(sa.delete(Trash).where(Trash.folder == self.folder))


def discard(db: Session, owner: Stored) -> None:
    """Delete a row. Its folder follows once the transaction has been committed."""
    if owner.folder:
        db.add(Trash(folder=owner.folder, due_at=now()))
    db.delete(owner)


class Storage:
    def __init__(self, root: Path, sessions: sessionmaker[Session]) -> None:
        self.root, self._sessions = root, sessions
        self.store, self.scratch_root = root / "store", root / "scratch"
        # Other users of the machine must not read the records.
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.store, self.scratch_root):
            folder.mkdir(mode=0o700, exist_ok=True)

    def path(self, owner: Stored, name: str) -> Path:
        if owner.folder is None:
            raise ValueError("This row has no files yet.")
        return self.store / owner.folder.hex / name

    @contextmanager
    def scratch(self, name: str | None = None) -> Iterator[Path]:
        folder = self.scratch_root / (name or f"request-{uuid4().hex}")
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def stage(self, finished: Path, transact: Transact | None = None) -> Staged:
        """Move a finished folder into the store, safe against a power cut."""
        files = list(finished.rglob("*"))
        staged = Staged(uuid4(), sum(file.stat().st_size for file in files if file.is_file()))
        for path in (*files, finished):
            _flush(path)
        trash = Trash(folder=staged.folder, due_at=now() + _TIME_TO_COMMIT)
        (transact or self._transact)(lambda db: db.merge(trash))
        finished.rename(self.store / staged.folder.hex)
        _flush(self.store)
        return staged

    @contextmanager
    def refusable(self) -> Iterator[list[Staged]]:
        """Folders put in the list go at once if the request is refused, and so cannot pile up."""
        staged: list[Staged] = []
        try:
            yield staged
        except InputError:
            for one in staged:
                shutil.rmtree(self.store / one.folder.hex, ignore_errors=True)
            raise

    def _transact(self, change: Callable[[Session], object]) -> None:
        with self._sessions.begin() as db:
            change(db)

    def removal_lock(self) -> FileLock:
        """Held while folders are removed, and by a backup to keep them from being removed."""
        return FileLock(self.root / "removal.lock")

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.root).free


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

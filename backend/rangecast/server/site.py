"""One installation: its settings, database, files and broker."""

from contextlib import AbstractContextManager
from functools import cached_property
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import sqlalchemy as sa
from sqlalchemy.orm import Session, sessionmaker

from rangecast.server import tables  # noqa: F401  (foreign keys need every table)
from rangecast.server.database import make_engine
from rangecast.server.migrations.runner import migrate
from rangecast.server.problems import Refusal
from rangecast.server.settings import ServerSettings
from rangecast.server.storage import Storage

if TYPE_CHECKING:
    from rangecast.server.jobs.broker import Broker


class Site:
    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.engine = make_engine(settings)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)
        self.storage = Storage(settings.data_dir, self._sessions)

    @classmethod
    def open(cls, settings: ServerSettings) -> "Site":
        """With the database brought up to date."""
        site = cls(settings)
        migrate(site.engine, settings.data_dir)
        return site

    def close(self) -> None:
        self.engine.dispose()

    def transaction(self) -> AbstractContextManager[Session]:
        """Keep it short, and within one thread: SQLite has one writer, and the pool is finite."""
        return self._sessions.begin()

    def require_ready(self) -> None:
        """Raise unless the database and the broker answer, and the data folder takes files."""
        try:
            with self.transaction() as db:
                db.execute(sa.select(1))
            with TemporaryFile(dir=self.storage.scratch_root, buffering=0) as file:
                file.write(b"ready")
        except sa.exc.DBAPIError:
            raise Refusal(503, "The database is not answering.") from None
        except OSError as error:
            raise Refusal(503, f"The data folder takes no files: {error.strerror}.") from None
        if not self.broker.answers():
            raise Refusal(503, "The broker is not answering, so no job can start.")

    @cached_property
    def broker(self) -> "Broker":
        from rangecast.server.jobs.broker import Broker

        return Broker(self.settings)

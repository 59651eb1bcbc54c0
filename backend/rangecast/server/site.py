"""One installation: its settings, database, files and broker."""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session, sessionmaker

from rangecast.server import tables  # noqa: F401  (foreign keys need every table)
from rangecast.server.database import make_engine
from rangecast.server.migrations.runner import migrate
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

    def transaction(self) -> AbstractContextManager[Session]:
        """Keep it short, and within one thread: SQLite has one writer, and the pool is finite."""
        return self._sessions.begin()

    @cached_property
    def broker(self) -> "Broker":
        from rangecast.server.jobs.broker import Broker

        return Broker(self.settings)

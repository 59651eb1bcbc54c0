"""Bringing a database up to date."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock

from rangecast.errors import InputError

_ADVISORY_LOCK = 0x52414E4745


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "rangecast.server:migrations")
    return config


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    try:
        command.upgrade(alembic_config(connection), revision)
    except CommandError:
        raise InputError(
            "These data were written by a newer Rangecast. Upgrade to open them."
        ) from None


def begin_migration(connection: sa.Connection) -> None:
    """Start one transaction that no other migration can run beside."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        return
    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    # SQLite alters a table by replacing it, which would set off the cascades.
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def migrate(engine: sa.Engine, data_dir: Path) -> None:
    try:
        # Two processes cannot switch a new SQLite file to WAL at once.
        with FileLock(data_dir / "migration.lock"), engine.begin() as connection:
            begin_migration(connection)
            upgrade(connection)
    except sa.exc.DBAPIError as error:
        raise InputError(
            f"The database cannot be used: {str(error.orig).splitlines()[0]}. Check "
            "RANGECAST_DATABASE_URL, and that the server runs and has the PostGIS extension."
        ) from None
    finally:
        engine.dispose()

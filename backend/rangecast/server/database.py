"""The engine, and what all tables have in common."""

from datetime import UTC, datetime
from typing import Any, ClassVar
from uuid import UUID, uuid4

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from rangecast.server.settings import ServerSettings

SQLITE_FILE = "rangecast.db"


def now() -> datetime:
    return datetime.now(UTC)


class Instant(sa.TypeDecorator[datetime]):
    """A UTC time on both databases; SQLite forgets the zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    # SQLite can only alter constraints that have names.
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        datetime: Instant,
        dict[str, Any]: sa.JSON(none_as_null=True),
        list[str]: sa.JSON(none_as_null=True),
        int: sa.BigInteger,
        float: sa.Double,
    }

    def fields(self) -> dict[str, Any]:
        return {column.key: getattr(self, column.key) for column in self.__table__.columns}


class Entity(Base):
    __abstract__ = True
    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4, sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(default=now, sort_order=-1)


def listed_by(*columns: str) -> sa.Index:
    """Finds the newest page of a list without sorting all of it."""
    return sa.Index(None, *columns, "created_at")


class Turnstile(Base):
    """One row. Updating it makes transactions take turns, on either database."""

    __tablename__ = "turnstile"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)


def take_turn(db: Session) -> None:
    """Wait for other check-then-write transactions, and hold them off until this one ends."""
    db.execute(sa.update(Turnstile).values(id=Turnstile.id))


def count(db: Session, query: sa.Select[*tuple[Any, ...]]) -> int:
    return db.scalar(sa.select(sa.func.count()).select_from(query.order_by(None).subquery())) or 0


def make_engine(settings: ServerSettings) -> sa.Engine:
    # Parameters hold names of species and people, which do not belong in logs.
    common = {"hide_parameters": True, "pool_size": 10, "max_overflow": 35}
    if settings.database_url:
        url = sa.make_url(settings.database_url).set(drivername="postgresql+psycopg")
        patience = {"connect_timeout": 5, "tcp_user_timeout": 30_000}
        return sa.create_engine(url, pool_pre_ping=True, connect_args=patience, **common)

    url = sa.URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
    engine = sa.create_engine(url, connect_args={"timeout": 30}, **common)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    return engine

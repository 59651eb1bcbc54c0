from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from rangecast.server.database import listed_by
from rangecast.server.storage import Stored


class Batch(Stored):
    """A run for each species of a file. The runs hold its files, and its status is theirs."""

    __tablename__ = "batches"
    __table_args__ = (listed_by("project_id"),)
    project_id: Mapped[UUID] = mapped_column(sa.ForeignKey("projects.id"))
    name: Mapped[str]

from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from rangecast.server.storage import Stored


class Batch(Stored):
    """A run for each species of a file. The runs hold its files, and its status is theirs."""

    __tablename__ = "batches"
    project_id: Mapped[UUID] = mapped_column(sa.ForeignKey("projects.id"), index=True)
    name: Mapped[str]

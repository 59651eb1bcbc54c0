from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from rangecast.server.database import listed_by
from rangecast.server.storage import Stored


class Dataset(Stored):
    """A file of records or shapes as it was uploaded, and how to read it."""

    __tablename__ = "datasets"
    __table_args__ = (listed_by("project_id"),)
    project_id: Mapped[UUID] = mapped_column(sa.ForeignKey("projects.id"))
    name: Mapped[str]
    options: Mapped[dict[str, Any]]
    info: Mapped[dict[str, Any]]

from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from rangecast.server.database import listed_by
from rangecast.server.jobs.tables import Job
from rangecast.server.storage import Stored


class Import(Stored):
    """What it makes belongs to the project; its job's payload says what to do."""

    __tablename__ = "imports"
    __table_args__ = (listed_by("project_id"),)
    project_id: Mapped[UUID] = mapped_column(sa.ForeignKey("projects.id"))
    job_id: Mapped[UUID] = mapped_column(sa.ForeignKey(Job.id), unique=True)
    title: Mapped[str]
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)
    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True, cascade="all")

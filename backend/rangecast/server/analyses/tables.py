from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from rangecast.server.database import listed_by
from rangecast.server.jobs.tables import Job
from rangecast.server.storage import Stored


class ImportedModel(Stored):
    """A `model.zip` that was fitted elsewhere."""

    __tablename__ = "models"
    project_id: Mapped[UUID] = mapped_column(sa.ForeignKey("projects.id"), index=True)
    name: Mapped[str]
    info: Mapped[dict[str, Any]]


class StoredAnalysis(Stored):
    """Of a run, an imported model or a batch. Its job's payload is what was asked."""

    __tablename__ = "analyses"
    __table_args__ = (listed_by("project_id"),)
    project_id: Mapped[UUID] = mapped_column(sa.ForeignKey("projects.id"))
    run_id: Mapped[UUID | None] = mapped_column(sa.ForeignKey("runs.id"), index=True)
    model_id: Mapped[UUID | None] = mapped_column(sa.ForeignKey("models.id"), index=True)
    batch_id: Mapped[UUID | None] = mapped_column(sa.ForeignKey("batches.id"), index=True)
    job_id: Mapped[UUID] = mapped_column(sa.ForeignKey(Job.id), unique=True)
    kind: Mapped[str]
    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True, cascade="all")

from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from rangecast.server.database import Base, listed_by
from rangecast.server.jobs.tables import Job
from rangecast.server.storage import Stored


class RunLayer(Base):
    __tablename__ = "run_layers"
    run_id: Mapped[UUID] = mapped_column(
        sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
    )
    layer_id: Mapped[UUID] = mapped_column(sa.ForeignKey("layers.id"), primary_key=True, index=True)
    name: Mapped[str]
    """As the run knows it, however the layer is renamed later."""


class RunDataset(Base):
    """A file that a run's spec names, besides its records."""

    __tablename__ = "run_datasets"
    run_id: Mapped[UUID] = mapped_column(
        sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
    )
    dataset_id: Mapped[UUID] = mapped_column(
        sa.ForeignKey("datasets.id"), primary_key=True, index=True
    )


class Run(Stored):
    __tablename__ = "runs"
    __table_args__ = (
        sa.UniqueConstraint("created_by", "idempotency_key"),
        listed_by("project_id", "batch_id"),
    )
    project_id: Mapped[UUID] = mapped_column(sa.ForeignKey("projects.id"))
    dataset_id: Mapped[UUID] = mapped_column(sa.ForeignKey("datasets.id"), index=True)
    job_id: Mapped[UUID] = mapped_column(sa.ForeignKey(Job.id), unique=True)
    batch_id: Mapped[UUID | None] = mapped_column(sa.ForeignKey("batches.id"), index=True)
    name: Mapped[str]
    spec: Mapped[dict[str, Any]]
    estimate: Mapped[dict[str, Any]]
    idempotency_key: Mapped[str | None]
    request_hash: Mapped[str]
    files: Mapped[list[str]] = mapped_column(default=list)
    auc: Mapped[float | None]
    range_km2: Mapped[float | None]
    figures: Mapped[dict[str, Any] | None]
    """In a batch: what its status table shows, which would otherwise read every summary."""
    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True, cascade="all")
    layers: Mapped[list[RunLayer]] = relationship(cascade="all, delete-orphan")
    others: Mapped[list[RunDataset]] = relationship(cascade="all, delete-orphan")

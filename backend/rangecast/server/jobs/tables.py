from datetime import datetime
from typing import Any, Literal
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from rangecast.server.database import Entity

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ACTIVE: tuple[Status, ...] = ("queued", "running")


class Job(Entity):
    __tablename__ = "jobs"
    kind: Mapped[str]
    user_id: Mapped[UUID] = mapped_column(sa.ForeignKey("users.id"), index=True)
    parent_claim: Mapped[UUID | None] = mapped_column(index=True)
    """For a part of a larger job: the attempt that needs it."""
    payload: Mapped[dict[str, Any]] = mapped_column(default=dict)
    long: Mapped[bool]
    in_batch: Mapped[bool] = mapped_column(default=False)
    """One of many species, which wait for their user's other jobs."""
    status: Mapped[Status] = mapped_column(sa.String, default="queued", index=True)
    stage: Mapped[str] = mapped_column(default="")
    progress: Mapped[float] = mapped_column(default=0)
    error: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    claim: Mapped[UUID | None]
    """New with each attempt. Only its holder may report progress or publish."""
    worker: Mapped[str | None]
    heartbeats: Mapped[int] = mapped_column(default=0)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

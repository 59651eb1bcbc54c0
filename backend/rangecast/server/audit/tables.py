from uuid import UUID

from sqlalchemy.orm import Mapped, mapped_column

from rangecast.server.database import Entity


class AuditEvent(Entity):
    """It refers to no other table, so that it outlives what it tells of."""

    __tablename__ = "audit_events"
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    subject_id: Mapped[UUID | None]
    project_id: Mapped[UUID | None] = mapped_column(index=True)
    address: Mapped[str | None]

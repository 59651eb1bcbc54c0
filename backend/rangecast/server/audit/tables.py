from uuid import UUID

from sqlalchemy.orm import Mapped

from rangecast.server.database import Entity, listed_by


class AuditEvent(Entity):
    """It refers to no other table, so that it outlives what it tells of."""

    __tablename__ = "audit_events"
    __table_args__ = (listed_by("project_id"), listed_by())
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    subject_id: Mapped[UUID | None]
    project_id: Mapped[UUID | None]
    address: Mapped[str | None]

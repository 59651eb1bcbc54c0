from uuid import UUID

from sqlalchemy.orm import Session

from rangecast.server.access import Access
from rangecast.server.audit.tables import AuditEvent


def record(
    db: Session, access: Access, action: str, subject: str, subject_id: UUID | None = None
) -> None:
    """Log an act in the transaction that carries it out. `subject` must hold no locations."""
    caller = access.caller
    db.add(
        AuditEvent(
            actor=caller.name,
            address=caller.address,
            action=action,
            subject=subject,
            subject_id=subject_id,
            project_id=access.project_id,
        )
    )

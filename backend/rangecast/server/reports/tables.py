from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from rangecast.server.database import Base


class StoredAnswers(Base):
    """What a run's authors have added to its ODMAP protocol."""

    __tablename__ = "odmap_answers"
    run_id: Mapped[UUID] = mapped_column(
        sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
    )
    answers: Mapped[dict[str, Any]]

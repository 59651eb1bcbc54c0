from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from rangecast.server.accounts.tables import User
from rangecast.server.database import Entity


class StoredReview(Entity):
    __tablename__ = "reviews"
    run_id: Mapped[UUID] = mapped_column(sa.ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    created_by: Mapped[UUID] = mapped_column(sa.ForeignKey(User.id))
    verdicts: Mapped[dict[str, Any]]
    comment: Mapped[str]
    author: Mapped[User] = relationship(lazy="joined", innerjoin=True)

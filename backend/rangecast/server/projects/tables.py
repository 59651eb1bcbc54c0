from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from rangecast.server.accounts.tables import User
from rangecast.server.database import Base, Entity

Role = Literal["owner", "editor", "viewer"]
RESTORABLE_FOR = timedelta(days=30)


class Project(Entity):
    __tablename__ = "projects"
    name: Mapped[str]
    sensitive: Mapped[bool] = mapped_column(default=False)
    deleted_at: Mapped[datetime | None]


class Member(Base):
    __tablename__ = "members"
    project_id: Mapped[UUID] = mapped_column(
        sa.ForeignKey(Project.id, ondelete="CASCADE"), primary_key=True
    )
    user_id: Mapped[UUID] = mapped_column(sa.ForeignKey(User.id), primary_key=True, index=True)
    role: Mapped[Role] = mapped_column(sa.String)
    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)
    project: Mapped[Project] = relationship(lazy="joined", innerjoin=True)

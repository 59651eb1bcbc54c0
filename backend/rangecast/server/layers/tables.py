from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from rangecast.geo.crs import Bounds
from rangecast.server.geometry import Footprint
from rangecast.server.storage import Stored


class StoredLayer(Stored):
    """One band as a Cloud Optimized GeoTIFF. Without a project, it is in the lab's library."""

    __tablename__ = "layers"
    __table_args__ = (sa.Index("ix_layers_footprint", "footprint", postgresql_using="gist"),)
    project_id: Mapped[UUID | None] = mapped_column(sa.ForeignKey("projects.id"), index=True)
    name: Mapped[str]
    scenario: Mapped[str | None]
    """None for the present. Names are unique within a project's scenario."""
    origin: Mapped[str]
    info: Mapped[dict[str, Any]]
    footprint: Mapped[Bounds | None] = mapped_column(Footprint)

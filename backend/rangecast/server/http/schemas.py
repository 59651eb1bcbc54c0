"""Building blocks of requests and replies."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar
from uuid import UUID

import sqlalchemy as sa
from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy.orm import Session

from rangecast.server.database import count

Item = TypeVar("Item")

Label = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$"
    ),
]
Days = Annotated[float, Field(gt=0, le=3650)]


def example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class EntityRead(Reply):
    id: UUID
    created_at: datetime


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    limit: int
    offset: int


class PageParams:
    def __init__(
        self,
        limit: Annotated[int, Query(ge=1, le=1000, description="Items per page.")] = 100,
        offset: Annotated[int, Query(ge=0, le=10**9, description="Items to skip.")] = 0,
    ) -> None:
        self.limit, self.offset = limit, offset

    def of(self, db: Session, query: sa.Select[Any], show: Callable[[Any], Item]) -> Page[Item]:
        return self.together(db, query, lambda rows: [show(row) for row in rows])

    def together(
        self, db: Session, query: sa.Select[Any], show: Callable[[Sequence[Any]], list[Item]]
    ) -> Page[Item]:
        """For rows that need a further query, which `show` can then make once."""
        items = show(db.scalars(query.limit(self.limit).offset(self.offset)).all())
        return Page(items=items, total=count(db, query), limit=self.limit, offset=self.offset)


Paging = Annotated[PageParams, Depends()]


# For a route that queues a job.
ACCEPTED: dict[str, Any] = {
    "status_code": 202,
    "responses": {202: {"headers": {"Location": {"schema": {"type": "string"}}}}},
}

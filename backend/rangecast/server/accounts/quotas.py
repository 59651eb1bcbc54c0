"""How much each user stores, and whether there is room for more."""

from collections import Counter
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.server.accounts.tables import User
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.jobs.tables import ACTIVE, Job
from rangecast.server.problems import Refusal
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.server.tables import STORED

GB = 10**9


def usage(db: Session, user_id: UUID | None = None) -> Counter[UUID | None]:
    """Bytes by creator. A job that has not ended counts with its estimate."""
    used: Counter[UUID | None] = Counter()
    for table in STORED:
        query = sa.select(table.created_by, sa.func.sum(table.size)).group_by(table.created_by)
        if table in (Run, StoredAnalysis):
            query = query.join(Job).where(Job.status.in_([*ACTIVE, "succeeded"]))
        if user_id:
            query = query.where(table.created_by == user_id)
        used.update({creator: int(size) for creator, size in db.execute(query)})
    return used


def quota_bytes(site: Site, user: User) -> int:
    return int((user.quota_gb or site.settings.quota_gb) * GB)


def require_room(site: Site, db: Session, user: User, size: int) -> int:
    """Raise unless `size` fits the quota, and return how much would."""
    used, quota = usage(db, user.id)[user.id], quota_bytes(site, user)
    if used + size > quota:
        raise Refusal(
            413,
            f"This needs {size / GB:.3g} GB, and you use {used / GB:.3g} of your {quota / GB:.3g} "
            "GB. Delete runs or layers, erase deleted projects, or ask an administrator for more.",
        )
    return quota - used


def require_disk(site: Site, size: int) -> None:
    if size > (free := site.storage.free_bytes()):
        raise Refusal(
            507,
            f"The server's disk is full: this needs {size / GB:.3g} GB, and {free / GB:.3g} GB is "
            "free. Ask an administrator to make room.",
        )

"""Health, the queue, the disk and metrics."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, get_args
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from pydantic import Field

from rangecast import __version__
from rangecast.server.accounts import quotas
from rangecast.server.accounts.tables import User
from rangecast.server.audit import service as audit
from rangecast.server.database import now
from rangecast.server.http.dependencies import Administrator, Monitor, ThisSite
from rangecast.server.http.schemas import EntityRead, Page, Paging, Reply
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import ACTIVE, Job, Status
from rangecast.server.problems import not_found
from rangecast.server.site import Site

router = APIRouter(prefix="/admin", tags=["Administration"])
probes = APIRouter(tags=["Operation"])

_JOBS = Gauge("rangecast_jobs", "Jobs by status.", ["status"])
_WAIT = Gauge("rangecast_oldest_queued_seconds", "How long the oldest queued job has waited.")
_DISK = Gauge("rangecast_disk_bytes", "The data folder's disk.", ["part"])


class Health(Reply):
    status: Literal["ok"] = "ok"


class ServerStatus(Reply):
    version: str
    database: str
    broker: str
    broker_answers: bool
    jobs: dict[Status, int]
    oldest_queued_seconds: float
    stored_bytes: int
    library_bytes: int
    disk_free_bytes: int
    disk_total_bytes: int


class JobRead(EntityRead):
    """No project or species is named: projects are private to administrators too."""

    kind: str
    username: str
    status: Status
    progress: float
    long: bool = Field(description="Long jobs leave each worker a slot for short ones.")
    attempts: int
    worker: str | None
    started_at: datetime | None


class Metrics(Response):
    media_type = CONTENT_TYPE_LATEST


def _status(site: Site) -> ServerStatus:
    with site.transaction() as db:
        counts = db.execute(sa.select(Job.status, sa.func.count()).group_by(Job.status)).all()
        oldest = db.scalar(sa.select(sa.func.min(Job.created_at)).where(Job.status == "queued"))
        used = quotas.usage(db)
    disk = shutil.disk_usage(site.storage.root)
    return ServerStatus(
        version=__version__,
        database="PostGIS" if site.settings.database_url else "SQLite",
        broker="Redis" if site.settings.broker_url else "Files",
        broker_answers=site.broker.answers(),
        jobs=dict.fromkeys(get_args(Status), 0) | {row[0]: row[1] for row in counts},
        oldest_queued_seconds=(now() - oldest).total_seconds() if oldest else 0,
        stored_bytes=used.total(),
        library_bytes=used[None],
        disk_free_bytes=disk.free,
        disk_total_bytes=disk.total,
    )


@probes.get("/healthz")
async def check_health() -> Health:
    """The process is alive."""
    return Health()


@probes.get("/readyz")
def check_readiness(site: ThisSite) -> Health:
    """The database and the broker answer, and the data folder takes files. Otherwise 503."""
    site.require_ready()
    return Health()


@probes.get("/metrics", response_class=Metrics)
def get_metrics(site: ThisSite, _: Monitor) -> Metrics:
    """Prometheus metrics. Scrape them with an administrator's read-only token."""
    status = _status(site)
    for name, number in status.jobs.items():
        _JOBS.labels(name).set(number)
    _WAIT.set(status.oldest_queued_seconds)
    for part in ("stored", "disk_free", "disk_total"):
        _DISK.labels(part.removeprefix("disk_")).set(getattr(status, f"{part}_bytes"))
    return Metrics(generate_latest())


@router.get("/status")
def get_status(site: ThisSite, _: Monitor) -> ServerStatus:
    """The queue and the disk at a glance."""
    return _status(site)


@router.get("/jobs")
def list_jobs(site: ThisSite, _: Monitor, paging: Paging) -> Page[JobRead]:
    """The jobs that are running, then those that wait."""
    active = sa.select(Job).where(Job.status.in_(ACTIVE))
    with site.transaction() as db:

        def show(jobs: Sequence[Job]) -> list[JobRead]:
            users = sa.select(User).where(User.id.in_({job.user_id for job in jobs}))
            names = {user.id: user.username for user in db.scalars(users)}
            return [JobRead(**job.fields(), username=names[job.user_id]) for job in jobs]

        return paging.together(db, active.order_by(Job.status.desc(), Job.created_at), show)


@router.post("/jobs/{job_id}/cancel", status_code=204)
def cancel_job(site: ThisSite, access: Administrator, job_id: UUID) -> None:
    """Stop anyone's run. The parts of its map stop with it."""
    with site.transaction() as db:
        if not queue.cancel(db, sa.and_(Job.id == job_id, Job.parent_claim.is_(None))):
            raise not_found("run in the queue")
        audit.record(db, access, "job.cancel", "a run", job_id)

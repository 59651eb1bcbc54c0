"""A job's changes of state. Each is one conditional update, so only one of two rivals wins."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.server.database import now, take_turn
from rangecast.server.jobs.tables import ACTIVE, Job, Status

Condition = sa.ColumnElement[bool]
_NEVER = datetime.min.replace(tzinfo=UTC)
_BACK_IN_QUEUE = {"status": "queued", "claim": None, "worker": None, "progress": 0}


def _update(db: Session, *conditions: Condition, **values: Any) -> bool:
    changed = db.scalars(sa.update(Job).where(*conditions).values(**values).returning(Job.id))
    return bool(changed.all())


def _still_held(job: Job) -> Condition:
    return sa.and_(Job.id == job.id, Job.claim == job.claim, Job.status == "running")


def claim_next(db: Session, worker: str, long_slots: int) -> Job | None:
    """Take the oldest job of the user who has the fewest running, and has waited longest.

    Long jobs may fill only `long_slots` of a worker, which keeps the rest for short ones. A user's
    batches wait for their other jobs.
    """
    take_turn(db)
    running = db.execute(
        sa.select(Job.user_id, Job.worker, Job.long).filter_by(status="running")
    ).all()
    eligible = [Job.status == "queued"]
    if sum(row.long and row.worker == worker for row in running) >= long_slots:
        eligible.append(~Job.long)
    oldest = sa.select(Job.user_id, sa.func.min(Job.created_at)).where(*eligible)
    waiting_since = {user: since for user, since in db.execute(oldest.group_by(Job.user_id))}  # noqa: C416
    if not waiting_since:
        return None
    latest = sa.select(Job.user_id, sa.func.max(Job.started_at)).where(
        Job.user_id.in_(waiting_since)
    )
    served = {user: start or _NEVER for user, start in db.execute(latest.group_by(Job.user_id))}
    busy = Counter(row.user_id for row in running)
    user = min(waiting_since, key=lambda user: (busy[user], served[user], waiting_since[user]))

    theirs = sa.select(Job.id).where(*eligible, Job.user_id == user)
    first = theirs.order_by(Job.in_batch, Job.created_at).limit(1)
    claim = sa.update(Job).where(Job.id == first.scalar_subquery(), Job.status == "queued")
    started = claim.values(
        status="running",
        claim=uuid4(),
        worker=worker,
        attempts=Job.attempts + 1,
        started_at=now(),
        stage="Starting",
    )
    return db.scalar(started.returning(Job))


def heartbeat(db: Session, job: Job, stage: str, progress: float) -> bool:
    """False once the job has been cancelled, or given to another worker."""
    return _update(
        db, _still_held(job), heartbeats=Job.heartbeats + 1, stage=stage, progress=progress
    )


def finish(db: Session, job: Job, status: Status, error: str | None = None) -> bool:
    """False if the claim was lost, in which case nothing may be published."""
    done = {"progress": 1} if status == "succeeded" else {}
    return _update(
        db, _still_held(job), status=status, error=error, stage="", finished_at=now(), **done
    )


def cancel(db: Session, which: Condition) -> bool:
    active = Job.status.in_(ACTIVE)
    return _update(db, which, active, status="cancelled", stage="", finished_at=now())


def release(db: Session, worker: str) -> None:
    """Hand back the jobs of a worker that is told to stop. That is no fault of theirs."""
    mine = Job.worker == worker, Job.status == "running"
    _update(db, *mine, attempts=Job.attempts - 1, stage="", **_BACK_IN_QUEUE)


def take_back(db: Session, job: Job, max_attempts: int) -> None:
    """Deal with a job whose worker has fallen silent."""
    if job.attempts < max_attempts:
        _update(db, _still_held(job), stage="Its worker was lost; starting again", **_BACK_IN_QUEUE)
        return
    reason = (
        f"The worker stopped {job.attempts} times while running this job, most likely for lack of "
        "memory. Use fewer records or layers, or ask an administrator to look at the worker's log."
    )
    finish(db, job, "failed", reason)

"""One attempt at a job: heartbeats while it runs, and an outcome recorded at most once."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from uuid import UUID

import tenacity
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.orm import Session

from rangecast.errors import InputError, is_disk_full
from rangecast.progress import Progress
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import Job
from rangecast.server.site import Site

Result = TypeVar("Result")

HEARTBEAT_SECONDS = 0.3
# How long a cancelled job may stay inside one library call before its process is ended.
GRACE_SECONDS = 3
DATABASE_PATIENCE_SECONDS = 300

logger = logging.getLogger(__name__)


class ClaimLost(Exception):
    """The job was cancelled, or given to another worker."""


def scratch_name(claim: UUID | None) -> str:
    return f"job-{claim}"


@tenacity.retry(
    retry=tenacity.retry_if_exception(
        lambda error: isinstance(error, OperationalError) and not is_disk_full(error)
    ),
    stop=tenacity.stop_after_delay(DATABASE_PATIENCE_SECONDS),
    wait=tenacity.wait_fixed(0.5),
    reraise=True,
)
def patiently(site: Site, change: Callable[[Session], Result]) -> Result:
    """Run a transaction, waiting out a restart of the database so that the work is not lost."""
    with site.transaction() as db:
        return change(db)


@dataclass(frozen=True)
class Attempt:
    site: Site
    job: Job
    folder: Path
    progress: Progress


# Does the work, and returns what to write in the transaction that marks the job as done.
Publish = Callable[[Session], None]
Handler = Callable[[Attempt], Publish]


class _Pulse(threading.Thread):
    def __init__(self, site: Site, job: Job) -> None:
        super().__init__(daemon=True)
        self._site, self._job = site, job
        self._latest, self._lost = (job.stage, 0.0), False
        self.ended = threading.Event()

    def report(self, stage: str, done: float) -> None:
        if self._lost:
            raise ClaimLost
        self._latest = stage, max(done, self._latest[1])

    def run(self) -> None:
        while not self._lost and not self.ended.wait(HEARTBEAT_SECONDS):
            with suppress(DBAPIError), self._site.transaction() as db:
                self._lost = not queue.heartbeat(db, self._job, *self._latest)
        if not self.ended.wait(GRACE_SECONDS):
            # The pool starts a new process, and the caretaker removes the scratch folder.
            os._exit(1)


def attempt(site: Site, job: Job, handler: Handler) -> None:
    pulse = _Pulse(site, job)
    pulse.start()
    details = {"job": str(job.id), "kind": job.kind, "attempt": job.attempts}
    logger.info("job started", extra=details)
    try:
        with site.storage.scratch(scratch_name(job.claim)) as folder:
            publish = handler(Attempt(site, job, folder, Progress(pulse.report)))
            patiently(site, lambda db: publish(db) if queue.finish(db, job, "succeeded") else None)
        logger.info("job finished", extra=details)
    except ClaimLost:
        logger.info("job stopped", extra=details)
    except Exception as error:
        # The scratch folder has gone by now, which on a full disk makes room to say so.
        reason = _reason(error)
        if patiently(site, lambda db: queue.finish(db, job, "failed", reason)):
            trace = not isinstance(error, InputError)
            logger.error("job failed", extra=details, exc_info=trace)
    finally:
        pulse.ended.set()


def _reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if is_disk_full(error):
        return "The server's disk is full. Ask an administrator to make room, then run it again."
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Use fewer records or layers."
    if isinstance(error, OSError):
        return (
            "The worker could not read or write its files. Ask an administrator to check the disk."
        )
    return "The run failed because of a fault in Rangecast. The worker's log has the details."

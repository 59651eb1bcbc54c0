"""What the API does once a second: rescue jobs, wake workers, and clear up.

Every step is safe to repeat, and to run from several API processes at once.
"""

import logging
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import sqlalchemy as sa
from filelock import Timeout
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import aliased

from rangecast.server.access import Access, Caller
from rangecast.server.accounts.passwords import WINDOW
from rangecast.server.accounts.tables import Credential, Purpose, SignInAttempt
from rangecast.server.database import count, now, take_turn
from rangecast.server.jobs import queue
from rangecast.server.jobs.attempt import scratch_name
from rangecast.server.jobs.embedded import EmbeddedWorker
from rangecast.server.jobs.tables import Job
from rangecast.server.projects.service import erase_project
from rangecast.server.projects.tables import RESTORABLE_FOR, Project
from rangecast.server.site import Site
from rangecast.server.storage import Trash

ABANDONED_AFTER_SECONDS = 6 * 3600
_SLOW_CHORES_EVERY = 600

logger = logging.getLogger(__name__)


class Caretaker(threading.Thread):
    def __init__(self, site: Site) -> None:
        super().__init__(daemon=True)
        self._site, self._stopping = site, threading.Event()
        self._worker = None if site.settings.broker_url else EmbeddedWorker(site.settings)
        # Timed by this process's clock, so that hosts' clocks need not agree.
        self._heard: dict[tuple[UUID | None, int], float] = {}

    def run(self) -> None:
        tick = 0
        while True:
            chores = [self._worker.keep_running] if self._worker else []
            chores += [self.remove_scratch, self.empty_trash, self.rescue_jobs]
            for chore in chores + [self.expire] * (tick % _SLOW_CHORES_EVERY == 0):
                try:
                    chore()
                except DBAPIError:
                    # Workers could not be heard either, so their silence starts afresh.
                    self._heard.clear()
                except Exception:
                    logger.exception("A chore failed")
            tick += 1
            if self._stopping.wait(1):
                return

    def stop(self) -> None:
        self._stopping.set()
        self.join(10)
        if self._worker:
            self._worker.stop()

    def rescue_jobs(self) -> None:
        settings, moment = self._site.settings, time.monotonic()
        with self._site.transaction() as db:
            running = db.scalars(sa.select(Job).filter_by(status="running")).all()
            signs = {(job.claim, job.heartbeats): job for job in running}
            self._heard = {sign: self._heard.get(sign, moment) for sign in signs}
            for sign, job in signs.items():
                if moment - self._heard[sign] >= settings.silence_seconds:
                    logger.warning("A worker fell silent", extra={"job": str(job.id)})
                    queue.take_back(db, job, settings.max_attempts)
            parent = aliased(Job)
            live = sa.exists().where(parent.claim == Job.parent_claim, parent.status == "running")
            orphaned = Job.parent_claim.is_not(None), ~live
            if count(db, sa.select(Job.id).where(*orphaned)):
                db.execute(sa.delete(Job).where(*orphaned))
            waiting = count(db, sa.select(Job.id).filter_by(status="queued"))
        if waiting:
            self._site.broker.wake(min(waiting, 4), unless_waiting=True)

    def remove_scratch(self) -> None:
        # Listed before the claims are read, so that a job starting in between is not seen.
        folders = [path for path in self._site.storage.scratch_root.iterdir() if path.is_dir()]
        if not folders:
            return
        with self._site.transaction() as db:
            claims = db.scalars(sa.select(Job.claim).filter_by(status="running"))
            live = {scratch_name(claim) for claim in claims}
        for folder in folders:
            if folder.name not in live and (folder.name.startswith("job-") or _abandoned(folder)):
                shutil.rmtree(folder, ignore_errors=True)

    def empty_trash(self) -> None:
        storage = self._site.storage
        with self._site.transaction() as db:
            due = db.scalars(sa.select(Trash.folder).where(Trash.due_at <= now()).limit(200)).all()
        if not due:
            return
        with suppress(Timeout), storage.removal_lock().acquire(blocking=False):
            for folder in due:
                with suppress(FileNotFoundError):
                    shutil.rmtree(storage.store / folder.hex)
            with self._site.transaction() as db:
                db.execute(sa.delete(Trash).where(Trash.folder.in_(due)))

    def expire(self) -> None:
        with self._site.transaction() as db:
            take_turn(db)
            overdue = sa.select(Project).where(Project.deleted_at < now() - RESTORABLE_FOR)
            for project in db.scalars(overdue).all():
                erase_project(db, Access(Caller("the server"), project), project)
            # Expired tokens stay listed, so that their owners can see why a script stopped.
            spent = Credential.expires_at < now(), Credential.purpose != Purpose.TOKEN
            db.execute(sa.delete(Credential).where(*spent))
            db.execute(sa.delete(SignInAttempt).where(SignInAttempt.created_at < now() - WINDOW))


def _abandoned(folder: Path) -> bool:
    try:
        touched = max(path.stat().st_mtime for path in (folder, *folder.rglob("*")))
    except FileNotFoundError:
        return False
    return time.time() - touched > ABANDONED_AFTER_SECONDS

"""A worker: a Celery pool whose processes each take the next job from the database."""

import gc
import os
import secrets
import signal
import socket
import threading
import warnings
from contextlib import suppress
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from sqlalchemy.exc import DBAPIError

from rangecast.parallel import usable_cores
from rangecast.server.analyses import tasks as analyses
from rangecast.server.answers import tasks as answers
from rangecast.server.batches import tasks as batches
from rangecast.server.exports import tasks as exports
from rangecast.server.fieldwork import tasks as fieldwork
from rangecast.server.imports import tasks as imports
from rangecast.server.jobs import queue
from rangecast.server.jobs.attempt import Handler, attempt
from rangecast.server.jobs.broker import TASK
from rangecast.server.logs import configure_logs
from rangecast.server.reports import tasks as reports
from rangecast.server.runs import map_parts, tasks
from rangecast.server.site import Site
from rangecast.server.zones import tasks as zones
from rangecast.workflow.warming import import_xgboost, warm_up

HANDLERS: dict[str, Handler] = {
    tasks.KIND: tasks.execute,
    map_parts.KIND: map_parts.execute,
    analyses.KIND: analyses.execute,
    **imports.HANDLERS,
    **exports.HANDLERS,
    **reports.HANDLERS,
    **fieldwork.HANDLERS,
    **batches.HANDLERS,
    **zones.HANDLERS,
    **answers.HANDLERS,
}


def run_worker(site: Site, *, until_stdin_closes: bool = False) -> None:
    slots = site.settings.worker_slots
    name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"

    def work() -> None:
        # Without a database there is nothing to do; the caretaker wakes workers once it is back.
        with suppress(DBAPIError):
            with site.transaction() as db:
                job = queue.claim_next(db, name, long_slots=slots - 1)
            if job:
                attempt(site, job, HANDLERS[job.kind])
                site.broker.wake()
                gc.collect()

    def hand_back_jobs(**_: Any) -> None:
        with suppress(DBAPIError), site.transaction() as db:
            queue.release(db, name)
        site.engine.dispose()

    def end_with_parent() -> None:
        # The pipe closes however the parent ends, even by SIGKILL.
        os.read(0, 1)
        hand_back_jobs()
        os.killpg(os.getpid(), signal.SIGKILL)

    if until_stdin_closes:
        threading.Thread(target=end_with_parent, daemon=True).start()
    # It is about pickled messages, and these carry nothing at all.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    site.broker.celery.task(name=TASK)(work)
    signals.worker_shutting_down.connect(hand_back_jobs, weak=False)
    signals.setup_logging.connect(lambda **_: configure_logs(site.settings), weak=False)
    # Once, before the pool forks, so that no job waits for imports or compilation.
    # XGBoost fails to load without OpenMP, which must fail only the jobs that need it.
    with suppress(ValueError):
        import_xgboost()
    warm_up(usable_cores())
    gc.freeze()
    # Tiles and pages on the same machine come first.
    os.nice(10)
    worker = site.broker.celery.Worker(
        hostname=name,
        concurrency=slots,
        pool_cls="prefork",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        redirect_stdouts=False,
    )
    worker.start()
    raise SystemExit(worker.exitcode)

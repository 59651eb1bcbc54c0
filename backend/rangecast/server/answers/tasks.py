"""A chain of jobs: inputs, run, zones, report. Each queues the next as it publishes."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.intake.services.catalogue import COLLECTIONS
from rangecast.server.access import Access
from rangecast.server.accounts.quotas import require_disk
from rangecast.server.accounts.tables import User
from rangecast.server.analyses.submission import Order, add_analysis
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.answers.schemas import AnswerCreate
from rangecast.server.datasets import service as datasets
from rangecast.server.imports import tasks as imports
from rangecast.server.imports.schemas import LayersJob, RecordsJob
from rangecast.server.imports.tasks import Publish
from rangecast.server.jobs import queue
from rangecast.server.jobs.attempt import Attempt, ClaimLost, Handler, patiently
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.service import as_layer
from rangecast.server.reports.service import ReportRequest, report_order
from rangecast.server.runs import submission
from rangecast.server.runs import tasks as runs
from rangecast.server.runs.tables import Run
from rangecast.server.zones import tasks as zones
from rangecast.server.zones.schemas import ZonesCreate
from rangecast.server.zones.service import zones_order
from rangecast.workflow.fetching import box_around, geography_of, offer_layers, require_covered

PREPARE, RUN, ZONES = "prepare an answer", "run for an answer", "zones for an answer"


def _prepare(attempt: Attempt) -> Publish:
    site, asked = attempt.site, AnswerCreate(**attempt.job.payload)
    row = patiently(site, lambda db: imports.import_of(attempt, db))
    access, _ = patiently(site, lambda db: imports.editor_of(db, row.project_id, attempt.job))
    kept = row.result

    def part(start: float, end: float) -> Attempt:
        return replace(attempt, progress=attempt.progress.part(start, end))

    if asked.species and "dataset_id" not in kept:
        box = box_around(asked.spec.area.training, datasets.geography(site, row.project_id))
        records = RecordsJob(**asked.species.model_dump(), bounds=box)
        kept = _keep(attempt, imports.getting_records(part(0, 0.3), records))
    if asked.species:
        asked = asked.model_copy(update={"dataset_id": UUID(kept["dataset_id"])})
    if "layer_ids" not in kept and (wanted := _layers_wanted(attempt, access, asked)):
        kept = _keep(attempt, imports.getting_layers(part(0.3, 0.9), wanted))
    if "layer_ids" in kept:
        asked = asked.model_copy(update={"layer_ids": [UUID(one) for one in kept["layer_ids"]]})

    attempt.progress.part(0.9, 1, "Checking the records and layers")(0)
    checked = submission.check(site, access, asked)
    require_disk(site, checked.estimate.disk_bytes)
    then = ZonesCreate(dataset_id=asked.zones_id).model_dump(mode="json")

    def add(db: Session, access: Access, user: User) -> dict[str, Any]:
        run = submission.add_run(site, db, access, user, checked, asked.name)
        run.job.kind, run.job.payload = RUN, then
        return {"run_id": str(run.id)}

    return imports.publishing(attempt, add)


def _keep(attempt: Attempt, publish: Publish) -> dict[str, Any]:
    """Publishes at once, so that neither a later failure nor a second attempt fetches it again."""

    def commit(db: Session) -> dict[str, Any]:
        if not queue.heartbeat(db, attempt.job, "Storing", attempt.progress.start):
            raise ClaimLost
        publish(db)
        return imports.import_of(attempt, db).result

    return patiently(attempt.site, commit)


def _layers_wanted(attempt: Attempt, access: Access, asked: AnswerCreate) -> LayersJob | None:
    site = attempt.site
    found = submission.resolve(site, access, asked)
    published = tuple(f"{one.label} ({one.citation})" for one in COLLECTIONS.values())
    if cut := [as_layer(site, one) for one in found.layers if one.origin.startswith(published)]:
        require_covered(found.spec.area, datasets.geography(site, found.dataset.project_id), cut)
    if found.layers or not found.dataset.info["x_column"]:
        return None
    offer = offer_layers(found.spec, geography_of(found.inputs, found.spec))
    require_disk(site, 10 * offer.cells * len(offer.order.names))
    return LayersJob(order=offer.order, bounds=offer.bounds)


def _follow(attempt: Attempt, db: Session, run: Run, order: Order) -> None:
    # What has been worked out stands, even if its user has lost the right or the room for more.
    with suppress(InputError):
        add_analysis(
            attempt.site, db, *imports.editor_of(db, run.project_id, attempt.job), run, order
        )


def _run(attempt: Attempt) -> Publish:
    publish_run, asked = runs.execute(attempt), ZonesCreate(**attempt.job.payload)

    def publish(db: Session) -> None:
        publish_run(db)
        run = db.scalars(sa.select(Run).join(Run.job).where(Job.id == attempt.job.id)).one()
        try:
            order = replace(zones_order(attempt.site, db, run, asked), handler=ZONES)
        except InputError:
            order = report_order(ReportRequest(), analyses=0)
        _follow(attempt, db, run, order)

    return publish


def _zones(attempt: Attempt) -> Publish:
    def report(db: Session) -> None:
        query = sa.select(Run).join(StoredAnalysis).where(StoredAnalysis.job_id == attempt.job.id)
        if run := db.scalar(query):
            _follow(attempt, db, run, report_order(ReportRequest(), analyses=1))

    try:
        publish_zones = zones.execute(attempt)
    except InputError:
        patiently(attempt.site, report)
        raise

    def publish(db: Session) -> None:
        publish_zones(db)
        report(db)

    return publish


HANDLERS: dict[str, Handler] = {PREPARE: _prepare, RUN: _run, ZONES: _zones}

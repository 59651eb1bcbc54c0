"""A chain of jobs: inputs, run, zones, report. Each queues the next as it publishes."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.intake.services.layers import COMFORTABLE_CELLS
from rangecast.server.access import Access
from rangecast.server.accounts.quotas import require_disk
from rangecast.server.accounts.tables import User
from rangecast.server.analyses.submission import Order, add_analysis
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.answers.coverage import order_again, set_aside
from rangecast.server.answers.schemas import AnswerCreate
from rangecast.server.database import take_turn
from rangecast.server.datasets import service as datasets
from rangecast.server.imports import tasks as imports
from rangecast.server.imports.schemas import LayersJob, RecordsJob
from rangecast.server.jobs import queue
from rangecast.server.jobs.attempt import Attempt, ClaimLost, Handler, Publish, patiently
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.service import usable_layers
from rangecast.server.reports.service import ReportRequest, report_order
from rangecast.server.runs import submission
from rangecast.server.runs import tasks as runs
from rangecast.server.runs.tables import Run
from rangecast.server.zones import tasks as zones
from rangecast.server.zones.schemas import ZonesCreate
from rangecast.server.zones.service import zones_order
from rangecast.workflow.layers.fetching import box_around, chosen_extent, geography_of, offer_layers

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
        publish, names = imports.getting_layers(part(0.3, 0.9), wanted), wanted.order.names

        def in_place_of_earlier(db: Session) -> None:
            take_turn(db)
            set_aside(db, access.the_project.id, names)
            publish(db)

        kept = _keep(attempt, in_place_of_earlier)
    if "layer_ids" in kept and asked.layer_ids is not None:
        fetched, given = [UUID(one) for one in kept["layer_ids"]], asked.layer_ids
        ids = patiently(site, lambda db: _with_fetched(db, row.project_id, given, fetched))
        asked = asked.model_copy(update={"layer_ids": ids})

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
    geography = datasets.geography(site, found.dataset.project_id)
    again = order_again(chosen_extent(found.spec.area, geography), found.layers)
    if (found.layers and not again) or not found.dataset.info["x_column"]:
        return None
    around = geography_of(found.inputs, found.spec)
    offer = offer_layers(found.spec, around, again)
    if again and offer.cells > COMFORTABLE_CELLS:
        offer = offer_layers(found.spec, around, again.model_copy(update={"resolution": None}))
    require_disk(site, 10 * offer.cells * len(offer.order.names))
    return LayersJob(order=offer.order, bounds=offer.bounds)


def _with_fetched(
    db: Session, project_id: UUID, given: list[UUID], fetched: list[UUID]
) -> list[UUID]:
    names = {one.name for one in usable_layers(db, project_id, fetched)}
    others = [one.id for one in usable_layers(db, project_id, given) if one.name not in names]
    return others + fetched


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

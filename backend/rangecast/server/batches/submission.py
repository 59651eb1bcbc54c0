"""Queueing a run for every species. What they share is checked once, and the rest by each job."""

from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.intake.names import bind
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.accounts.tables import User
from rangecast.server.audit import service as audit
from rangecast.server.batches.schemas import BatchCreate
from rangecast.server.batches.tables import Batch
from rangecast.server.database import count, now
from rangecast.server.datasets.service import named_dataset
from rangecast.server.jobs.tables import Job
from rangecast.server.problems import Refusal
from rangecast.server.runs import tasks
from rangecast.server.runs.submission import (
    Asked,
    Checked,
    check_resolved,
    require_place_in_queue,
    resolve,
)
from rangecast.server.runs.tables import Run, RunDataset, RunLayer
from rangecast.server.site import Site
from rangecast.workflow.batches.species import MOST_SPECIES, require_few_enough, sharing
from rangecast.workflow.integration.sources import read_sources

MOST_WAITING_SPECIES = 2 * MOST_SPECIES


def _species(asked: Asked, wanted: list[str] | None) -> tuple[Asked, list[str]]:
    """The request without a species of its own, and the species, the commonest first."""
    spec = asked.spec.changed({"records": {"species": None}})
    found, _ = read_sources(asked.inputs.records, spec, asked.inputs.find)
    if found.response in found.species_columns:
        spec = spec.changed({"records": {"response": None}})
    names = list(found.species)
    if len(names) < 2:
        raise InputError(
            f"“{asked.dataset.name}” does not hold several species. A batch needs a column of "
            "species' names, or a column for each species under its scientific name."
        )
    if wanted:
        chosen = set(bind(wanted, names, "species", "Correct the list.").values())
        names = [name for name in names if name in chosen]
    require_few_enough(len(names))
    return replace(asked, spec=spec, inputs=sharing(asked.inputs, spec, found)), names


def _check_any(site: Site, asked: Asked, names: list[str]) -> Checked:
    """A fault of the settings or the layers stops every species, and so these few."""
    refusals = []
    # The commonest may be everywhere, and most of a file's species may be too rare.
    for at in sorted({0, 1, len(names) // 10, len(names) // 2} & set(range(len(names)))):
        spec = asked.spec.changed({"records": {"species": names[at]}})
        try:
            return check_resolved(site, replace(asked, spec=spec))
        except InputError as error:
            refusals.append(f"The batch was tried on “{names[at]}”: {error}")
    raise InputError(refusals[0])


def _require_place(site: Site, db: Session, user: User, species: int) -> None:
    require_place_in_queue(site, db, user)
    waiting = count(
        db, sa.select(Job.id).filter_by(user_id=user.id, status="queued", in_batch=True)
    )
    if waiting + species > MOST_WAITING_SPECIES:
        raise Refusal(
            429,
            f"You have {waiting:,} species waiting, and the limit is {MOST_WAITING_SPECIES:,}. "
            "Wait for a batch, or cancel it.",
            {"Retry-After": "600"},
        )


def _add_runs(site: Site, db: Session, batch: Batch, checked: Checked, names: list[str]) -> None:
    """In a few statements, as everyone else's changes wait for this transaction."""
    estimate, spec, start = checked.estimate, checked.spec.model_dump(mode="json"), now()
    long = estimate.seconds > site.settings.short_job_seconds
    job = {"kind": tasks.KIND, "user_id": batch.created_by, "long": long, "in_batch": True}
    # The queue goes by these times. The commonest take longest, and so go first.
    jobs = [
        job | {"id": uuid4(), "created_at": start + timedelta(microseconds=at)}
        for at in range(len(names))
    ]
    run = {
        "project_id": batch.project_id,
        "batch_id": batch.id,
        "dataset_id": checked.dataset.id,
        "estimate": estimate.model_dump(),
        "size": estimate.result_bytes,
        "created_by": batch.created_by,
        "request_hash": "",
    }
    runs = [
        run
        | {"id": uuid4(), "job_id": own["id"], "name": name}
        | {"spec": spec | {"records": spec["records"] | {"species": name}}}
        for own, name in zip(jobs, names, strict=True)
    ]
    others = {named_dataset(db, batch.project_id, one).id for one in checked.spec.sources}
    layers = [{"layer_id": layer.id, "name": layer.name} for layer in checked.layers]
    for table, rows in (
        (Job, jobs),
        (Run, runs),
        (RunLayer, [{"run_id": one["id"], **layer} for one in runs for layer in layers]),
        (RunDataset, [{"run_id": one["id"], "dataset_id": id_} for one in runs for id_ in others]),
    ):
        if rows:
            db.execute(sa.insert(table), rows)


def submit(site: Site, access: Access, request: BatchCreate) -> Batch:
    asked, names = _species(resolve(site, access, request), request.species)
    checked, user = _check_any(site, asked, names), access.caller.user
    size = len(names) * checked.estimate.result_bytes
    with site.transaction() as db:
        access.confirm(db, Action.EDIT)
        _require_place(site, db, user, len(names))
        quotas.require_room(site, db, user, size)
        quotas.require_disk(site, size + checked.estimate.disk_bytes)
        name = request.name or checked.dataset.name
        db.add(batch := Batch(project_id=access.project_id, name=name, created_by=user.id))
        db.flush()
        _add_runs(site, db, batch, checked, names)
        audit.record(db, access, "batch.create", f"{name}: {len(names):,} species", batch.id)
    # Each job that ends wakes a worker for the next, and the caretaker wakes any that are idle.
    site.broker.wake(min(len(names), site.settings.worker_slots))
    return batch

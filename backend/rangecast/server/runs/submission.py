"""Checking a run, and queueing it. Bad input is refused here, before there is a job."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.accounts.credentials import digest
from rangecast.server.audit import service as audit
from rangecast.server.database import count
from rangecast.server.datasets.tables import Dataset
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.service import as_layer, layers_of, usable_layers
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.problems import Refusal
from rangecast.server.runs import tasks
from rangecast.server.runs.schemas import RunCreate
from rangecast.server.runs.tables import Run, RunLayer
from rangecast.server.site import Site
from rangecast.workflow.estimate import Estimate, estimate_run
from rangecast.workflow.pipeline import plan_folds
from rangecast.workflow.sites import gather_sites
from rangecast.workflow.spec import Spec
from rangecast.workflow.study import Study

# Folds are tried out too, unless that takes drawing background from more values than this.
_QUICK_DRAW_VALUES = 30_000_000


@dataclass(frozen=True)
class Checked:
    dataset: Dataset
    layers: list[StoredLayer]
    spec: Spec
    study: Study
    estimate: Estimate


def check(site: Site, access: Access, request: RunCreate) -> Checked:
    with site.transaction() as db:
        dataset = _dataset(db, access, request)
        asked = request.spec.records.model_dump(exclude_none=True)
        spec = request.spec.changed({"records": dataset.options | asked})
        if request.layer_ids is not None:
            layers = usable_layers(db, access, request.layer_ids)
        elif dataset.info["x_column"] or spec.records.x_column:
            layers = list(db.scalars(layers_of(access.project_id)))
        else:
            layers = []
    study = tasks.prepare(site, dataset, [as_layer(site, layer) for layer in layers], spec)
    grid = study.stack.grid if study.stack and study.records.present.all() else None
    if grid is None or grid.width * grid.height * len(layers) <= _QUICK_DRAW_VALUES:
        plan_folds(study, gather_sites(study))
    # The job prepares the study again, and must come to the same notes: only fix what could change.
    spec = spec.model_copy(update={"predictors": study.spec.predictors})
    used = [layer for layer in layers if layer.name in (spec.predictors.use or [])]
    return Checked(dataset, used, spec, study, estimate_run(study, site.settings.threads))


def _dataset(db: Session, access: Access, request: RunCreate) -> Dataset:
    query = sa.select(Dataset).filter_by(project_id=access.project_id)
    if request.dataset_id:
        query = query.filter_by(id=request.dataset_id)
    found = db.scalars(query.limit(2)).all()
    if not found:
        raise InputError("The project has no such records. Upload them first.")
    if len(found) > 1:
        raise InputError("The project has several files of records. Choose one (dataset_id).")
    return found[0]


def submit(site: Site, access: Access, request: RunCreate, key: str | None = None) -> Run:
    """A request repeated with the same idempotency key gets the first one's run."""
    user, request_hash = (
        access.caller.user,
        digest(f"{access.project_id} {request.model_dump_json()}"),
    )

    def earlier(db: Session) -> Run | None:
        query = sa.select(Run).filter_by(created_by=user.id, idempotency_key=key)
        run = db.scalar(query) if key else None
        if run and run.request_hash != request_hash:
            raise InputError(
                "This Idempotency-Key was used for a different request. Send a new one."
            )
        return run

    with site.transaction() as db:
        if run := earlier(db):
            return run
    checked = check(site, access, request)
    estimate, settings = checked.estimate, site.settings
    quotas.require_disk(site, estimate.disk_bytes)
    with site.transaction() as db:
        access.confirm(db, Action.EDIT)
        if run := earlier(db):
            return run
        waiting = sa.select(Job.id).filter_by(user_id=user.id, status="queued", kind=tasks.KIND)
        if count(db, waiting) >= settings.max_queued_per_user:
            limit = f"You have {settings.max_queued_per_user:,} runs waiting, which is the limit."
            raise Refusal(429, f"{limit} Wait for some, or cancel them.", {"Retry-After": "60"})
        quotas.require_room(site, db, user, estimate.result_bytes)
        run = Run(
            project_id=access.project_id,
            dataset_id=checked.dataset.id,
            layers=[RunLayer(layer_id=layer.id, name=layer.name) for layer in checked.layers],
            job=Job(
                kind=tasks.KIND, user_id=user.id, long=estimate.seconds > settings.short_job_seconds
            ),
            name=request.name or checked.study.spec.records.species or checked.dataset.name,
            spec=checked.spec.model_dump(mode="json"),
            estimate=estimate.model_dump(),
            size=estimate.result_bytes,
            created_by=user.id,
            idempotency_key=key,
            request_hash=request_hash,
        )
        db.add(run)
        db.flush()
        audit.record(db, access, "run.create", run.name, run.id)
    site.broker.wake()
    return run

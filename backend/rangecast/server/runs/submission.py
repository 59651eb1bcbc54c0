"""Checking a run, and queueing it. Bad input is refused here, before there is a job."""

from dataclasses import dataclass
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.intake.periods import variable_of
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.accounts.credentials import digest
from rangecast.server.accounts.tables import User
from rangecast.server.audit import service as audit
from rangecast.server.database import count
from rangecast.server.datasets import service as datasets
from rangecast.server.datasets.tables import Dataset
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.service import (
    TRUTH,
    as_layer,
    layers_of,
    present_layers,
    usable_layers,
)
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.problems import Refusal
from rangecast.server.runs import tasks
from rangecast.server.runs.schemas import RunCreate
from rangecast.server.runs.tables import Run, RunDataset, RunLayer
from rangecast.server.site import Site
from rangecast.spelling import name_key
from rangecast.workflow.preparing.estimate import Estimate, estimate_run
from rangecast.workflow.preparing.preparation import require_enough, screened_study
from rangecast.workflow.preparing.preview import Rehearsal
from rangecast.workflow.preparing.study import Inputs, Study
from rangecast.workflow.spec import Spec

# Folds are tried out too, unless that takes drawing background from more values than this.
_QUICK_DRAW_VALUES = 30_000_000


@dataclass(frozen=True)
class Asked:
    dataset: Dataset
    layers: list[StoredLayer]
    spec: Spec
    inputs: Inputs


@dataclass(frozen=True)
class Checked:
    dataset: Dataset
    layers: list[StoredLayer]
    spec: Spec
    study: Study
    rehearsal: Rehearsal | None
    estimate: Estimate


def resolve(site: Site, access: Access, request: RunCreate) -> Asked:
    project_id = access.the_project.id
    with site.transaction() as db:
        if (dataset := datasets.chosen_dataset(db, project_id, request.dataset_id)) is None:
            raise InputError("The project has no records. Upload them first.")
        spec = datasets.with_options(request.spec, dataset)
        if access.the_project.sensitive:
            # A map that uses coordinates cannot be coarsened for the project's viewers.
            spec = spec.changed({"auto": {"coordinates": False}})
        located = bool(dataset.info.get("x_column") or spec.records.x_column or spec.records.join)
        layers, spec = layers_for(db, project_id, request, spec, located=located)
    inputs = datasets.inputs_of(site, dataset, [as_layer(site, layer) for layer in layers])
    return Asked(dataset, layers, spec, inputs)


def layers_for(
    db: Session, project_id: UUID, request: RunCreate, spec: Spec, *, located: bool
) -> tuple[list[StoredLayer], Spec]:
    """The predictors' layers, and any that the mask or the bias needs besides."""
    if request.layer_ids is not None:
        layers = usable_layers(db, project_id, request.layer_ids)
    else:
        layers = list(db.scalars(layers_of(project_id).filter_by(scenario=None))) * located
    given = {name_key(layer.name) for layer in layers}
    others = {
        n: one for n, one in present_layers(db, project_id).items() if name_key(n) not in given
    }
    truths = db.scalars(layers_of(project_id).filter_by(scenario=TRUTH))
    others |= {one.name: one for one in truths if one.name == spec.records.truth_layer}
    helpers = [others[name] for name in dict.fromkeys(spec.helper_layers(list(others)))]
    if not (layers and helpers):
        return layers, spec
    variables = dict.fromkeys(variable_of(layer.name) for layer in layers)
    default = [name for name in variables if name_key(name) not in map(name_key, spec.bias_layers)]
    return layers + helpers, spec.changed({"predictors": {"use": spec.predictors.use or default}})


def try_out(study: Study) -> Rehearsal | None:
    """Raise what a run would. The background is drawn too, where that is quick."""
    require_enough(study)
    drawing = study.stacks and study.draws_background
    stack = study.stacks[0].within(None, study.training.bounds) if drawing else None
    values = (
        stack.grid.width * stack.grid.height * len(stack.layers) * len(study.stacks) if stack else 0
    )
    return Rehearsal.of(study) if values <= _QUICK_DRAW_VALUES else None


def check(site: Site, access: Access, request: RunCreate) -> Checked:
    return check_resolved(site, resolve(site, access, request))


def check_resolved(site: Site, asked: Asked) -> Checked:
    threads = site.settings.threads
    study = screened_study(asked.inputs, asked.spec, threads=threads)
    rehearsal = try_out(study)
    # The job prepares the study again, and must come to the same notes: only fix what could change.
    spec = asked.spec.model_copy(update={"predictors": study.spec.predictors})
    needed = {*(spec.predictors.use or []), *spec.helper_layers([one.name for one in asked.layers])}
    used = [one for one in asked.layers if needed & {one.name, variable_of(one.name)}]
    return Checked(asked.dataset, used, spec, study, rehearsal, estimate_run(study, threads))


def require_place_in_queue(site: Site, db: Session, user: User) -> None:
    """A batch takes one place, however many species it has."""
    most = site.settings.max_queued_per_user
    waiting = sa.select(Job.id).filter_by(user_id=user.id, status="queued", parent_claim=None)
    batches = sa.select(Run.batch_id).where(Run.job_id.in_(waiting.filter_by(in_batch=True)))
    if count(db, waiting.filter_by(in_batch=False)) + count(db, batches.distinct()) >= most:
        limit = f"You have {most:,} jobs waiting, which is the limit."
        raise Refusal(429, f"{limit} Wait for some, or cancel them.", {"Retry-After": "60"})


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
    quotas.require_disk(site, checked.estimate.disk_bytes)
    with site.transaction() as db:
        access.confirm(db, Action.EDIT)
        if run := earlier(db):
            return run
        require_place_in_queue(site, db, user)
        run = add_run(site, db, access, user, checked, request.name)
        run.idempotency_key, run.request_hash = key, request_hash
    site.broker.wake()
    return run


def add_run(
    site: Site, db: Session, access: Access, user: User, checked: Checked, name: str | None
) -> Run:
    estimate, project_id = checked.estimate, access.the_project.id
    others = {datasets.named_dataset(db, project_id, one).id for one in checked.spec.sources}
    quotas.require_room(site, db, user, estimate.result_bytes)
    long = estimate.seconds > site.settings.short_job_seconds
    run = Run(
        project_id=project_id,
        dataset_id=checked.dataset.id,
        layers=[RunLayer(layer_id=layer.id, name=layer.name) for layer in checked.layers],
        others=[RunDataset(dataset_id=one) for one in others],
        job=Job(kind=tasks.KIND, user_id=user.id, long=long),
        name=name or checked.study.spec.records.species or checked.dataset.name,
        spec=checked.spec.model_dump(mode="json"),
        estimate=estimate.model_dump(),
        size=estimate.result_bytes,
        created_by=user.id,
        request_hash="",
    )
    db.add(run)
    db.flush()
    audit.record(db, access, "run.create", run.name, run.id)
    return run

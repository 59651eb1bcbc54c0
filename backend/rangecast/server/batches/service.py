"""Batches as a caller may see them, and the maps of their species."""

from collections.abc import Sequence
from pathlib import Path
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session, defer

from rangecast.server.access import Access
from rangecast.server.analyses.service import discard_analyses
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.batches import schemas
from rangecast.server.batches.tables import Batch
from rangecast.server.database import now, take_turn
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import ACTIVE, Job
from rangecast.server.problems import Refusal
from rangecast.server.runs import service as runs
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.server.storage import Trash, discard
from rangecast.workflow.batches.species import State
from rangecast.workflow.results import outputs


def _jobs_of(batch: Batch) -> sa.ColumnElement[bool]:
    return Job.id.in_(sa.select(Run.job_id).filter_by(batch_id=batch.id))


def _runs_of(db: Session, batch: Batch) -> Sequence[Run]:
    return db.scalars(sa.select(Run).filter_by(batch_id=batch.id).options(defer(Run.spec))).all()


def _status(counts: dict[State, int]) -> State:
    if counts.keys() & ACTIVE:
        return "queued" if counts.keys() == {"queued"} else "running"
    if "cancelled" in counts:
        return "cancelled"
    return "succeeded" if "succeeded" in counts else "failed"


def briefs(db: Session, batches: Sequence[Batch]) -> list[schemas.BatchBrief]:
    counts: dict[UUID | None, dict[State, int]] = {batch.id: {} for batch in batches}
    query = sa.select(Run.batch_id, Job.status, sa.func.count()).join(Job)
    for batch_id, status, number in db.execute(
        query.where(Run.batch_id.in_(counts)).group_by(Run.batch_id, Job.status)
    ):
        counts[batch_id][status] = number
    return [
        schemas.BatchBrief(**batch.fields(), status=_status(own), counts=own)
        for batch, own in zip(batches, counts.values(), strict=True)
    ]


def brief(db: Session, batch: Batch) -> schemas.BatchBrief:
    return briefs(db, [batch])[0]


def detail(db: Session, batch: Batch, access: Access) -> schemas.BatchRead:
    species = [
        schemas.SpeciesRead(
            run_id=run.id,
            species=run.name,
            status=run.job.status,
            # As the run gives it, which withholds what could quote the records.
            reason=run.job.error and runs.brief(run, access).error,
            figures=run.figures,
        )
        for run in sorted(_runs_of(db, batch), key=lambda run: run.name)
    ]
    return schemas.BatchRead(**dict(brief(db, batch)), species=species)


def results_of(site: Site, db: Session, batch: Batch) -> tuple[list[Path], int]:
    """The folders of the species that were modelled, and how many were not."""
    every = _runs_of(db, batch)
    if waiting := sum(run.job.status in ACTIVE for run in every):
        raise Refusal(
            409, f"{waiting:,} of the batch's species have not ended. Wait, or cancel the rest."
        )
    done = [run for run in every if run.job.status == "succeeded"]
    folders = [site.storage.path(run, outputs.SUMMARY.name).parent for run in done]
    return folders, len(every) - len(done)


def cancel(db: Session, batch: Batch) -> bool:
    return queue.cancel(db, _jobs_of(batch))


def delete(db: Session, batch: Batch) -> bool:
    take_turn(db)
    # Cancelled first, so that no result can be published after the rows have been read.
    cancel(db, batch)
    own = sa.select(Run.id).filter_by(batch_id=batch.id)
    discard_analyses(db, (StoredAnalysis.batch_id == batch.id) | StoredAnalysis.run_id.in_(own))
    # In a few statements, as every other change waits for this transaction.
    gone = db.execute(sa.delete(Run).filter_by(batch_id=batch.id).returning(Run.job_id, Run.folder))
    jobs_and_folders = gone.all()
    db.execute(sa.delete(Job).where(Job.id.in_([job for job, _ in jobs_and_folders])))
    db.add_all(Trash(folder=folder, due_at=now()) for _, folder in jobs_and_folders if folder)
    if row := db.get(Batch, batch.id):
        discard(db, row)
    return row is not None

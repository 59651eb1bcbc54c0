"""Queueing an analysis of any kind."""

from dataclasses import dataclass

from fastapi import Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.accounts.tables import User
from rangecast.server.analyses import schemas, service
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.audit import service as audit
from rangecast.server.batches.tables import Batch
from rangecast.server.jobs.tables import Job
from rangecast.server.problems import not_found
from rangecast.server.runs.submission import require_place_in_queue
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site


@dataclass(frozen=True)
class Order:
    kind: str
    handler: str
    """The kind of job that carries it out."""
    asked: BaseModel
    size: int
    """The most bytes that it will keep."""
    long: bool


def queue_analysis(
    site: Site, access: Access, of: Run | ImportedModel | Batch, order: Order, response: Response
) -> schemas.AnalysisRead:
    with site.transaction() as db:
        access.confirm(db, Action.EDIT)
        if db.get(type(of), of.id) is None:
            raise not_found("item")
        require_place_in_queue(site, db, access.caller.user)
        row = add_analysis(site, db, access, access.caller.user, of, order)
    site.broker.wake()
    response.headers["Location"] = f"/api/v1/analyses/{row.id}"
    return service.detail(site, row)


def add_analysis(
    site: Site,
    db: Session,
    access: Access,
    user: User,
    of: Run | ImportedModel | Batch,
    order: Order,
) -> StoredAnalysis:
    quotas.require_room(site, db, user, order.size)
    payload = order.asked.model_dump(mode="json")
    row = StoredAnalysis(
        project_id=of.project_id,
        run_id=of.id if isinstance(of, Run) else None,
        model_id=of.id if isinstance(of, ImportedModel) else None,
        batch_id=of.id if isinstance(of, Batch) else None,
        kind=order.kind,
        size=order.size,
        created_by=user.id,
        job=Job(kind=order.handler, user_id=user.id, long=order.long, payload=payload),
    )
    db.add(row)
    db.flush()
    audit.record(db, access, "analysis.create", f"{of.name}: {order.kind}", row.id)
    return row

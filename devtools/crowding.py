"""Filling every list of a server quickly, with copies of a finished run and its inputs."""

from datetime import timedelta
from typing import Any, TypeVar
from uuid import UUID, uuid4

import sqlalchemy as sa

from devtools.deployment import Deployment
from rangecast.server.accounts.tables import Credential, Purpose, User
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.audit.tables import AuditEvent
from rangecast.server.batches.tables import Batch
from rangecast.server.database import Entity, now
from rangecast.server.datasets.tables import Dataset
from rangecast.server.imports.tables import Import
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.projects.tables import Member, Project
from rangecast.server.reviews.tables import StoredReview
from rangecast.server.runs.tables import Run
from rangecast.server.settings import ServerSettings
from rangecast.server.shares.tables import Share
from rangecast.server.site import Site

Row = TypeVar("Row", bound=Entity)
_OF_PROJECT = "runs analyses batches datasets layers imports models members audit"
LISTS = (
    *(f"{{project}}/{name}" for name in _OF_PROJECT.split()),
    *(f"{{run}}/{name}" for name in ("reviews", "shares")),
    *(f"/admin/{name}" for name in ("users", "invitations", "jobs", "audit")),
    *("/projects", "/library/layers", "/users", "/account/tokens"),
)
_MODEL: dict[str, Any] = {"species": None, "output": "relative suitability", "predictors": []}


def _copy(row: Row, **changes: Any) -> Row:
    own = {k: v for k, v in row.fields().items() if k not in ("id", "created_at", "job_id")}
    return type(row)(**own | changes)


def crowd(deployment: Deployment, run_path: str, count: int, *, only_runs: bool = False) -> None:
    """Add so many items to each list. The copies share the run's files, so delete none of them."""
    site = Site(ServerSettings.model_validate(deployment.settings))
    with site.transaction() as db:
        run = db.get_one(Run, UUID(run_path.rpartition("/")[2]))
        user, project, job = run.created_by, run.project_id, run.job
        dataset, layer = db.get_one(Dataset, run.dataset_id), run.layers[0].layer_id
        stored = db.get_one(StoredLayer, layer)
        event = db.scalars(sa.select(AuditEvent).filter_by(subject_id=run.id).limit(1)).one()
        own = {"project_id": project, "created_by": user}
        invitation = {"user_id": user, "expires_at": now() + timedelta(days=1)}
        names = [uuid4().hex[:12] for _ in range(count)]
        batches = [Batch(name=name, **own) for name in names]
        db.add_all([] if only_runs else batches)
        db.flush()
        for name, batch in zip(names, batches, strict=True):
            rows = [
                _copy(run, name=name, job=_copy(job), size=0),
                _copy(run, name=name, job=_copy(job), size=0, batch_id=batch.id),
                _copy(dataset, name=name, size=0),
                _copy(stored, name=name, size=0, scenario="copies"),
                _copy(stored, name=name, size=0, project_id=None),
                _copy(event),
                # Nobody holds its claim, so no worker takes it.
                _copy(job, status="running"),
                StoredAnalysis(kind="novelty", run_id=run.id, job=_copy(job), **own),
                Import(title=name, job=_copy(job), **own),
                ImportedModel(name=name, info=_MODEL, **own),
                Member(project_id=project, user=User(username=name), role="viewer"),
                Member(project=Project(name=name), user_id=user, role="owner"),
                StoredReview(run_id=run.id, created_by=user, verdicts={}, comment=name),
                Share(run_id=run.id, created_by=user, name=name, secret_hash=name),
                Credential(secret_hash=name, purpose=Purpose.TOKEN, user_id=user),
                Credential(secret_hash=f"{name} ", purpose=Purpose.INVITATION, **invitation),
            ]
            db.add_all(rows[:1] if only_runs else rows)
    site.close()

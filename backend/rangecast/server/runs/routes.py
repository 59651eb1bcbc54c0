"""Starting, watching and ending runs."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from rangecast.server.access import Action
from rangecast.server.analyses.service import discard_analyses
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.audit import service as audit
from rangecast.server.database import take_turn
from rangecast.server.http.dependencies import (
    EditedRun,
    ProjectEditor,
    ProjectViewer,
    Shown,
    ShownSecret,
    SignedIn,
    ThisSite,
    ViewedRun,
    hold,
)
from rangecast.server.http.schemas import ACCEPTED, Page, Paging
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import ACTIVE, Job
from rangecast.server.problems import Refusal
from rangecast.server.runs import schemas, service, submission
from rangecast.server.runs.tables import Run
from rangecast.server.storage import discard
from rangecast.workflow.preparing.preview import preview_of
from rangecast.workflow.spec import Spec

router = APIRouter(tags=["Runs"])
_POLL_SECONDS, _KEEP_ALIVE_POLLS = 0.25, 60


_EVENT_STREAM = "text/event-stream"
_EVENT = {
    "type": "object",
    "properties": {
        "event": {"enum": ["progress", "end"]},
        "data": {
            "type": "string",
            "contentMediaType": "application/json",
            "contentSchema": schemas.RunProgress.model_json_schema(),
        },
    },
}


@router.get("/spec-schema")
def get_spec_schema(_: SignedIn) -> dict[str, Any]:
    """The spec's JSON Schema, with the labels and help that the app's form is made from."""
    return Spec.model_json_schema()


@router.get("/projects/{project_id}/runs")
def list_runs(
    site: ThisSite,
    access: ProjectViewer,
    paging: Paging,
    batch: Annotated[UUID | None, Query(description="Instead, the runs of this batch.")] = None,
) -> Page[schemas.RunBrief]:
    """A project's runs that belong to no batch, the newest first."""
    query = sa.select(Run).filter_by(project_id=access.project_id, batch_id=batch)
    with site.transaction() as db:
        newest_first = query.order_by(Run.created_at.desc(), Run.id)
        return paging.of(db, newest_first, lambda run: service.brief(run, access))


@router.post("/projects/{project_id}/run-checks")
def check_run(site: ThisSite, access: ProjectEditor, body: schemas.RunCreate) -> schemas.RunCheck:
    """Check a run without starting it, and estimate its time, memory and disk."""
    checked = submission.check(site, access, body)
    return schemas.RunCheck(
        **dict(preview_of(checked.study, checked.rehearsal)), estimate=checked.estimate
    )


@router.post("/projects/{project_id}/runs", **ACCEPTED)
def create_run(
    site: ThisSite,
    access: ProjectEditor,
    body: schemas.RunCreate,
    response: Response,
    idempotency_key: Annotated[
        str | None,
        Header(
            pattern=r"^[!-~]{1,200}$", description="Repeat it to get the same run, not a new one."
        ),
    ] = None,
) -> schemas.RunRead:
    """Queue a run, and follow it at `Location`. Bad input is refused here, with the remedy."""
    run = submission.submit(site, access, body, idempotency_key)
    response.headers["Location"] = f"/api/v1/runs/{run.id}"
    return service.detail(site, run, access)


@router.get("/runs/{run_id}")
def get_run(site: ThisSite, held: ViewedRun) -> schemas.RunRead:
    """A run's progress and, once it has succeeded, its summary, files and maps."""
    return service.detail(site, held.row, held.access)


@router.get(
    "/runs/{run_id}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {_EVENT_STREAM: {"schema": _EVENT}}}},
)
def watch_run(held: ViewedRun, shown: ShownSecret) -> StreamingResponse:
    """Server-sent events: `progress` at each change, then one `end`.

    The data of each is JSON with `status`, `stage`, `progress` and `error`.
    """
    unbuffered = {"X-Accel-Buffering": "no"}
    return StreamingResponse(
        _events(shown, held.row.id), headers=unbuffered, media_type=_EVENT_STREAM
    )


async def _events(shown: Shown, run_id: UUID) -> AsyncIterator[str]:
    last, quiet = None, 0
    while True:
        try:
            # Asked anew each time, so that the stream ends with the caller's access.
            held = await run_in_threadpool(hold, shown, Run, run_id, Action.VIEW)
        except (Refusal, sa.exc.OperationalError):
            return
        state = schemas.RunProgress.model_validate(vars(service.brief(held.row, held.access)))
        active = state.status in ACTIVE
        if state != last:
            yield f"event: {'progress' if active else 'end'}\ndata: {state.model_dump_json()}\n\n"
        elif (quiet := quiet + 1) % _KEEP_ALIVE_POLLS == 0:
            yield ": still here\n\n"
        if not active:
            return
        last = state
        await asyncio.sleep(_POLL_SECONDS)


@router.post("/runs/{run_id}/cancel")
def cancel_run(site: ThisSite, held: EditedRun) -> schemas.RunBrief:
    """Stop a run that is queued or running. One that has ended stays as it is."""
    with site.transaction() as db:
        if queue.cancel(db, Job.id == held.row.job_id):
            audit.record(db, held.access, "run.cancel", held.row.name, held.row.id)
        return service.brief(db.get(Run, held.row.id) or held.row, held.access)


@router.delete("/runs/{run_id}", status_code=204)
def delete_run(site: ThisSite, held: EditedRun) -> None:
    """Delete a run, its result, its analyses and its links, stopping it if need be."""
    with site.transaction() as db:
        # Cancelled first, so that no result can be published after the row has been read.
        take_turn(db)
        queue.cancel(db, Job.id == held.row.job_id)
        discard_analyses(db, StoredAnalysis.run_id == held.row.id)
        if run := db.get(Run, held.row.id):
            discard(db, run)
            audit.record(db, held.access, "run.delete", run.name, run.id)

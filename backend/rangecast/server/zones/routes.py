"""Counting a run's km² in zones."""

from typing import Annotated

from fastapi import APIRouter, Response

from rangecast.errors import InputError
from rangecast.intake.zones import name_column, zones_of
from rangecast.server.access import Action
from rangecast.server.analyses.schemas import AnalysisRead
from rangecast.server.analyses.submission import queue_analysis
from rangecast.server.datasets.service import named_dataset, table_of
from rangecast.server.http.dependencies import Held, ThisSite, on_run
from rangecast.server.http.schemas import ACCEPTED
from rangecast.server.runs.service import summary_of
from rangecast.server.runs.tables import Run
from rangecast.server.zones.schemas import ZonesCreate
from rangecast.server.zones.service import is_small, zones_order

router = APIRouter(tags=["Zones"])


@router.post("/runs/{run_id}/zones", **ACCEPTED)
def count_in_zones(
    site: ThisSite,
    held: Annotated[Held[Run], on_run(Action.EDIT)],
    body: ZonesCreate,
    response: Response,
) -> AnalysisRead:
    """Queue a count of the suitable km² in each zone, now and under the latest projection."""
    summary_of(site, run := held.row, held.access)
    with site.transaction() as db:
        order = zones_order(site, db, run, body)
        zones = body.dataset_id and named_dataset(db, run.project_id, str(body.dataset_id))
    if zones:
        name_column(table := table_of(site, zones), body.column)
        # Reading every outline of a large file is work for the job.
        if is_small(zones):
            zones_of(table, body.column)
    elif body.column:
        raise InputError("`column` names a column of the zones. Add their dataset_id.")
    return queue_analysis(site, held.access, run, order, response)

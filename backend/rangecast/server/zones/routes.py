"""Counting a run's km² in zones."""

from typing import Annotated

from fastapi import APIRouter, Response

from rangecast.intake.zones import name_column, zones_of
from rangecast.server.access import Action
from rangecast.server.analyses.schemas import AnalysisRead
from rangecast.server.analyses.submission import Order, queue_analysis
from rangecast.server.datasets.service import named_dataset, table_of
from rangecast.server.http.dependencies import Held, ThisSite, on_run
from rangecast.server.http.schemas import ACCEPTED
from rangecast.server.runs.service import summary_of
from rangecast.server.runs.tables import Run
from rangecast.server.zones.schemas import ZonesCreate
from rangecast.workflow.zones.running import require_map
from rangecast.workflow.zones.settings import KIND

router = APIRouter(tags=["Zones"])
_QUICK_SHAPES, _QUICK_BYTES, _QUICK_CELLS = 2000, 20_000_000, 20_000_000
_BYTES_PER_SHAPE = 3000


@router.post("/runs/{run_id}/zones", **ACCEPTED)
def count_in_zones(
    site: ThisSite,
    held: Annotated[Held[Run], on_run(Action.EDIT)],
    body: ZonesCreate,
    response: Response,
) -> AnalysisRead:
    """Queue a count of the suitable km² in each zone, now and under the latest projection."""
    run, summary = held.row, summary_of(site, held.row, held.access)
    require_map(summary)
    with site.transaction() as db:
        dataset = named_dataset(db, run.project_id, str(body.dataset_id))
    table = table_of(site, dataset)
    name_column(table, body.column)
    # Reading every outline of a large file is work for the job.
    if small := len(table) <= _QUICK_SHAPES and dataset.size <= _QUICK_BYTES:
        zones_of(table, body.column)
    cells = summary.map.width * summary.map.height if summary.map else 0
    size = 2 * cells + 3 * dataset.size + _BYTES_PER_SHAPE * len(table)
    long = bool(body.refits) or cells > _QUICK_CELLS or not small
    return queue_analysis(site, held.access, run, Order(KIND, KIND, body, size, long), response)

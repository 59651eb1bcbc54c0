"""What a count in zones will take."""

from sqlalchemy.orm import Session

from rangecast.server.analyses.service import result_of
from rangecast.server.analyses.submission import Order
from rangecast.server.datasets.service import named_dataset
from rangecast.server.datasets.tables import Dataset
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.server.zones.schemas import ZonesCreate
from rangecast.workflow.zones.settings import KIND
from rangecast.workflow.zones.territories import require_map

_QUICK_SHAPES, _QUICK_BYTES, _QUICK_CELLS = 2000, 20_000_000, 20_000_000
_BYTES_PER_SHAPE, _BYTES_OF_TERRITORIES = 3000, 5_000_000


def is_small(zones: Dataset) -> bool:
    return bool(zones.info["rows"] <= _QUICK_SHAPES and zones.size <= _QUICK_BYTES)


def zones_order(site: Site, db: Session, run: Run, asked: ZonesCreate) -> Order:
    summary = result_of(site, run).summary
    require_map(summary)
    cells = summary.map.width * summary.map.height if summary.map else 0
    long, outlines = bool(asked.refits) or cells > _QUICK_CELLS, _BYTES_OF_TERRITORIES
    if asked.dataset_id:
        zones = named_dataset(db, run.project_id, str(asked.dataset_id))
        outlines = 3 * zones.size + _BYTES_PER_SHAPE * zones.info["rows"]
        long |= not is_small(zones)
    return Order(KIND, KIND, asked, 2 * cells + outlines, long)

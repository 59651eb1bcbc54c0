"""The jobs that combine a batch's maps. The routes load the same inputs first, to refuse early."""

from pathlib import Path
from uuid import UUID

from rangecast.errors import InputError
from rangecast.geo.reading import Layer
from rangecast.intake.zones import Zones, zones_of
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.analyses.tasks import analysis_job
from rangecast.server.batches.schemas import PrioritiesCreate, RichnessCreate
from rangecast.server.batches.service import results_of
from rangecast.server.batches.tables import Batch
from rangecast.server.datasets.service import finder
from rangecast.server.jobs.attempt import Attempt, Handler, patiently
from rangecast.server.layers.service import as_layer, usable_layers
from rangecast.server.site import Site
from rangecast.workflow.batches.community import Community, community_of
from rangecast.workflow.batches.planning_units import negative_costs
from rangecast.workflow.batches.priorities import locked_in, map_priorities, require_plannable
from rangecast.workflow.batches.richness import map_richness
from rangecast.workflow.batches.settings import PRIORITIES, RICHNESS, Inclusion
from rangecast.workflow.batches.watch_list import require_listable
from rangecast.workflow.fitness.verdicts import Use


def _community(site: Site, batch: Batch, use: Use, asked: Inclusion) -> Community:
    folders, lacking = patiently(site, lambda db: results_of(site, db, batch))
    return community_of(folders, use, asked, lacking)


def for_richness(site: Site, batch: Batch, asked: RichnessCreate) -> tuple[Community, Zones | None]:
    if asked.zone_column and not asked.zones_id:
        raise InputError("zone_column names a column of the zones. Add them (zones_id).")
    community, zones = _community(site, batch, "range", asked), None
    if asked.zones_id:
        table = finder(site, batch.project_id)(str(asked.zones_id))
        require_listable(community, zones := zones_of(table, asked.zone_column, community.grid.crs))
    return community, zones


def _cost(site: Site, batch: Batch, layer_id: UUID) -> Layer:
    (stored,) = patiently(site, lambda db: usable_layers(db, batch.project_id, [layer_id]))
    if (stored.info["minimum"] or 0) < 0:
        raise negative_costs(stored.name)
    return as_layer(site, stored)


def for_priorities(
    site: Site, batch: Batch, asked: PrioritiesCreate
) -> tuple[Community, Layer | None, Zones | None]:
    community, locked = _community(site, batch, "sites", asked), None
    cost = _cost(site, batch, asked.cost_layer_id) if asked.cost_layer_id else None
    if asked.locked_in_id:
        locked = locked_in(finder(site, batch.project_id)(str(asked.locked_in_id)), community)
    require_plannable(community, cost, locked)
    return community, cost, locked


def _batch_of(site: Site, row: StoredAnalysis) -> Batch:
    return patiently(site, lambda db: db.get_one(Batch, row.batch_id))


def _richness(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    site, asked = attempt.site, RichnessCreate.model_validate(attempt.job.payload)
    community, zones = for_richness(site, _batch_of(site, row), asked)
    map_richness(community, zones, folder, threads=site.settings.threads, progress=attempt.progress)


def _priorities(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    site, asked = attempt.site, PrioritiesCreate.model_validate(attempt.job.payload)
    community, cost, locked = for_priorities(site, _batch_of(site, row), asked)
    threads = site.settings.threads
    map_priorities(
        community, asked, cost, locked, folder, threads=threads, progress=attempt.progress
    )


HANDLERS: dict[str, Handler] = {
    RICHNESS: analysis_job(_richness),
    PRIORITIES: analysis_job(_priorities),
}

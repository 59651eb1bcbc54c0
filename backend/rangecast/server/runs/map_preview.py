"""The preview of a run's map, which lives in the scratch folder of the attempt that draws it."""

from pathlib import Path

from rangecast.server.access import Access, Action
from rangecast.server.jobs.attempt import scratch_name
from rangecast.server.problems import not_found
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.server.tiles.legends import MapRead, maps_of
from rangecast.workflow.maps.map_preview import latest_preview


def _folder(site: Site, run: Run) -> Path:
    return site.storage.scratch_root / scratch_name(run.job.claim)


def preview_of(site: Site, run: Run, access: Access, url: str) -> MapRead | None:
    """It is as revealing as the detailed map: a cell's value is not averaged with any other."""
    if run.job.status != "running" or not access.allows(Action.SEE_LOCATIONS):
        return None
    latest = latest_preview(_folder(site, run))
    return next(iter(maps_of([latest], url)), None) if latest else None


def open_preview(site: Site, run: Run, access: Access, name: str, url: str) -> tuple[Path, MapRead]:
    """Earlier pictures stay, as a browser may still be drawing one."""
    access.require(Action.SEE_LOCATIONS)
    shown, path = preview_of(site, run, access, url), _folder(site, run) / f"{name}.tif"
    if shown is None or not path.is_file():
        raise not_found("preview of this run's map")
    return path, shown.model_copy(update={"name": name, "url": f"{url}/maps/{name}"})

"""Runs as a caller may see them."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.geo.reading import Layer
from rangecast.server.access import Access, Action, to_see
from rangecast.server.database import count, take_turn
from rangecast.server.layers.service import as_layer
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.problems import Refusal, not_found
from rangecast.server.projects.tables import Member
from rangecast.server.runs import map_preview, schemas
from rangecast.server.runs.tables import Run, RunLayer
from rangecast.server.site import Site
from rangecast.server.tiles.legends import HATCHING, MapRead, map_named, maps_of
from rangecast.workflow.analyses.products import MapFile
from rangecast.workflow.fitting.assessment import Assessment, Thresholds
from rangecast.workflow.maps.coarse_maps import WITHHELD
from rangecast.workflow.maps.map_preview import PREVIEW_PREFIX
from rangecast.workflow.results.outputs import ASSESSMENT, OUTPUTS, SUITABILITY, SUMMARY, OutputFile
from rangecast.workflow.results.result_maps import result_maps
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.results.views import View, parse_name, view_of

_WITHHELD_ERROR = "The run failed. An editor of the project can see why."


def output_path(site: Site, run: Run, access: Access, file: OutputFile) -> Path:
    """The only way to a result's files: each is given out as its declaration allows."""
    access.require(to_see(file.safe))
    if run.job.status != "succeeded":
        raise Refusal(409, f"This run has no result: its status is {run.job.status}.")
    if file.name not in run.files:
        raise not_found("file in this result")
    return site.storage.path(run, file.name)


def summary_of(site: Site, run: Run, access: Access) -> Summary:
    return _read_summary(output_path(site, run, access, SUMMARY))


@lru_cache(maxsize=256)
def _read_summary(path: Path) -> Summary:
    """Every tile needs it, and stored files never change."""
    return Summary.model_validate_json(path.read_bytes())


def assessment_of(site: Site, run: Run, access: Access) -> Assessment:
    return Assessment.model_validate_json(output_path(site, run, access, ASSESSMENT).read_bytes())


@lru_cache(maxsize=32)
def _read_thresholds(path: Path) -> Thresholds:
    """Every tile of a view needs them."""
    return Assessment.model_validate_json(path.read_bytes()).thresholds


def visible_files(run: Run, access: Access) -> list[OutputFile]:
    return [OUTPUTS[name] for name in run.files if access.allows(to_see(OUTPUTS[name].safe))]


def _map_files(site: Site, run: Run, access: Access) -> list[MapFile]:
    return result_maps(summary_of(site, run, access), visible_files(run, access))


def visible_maps(site: Site, run: Run, access: Access, url: str) -> list[MapRead]:
    return maps_of(_map_files(site, run, access), url)


def _view(
    site: Site, run: Run, access: Access, kind: str, cuts: str | None
) -> tuple[View, list[MapFile]]:
    """Its map is cut from the finest suitability that the caller may see, so it shows no more."""
    table = _read_thresholds(output_path(site, run, access, ASSESSMENT))
    view = view_of(summary_of(site, run, access), table, kind, cuts)
    files = _map_files(site, run, access)
    return view, [view.drawn_from(one) for one in files if one.name == "suitability"]


def read_view(
    site: Site, run: Run, access: Access, kind: str, cuts: str | None, url: str
) -> schemas.ViewRead:
    view, files = _view(site, run, access, kind, cuts)
    return schemas.ViewRead(
        **dict(view),
        map=next(iter(maps_of(files, url)), None),
        coarsened=any(one.file != SUITABILITY.name for one in files),
    )


def view_source(
    site: Site, run: Run, access: Access, kind: str, cuts: str | None, *, masked: bool = False
) -> tuple[View, Path]:
    """A view, and the file that it is cut from. Only the detailed one can be masked."""
    view, files = _view(site, run, access, kind, cuts)
    file = OUTPUTS[files[0].file] if files and not masked else SUITABILITY
    return view, output_path(site, run, access, file)


def open_map(site: Site, run: Run, access: Access, name: str, url: str) -> tuple[Path, MapRead]:
    if name.startswith(PREVIEW_PREFIX):
        return map_preview.open_preview(site, run, access, name, url)
    asked = parse_name(name.removesuffix(HATCHING))
    files = _view(site, run, access, *asked)[1] if asked else _map_files(site, run, access)
    shown = map_named(files, name, url)
    if shown is None or shown.file is None:
        raise not_found("map in this result")
    return output_path(site, run, access, OUTPUTS[shown.file]), shown


def layers_of_run(site: Site, db: Session, run: Run) -> list[Layer]:
    used = db.scalars(sa.select(RunLayer).filter_by(run_id=run.id).order_by(RunLayer.name))
    return [as_layer(site, db.get_one(StoredLayer, one.layer_id), one.name) for one in used]


def _fields(run: Run, access: Access) -> dict[str, Any]:
    fields = run.job.fields() | run.fields()
    # A reason may quote the records, and a spec may hold a polygon drawn round them.
    if not access.allows(Action.SEE_LOCATIONS):
        fields |= {"error": run.job.error and _WITHHELD_ERROR, "spec": None}
    return fields


def brief(run: Run, access: Access) -> schemas.RunBrief:
    return schemas.RunBrief.model_validate(_fields(run, access))


def detail(site: Site, run: Run, access: Access) -> schemas.RunRead:
    url = f"/api/v1/runs/{run.id}"
    summary = summary_of(site, run, access) if run.job.status == "succeeded" else None
    with site.transaction() as db:
        layer_ids = db.scalars(
            sa.select(RunLayer.layer_id).filter_by(run_id=run.id).order_by(RunLayer.name)
        ).all()
    files = [
        vars(file) | {"url": f"{url}/files/{file.name}"} for file in visible_files(run, access)
    ]
    maps = visible_maps(site, run, access, url) if summary else []
    if summary and summary.map and summary.map.lonlat_bounds and not maps:
        summary = summary.model_copy(update={"warnings": [WITHHELD, *summary.warnings]})
    parts = {"layer_ids": layer_ids, "summary": summary, "files": files, "maps": maps}
    preview = {"map_preview": map_preview.preview_of(site, run, access, url)}
    return schemas.RunRead.model_validate(_fields(run, access) | parts | preview)


def refuse_if_used(db: Session, access: Access, name: str, uses: sa.ColumnElement[bool]) -> None:
    take_turn(db)
    users = sa.select(Run.id, Run.name).where(uses).order_by(Run.created_at)
    if not (total := count(db, users)):
        return
    # A library layer's runs may lie in projects that are none of the caller's business.
    mine = sa.select(Member.project_id).filter_by(user_id=access.caller.user.id)
    runs = db.execute(users.where(Run.project_id.in_(mine)).limit(1000)).all()
    named = [f"“{run.name}”" for run in runs[:5]]
    named += [f"{total - len(named)} {'more' if named else 'in other projects'}"] * (
        total > len(named)
    )
    raise Refusal(
        409,
        f"“{name}” cannot be deleted while runs that used it exist: {', '.join(named)}. "
        "Delete those runs first.",
        runs=[{"id": run.id, "name": run.name} for run in runs],
    )

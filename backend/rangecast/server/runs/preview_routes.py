"""Looking before running: what would be used, left out and drawn."""

import json
from typing import Any

import numpy as np
import shapely
from fastapi import APIRouter, Response
from pydantic import Field

from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.regions import Outlined
from rangecast.report.charts import Chart
from rangecast.server.audit import service as audit
from rangecast.server.datasets import service as datasets
from rangecast.server.http.dependencies import ProjectEditor, ThisSite
from rangecast.server.http.files import DOWNLOAD
from rangecast.server.http.points import PointCollection, point_collection
from rangecast.server.layers.service import as_layer
from rangecast.server.runs import schemas, submission
from rangecast.workflow.charts.assessment import distance_charts
from rangecast.workflow.charts.exploration import exploration_charts
from rangecast.workflow.layers.exploration import explore, explore_layers
from rangecast.workflow.preparing import ledger
from rangecast.workflow.preparing.estimate import Estimate, estimate_run
from rangecast.workflow.preparing.fold_outputs import blocks_geojson, memberships
from rangecast.workflow.preparing.preparation import require_enough, screened_study
from rangecast.workflow.preparing.preview import Preview, Rehearsal, preview_of
from rangecast.workflow.preparing.sites import gather_sites
from rangecast.workflow.preparing.study import Study

router = APIRouter(tags=["Previews"])
USED, FLAGGED, LEFT_OUT, BACKGROUND = range(4)
_MOST_DRAWN = 15_000


class PreviewRead(Preview):
    obstacle: str | None = Field(description="Why the run could not start.")
    estimate: Estimate | None
    points: PointCollection | None = Field(
        description="With `row`; `status` 0 used, 1 flagged but used, 2 left out, 3 background; "
        "`reason`, a place in `reasons`; `fold` and `held_out_part`."
    )
    reasons: list[str]
    training_outline: dict[str, Any] | None = Field(description="GeoJSON geometry.")
    map_outline: dict[str, Any] | None
    blocks: dict[str, Any] | None = Field(description="As in a result's blocks.geojson.")
    charts: list[Chart]


def _screened(site: ThisSite, access: ProjectEditor, body: schemas.RunCreate) -> Study:
    asked = submission.resolve(site, access, body)
    with site.transaction() as db:
        audit.record(db, access, "records.view", asked.dataset.name, asked.dataset.id)
    return screened_study(asked.inputs, asked.spec, threads=site.settings.threads)


@router.post("/projects/{project_id}/previews")
def preview_run(site: ThisSite, access: ProjectEditor, body: schemas.RunCreate) -> PreviewRead:
    """The funnel, the cleaning checks, the areas and the background that a run would have."""
    study, rehearsal, obstacle, estimate = _screened(site, access, body), None, None, None
    try:
        rehearsal, estimate = submission.try_out(study), estimate_run(study, site.settings.threads)
    except InputError as error:
        obstacle = str(error)
    entries = [(FLAGGED, one) for one in ledger.doubtful(study)]
    entries += [(LEFT_OUT, one) for one in ledger.left_out(study)]
    stack, mapped = study.map_stack, None
    if stack and (bounds := stack.grid.lonlat_bounds):
        mapped = stack.region or Outlined.of_box(bounds)
    training, mapped_outline = (
        json.loads(shapely.to_geojson(region.outline())) if region else None
        for region in (study.training.region, mapped)
    )
    preview = preview_of(study, rehearsal)
    return PreviewRead(
        **dict(preview),
        blocks=rehearsal and blocks_geojson(rehearsal.plan),
        charts=distance_charts(preview.validation) if preview.validation else [],
        obstacle=obstacle,
        estimate=estimate,
        points=_points(study, rehearsal, entries),
        reasons=["", *(entry.reason for _, entry in entries)],
        training_outline=training,
        map_outline=mapped_outline,
    )


def _points(
    study: Study, rehearsal: Rehearsal | None, entries: list[tuple[int, ledger.Entry]]
) -> PointCollection | None:
    if study.crs is None or study.records.axes is None:
        return None
    doubted = [entry.records.rows for status, entry in entries if status == FLAGGED]
    sound = study.records.take(~np.isin(study.records.rows, np.concatenate([[0], *doubted])))
    parts = [
        np.broadcast_arrays(
            *transform(one.x, one.y, study.crs, WGS84), one.present, one.rows, status, reason
        )
        for reason, (status, one) in enumerate(
            [(USED, sound), *((s, e.records) for s, e in entries)]
        )
    ]
    sites = rehearsal and rehearsal.sites
    if sites and sites.drawn:
        longitude, latitude = (axis[-sites.drawn :] for axis in sites.in_degrees())
        parts.append(np.broadcast_arrays(longitude, latitude, 0, 0, BACKGROUND, 0))
    longitude, latitude, present, rows, status, reason = map(
        np.concatenate, zip(*parts, strict=True)
    )
    latitude = np.where(np.abs(latitude) <= 90, latitude, np.nan)
    facts = {"row": rows, "status": status, "reason": reason}
    if rehearsal:
        order = np.argsort(study.records.rows)
        place = order[
            np.searchsorted(study.records.rows, rows, sorter=order).clip(max=len(order) - 1)
        ]
        place[status == BACKGROUND] = len(order) + np.arange(rehearsal.sites.drawn)
        for name, own in zip(("fold", "held_out_part"), memberships(rehearsal.plan), strict=True):
            facts[name] = own[place] * (status != LEFT_OUT)
    return point_collection(
        wrap_longitude(longitude),
        latitude,
        present > 0,
        facts,
        kinds=4 * reason + 2 * (status == BACKGROUND) + present,
        framed=status <= FLAGGED,
        most=_MOST_DRAWN,
    )


@router.post("/projects/{project_id}/excluded-rows", response_class=Response, responses=DOWNLOAD)
def download_excluded_rows(
    site: ThisSite, access: ProjectEditor, body: schemas.RunCreate
) -> Response:
    """The rows that a run would leave out, each with its reason, as CSV."""
    study = _screened(site, access, body)
    with site.storage.scratch() as folder:
        ledger.write_entries(ledger.left_out(study), folder / "rows")
        attachment = {"Content-Disposition": 'attachment; filename="excluded.csv"'}
        return Response((folder / "rows").read_bytes(), media_type="text/csv", headers=attachment)


@router.post("/projects/{project_id}/explorations")
def explore_predictors(
    site: ThisSite, access: ProjectEditor, body: schemas.RunCreate
) -> schemas.ExplorationRead:
    """Histograms, correlations and VIFs of the run's rows, or of the layers without records."""
    project_id, threads = access.the_project.id, site.settings.threads
    with site.transaction() as db:
        dataset = datasets.chosen_dataset(db, project_id, body.dataset_id)
        stored, spec = submission.layers_for(db, project_id, body, body.spec, located=True)
    if dataset:
        study = _screened(site, access, body)
        require_enough(study)
        found = explore(gather_sites(study, threads=threads).sample)
    else:
        layers = [as_layer(site, layer) for layer in stored]
        found = explore_layers(layers, spec, datasets.geography(site, project_id), threads)
    return schemas.ExplorationRead(**dict(found), charts=exploration_charts(found))

"""Judging finished runs: their scores, other thresholds, other records, and each other."""

from functools import partial
from typing import Annotated, Literal
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response

from rangecast.report.charts import Chart
from rangecast.server.access import Action
from rangecast.server.datasets.tables import Dataset
from rangecast.server.http.dependencies import Held, ProjectViewer, ThisSite, ViewedRun, on_run
from rangecast.server.http.files import DOWNLOAD, Masked, download_made
from rangecast.server.problems import not_found
from rangecast.server.runs import schemas, submission
from rangecast.server.runs.service import (
    assessment_of,
    output_path,
    read_view,
    summary_of,
    view_source,
)
from rangecast.server.runs.tables import Run
from rangecast.workflow.charts.assessment import curve_charts
from rangecast.workflow.fitting.assessment import Assessment
from rangecast.workflow.models.independent_scores import IndependentTest, score_independently
from rangecast.workflow.models.model_file import load_model
from rangecast.workflow.results import outputs
from rangecast.workflow.results.comparison import ComparedRun, Entrant, compare
from rangecast.workflow.results.recutting import Cut, at_threshold, write_classes, write_range
from rangecast.workflow.spec import Spec

router = APIRouter(tags=["Judging"])
Asked = Annotated[
    str, Query(max_length=40, description="From 0 to 1, or a rule such as `mcc`.", examples=["0.4"])
]
ViewKind = Literal["protect", "grades"]
Cuts = Annotated[
    str | None,
    Query(
        max_length=80,
        description="Where each class but the lowest begins: one value for `protect`, and two "
        "such as `0.3,0.6` for `grades`. Each is from 0 to 1, or a rule.",
    ),
]


class IndependentTestRead(IndependentTest):
    charts: list[Chart]


@router.get("/runs/{run_id}/assessment")
def get_assessment(site: ThisSite, held: ViewedRun) -> Assessment:
    """Every score for training, validation and test, with curves, thresholds and diagnostics."""
    return assessment_of(site, held.row, held.access)


@router.get("/runs/{run_id}/cut")
def get_cut(site: ThisSite, held: ViewedRun, threshold: Asked) -> Cut:
    """The held-out scores and the km² at another threshold. Nothing is refitted."""
    return at_threshold(assessment_of(site, held.row, held.access).thresholds, threshold)


@router.get("/runs/{run_id}/cut/range.tif", response_class=Response, responses=DOWNLOAD)
def download_cut(
    site: ThisSite, held: ViewedRun, threshold: Asked, masked: Masked = False
) -> Response:
    """The range map at another threshold."""
    suitability = output_path(site, held.row, held.access, outputs.SUITABILITY)
    value = get_cut(site, held, threshold).threshold
    write = partial(write_range, suitability, value, masked=masked)
    return download_made(site, held.access, write, f"range_{value:g}.tif", held.row.id)


@router.get("/runs/{run_id}/views/{kind}")
def get_view(
    site: ThisSite, held: ViewedRun, kind: ViewKind, cuts: Cuts = None
) -> schemas.ViewRead:
    """Protect / don't protect, or high / medium / low: the cut-offs, the km² and the map."""
    return read_view(site, held.row, held.access, kind, cuts, f"/api/v1/runs/{held.row.id}")


@router.get("/runs/{run_id}/views/{kind}/classes.tif", response_class=Response, responses=DOWNLOAD)
def download_view(
    site: ThisSite, held: ViewedRun, kind: ViewKind, cuts: Cuts = None, masked: Masked = False
) -> Response:
    """A view's classes, numbered from 0. Coarsened for a sensitive project's viewers."""
    view, source = view_source(site, held.row, held.access, kind, cuts, masked=masked)
    write = partial(write_classes, source, view.cuts, view.key, masked=masked)
    return download_made(site, held.access, write, f"{view.name}.tif", held.row.id)


@router.post("/runs/{run_id}/evaluations")
def evaluate_run(
    site: ThisSite, held: Annotated[Held[Run], on_run(Action.EDIT)], body: schemas.RunCreate
) -> IndependentTestRead:
    """Score the model on other records of the project, which are prepared as for a run."""
    run, access = held.row, held.access
    model = output_path(site, run, access, outputs.MODEL)
    if body.layer_ids is None:
        with site.transaction() as db:
            used = [one.layer_id for one in db.get_one(Run, run.id).layers]
        body = body.model_copy(update={"layer_ids": used})
    asked = submission.resolve(site, access, body)
    found = score_independently(
        load_model(model), asked.inputs, asked.spec, model.parent, threads=site.settings.threads
    )
    return IndependentTestRead(**dict(found), charts=curve_charts(found))


@router.get("/projects/{project_id}/comparison")
def compare_runs(
    site: ThisSite,
    access: ProjectViewer,
    run_id: Annotated[
        list[UUID], Query(min_length=1, max_length=50, description="The baseline first.")
    ],
) -> list[ComparedRun]:
    """Runs side by side: how their settings differ and, on the same folds, their scores."""
    with site.transaction() as db:
        query = sa.select(Run).filter_by(project_id=access.project_id).where(Run.id.in_(run_id))
        runs = {run.id: run for run in db.scalars(query)}
        files = sa.select(Dataset.id, Dataset.name).filter_by(project_id=access.project_id)
        file_names = {str(one.id): one.name for one in db.execute(files)}
    if set(run_id) - set(runs):
        raise not_found("run")
    entrants = [
        Entrant(
            run.name,
            summary_of(site, run, access),
            assessment_of(site, run, access),
            Spec(**run.spec) if access.allows(Action.SEE_LOCATIONS) else None,
            str(run.dataset_id),
        )
        for run in (runs[one] for one in run_id)
    ]
    return compare(entrants, file_names)

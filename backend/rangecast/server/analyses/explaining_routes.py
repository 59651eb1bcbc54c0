"""Questions about a finished run that are answered at once."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from rangecast.errors import InputError
from rangecast.intake.options import Name
from rangecast.report.charts import Chart
from rangecast.server.analyses import schemas, service
from rangecast.server.http.dependencies import Held, ThisSite, ViewedRun
from rangecast.server.problems import not_found
from rangecast.server.runs.service import output_path
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.workflow.analyses.why import why_at
from rangecast.workflow.charts.explanation import explanation_charts, surface_chart, waterfall_chart
from rangecast.workflow.fitting.explanation import Explanation, surface_of
from rangecast.workflow.results import outputs
from rangecast.workflow.results.overlap import Overlap, overlap
from rangecast.workflow.results.result import Result

router = APIRouter(tags=["Explaining"])


class ExplanationRead(Explanation):
    charts: list[Chart]


def _result(site: Site, held: Held[Run]) -> Result:
    return service.opened(output_path(site, held.row, held.access, outputs.EXPLANATION).parent)


@router.get("/runs/{run_id}/explanation")
def get_explanation(site: ThisSite, held: ViewedRun) -> ExplanationRead:
    """Importance by three methods, and each predictor's response curves."""
    found = _result(site, held).explanation
    return ExplanationRead(**dict(found), charts=explanation_charts(found))


@router.get("/runs/{run_id}/surface")
def get_surface(site: ThisSite, held: ViewedRun, first: Name, second: Name) -> Chart:
    """The partial dependence on two predictors together."""
    portable = _result(site, held).portable
    return surface_chart(surface_of(portable, first, second), portable.explained_label)


@router.get("/runs/{run_id}/why")
def get_why(
    site: ThisSite,
    held: ViewedRun,
    lon: Annotated[float, Query(ge=-180, le=360, examples=[-65.4])],
    lat: Annotated[float, Query(ge=-90, le=90, examples=[-10.38])],
) -> schemas.WhyRead:
    """The prediction at a place, how sure it is, whether it is an extrapolation, and why."""
    result = _result(site, held)
    with site.transaction() as db:
        stack = service.subject_of(site, db, held.row).present
        bootstrap = service.latest_bootstrap(site, db, held.row)
    if stack is None or stack.grid.crs is None:
        raise InputError("This run has no map with a CRS, so no place can be found on it.")
    found = why_at(result, stack, lon, lat, bootstrap)
    return schemas.WhyRead(**dict(found), waterfall=waterfall_chart(found))


@router.get("/runs/{run_id}/overlap")
def get_overlap(
    site: ThisSite,
    held: ViewedRun,
    other: Annotated[UUID, Query(description="A run of the project.")],
) -> Overlap:
    """Schoener's D and Warren's I between two runs' maps."""
    with site.transaction() as db:
        second = db.get(Run, other)
    if second is None or second.project_id != held.row.project_id:
        raise not_found("run")
    return overlap(
        *(output_path(site, run, held.access, outputs.SUITABILITY) for run in (held.row, second))
    )

"""Print maps. They are drawn on request, as their cost does not grow with the map."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field, StringConstraints

from rangecast.server.access import Access, Action
from rangecast.server.analyses import service as analyses
from rangecast.server.analyses.service import result_of
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.audit import service as audit
from rangecast.server.datasets.service import finder
from rangecast.server.http.dependencies import SeenAnalysis, ThisSite, ViewedRun
from rangecast.server.http.files import attachment
from rangecast.server.problems import not_found
from rangecast.server.runs.service import output_path, summary_of, visible_files
from rangecast.server.site import Site
from rangecast.workflow.analyses.products import MANIFEST
from rangecast.workflow.printing import settings
from rangecast.workflow.printing.figures import MEDIA_TYPES, MOST_PANELS, Panel, Sheet, draw_figure
from rangecast.workflow.results.outputs import SITES
from rangecast.workflow.results.result_maps import result_maps
from rangecast.workflow.results.summary import Summary

_UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
MapName = Annotated[str, StringConstraints(pattern=rf"^({_UUID}/)?[a-z0-9_-]{{1,100}}$")]
_BINARY = {"schema": {"type": "string", "format": "binary"}}
_FIGURE = {"content": dict.fromkeys(MEDIA_TYPES.values(), _BINARY)}
_in_progress = asyncio.Semaphore(1)


async def _take_turn() -> AsyncIterator[None]:
    """Figures are drawn one at a time, and those that wait should not hold threads."""
    async with _in_progress:
        yield


router = APIRouter(dependencies=[Depends(_take_turn, scope="function")])


class FigureQuery(settings.FigureSettings):
    map: list[MapName] = Field(
        [],
        max_length=MOST_PANELS,
        description="A panel for each: a name in `maps`, or `ANALYSIS_ID/NAME` for a map of an "
        "analysis in the project. By default the first map.",
    )
    zones: UUID | None = Field(None, description="A data set of polygons to outline.")


class RunFigureQuery(FigureQuery):
    records: bool = Field(False, description="Show the presences, and any surveyed absences.")


class _Composer:
    """Gathers a figure's panels and overlays, checking access to each."""

    def __init__(self, site: Site, access: Access, asked: FigureQuery) -> None:
        self.site, self.access, self.asked = site, access, asked
        self.sheet: Sheet = asked.sheet()
        self.seen: set[UUID] = set()

    def analysis_panel(self, analysis_id: UUID, name: str | None) -> Panel:
        self.access.require(Action.SEE_LOCATIONS)
        with self.site.transaction() as db:
            row = db.get(StoredAnalysis, analysis_id)
        if row is None or row.project_id != self.access.project_id:
            raise not_found("analysis in this project")
        product = analyses.product_of(self.site, row)
        folder = analyses.path_of(self.site, row, MANIFEST).parent
        if row.id not in self.seen:
            self.seen.add(row.id)
            self.sheet = settings.with_features(self.sheet, folder, product)
        return Panel(folder, settings.map_named(product.maps, name))

    def draw(self, panels: list[Panel], subject_id: UUID, summary: Summary | None) -> Response:
        site, asked = self.site, self.asked
        if asked.zones:
            self.access.require(Action.SEE_LOCATIONS)
            table = finder(site, self.access.the_project.id)(str(asked.zones))
            self.sheet = settings.with_zones(self.sheet, table, summary)
        content, name = draw_figure(panels, self.sheet, asked.format), f"map.{asked.format}"
        with site.transaction() as db:
            audit.record(db, self.access, "file.download", name, subject_id)
        return attachment(content, name, MEDIA_TYPES[asked.format])


@router.get("/runs/{run_id}/figure", response_class=Response, responses={200: _FIGURE})
def draw_run_figure(
    site: ThisSite, held: ViewedRun, asked: Annotated[RunFigureQuery, Query()]
) -> Response:
    """A print map. A sensitive project's viewers get the coarse maps, with nothing over them."""
    run, access = held.row, held.access
    summary, composer, panels = summary_of(site, run, access), _Composer(site, access, asked), []
    maps = result_maps(summary, visible_files(run, access))
    for owner, _, name in (one.rpartition("/") for one in asked.map or [""]):
        panels.append(
            composer.analysis_panel(UUID(owner), name)
            if owner
            else Panel(result_of(site, run).folder, settings.map_named(maps, name or None))
        )
    if asked.records:
        sites = output_path(site, run, access, SITES)
        composer.sheet = settings.with_records(composer.sheet, sites, summary)
    return composer.draw(panels, run.id, summary)


@router.get("/analyses/{analysis_id}/figure", response_class=Response, responses={200: _FIGURE})
def draw_analysis_figure(
    site: ThisSite, held: SeenAnalysis, asked: Annotated[FigureQuery, Query()]
) -> Response:
    """A print map of an analysis, with its own zones or sites."""
    composer = _Composer(site, held.access, asked)
    panels = [
        composer.analysis_panel(UUID(owner) if owner else held.row.id, name or None)
        for owner, _, name in (one.rpartition("/") for one in asked.map or [""])
    ]
    return composer.draw(panels, held.row.id, None)

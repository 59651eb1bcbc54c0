"""Polygons, bundles and styled maps."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response

from rangecast.server.access import Access
from rangecast.server.accounts.quotas import require_disk
from rangecast.server.analyses import service as analyses
from rangecast.server.analyses.schemas import AnalysisRead
from rangecast.server.analyses.service import result_of
from rangecast.server.analyses.submission import Order, queue_analysis
from rangecast.server.exports import figure_routes, tasks
from rangecast.server.exports.service import BundleCreate, materials_of
from rangecast.server.http.dependencies import (
    EditedRun,
    SeenAnalysis,
    ThisSite,
    ViewedRun,
)
from rangecast.server.http.files import DOWNLOAD, attachment, download_made
from rangecast.server.http.schemas import ACCEPTED
from rangecast.server.problems import not_found
from rangecast.server.runs.service import summary_of, visible_files
from rangecast.server.site import Site
from rangecast.workflow.analyses.products import MANIFEST, MapFile
from rangecast.workflow.bundles.packing import bundle_bytes
from rangecast.workflow.gis import gis_styles
from rangecast.workflow.gis.range_polygons import PolygonSettings, polygon_bytes
from rangecast.workflow.results.result_maps import result_maps

router = APIRouter(tags=["Exports"])
router.include_router(figure_routes.router)
StyledFile = Annotated[
    str | None,
    Query(max_length=400, description="Only the style of this GeoTIFF, as `files` lists it."),
]
_QUICK_CELLS, _QUICK_BYTES = 20_000_000, 10**9


@router.post("/runs/{run_id}/polygons", **ACCEPTED)
def trace_polygons(
    site: ThisSite, held: EditedRun, body: PolygonSettings, response: Response
) -> AnalysisRead:
    """Queue the range as polygons with their km², in a GeoPackage and as GeoJSON."""
    summary = summary_of(site, held.row, held.access)
    long = bool(summary.map and summary.map.width * summary.map.height > _QUICK_CELLS)
    order = Order(tasks.POLYGONS, tasks.POLYGONS, body, polygon_bytes(summary), long)
    return queue_analysis(site, held.access, held.row, order, response)


@router.post("/runs/{run_id}/bundles", **ACCEPTED)
def pack_bundle(
    site: ThisSite, held: EditedRun, body: BundleCreate, response: Response
) -> AnalysisRead:
    """Queue a zip of the run's inputs, spec and versions, for `rangecast reproduce`."""
    summary_of(site, held.row, held.access)
    with site.transaction() as db:
        materials = materials_of(site, db, held.row, body)
    size = bundle_bytes(result_of(site, held.row), materials)
    order = Order(tasks.BUNDLE, tasks.BUNDLE, body, size, size > _QUICK_BYTES)
    return queue_analysis(site, held.access, held.row, order, response)


def _styled(
    site: Site,
    access: Access,
    subject_id: UUID,
    folder: Path,
    styles: Mapping[str, MapFile],
    file: str | None,
) -> Response:
    if not styles or (file is not None and file not in styles):
        raise not_found("map to style")
    if file is not None:
        # Named as the GeoTIFF's download is, so that QGIS pairs them.
        name = gis_styles.style_beside(Path(file.replace("/", "_"))).name
        return attachment(gis_styles.qml_of(styles[file]), name, gis_styles.MEDIA_TYPE)
    require_disk(site, sum((folder / name).stat().st_size for name in styles))
    write = partial(gis_styles.zip_with_styles, folder, styles)
    return download_made(site, access, write, "maps.zip", subject_id, "application/zip")


@router.get("/runs/{run_id}/styled-maps", response_class=Response, responses=DOWNLOAD)
def download_styled_result(site: ThisSite, held: ViewedRun, file: StyledFile = None) -> Response:
    """A zip of the GeoTIFFs that the caller may see, each with its QGIS style."""
    run, files = held.row, visible_files(held.row, held.access)
    maps = result_maps(summary_of(site, run, held.access), files)
    styles = gis_styles.styles_of_files(maps, (one.name for one in files))
    return _styled(site, held.access, run.id, result_of(site, run).folder, styles, file)


@router.get("/analyses/{analysis_id}/styled-maps", response_class=Response, responses=DOWNLOAD)
def download_styled_analysis(
    site: ThisSite, held: SeenAnalysis, file: StyledFile = None
) -> Response:
    """A zip of the analysis's GeoTIFFs, each with its QGIS style."""
    product = analyses.product_of(site, held.row)
    styles = gis_styles.styles_of_files(product.maps, product.files)
    folder = analyses.path_of(site, held.row, MANIFEST).parent
    return _styled(site, held.access, held.row.id, folder, styles, file)

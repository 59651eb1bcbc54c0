"""The jobs that trace polygons and pack bundles."""

from pathlib import Path

from rangecast.server.analyses.service import result_of
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.analyses.tasks import analysis_job, run_of
from rangecast.server.exports.service import BundleCreate, materials_of
from rangecast.server.jobs.attempt import Attempt, Handler, patiently
from rangecast.workflow.bundles.packing import BUNDLE as BUNDLE_FILE
from rangecast.workflow.bundles.packing import write_bundle
from rangecast.workflow.gis.range_polygons import PolygonSettings, write_polygons

POLYGONS, BUNDLE = "polygons", "bundle"


def _trace(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    result = result_of(attempt.site, run_of(attempt, row))
    asked = PolygonSettings.model_validate(attempt.job.payload)
    write_polygons(result.folder, result.summary, asked, folder, attempt.progress)


def _pack(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    site, run = attempt.site, run_of(attempt, row)
    asked = BundleCreate.model_validate(attempt.job.payload)
    materials = patiently(site, lambda db: materials_of(site, db, run, asked))
    bundle = folder / BUNDLE_FILE
    write_bundle(result_of(site, run), materials, bundle, attempt.progress).write(folder)


HANDLERS: dict[str, Handler] = {POLYGONS: analysis_job(_trace), BUNDLE: analysis_job(_pack)}

"""The jobs that trace polygons and pack bundles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.analyses.tasks import carry_out
from rangecast.server.exports.service import BundleCreate, materials_of, result_of
from rangecast.server.jobs.attempt import Attempt, Handler, patiently
from rangecast.server.runs.tables import Run
from rangecast.workflow.bundles.packing import BUNDLE as BUNDLE_FILE
from rangecast.workflow.bundles.packing import write_bundle
from rangecast.workflow.range_polygons import PolygonSettings, write_polygons

POLYGONS, BUNDLE = "polygons", "bundle"


def _run_of(attempt: Attempt, row: StoredAnalysis) -> Run:
    return patiently(attempt.site, lambda db: db.get_one(Run, row.run_id))


def _trace(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    result = result_of(attempt.site, _run_of(attempt, row))
    asked = PolygonSettings.model_validate(attempt.job.payload)
    write_polygons(result.folder, result.summary, asked, folder, attempt.progress)


def _pack(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    site, run = attempt.site, _run_of(attempt, row)
    asked = BundleCreate.model_validate(attempt.job.payload)
    materials = patiently(site, lambda db: materials_of(site, db, run, asked))
    bundle = folder / BUNDLE_FILE
    write_bundle(result_of(site, run), materials, bundle, attempt.progress).write(folder)


def _handler(write: Callable[[Attempt, StoredAnalysis, Path], None]) -> Handler:
    def execute(attempt: Attempt) -> Callable[[Session], None]:
        return carry_out(attempt, partial(write, attempt))

    return execute


HANDLERS: dict[str, Handler] = {POLYGONS: _handler(_trace), BUNDLE: _handler(_pack)}

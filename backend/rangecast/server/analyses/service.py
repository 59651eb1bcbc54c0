"""What an analysis works on, and what it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError, listing
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Stack
from rangecast.server.analyses import schemas
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.service import TRUTH, as_layer, layers_of, present_layers
from rangecast.server.problems import Refusal
from rangecast.server.runs.service import layers_of_run
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.server.storage import discard
from rangecast.server.tiles.legends import maps_of
from rangecast.workflow.analyses.products import MANIFEST, Product
from rangecast.workflow.models.model_file import PortableModel, load_model
from rangecast.workflow.models.prediction import spellings, stack_for
from rangecast.workflow.projection.results import ProjectionResult
from rangecast.workflow.projection.scenarios import Scenario
from rangecast.workflow.results import outputs
from rangecast.workflow.results.outputs import SUMMARY
from rangecast.workflow.results.result import Result


@lru_cache(maxsize=8)
def opened(folder: Path) -> Result:
    """Stored folders never change, and a click on the map should not wait for the model to load."""
    return Result(folder)


def result_of(site: Site, run: Run) -> Result:
    """For jobs, and for routes that have checked access to all that they show of it."""
    return opened(site.storage.path(run, SUMMARY.name).parent)


@dataclass(frozen=True)
class Subject:
    portable: PortableModel
    present: Stack | None
    result: Result | None = None
    notes: Sequence[str] = ()


def subject_of(
    site: Site, db: Session, row: Run | ImportedModel, asked: schemas.Asked | None = None
) -> Subject:
    path = site.storage.path(row, outputs.MODEL.name)
    if isinstance(row, Run):
        result = opened(path.parent)
        return Subject(result.portable, result.present(layers_of_run(site, db, row)), result)
    portable, present = load_model(path).for_projection(), present_layers(db, row.project_id)
    found = {name for one in portable.predictors for name in spellings(one.name, [*present])}
    if missing := [one.name for one in portable.needed if not spellings(one.name, [*found])]:
        note = f"There is no change map, as the project has no present layer {listing(missing)}."
        return Subject(portable, None, notes=[note])
    layers = [as_layer(site, present[name]) for name in sorted(found)]
    trusted = isinstance(asked, schemas.ProjectionRequest) and asked.trust_units
    stack, notes = stack_for(portable, layers, trust_units=trusted)
    return Subject(portable, stack, notes=notes)


def scenarios_of(
    site: Site, db: Session, project_id: UUID, names: list[str] | None
) -> list[Scenario]:
    def by_name(owner: UUID | None) -> dict[str, list[Layer]]:
        found: dict[str, list[Layer]] = {}
        for layer in db.scalars(layers_of(owner)):
            if layer.scenario not in (None, TRUTH) and (names is None or layer.scenario in names):
                found.setdefault(str(layer.scenario), []).append(as_layer(site, layer))
        return found

    known = (by_name(None) if names else {}) | by_name(project_id)
    if (missing := sorted(set(names or ()) - set(known))) or not known:
        what = f"There is no scenario {listing(missing)}" if names else "There are no scenarios"
        raise InputError(f"{what}. Add their layers as a scenario first.")
    return [Scenario(name, known[name]) for name in sorted(known)]


def path_of(site: Site, row: StoredAnalysis, name: str) -> Path:
    if row.job.status != "succeeded":
        raise Refusal(409, f"This analysis has no result: its status is {row.job.status}.")
    return site.storage.path(row, name)


def product_of(site: Site, row: StoredAnalysis) -> Product:
    return _read(path_of(site, row, MANIFEST), projection=row.kind == "projection")


@lru_cache(maxsize=64)
def _read(path: Path, *, projection: bool) -> Product:
    return (ProjectionResult if projection else Product).model_validate_json(path.read_bytes())


def brief(row: StoredAnalysis) -> schemas.AnalysisBrief:
    fields = row.job.fields() | row.fields() | {"request": row.job.payload}
    return schemas.AnalysisBrief.model_validate(fields)


def detail(site: Site, row: StoredAnalysis) -> schemas.AnalysisRead:
    findings = None
    if row.job.status == "succeeded":
        product, url = product_of(site, row), f"/api/v1/analyses/{row.id}"
        titles = {one.file: one.title for one in product.maps} | {MANIFEST: "Every figure"}
        titles |= {one.file: one.description for one in product.attachments}
        files = [
            {
                "name": name,
                "description": titles.get(name, outputs.APPLICABILITY.description),
                "url": f"{url}/file?name={quote(name, safe='')}",
            }
            for name in (*product.files, MANIFEST)
        ]
        parts = {"maps": maps_of(product.maps, url), "files": files}
        findings = schemas.Findings.model_validate(dict(product) | parts)
    return schemas.AnalysisRead(**dict(brief(row)), result=findings)


def finished(db: Session, run: Run, kind: str) -> Iterator[StoredAnalysis]:
    """The run's analyses of a kind that succeeded, the newest first."""
    query = sa.select(StoredAnalysis).filter_by(run_id=run.id, kind=kind)
    rows = db.scalars(query.order_by(StoredAnalysis.created_at.desc())).all()
    return (row for row in rows if row.job.status == "succeeded")


def latest_bootstrap(site: Site, db: Session, run: Run) -> Path | None:
    for row in finished(db, run, "uncertainty"):
        if row.job.payload["refits"]:
            return path_of(site, row, MANIFEST).parent
    return None


def discard_analyses(db: Session, which: sa.ColumnElement[bool]) -> None:
    # Cancelled first, so that no result can be published after the rows have been read.
    queue.cancel(db, Job.id.in_(sa.select(StoredAnalysis.job_id).where(which)))
    for row in db.scalars(sa.select(StoredAnalysis).where(which)).all():
        discard(db, row)
    db.flush()

"""The job that carries out a run."""

import json
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.geo.reading import Layer
from rangecast.server.accounts.quotas import require_disk
from rangecast.server.batches.reading import for_batch
from rangecast.server.datasets.service import inputs_of
from rangecast.server.datasets.tables import Dataset
from rangecast.server.jobs.attempt import Attempt, patiently
from rangecast.server.runs.map_parts import shared_mapping
from rangecast.server.runs.service import layers_of_run
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.workflow.batches.species import Figures
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results import outputs
from rangecast.workflow.spec import Spec

KIND = "run"


def study_of(site: Site, run: Run) -> Study:
    def inputs(db: Session) -> tuple[Dataset, list[Layer]]:
        return db.get_one(Dataset, run.dataset_id), layers_of_run(site, db, run)

    asked, spec = inputs_of(site, *patiently(site, inputs)), Spec(**run.spec)
    if run.batch_id:
        asked = for_batch(run.batch_id, asked, spec)
    return prepare_study(asked, spec, threads=site.settings.threads)


def execute(attempt: Attempt) -> Callable[[Session], None]:
    site, result = attempt.site, attempt.folder / "result"
    run = patiently(
        site, lambda db: db.scalars(sa.select(Run).filter_by(job_id=attempt.job.id)).one()
    )
    require_disk(site, run.estimate["disk_bytes"])
    summary = run_study(
        study_of(site, run),
        result,
        threads=site.settings.threads,
        progress=attempt.progress,
        mapper=partial(shared_mapping, attempt),
    )
    files = [name for name in outputs.OUTPUTS if (result / name).exists()]
    resolved = json.loads((result / outputs.SPEC.name).read_bytes())
    staged = site.storage.stage(result, partial(patiently, site))

    def publish(db: Session) -> None:
        row = db.get_one(Run, run.id)
        row.files, row.spec = files, resolved
        row.auc = None if summary.quantity else summary.performance.auc
        row.range_km2 = summary.range_km2
        if row.batch_id:
            row.figures = Figures.of(summary).model_dump()
        staged.give_to(db, row)

    return publish

"""The job that carries out a run."""

import json
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.geo.reading import Layer
from rangecast.progress import Progress
from rangecast.server.accounts.quotas import require_disk
from rangecast.server.batches.reading import for_batch
from rangecast.server.datasets.service import inputs_of
from rangecast.server.datasets.tables import Dataset
from rangecast.server.jobs.attempt import Attempt, Publish, patiently
from rangecast.server.runs.map_parts import shared_mapping
from rangecast.server.runs.service import layers_of_run
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.workflow.batches.species import Figures
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results import outputs
from rangecast.workflow.results.result import Result
from rangecast.workflow.spec import Spec

KIND = "run"


def study_of(site: Site, run: Run) -> Study:
    def inputs(db: Session) -> tuple[Dataset, list[Layer]]:
        return db.get_one(Dataset, run.dataset_id), layers_of_run(site, db, run)

    asked, spec = inputs_of(site, *patiently(site, inputs)), Spec(**run.spec)
    if run.batch_id:
        asked = for_batch(run.batch_id, asked, spec)
    return prepare_study(asked, spec, threads=site.settings.threads)


def run_in(attempt: Attempt, study: Study, progress: Progress) -> Result:
    """Into the attempt's folder. Other workers may help with the map."""
    folder, threads = attempt.folder / "result", attempt.site.settings.threads
    mapper = partial(shared_mapping, attempt)
    run_study(study, folder, threads=threads, progress=progress, mapper=mapper)
    return Result(folder)


def columns_of(result: Result) -> dict[str, Any]:
    """What a run's row keeps of its result."""
    return {
        "spec": json.loads((result.folder / outputs.SPEC.name).read_bytes()),
        "files": [name for name in outputs.OUTPUTS if (result.folder / name).exists()],
        "auc": None if result.summary.quantity else result.summary.performance.auc,
        "range_km2": result.summary.range_km2,
    }


def execute(attempt: Attempt) -> Publish:
    site = attempt.site
    run = patiently(
        site, lambda db: db.scalars(sa.select(Run).filter_by(job_id=attempt.job.id)).one()
    )
    require_disk(site, run.estimate["disk_bytes"])
    result = run_in(attempt, study_of(site, run), attempt.progress)
    columns = columns_of(result)
    if run.batch_id:
        columns["figures"] = Figures.of(result.summary).model_dump()
    staged = site.storage.stage(result.folder, partial(patiently, site))

    def publish(db: Session) -> None:
        row = db.get_one(Run, run.id)
        for name, value in columns.items():
            setattr(row, name, value)
        staged.give_to(db, row)

    return publish

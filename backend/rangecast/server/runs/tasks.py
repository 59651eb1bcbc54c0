"""The job that carries out a run."""

import json
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.geo.reading import Layer
from rangecast.server.accounts.quotas import require_disk
from rangecast.server.datasets.service import inputs_of
from rangecast.server.datasets.tables import Dataset
from rangecast.server.jobs.attempt import Attempt, patiently
from rangecast.server.layers.service import as_layer
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.runs.map_parts import shared_mapping
from rangecast.server.runs.tables import Run
from rangecast.workflow import outputs
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparation import prepare_study
from rangecast.workflow.spec import Spec

KIND = "run"


def execute(attempt: Attempt) -> Callable[[Session], None]:
    site, result = attempt.site, attempt.folder / "result"

    def inputs(db: Session) -> tuple[Run, Dataset, list[Layer]]:
        run = db.scalars(sa.select(Run).filter_by(job_id=attempt.job.id)).one()
        layers = [as_layer(site, db.get_one(StoredLayer, a.layer_id), a.name) for a in run.layers]
        return run, db.get_one(Dataset, run.dataset_id), layers

    run, dataset, layers = patiently(site, inputs)
    require_disk(site, run.estimate["disk_bytes"])
    summary = run_study(
        prepare_study(
            inputs_of(site, dataset, layers), Spec(**run.spec), threads=site.settings.threads
        ),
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
        row.auc, row.range_km2 = summary.performance.auc, summary.range_km2
        staged.give_to(db, row)

    return publish

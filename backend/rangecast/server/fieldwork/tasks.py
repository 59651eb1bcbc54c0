"""The field loop's jobs."""

from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from rangecast.server.accounts.quotas import require_disk
from rangecast.server.analyses.service import result_of, subject_of
from rangecast.server.analyses.tables import StoredAnalysis
from rangecast.server.analyses.tasks import analysis_job, carry_out, run_of
from rangecast.server.database import now
from rangecast.server.fieldwork import service
from rangecast.server.jobs.attempt import Attempt, Handler, Publish, patiently
from rangecast.server.jobs.tables import Job
from rangecast.server.runs import tasks as runs
from rangecast.server.runs.tables import Run, RunDataset, RunLayer
from rangecast.workflow.fieldwork.access import access_of
from rangecast.workflow.fieldwork.candidates import map_stack
from rangecast.workflow.fieldwork.learning import report_survey
from rangecast.workflow.fieldwork.proposing import propose
from rangecast.workflow.fieldwork.refitting import refit_spec
from rangecast.workflow.fieldwork.settings import RESULTS, SITES, SurveySites
from rangecast.workflow.preparing.estimate import estimate_run
from rangecast.workflow.preparing.preparation import prepare_study


def _propose_sites(attempt: Attempt, row: StoredAnalysis, folder: Path) -> None:
    site, asked = attempt.site, SurveySites.model_validate(attempt.job.payload)
    result = result_of(site, run := run_of(attempt, row))
    shapes, layers = patiently(site, lambda db: service.access_inputs(site, db, run, asked))
    grid = map_stack(result.folder).grid
    propose(
        asked,
        result,
        access_of(shapes, asked.access_km, asked.access_rule, layers, grid),
        lambda: patiently(site, lambda db: subject_of(site, db, run).present),
        folder,
        threads=site.settings.threads,
        progress=attempt.progress,
    )


def learn_from_survey(attempt: Attempt) -> Publish:
    """The new run and the comparison appear together, or not at all."""
    site, threads = attempt.site, attempt.site.settings.threads
    asked, steps = service.SurveyResults.model_validate(attempt.job.payload), list[Publish]()

    def write(row: StoredAnalysis, folder: Path) -> None:
        old = result_of(site, run := run_of(attempt, row))
        report = partial(report_survey, asked.survey, asked.options, old, threads=threads)
        if (spec := refit_spec(old, asked.survey, asked.options)) is None:
            report(None, folder)
            return
        inputs = patiently(site, lambda db: service.inputs_of_run(site, db, run))
        study = prepare_study(inputs, spec, threads=threads)
        estimate = estimate_run(study, threads)
        require_disk(site, estimate.disk_bytes)
        new = runs.run_in(attempt, study, attempt.progress.part(0, 0.95))
        report(new, folder, progress=attempt.progress.part(0.95, 1, "Comparing the maps"))
        visits = len(spec.fieldwork.visits)
        fields = runs.columns_of(new) | {
            "id": asked.refit_id,
            "name": f"{run.name.partition(' + ')[0][:170]} + {visits:,} visits",
            "estimate": estimate.model_dump(),
        }
        staged = site.storage.stage(new.folder, partial(patiently, site))
        steps.append(lambda db: staged.give_to(db, _run_like(db, run, attempt.job, fields)))

    steps.append(carry_out(attempt, write))

    def publish(db: Session) -> None:
        for step in steps:
            step(db)

    return publish


def _run_like(db: Session, run: Run, job: Job, fields: dict[str, object]) -> Run:
    """A finished run on the same inputs."""
    old = db.get_one(Run, run.id)
    done = {"status": "succeeded", "progress": 1, "attempts": 1, "finished_at": now()}
    return Run(
        project_id=old.project_id,
        dataset_id=old.dataset_id,
        layers=[RunLayer(layer_id=one.layer_id, name=one.name) for one in old.layers],
        others=[RunDataset(dataset_id=one.dataset_id) for one in old.others],
        job=Job(
            kind=runs.KIND, user_id=job.user_id, long=job.long, started_at=job.started_at, **done
        ),
        created_by=job.user_id,
        request_hash="",
        **fields,
    )


HANDLERS: dict[str, Handler] = {SITES: analysis_job(_propose_sites), RESULTS: learn_from_survey}

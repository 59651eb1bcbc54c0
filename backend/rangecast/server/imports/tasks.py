"""The jobs of imports."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import as_layers
from rangecast.intake.options import RecordOptions
from rangecast.intake.services.catalogue import COLLECTIONS, LayerOrder
from rangecast.intake.services.layers import fetch_layers
from rangecast.intake.services.records import SOURCES, fetch_records
from rangecast.server.access import Access, Caller
from rangecast.server.accounts.tables import User
from rangecast.server.database import take_turn
from rangecast.server.datasets import service as datasets
from rangecast.server.imports.schemas import LayersJob, RecordsJob
from rangecast.server.imports.tables import Import
from rangecast.server.jobs.attempt import Attempt, Handler, Publish, patiently
from rangecast.server.jobs.tables import Job
from rangecast.server.layers import service as layers
from rangecast.server.projects.tables import Member
from rangecast.workflow.layers.deriving import Derivation, derive
from rangecast.workflow.layers.simulation import Simulation, simulate

RECORDS, LAYERS, DERIVED = "fetch records", "fetch layers", "derive layers"
SIMULATED = "simulate"


def import_of(attempt: Attempt, db: Session) -> Import:
    return db.scalars(sa.select(Import).filter_by(job_id=attempt.job.id)).one()


def editor_of(db: Session, project_id: UUID, job: Job) -> tuple[Access, User]:
    """On whose behalf a job changes a project."""
    member = db.get(Member, (project_id, job.user_id))
    if member is None or member.role == "viewer" or member.user.disabled:
        raise InputError("Whoever asked for this can no longer edit the project.")
    return Access(Caller(member.user.username), member.project, member.role), member.user


def publishing(attempt: Attempt, add: Callable[[Session, Access, User], dict[str, Any]]) -> Publish:
    def publish(db: Session) -> None:
        take_turn(db)
        row = import_of(attempt, db)
        row.result = row.result | add(db, *editor_of(db, row.project_id, attempt.job))

    return publish


def getting_records(attempt: Attempt, asked: RecordsJob) -> Publish:
    site, file = attempt.site, attempt.folder / "records"
    fetching = attempt.progress.part(0, 0.9)
    match = fetch_records(
        asked.source, asked.name, asked.bounds, site.settings, file, fetching
    ).match
    attempt.progress.part(0.9, 1, "Reading the records")(0)
    name = f"{match.name} from {SOURCES[asked.source].label}.zip".replace("/", " ")
    project_id = patiently(site, lambda db: import_of(attempt, db).project_id)
    # Subspecies and synonyms were asked for as one taxon.
    options = RecordOptions(species_column="none", species=match.name)
    dataset, staged = datasets.stage_dataset(site, project_id, file, name, options)

    def add(db: Session, access: Access, user: User) -> dict[str, Any]:
        datasets.keep_dataset(site, db, access, user, dataset, staged)
        return {"dataset_id": str(dataset.id), "match": match.model_dump()}

    return publishing(attempt, add)


def _adding_layers(
    attempt: Attempt, written: Sequence[tuple[str, Path]], origin: str, order: LayerOrder | None
) -> Publish:
    site, scenario = attempt.site, order.scenario if order else None
    attempt.progress.part(0.9, 1, "Storing the layers")(0)
    converted = list(layers.convert(site, as_layers(written), origin, scenario))
    if order:
        for layer, _ in converted:
            layer.info |= {layers.ORDER: order.model_dump(mode="json")}

    def add(db: Session, access: Access, user: User) -> dict[str, Any]:
        layers.keep_layers(site, db, access, user, converted)
        return {"layer_ids": [str(layer.id) for layer, _ in converted]}

    return publishing(attempt, add)


def getting_layers(attempt: Attempt, asked: LayersJob) -> Publish:
    order, offer = asked.order, COLLECTIONS[asked.order.collection]
    fetching = attempt.progress.part(0, 0.9)
    written = fetch_layers(order, asked.bounds, attempt.site.settings, attempt.folder, fetching)
    origin = f"{offer.label} ({offer.citation}). {offer.licence}"
    return _adding_layers(attempt, written, origin, order)


def _derive(attempt: Attempt) -> Publish:
    site, how = attempt.site, Derivation(**attempt.job.payload)
    project_id = patiently(site, lambda db: import_of(attempt, db).project_id)
    stored = patiently(site, lambda db: layers.named_layers(db, project_id, how.layer_names))
    written = derive(
        how,
        [layers.as_layer(site, layer) for layer in stored],
        datasets.geography(site, project_id),
        attempt.folder,
        threads=site.settings.threads,
        progress=attempt.progress.part(0, 0.9, "Computing"),
    )
    return _adding_layers(attempt, written, how.description, None)


def _simulate(attempt: Attempt) -> Publish:
    site, how = attempt.site, Simulation(**attempt.job.payload)
    project_id = patiently(site, lambda db: import_of(attempt, db).project_id)
    stored = patiently(site, lambda db: layers.named_layers(db, project_id, how.layer_names))
    made = simulate(
        how,
        [layers.as_layer(site, layer) for layer in stored],
        datasets.geography(site, project_id),
        attempt.folder,
        threads=site.settings.threads,
        progress=attempt.progress.part(0, 0.9, "Simulating"),
    )
    origin = made.resolved.model_dump_json(exclude_none=True)
    truth = list(
        layers.convert(site, as_layers([(how.truth_name, made.truth)]), origin, layers.TRUTH)
    )
    options = RecordOptions(
        truth_layer=how.truth_name, zeros="absence" if how.design == "survey" else None
    )
    dataset, staged = datasets.stage_dataset(
        site, project_id, made.records, f"{how.name}.csv", options
    )

    def add(db: Session, access: Access, user: User) -> dict[str, Any]:
        layers.keep_layers(site, db, access, user, truth)
        datasets.keep_dataset(site, db, access, user, dataset, staged)
        return {"dataset_id": str(dataset.id), "layer_ids": [str(truth[0][0].id)]}

    return publishing(attempt, add)


HANDLERS: dict[str, Handler] = {
    RECORDS: lambda attempt: getting_records(attempt, RecordsJob(**attempt.job.payload)),
    LAYERS: lambda attempt: getting_layers(attempt, LayersJob(**attempt.job.payload)),
    DERIVED: _derive,
    SIMULATED: _simulate,
}

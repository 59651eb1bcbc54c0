"""Storing records and shapes, and reading them back."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.geo.reading import Layer
from rangecast.intake.combining import Finder
from rangecast.intake.formats.store import open_table
from rangecast.intake.formats.table_files import import_table
from rangecast.intake.inspection import inspect_table
from rangecast.intake.options import RecordOptions
from rangecast.intake.services.layers import provinces
from rangecast.intake.tables import Table
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.accounts.tables import User
from rangecast.server.audit import service as audit
from rangecast.server.datasets.tables import Dataset
from rangecast.server.problems import Refusal, not_found
from rangecast.server.site import Site
from rangecast.server.storage import Staged
from rangecast.workflow.integration.kinds import kinds_differ
from rangecast.workflow.preparing.areas import Geography
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.spec import Spec

ORIGINAL, TABLE = "original", "table.parquet"


def add_dataset(
    site: Site, access: Access, file: Path, name: str, options: RecordOptions | None = None
) -> Dataset:
    """Move a file from a scratch folder into the project."""
    with site.storage.refusable() as pending:
        dataset, staged = stage_dataset(
            site, access.the_project.id, file, name, options or RecordOptions()
        )
        pending.append(staged)
        with site.transaction() as db:
            access.confirm(db, Action.EDIT)
            keep_dataset(site, db, access, access.caller.user, dataset, staged)
    return dataset


def stage_dataset(
    site: Site, project_id: UUID, file: Path, name: str, options: RecordOptions
) -> tuple[Dataset, Staged]:
    with site.storage.scratch() as folder:
        import_table(file, name, options.sheet, folder / TABLE)
        info = _described(open_table(folder / TABLE, name), options, finder(site, project_id))
        dataset = Dataset(project_id=project_id, name=name, options=options.model_dump(), info=info)
        file.rename(folder / ORIGINAL)
        return dataset, site.storage.stage(folder)


def _described(table: Table, options: RecordOptions, find: Finder) -> dict[str, Any]:
    info = inspect_table(table, options, find).model_dump()
    return info | {"kinds_differ": kinds_differ(table, options, find)}


def keep_dataset(
    site: Site, db: Session, access: Access, user: User, dataset: Dataset, staged: Staged
) -> None:
    quotas.require_room(site, db, user, staged.size)
    dataset.created_by = user.id
    staged.give_to(db, dataset)
    db.flush()
    audit.record(db, access, "records.upload", dataset.name, dataset.id)


def table_of(site: Site, dataset: Dataset) -> Table:
    return open_table(site.storage.path(dataset, TABLE), dataset.name)


def named_dataset(db: Session, project_id: UUID, source: str) -> Dataset:
    """By its id, and only within the project."""
    try:
        dataset = db.get(Dataset, UUID(source))
    except ValueError:
        dataset = None
    if dataset is None or dataset.project_id != project_id:
        raise InputError(
            f"The project has no data set “{source[:80]}”. Upload the file, and give its id."
        )
    return dataset


def finder(site: Site, project_id: UUID) -> Finder:
    @cache
    def find(source: str) -> Table:
        with site.transaction() as db:
            return table_of(site, named_dataset(db, project_id, source))

    return find


def chosen_dataset(db: Session, project_id: UUID, dataset_id: UUID | None) -> Dataset | None:
    """The one asked for, or else the project's only file of records that is no part of another."""
    if dataset_id:
        return named_dataset(db, project_id, str(dataset_id))
    found = db.scalars(sa.select(Dataset).filter_by(project_id=project_id)).all()
    parts = {source for one in found for source in RecordOptions(**one.options).sources}
    main = [one for one in found if one.info["kind"] == "records" and str(one.id) not in parts]
    if len(main) > 1:
        raise InputError("The project has several files of records. Choose one (dataset_id).")
    return main[0] if main else None


def with_options(spec: Spec, dataset: Dataset) -> Spec:
    """The spec's own settings win, except the sheet, which was settled on upload."""
    asked = spec.records.model_dump(exclude_defaults=True, exclude={"sheet"})
    return spec.changed({"records": dataset.options | asked})


def inputs_of(site: Site, dataset: Dataset, layers: Sequence[Layer]) -> Inputs:
    others = geography(site, dataset.project_id)
    return Inputs(table_of(site, dataset), layers, others.find, others.provinces)


def geography(site: Site, project_id: UUID) -> Geography:
    return Geography(finder(site, project_id), partial(provinces, site.settings))


def change_options(
    site: Site, access: Access, dataset: Dataset, changes: dict[str, Any]
) -> Dataset:
    if changes.get("sheet", dataset.options["sheet"]) != dataset.options["sheet"]:
        raise InputError("The sheet is chosen on upload. Upload the file again, naming the other.")
    table, find = table_of(site, dataset), finder(site, dataset.project_id)
    # Reading takes too long to hold a lock, so start again if someone else's change came first.
    while True:
        before, options = dataset.options, RecordOptions(**dataset.options | changes)
        info = _described(table, options, find)
        with site.transaction() as db:
            access.confirm(db, Action.EDIT)
            if (latest := db.get(Dataset, dataset.id)) is None:
                raise not_found("item")
            for source in options.sources:
                if named_dataset(db, dataset.project_id, source) is latest:
                    raise InputError("A file cannot be merged with or joined to itself.")
            if (dataset := latest).options == before:
                dataset.options, dataset.info = options.model_dump(), info
                audit.record(db, access, "records.update", dataset.name, dataset.id)
                return dataset


def refuse_if_part(db: Session, dataset: Dataset) -> None:
    for other in db.scalars(sa.select(Dataset).filter_by(project_id=dataset.project_id)):
        if dataset.id in map(UUID, RecordOptions(**other.options).sources):
            raise Refusal(
                409,
                f"“{dataset.name}” is merged with or joined to “{other.name}”. Undo that first.",
            )

"""Storing records, and reading them back."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.grid import Grid
from rangecast.intake.inspection import inspect_records
from rangecast.intake.locating import place, without_impossible
from rangecast.intake.roles import RecordOptions
from rangecast.intake.tables import Table, read_table
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.audit import service as audit
from rangecast.server.datasets.tables import Dataset
from rangecast.server.problems import not_found
from rangecast.server.site import Site

ORIGINAL = "original"


def add_dataset(
    site: Site, access: Access, file: Path, name: str, options: RecordOptions | None = None
) -> Dataset:
    """Move a file from a scratch folder into the project."""
    options = options or RecordOptions()
    info, _ = inspect_records(read_table(file, name), options)
    user = access.caller.user
    dataset = Dataset(
        project_id=access.project_id,
        created_by=user.id,
        name=name,
        options=options.model_dump(),
        info=info.model_dump(),
    )
    with site.storage.scratch() as folder, site.storage.refusable() as pending:
        file.rename(folder / ORIGINAL)
        pending.append(staged := site.storage.stage(folder))
        with site.transaction() as db:
            access.confirm(db, Action.EDIT)
            quotas.require_room(site, db, user, staged.size)
            staged.give_to(db, dataset)
            db.flush()
            audit.record(db, access, "records.upload", name, dataset.id)
    return dataset


def table_of(site: Site, dataset: Dataset) -> Table:
    return read_table(site.storage.path(dataset, ORIGINAL), dataset.name)


def change_options(
    site: Site, access: Access, dataset: Dataset, changes: dict[str, Any]
) -> Dataset:
    table = table_of(site, dataset)
    # Reading takes too long to hold a lock, so start again if someone else's change came first.
    while True:
        before, options = dataset.options, RecordOptions(**dataset.options | changes)
        info, records = inspect_records(table, options)
        if options.species:
            records.choose_species(options.species)
        with site.transaction() as db:
            access.confirm(db, Action.EDIT)
            if (latest := db.get(Dataset, dataset.id)) is None:
                raise not_found("item")
            if (dataset := latest).options == before:
                dataset.options, dataset.info = options.model_dump(), info.model_dump()
                audit.record(db, access, "records.update", dataset.name, dataset.id)
                return dataset


@dataclass(frozen=True)
class Points:
    longitude: Floats
    latitude: Floats
    present: Bools
    rows: Ints


@lru_cache(maxsize=8)
def located_points(path: Path, options: RecordOptions, grid: Grid | None) -> Points:
    """Where a run on `grid` would place the records. Stored files never change."""
    _, records = inspect_records(read_table(path, "the records"), options)
    if options.species:
        records = records.of_species(records.choose_species(options.species))
    if records.axes is None:
        raise InputError("These records have no coordinates, so they cannot be drawn.")
    if (crs := place(records, options.crs, grid).crs) is None:
        raise InputError("The coordinates are not degrees. Set their CRS, or add the layers.")
    records = without_impossible(records, crs)
    longitude, latitude = transform(records.x, records.y, crs, WGS84)
    return Points(wrap_longitude(longitude), np.asarray(latitude), records.present, records.rows)

"""Storing records, and reading them back."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from sqlalchemy.orm import Session

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.grid import Grid
from rangecast.intake.inspection import inspect_records
from rangecast.intake.locating import place, without_impossible
from rangecast.intake.roles import RecordOptions
from rangecast.intake.tables import Table, read_table
from rangecast.server.access import Access
from rangecast.server.accounts import quotas
from rangecast.server.audit import service as audit
from rangecast.server.database import take_turn
from rangecast.server.datasets.tables import Dataset
from rangecast.server.site import Site

ORIGINAL = "original"


def add_dataset(
    site: Site, access: Access, file: Path, name: str, options: RecordOptions | None = None
) -> Dataset:
    """Move a file from a scratch folder into the project."""
    options = options or RecordOptions()
    info, _ = inspect_records(read_table(file, name), options)
    with site.storage.scratch() as folder:
        file.rename(folder / ORIGINAL)
        staged = site.storage.stage(folder)
    user = access.caller.user
    dataset = Dataset(
        project_id=access.project_id,
        created_by=user.id,
        name=name,
        options=options.model_dump(),
        info=info.model_dump(),
    )
    with site.transaction() as db:
        take_turn(db)
        quotas.require_room(site, db, user, staged.size)
        staged.give_to(db, dataset)
        db.flush()
        audit.record(db, access, "records.upload", name, dataset.id)
    return dataset


def table_of(site: Site, dataset: Dataset) -> Table:
    return read_table(site.storage.path(dataset, ORIGINAL), dataset.name)


def set_options(
    site: Site, db: Session, access: Access, dataset: Dataset, options: RecordOptions
) -> None:
    info, records = inspect_records(table_of(site, dataset), options)
    if options.species:
        records.choose_species(options.species)
    db.add(dataset)
    dataset.options, dataset.info = options.model_dump(), info.model_dump()
    audit.record(db, access, "records.update", dataset.name, dataset.id)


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

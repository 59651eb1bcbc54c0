"""A data set's records on the globe."""

from dataclasses import dataclass
from functools import cached_property
from threading import Condition

import numpy as np
from cachetools import LRUCache, cached

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.grid import Grid
from rangecast.geo.point_tiles import PointIndex
from rangecast.intake.inspection import previewed_records
from rangecast.intake.locating import place, without_impossible
from rangecast.intake.options import RecordOptions
from rangecast.server.datasets.service import finder, table_of
from rangecast.server.datasets.tables import Dataset
from rangecast.server.site import Site

_CACHED_POINTS = 12_000_000


@dataclass(frozen=True)
class Points:
    longitude: Floats
    latitude: Floats
    present: Bools
    rows: Ints

    @cached_property
    def index(self) -> dict[str, PointIndex]:
        return {
            name: PointIndex.of(self.longitude[own], self.latitude[own], self.rows[own])
            for name, own in (("zeros", ~self.present), ("presences", self.present))
        }


def _key(site: Site, dataset: Dataset, grid: Grid | None) -> object:
    """Stored files never change."""
    return dataset.folder, str(dataset.options), grid


# A map asks for many tiles at once, and only the first should read the file.
@cached(
    LRUCache(_CACHED_POINTS, lambda points: 10_000 + len(points.rows)), _key, condition=Condition()
)
def located_points(site: Site, dataset: Dataset, grid: Grid | None) -> Points:
    """Where a run on `grid` would place the records."""
    options = RecordOptions(**dataset.options)
    records, _ = previewed_records(
        table_of(site, dataset), options, finder(site, dataset.project_id)
    )
    if options.species:
        records = records.of_species(records.choose_species(options.species))
    if records.axes is None:
        raise InputError("These records have no coordinates, so they cannot be drawn.")
    if (crs := place(records, options.crs, grid).crs) is None:
        raise InputError("The coordinates are not degrees. Set their CRS, or add the layers.")
    records = without_impossible(records, crs)
    longitude, latitude = transform(records.x, records.y, crs, WGS84)
    return Points(wrap_longitude(longitude), np.asarray(latitude), records.present, records.rows)

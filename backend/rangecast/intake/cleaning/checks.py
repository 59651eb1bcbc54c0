"""The checks that need only the records. Each gives the rows that it flags."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from rangecast.arrays import Bools, Columns, Floats, Ints
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.distances import Places, along_surface, earth_centred, in_space, search_tree
from rangecast.intake.places import NOWHERE, countries
from rangecast.intake.records import Records
from rangecast.intake.roles import UNCERTAINTY, column_named

_FEWEST_PLACES = 12
_LEAST_FAR_KM = 50
# Near longitude 0 or the equator, a real outpost often mirrors the range by chance.
_LEAST_SIGN_KM = 2_000
_BORDER_DEGREES = 0.1
_CAPTIVE = {
    "basisofrecord": ("livingspecimen", "living", "germplasm"),
    "captivecultivated|captive|cultivated": ("true", "1", "yes"),
    "establishmentmeans|degreeofestablishment": ("managed", "captive", "cultivated"),
}


def flag_records(
    records: Records, crs: CRS | None, cell_km: float | None, *, one_species: bool = True
) -> dict[str, Bools]:
    """In the order of their precedence, when several would leave a row out."""
    flags = {
        "fossil": _says(records, "basisofrecord", ("fossilspecimen", "fossil")),
        "captive": np.any([_says(records, *sign) for sign in _CAPTIVE.items()], axis=0),
    }
    if cell_km and (column := column_named(records.table, *UNCERTAINTY)):
        flags["uncertain"] = records.table.numbers(column)[0] > 1000 * cell_km
    if crs is None or records.axes is None or not len(records):
        return flags

    longitude, latitude = transform(records.x, records.y, crs, WGS84)
    origin = (records.x == 0) & (records.y == 0)
    claimed, stated, astray = _in_stated_country(records, wrap_longitude(longitude), latitude)
    scatter = _Scatter(earth_centred(longitude, latitude), ~origin)
    far = scatter.far if one_species else np.zeros(len(records), dtype=bool)
    zero = origin | (far & ~stated & ((records.x == 0) | (records.y == 0)))
    suspects = np.flatnonzero(far & ~stated & ~zero)
    swapped, x, y = np.zeros(len(records), dtype=bool), records.x[suspects], records.y[suspects]
    if len(suspects):
        swapped[suspects] = scatter.among_the_rest(in_space(y, x, crs))
        # Minus signs get lost, not gained, and northern species do settle at mirrored latitudes.
        for slip, likely in (((-x, y), True), ((x, -y), y > 0), ((-x, -y), True)):
            moved = in_space(*slip, crs)
            km = np.linalg.norm(moved - scatter.points[suspects], axis=1)
            telling = claimed[suspects] | (likely & (km > _LEAST_SIGN_KM))
            swapped[suspects] |= scatter.among_the_rest(moved) & telling
    return {
        "zero": zero,
        "swapped": swapped,
        **flags,
        "centroid": _at_a_centre(longitude, latitude),
        "wrong_country": astray,
        "far": far & records.present & ~zero & ~swapped,
    }


def _says(records: Records, column: str, words: tuple[str, ...]) -> Bools:
    if found := column_named(records.table, column):
        return records.table.where(found, lambda cell: "".join(filter(str.isalnum, cell)) in words)
    return np.zeros(len(records), dtype=bool)


def _distinct(points: Floats, step: float) -> tuple[Floats, Ints]:
    """One point for each cube of this side that holds any, and each point's cube."""
    cubes = np.floor(points / step).astype(np.int64) + 2**20
    codes, _ = pd.factorize((cubes[:, 0] << 42) | (cubes[:, 1] << 21) | cubes[:, 2])
    chosen = np.zeros((codes.max() + 1, 3))
    chosen[codes] = points
    return chosen, codes


@dataclass(frozen=True)
class _Scatter:
    points: Floats
    trusted: Bools

    @cached_property
    def _radius(self) -> float:
        """Within which nine in ten places lie from their middle."""
        places = _distinct(self.points[self.trusted], 0.02)[0]
        return float(np.quantile(np.linalg.norm(places - np.median(places, axis=0), axis=1), 0.9))

    @cached_property
    def far(self) -> Bools:
        """Those with hardly any other place within the distance that most of the range spans."""
        far = np.zeros(len(self.points), dtype=bool)
        if self.trusted.sum() < _FEWEST_PLACES:
            return far
        places, codes = _distinct(self.points[self.trusted], max(0.02, self._radius / 100))
        if len(places) >= _FEWEST_PLACES:
            # Errors come in batches, so a few neighbours vouch for nothing.
            rank = int(np.clip(len(places) // 20, 2, 20))
            apart = search_tree(places).query(places, [rank + 1])[0][:, 0]
            limit = max(_LEAST_FAR_KM, 0.75 * self._radius, 5 * float(np.median(apart)))
            far[self.trusted] = (apart > limit)[codes]
        return far

    def among_the_rest(self, points: Floats) -> Bools:
        rest = _distinct(self.points[self.trusted & ~self.far], max(0.02, self._radius / 100))[0]
        return Places(rest).km_from(points) < along_surface(np.array(self._radius)) / 8


def _in_stated_country(
    records: Records, longitude: Floats, latitude: Floats
) -> tuple[Bools, Bools, Bools]:
    """The rows that name a country, those that lie in it, and those on another's land."""
    home, abroad = np.zeros((2, len(records)), dtype=bool)
    if not (column := column_named(records.table, "countrycode|iso\\.[23]", "country")):
        return home, home, abroad
    known = countries()
    codes, words = records.table.coded(column)
    named = np.array([known.named(word) for word in words[:1000]] + [NOWHERE])[
        codes.clip(max=min(1000, len(words)))
    ]
    for country in np.unique(named[named != NOWHERE]).tolist():
        rows = np.flatnonzero(named == country)
        shapely.prepare(outline := known.outline(country))
        home[rows] = shapely.intersects_xy(outline, longitude[rows], latitude[rows])
    rows = np.flatnonzero((named != NOWHERE) & ~home)
    rows = rows[known.at(longitude[rows], latitude[rows]) != NOWHERE]
    for country in np.unique(named[rows]).tolist():
        own = rows[named[rows] == country]
        shapely.prepare(outline := known.outline(country))
        abroad[own] = ~shapely.dwithin(
            outline, shapely.points(longitude[own], latitude[own]), _BORDER_DEGREES
        )
    return named != NOWHERE, home, abroad


def _at_a_centre(longitude: Floats, latitude: Floats) -> Bools:
    known = countries()
    widths = np.sqrt(known.km2).repeat(2)
    centres = search_tree(earth_centred(*known.centres.reshape(-1, 2).T))
    km, nearest = centres.query(earth_centred(longitude, latitude), distance_upper_bound=400)
    width = np.append(widths, 0)[nearest]
    # Gazetteers disagree on a large country's centre, and round it to whole degrees.
    rounded = (longitude % 1 == 0) & (latitude % 1 == 0)
    return np.asarray(km < np.where(rounded, width / 6, (width / 100).clip(0.1, 5)))


def repeats(keys: Columns, among: Bools) -> Bools:
    """Mark each of the `among` rows that equals an earlier one of them in every key."""
    repeated = np.zeros(len(among), dtype=bool)
    repeated[among] = pd.DataFrame({name: key[among] for name, key in keys.items()}).duplicated()
    return repeated


def unusual(columns: Columns, present: Bools) -> Bools:
    """Presences over three interquartile ranges beyond the quartiles, in a fifth of predictors."""
    extreme = np.zeros(len(present))
    if present.sum() < _FEWEST_PLACES:
        return extreme > 0
    for values in columns.values():
        if len(known := values[present & ~np.isnan(values)]):
            low, high = np.quantile(known, [0.25, 0.75])
            extreme += (high > low) & (np.abs(values - (low + high) / 2) > 3.5 * (high - low))
    return present & (extreme >= max(1, len(columns) / 5))

"""Countries and provinces by name. The countries are Natural Earth's, and are bundled."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import pyarrow.parquet as pq
import shapely
from numpy.typing import NDArray
from slugify import slugify

from rangecast.arrays import Floats, Ints
from rangecast.errors import InputError, listing
from rangecast.geo.crs import wrap_longitude
from rangecast.intake.roles import column_named
from rangecast.intake.shapes import geometries
from rangecast.intake.tables import Table

NOWHERE = -1


@dataclass(frozen=True)
class Countries:
    names: list[str]
    codes: list[str]
    """ISO 3166 numbers."""
    centres: Floats
    """For each, the centroids of the whole and of its largest part."""
    km2: Floats
    """Of the largest part."""
    wkb: NDArray[np.object_]

    def outline(self, country: int) -> shapely.Geometry:
        return shapely.from_wkb(self.wkb[country])

    def named(self, text: str) -> int:
        """By a name in English, or an ISO code."""
        return _spellings().get(slugify(text).removeprefix("the-"), NOWHERE)

    def at(self, longitude: Floats, latitude: Floats) -> Ints:
        found, longitude = np.full(len(longitude), NOWHERE), wrap_longitude(longitude)
        for country, outline in enumerate(shapely.from_wkb(self.wkb)):
            west, south, east, north = outline.bounds
            near = np.flatnonzero((latitude >= south) & (latitude <= north) & (found == NOWHERE))
            if len(near := near[(longitude[near] >= west) & (longitude[near] <= east)]):
                shapely.prepare(outline)
                found[near[shapely.intersects_xy(outline, longitude[near], latitude[near])]] = (
                    country
                )
        return found


@cache
def countries() -> Countries:
    table = pq.ParquetFile(str(files(__package__) / "countries.parquet")).read().to_pydict()
    return Countries(
        table["name"],
        table["code"],
        np.array(table["centres"]),
        np.array(table["km2"]),
        np.array(table["wkb"], dtype=object),
    )


@cache
def _spellings() -> dict[str, int]:
    import pycountry

    known, spellings = countries(), {}
    # A small island may share its country's code, so the largest comes last.
    for index in np.argsort(known.km2).tolist():
        listed = pycountry.countries.get(numeric=known.codes[index])
        fields = ("alpha_2", "alpha_3", "name", "official_name", "common_name")
        for name in (known.names[index], *(getattr(listed, field, "") for field in fields)):
            spellings[slugify(name).removeprefix("the-")] = index
    return {name: index for name, index in spellings.items() if name} | {"uk": spellings["gb"]}


def find_place(text: str, provinces: Callable[[], Table]) -> tuple[str, shapely.Geometry]:
    """A country, or a province such as `Jujuy` or `Georgia, United States`."""
    known = countries()
    if (country := known.named(text)) != NOWHERE:
        return known.names[country], known.outline(country)
    name, _, within = text.rpartition(",") if "," in text else (text, "", "")
    try:
        table = provinces()
    except InputError as error:
        raise InputError(
            f"No country is called “{text}”, so it may be a province. {error}"
        ) from None
    own, parent = column_named(table, "name"), column_named(table, "admin")
    if not (own and parent):
        raise InputError("The list of provinces names none. Upload the outline instead (--area).")
    rows = np.zeros(len(table), dtype=bool)
    for column in filter(None, (own, column_named(table, "nameen"))):
        rows |= table.where(column, lambda cell: slugify(cell) == slugify(name))
    if within:
        code = known.named(within)
        rows &= table.where(parent, lambda cell: NOWHERE != code == known.named(cell))
    found = table.take(rows)
    if not len(found):
        raise InputError(
            f"No country or province is called “{text}”. Check its English spelling, or upload "
            "its outline (--area)."
        )
    spelt = sorted(set(found.text(own) + ", " + found.text(parent)))
    if len(spelt) > 1:
        raise InputError(f"“{text}” could be {listing(spelt)}. Write it as one of these.")
    return spelt[0], shapely.union_all(shapely.make_valid(geometries(found)))

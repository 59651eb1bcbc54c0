"""Countries or provinces as zones, for those who have no file of their own."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from rangecast.errors import InputError
from rangecast.geo.crs import WGS84
from rangecast.geo.regions import Outlined, in_degrees
from rangecast.intake.places import NOWHERE, countries, find_place
from rangecast.intake.roles import column_named
from rangecast.intake.tables import Table
from rangecast.intake.zones import Zones, zones_of
from rangecast.workflow.results.result import Result
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.zones.settings import require_placed

_SOURCE = "The outlines are Natural Earth's, which are generalised and take no side in a dispute."
_LEAST_ON_LAND = 0.5


@dataclass(frozen=True)
class Territories(Zones):
    """They protect nothing, so there are no unprotected patches to find."""


def require_map(summary: Summary) -> None:
    require_placed(mapped=summary.map is not None, crs=summary.map and summary.map.crs)


def territories_of(result: Result, provinces: Callable[[], Table]) -> Territories:
    """The provinces of a mapped country, or else the countries that the map reaches."""
    require_map(summary := result.summary)
    assert summary.map is not None
    areas, known = result.spec.area, countries()
    area = areas.training if areas.map.kind == "training" else areas.map
    notes = [_SOURCE]
    if area.kind == "place" and area.place:
        if (country := known.named(area.place)) != NOWHERE:
            try:
                return _provinces_of(country, provinces())
            except InputError as error:
                notes.append(f"The country is not divided into provinces. {error}")
        # Its neighbours would get only the slivers of the cells along its border.
        name, outline = find_place(area.place, provinces)
        return Territories(name, [name], [in_degrees(outline, WGS84)], notes)
    box = Outlined.of_box(summary.map.lonlat_bounds or (-180, -90, 180, 90)).geometry
    outlines = shapely.from_wkb(known.wkb)
    reached = np.flatnonzero(shapely.intersects(outlines, box)).tolist()
    if not reached:
        raise _at_sea()
    shapes = [in_degrees(outlines[at], WGS84) for at in reached]
    return Territories("countries", [known.names[at] for at in reached], shapes, notes)


def _provinces_of(country: int, table: Table) -> Territories:
    known, own, parent = countries(), column_named(table, "name"), column_named(table, "admin")
    if parent:
        table = table.take(table.where(parent, lambda cell: known.named(cell) == country))
    if not (own and parent and len(table)):
        raise InputError("Natural Earth lists none for it.")
    found = zones_of(table, own, WGS84)
    return Territories("provinces", found.names, found.shapes, [_SOURCE])


def require_on_land(inside_km2: float, mapped_km2: float) -> None:
    """A country's share of a map of the sea would be slivers of its coast."""
    if inside_km2 < _LEAST_ON_LAND * mapped_km2:
        raise _at_sea()


def _at_sea() -> InputError:
    return InputError(
        "Most of this map lies beyond the countries' coasts, so they are no zones for it. Give a "
        "file of your own zones."
    )

"""Where a crew can go: in polygons, near lines or points, and where layers allow it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.distances import Places, earth_centred, in_space
from rangecast.geo.formulas import Formula
from rangecast.geo.grid import Grid
from rangecast.geo.reading import Layer
from rangecast.geo.regions import Outlined
from rangecast.geo.stack import Rule, Stack
from rangecast.intake import locating
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.records import read_records
from rangecast.intake.shapes import area_of, crs_of_shapes, geometries
from rangecast.intake.tables import Table
from rangecast.workflow.preparing.on_layers import named_layer

# Lines are measured as points a fifth of the distance apart, which loses at most 0.5% of it.
_STEPS_PER_DISTANCE, _MOST_POINTS = 5, 3_000_000


@dataclass(frozen=True)
class Access:
    """A place must be in `area` or near `routes`, if there are any, and must pass `rule`."""

    area: Outlined | None = None
    routes: Places | None = None
    km: float = 0
    rule: Rule | None = None
    described: str = ""

    def covers(self, grid: Grid, window: Window) -> Bools:
        """By shapes alone. A stack applies the rule."""
        inside = np.full((window.height, window.width), not (self.area or self.routes))
        if self.area:
            inside |= self.area.covers(grid, window)
        if self.routes and not inside.all():
            inside |= self.routes.reach(self.km, grid, window)
        return inside

    def allows(self, longitude: Floats, latitude: Floats) -> Bools:
        """At these very points, and in each layer's own cells, however much finer they are."""
        allowed = np.full(len(longitude), not (self.area or self.routes))
        if self.area:
            allowed |= self.area.contains(longitude, latitude)
        if self.routes:
            allowed |= self.routes.km_from(earth_centred(longitude, latitude)) <= self.km
        if self.rule:
            values: dict[str, Floats] = {}
            for layer in self.rule.layers:
                cells = locating.cells_of(longitude, latitude, WGS84, layer.grid)
                values |= Stack([layer], layer.grid).values_at(cells)
            allowed &= np.nan_to_num(self.rule.formula.evaluate(values)) != 0
        return allowed


def access_of(
    shapes: Table | None, km: float | None, rule: str | None, layers: Sequence[Layer], grid: Grid
) -> Access:
    if km and shapes is None:
        raise InputError("A distance needs roads or other shapes to measure from (--access).")
    access = Access() if shapes is None else _of_shapes(shapes, km, grid)
    if not rule:
        return access
    formula = Formula(rule)
    named = [
        replace(named_layer(name, layers, "the rule (--access-rule)"), name=name)
        for name in formula.names
    ]
    placed = [replace(one, grid=replace(one.grid, crs=one.grid.crs or grid.crs)) for one in named]
    said = " and ".join(filter(None, [access.described, f"where {rule}"]))
    return replace(access, rule=Rule(formula, placed), described=said)


def _of_shapes(table: Table, km: float | None, grid: Grid) -> Access:
    if table.about.has_shapes:
        shapes = geometries(table)
        crs, parts = crs_of_shapes(table, shapes, grid.crs), _single_parts(shapes)
    else:
        points = read_records(table, RecordOptions(response=NONE, species_column=NONE))
        if points.axes is None or not len(points):
            raise InputError(f"“{table.label}” has no shapes or coordinates. Give a GIS file.")
        crs = locating.place(points, None, grid).crs or WGS84
        parts = np.asarray(shapely.points(points.x, points.y))
    polygons = shapely.get_dimensions(parts) == 2
    if not km and not polygons.all():
        raise InputError(
            f"“{table.label}” holds lines or points. Say how far from them a crew can go "
            "(--access-km)."
        )
    area = Outlined.of(area_of(table, None, grid.crs)) if polygons.any() else None
    if not km:
        return Access(area, described=f"within “{table.label}”")
    lines = np.concatenate([parts[~polygons], shapely.get_rings(parts[polygons])])
    routes = Places(_along(lines, crs, km, table.label))
    return Access(area, routes, km, described=f"within {km:g} km of “{table.label}”")


def _single_parts(shapes: NDArray[np.object_]) -> NDArray[np.object_]:
    parts = shapely.get_parts(shapely.get_parts(shapes))
    return np.asarray(parts[~shapely.is_empty(parts)])


def _along(lines: NDArray[np.object_], crs: CRS, km: float, label: str) -> Floats:
    """Earth-centred points on the lines, which run straight in their own CRS."""
    xy, owner = shapely.get_coordinates(lines, return_index=True)
    longitude, latitude = transform(xy[:, 0], xy[:, 1], crs, WGS84)
    if not len(xy) or not (np.isfinite(longitude) & (np.abs(latitude) <= 90.001)).all():
        raise InputError(
            f"The coordinates of “{label}” are impossible in its CRS. Export it again."
        )
    last = np.append(owner[1:] != owner[:-1], True)
    ahead = np.where(last[:, None], 0, np.diff(xy, axis=0, append=xy[-1:]))
    if crs.is_geographic:
        # As for polygons: a short step across 180° is no journey round the world.
        jump = np.abs(ahead[:, 0])
        ahead[:, 0] -= 360 * np.sign(ahead[:, 0]) * ((jump > 300) & (jump < 359.999))

    def placed(points: Floats) -> Floats:
        return in_space(points[:, 0], points[:, 1], crs)

    quarters = [placed(xy + share * ahead) for share in np.linspace(0, 1, 5)]
    lengths = np.linalg.norm(np.diff(quarters, axis=0), axis=-1).sum(axis=0)
    steps = np.ceil(np.nan_to_num(lengths) / km * _STEPS_PER_DISTANCE).clip(1, _MOST_POINTS + 1)
    if steps.sum() > _MOST_POINTS:
        raise InputError(
            f"“{label}” has too many lines ({lengths.sum():,.0f} km) for a distance of {km:g} km. "
            "Clip or simplify them, or allow a greater distance (--access-km)."
        )
    start = np.repeat(np.arange(len(xy)), steps.astype(int))
    share = (np.arange(len(start)) - (np.cumsum(steps) - steps)[start]) / steps[start]
    points = placed(xy[start] + share[:, None] * ahead[start])
    return np.asarray(points[np.isfinite(points).all(axis=1)])

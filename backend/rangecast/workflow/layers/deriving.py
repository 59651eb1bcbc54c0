"""New layers from others, or from features."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import shapely
from pydantic import ConfigDict, Field, StringConstraints, model_validator
from pyproj import CRS

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.geo import formulas, terrain
from rangecast.geo.areas import nominal_cell_km
from rangecast.geo.cog import cog_writer
from rangecast.geo.crs import WGS84, crs_label, parse_crs, transform
from rangecast.geo.distances import Places, cells_in_space, in_space
from rangecast.geo.grid import Grid
from rangecast.geo.reading import Layer
from rangecast.geo.regions import KM_PER_DEGREE, Outlined, in_degrees
from rangecast.geo.stack import Patch, Rule, Stack
from rangecast.intake import locating
from rangecast.intake.formats.point_grids import rasterise
from rangecast.intake.layers import align
from rangecast.intake.options import NONE, Name, RecordOptions, Source
from rangecast.intake.records import read_records
from rangecast.intake.shapes import crs_of_shapes, geometries
from rangecast.intake.tables import Table
from rangecast.progress import SILENT, Progress
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.spelling import tidy
from rangecast.workflow.preparing.areas import Area, Geography
from rangecast.workflow.preparing.on_layers import named_layer

_MOST_VERTICES = 20_000_000
OPERATIONS = {
    "formula": Option(
        "Formula", 'Arithmetic of layers, such as bio5 - bio6 or log("tree cover" + 1).'
    ),
    "slope": Option("Slope", "In degrees, from elevation in metres."),
    "aspect": Option("Aspect", "The way that the ground faces, in degrees from north."),
    "northness": Option("Northness", "The cosine of aspect, which suits a model better."),
    "eastness": Option("Eastness", "The sine of aspect."),
    "distance": Option("Distance", "In km, to the nearest point, line or polygon of a file."),
    "copy": Option("Copy", "To crop, aggregate or mask a layer, or put it on another's grid."),
    "rasterise": Option("Rasterise", "A layer for each column of numbers in a table of points."),
}
_TERRAIN = ("slope", "aspect", "northness", "eastness")
FormulaText = Annotated[
    str, StringConstraints(min_length=1, max_length=formulas.MAX_LENGTH, pattern=r"^[^\x00]*$")
]


class Derivation(Settings):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"operation": "slope", "layer": "elevation"}]}
    )
    operation: Annotated[str, OneOf(OPERATIONS)]
    name: Name | None = Field(None, description="Of the new layer. By default its operation's.")
    layer: Name | None = Field(None, description="What it is made from; for distance, its grid.")
    formula: FormulaText | None = None
    source: Source | None = Field(None, description="The features, or the table of points.")
    cell_size: float | None = Field(
        None, ge=1e-9, le=1e7, description="For points off a grid, in their coordinates' units."
    )
    crs: Name | None = Field(None, description="Of the file's points or shapes.")
    grid: Name | None = Field(None, description="A layer whose grid the result takes.")
    aggregate: int = Field(1, ge=1, le=1000, description="Cells along the side of a new one.")
    area: Area = Field(Area(kind="layers"), description="To crop and mask to.")
    mask: FormulaText | None = Field(None, description="Keeps the cells where it is true.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = {"formula": ["formula"], "rasterise": ["source"], "distance": ["source", "layer"]}
        for needed in needs.get(self.operation, ["layer"]):
            if getattr(self, needed) is None:
                raise ValueError(f"{self.operation} needs its {needed}")
        if self.formula and self.operation != "formula":
            raise ValueError("only the operation formula takes a formula")
        if self.crs and self.operation not in ("distance", "rasterise"):
            raise ValueError("only distance and rasterise take the CRS of a file (--crs)")
        if self.source and self.operation not in ("distance", "rasterise"):
            raise ValueError("only distance and rasterise read a file (--source)")
        if self.cell_size and self.operation != "rasterise":
            raise ValueError("only rasterise takes a cell size (--cell-size)")
        reshaping = {
            "grid (--grid)": self.grid,
            "aggregation (--aggregate)": self.aggregate > 1,
            "area (--area)": self.area.kind != "layers",
            "mask (--mask)": self.mask,
        }
        idle = [setting for setting, value in reshaping.items() if value]
        if idle and self.operation == "rasterise":
            raise ValueError(f"rasterise takes no {idle[0]}: apply that to its layers with copy")
        return self

    @property
    def layer_names(self) -> list[str]:
        """All that it reads."""
        written = (formulas.Formula(text).names for text in (self.formula, self.mask) if text)
        return list(dict.fromkeys(filter(None, chain([self.layer, self.grid], *written))))

    @property
    def result_name(self) -> str:
        return tidy(self.name or "") or (
            f"{self.layer}_copy" if self.operation == "copy" else self.operation
        )

    @property
    def description(self) -> str:
        return self.formula or f"{self.operation} of {self.layer or 'points'}"


def derive(
    how: Derivation,
    layers: Sequence[Layer],
    geography: Geography,
    folder: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> list[tuple[str, Path]]:
    """Write GeoTIFFs into `folder`, and return their layers' names with their paths."""
    if how.operation == "rasterise":
        return rasterise(geography.find(how.source or ""), folder, how.cell_size, how.crs)
    stack = _stack(how, layers, geography)
    compute = _computation(how, stack, geography)
    margin, path = int(how.operation in _TERRAIN), folder / "derived.tif"
    found = False
    with cog_writer(path, stack, how.description, threads=threads) as write:
        patches = stack.scan(
            lambda patch: (patch.window, compute(patch).astype(np.float32)),
            threads=threads,
            progress=progress,
            margin=margin,
        )
        for window, values in patches:
            write(window, values)
            found |= not np.isnan(values).all()
        if not found:
            raise InputError("The new layer would have no data. Check the formula, area and mask.")
    return [(how.result_name, path)]


def _stack(how: Derivation, layers: Sequence[Layer], geography: Geography) -> Stack:
    def named(names: Sequence[str], purpose: str) -> list[Layer]:
        return [replace(named_layer(name, layers, purpose), name=name) for name in names]

    names = formulas.Formula(how.formula).names if how.formula else [how.layer or ""]
    stack, _ = align(named(names, "what it is made from"))
    grid = named([how.grid], "the grid")[0].grid if how.grid else stack.grid
    mask = formulas.Formula(how.mask) if how.mask else None
    rule = Rule(mask, named(mask.names, "the mask")) if mask else None
    stack = Stack(stack.layers, grid.coarsened(how.aggregate), rule=rule)
    if grid.crs is None and (how.operation in (*_TERRAIN, "distance") or how.area.kind != "layers"):
        raise InputError(f"“{names[0]}” has no CRS, so nothing can be measured on it. Assign one.")
    extent = replace(geography, crs=grid.crs).extent(how.area)
    if (part := stack.within(extent.region)) is None:
        raise InputError(f"The layers do not reach {extent.name}. Choose another area (--area).")
    return part


def _computation(how: Derivation, stack: Stack, geography: Geography) -> Callable[[Patch], Floats]:
    name, grid = stack.layers[0].name, stack.grid
    if how.formula:
        formula = formulas.Formula(how.formula)
        return lambda patch: formula.evaluate(patch.values)
    if how.operation in _TERRAIN:
        measure: Callable[[Floats, Floats], Floats] = getattr(terrain, how.operation)
        return lambda patch: measure(*terrain.gradient(patch.values[name], grid, patch.window))
    if how.operation == "distance" and grid.crs:
        return _distance(geography.find(how.source or ""), how.crs, grid, grid.crs)
    return lambda patch: patch.values[name]


def _distance(
    table: Table, stated: str | None, grid: Grid, grid_crs: CRS
) -> Callable[[Patch], Floats]:
    interior = None
    if table.about.has_shapes:
        shapes = geometries(table)
        crs = parse_crs(stated) if stated else crs_of_shapes(table, shapes, grid_crs)
        unit_km = (
            KM_PER_DEGREE if crs.is_geographic else crs.axis_info[0].unit_conversion_factor / 1000
        )
        # Lines are measured at points a quarter of a cell apart.
        step = nominal_cell_km(grid, grid_crs) / unit_km / 4
        step = max(step, float(np.nansum(shapely.length(shapes))) / _MOST_VERTICES)
        x, y = shapely.get_coordinates(shapely.segmentize(shapes, step)).T
        try:
            polygons = in_degrees(shapely.geometrycollections(shapes), crs)
        except ValueError:
            raise InputError(
                f"The coordinates of “{table.label}” are impossible in {crs_label(crs)} (--crs)."
            ) from None
        if not polygons.is_empty:
            interior = Outlined.of(polygons)
    else:
        points = read_records(table, RecordOptions(response=NONE, species_column=NONE, crs=stated))
        if points.axes is None:
            raise InputError(f"“{table.label}” has neither shapes nor coordinates to measure from.")
        crs = locating.place(points, stated, grid).crs or grid_crs
        points = locating.without_impossible(points, crs)
        x, y = points.x, points.y
    placed = np.isfinite(transform(x, y, crs, WGS84)[0])
    if not placed.any():
        raise InputError(f"“{table.label}” has no feature to measure from.")
    places = Places(in_space(x[placed], y[placed], crs))

    def distance(patch: Patch) -> Floats:
        km = np.where(patch.complete(), 0.0, np.nan)
        outside = patch.complete() & ~(
            interior.covers(grid, patch.window) if interior else np.False_
        )
        rows, columns = np.add(
            np.nonzero(outside), [[patch.window.row_off], [patch.window.col_off]]
        )
        km[outside] = places.km_from(cells_in_space(grid, rows, columns))
        return km

    return distance

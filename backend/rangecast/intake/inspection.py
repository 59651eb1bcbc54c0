"""How a file is read, for `rangecast inspect` and the app's previews."""

from pathlib import Path
from typing import Literal

import numpy as np
import shapely
from pydantic import BaseModel, Field

from rangecast.geo.crs import Bounds, crs_text
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Stack
from rangecast.intake import ebird
from rangecast.intake.cleaning.checks import flag_records, repeats
from rangecast.intake.combining import Finder, gather_records
from rangecast.intake.formats.layer_files import holds_layers, open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.layers import align, classes_of
from rangecast.intake.locating import place, without_impossible
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.predictors import Kind
from rangecast.intake.records import Records, read_records
from rangecast.intake.responses import ResponseType, UnclearResponse
from rangecast.intake.shapes import geometries
from rangecast.intake.tables import Table

_MOST_SPECIES_LISTED = 2_000
_SHOWN_ROWS = 5


class RecordsInfo(BaseModel):
    kind: Literal["records"] = "records"
    format: str
    crs: str | None = Field(description="Null where the file alone does not show it.")
    bounds: Bounds | None = Field(description="West, south, east, north, in the file's own units.")
    rows: int
    located: int = Field(description="Usable rows with coordinates.")
    presences: int | None = Field(
        description="Null while `question` is open, or no species is chosen."
    )
    zeros: int | None
    left_out: dict[str, int]
    flagged: dict[str, int] = Field(
        description="Rows by cleaning check, of those that need no layers."
    )
    species: dict[str, int] = Field(description="Presences by species.")
    columns: list[str]
    first_rows: list[list[str]]
    x_column: str | None
    y_column: str | None
    response: str | None
    response_type: ResponseType | None
    species_column: str | None
    date_column: str | None
    effort_column: str | None
    predictor_columns: list[str] = Field(description="The default predictors without layers.")
    citations: list[str]
    notes: list[str]
    question: str | None = Field(description="What must be settled before a run.")


class ZonesInfo(BaseModel):
    """Polygons or lines."""

    kind: Literal["zones"] = "zones"
    format: str
    crs: str | None
    bounds: Bounds | None
    rows: int
    polygons: int
    columns: list[str]


class LayerInfo(BaseModel):
    name: str
    kind: Kind
    crs: str | None
    bounds: Bounds
    width: int
    height: int
    resolution: tuple[float, float]
    cells_with_data: int
    minimum: float | None
    maximum: float | None
    classes: list[int] | None = Field(description="The values, if they could be class codes.")


class LayersInfo(BaseModel):
    kind: Literal["layers"] = "layers"
    crs: str | None
    bounds: Bounds
    layers: list[LayerInfo]
    notes: list[str]


def table_at(path: str) -> Table:
    """The `Finder` of the command line."""
    return read_table(Path(path))


def inspect_path(path: Path, options: RecordOptions) -> RecordsInfo | ZonesInfo | LayersInfo:
    if not (path.is_dir() or path.suffix.lower() == ".gri" or holds_layers(path)):
        return inspect_table(read_table(path, sheet=options.sheet), options, table_at)
    layers = open_layers([path])
    stack, notes = align(layers)
    return LayersInfo(
        crs=crs_text(stack.grid.crs) if stack.grid.crs else None,
        bounds=stack.grid.bounds,
        layers=[inspect_layer(layer) for layer in layers],
        notes=notes,
    )


def inspect_table(table: Table, options: RecordOptions, find: Finder) -> RecordsInfo | ZonesInfo:
    if not table.about.has_shapes:
        return _inspect_records(table, options, find)
    shapes = geometries(table)
    bounds = shapely.total_bounds(shapes)
    return ZonesInfo(
        format=table.about.format,
        crs=table.about.crs,
        bounds=tuple(bounds) if np.isfinite(bounds).all() else None,
        rows=len(table),
        polygons=int((shapely.get_dimensions(shapes) == 2).sum()),
        columns=table.columns,
    )


def previewed_records(
    table: Table, options: RecordOptions, find: Finder
) -> tuple[Records, str | None]:
    """Doubt about the response is reported, not raised, so that the user can be asked."""
    try:
        return gather_records(table, options, find), None
    except UnclearResponse as doubt:
        plain = options.model_copy(update={"response": NONE, "presence_class": None})
        if ebird.is_ebird(table):
            return read_records(table, plain, as_it_stands=True), str(doubt)
        return gather_records(table, plain, find), str(doubt)


def _inspect_records(table: Table, options: RecordOptions, find: Finder) -> RecordsInfo:
    records, question = previewed_records(table, options, find)
    crs = place(records, options.crs, None).crs
    records = without_impossible(records, crs)
    axes, x, y, species = records.axes, records.x, records.y, records.species
    presences, unknown = int(records.present.sum()), bool(question) or records.awaits_species

    own = (
        records.of_species(records.choose_species(options.species)) if options.species else records
    )
    single = bool(options.species or records.species_columns) or len(species) < 2
    flags = flag_records(own, crs, None, one_species=single)
    if axes:
        flags["duplicate"] = repeats(
            {"x": own.x, "y": own.y, "species": own.names[0] * 1.0}, own.present
        )
    shown = records.table.head(_SHOWN_ROWS)
    return RecordsInfo(
        format=records.table.about.format,
        crs=crs_text(crs) if crs else None,
        bounds=(x.min(), y.min(), x.max(), y.max()) if axes and len(records) else None,
        rows=records.read,
        located=len(records) if axes else 0,
        presences=None if unknown else presences,
        zeros=None if unknown else len(records) - presences,
        left_out=records.left_out,
        flagged={check: int(rows.sum()) for check, rows in flags.items() if rows.any()},
        species=dict(list(species.items())[:_MOST_SPECIES_LISTED]),
        columns=shown.columns,
        first_rows=[[cell[:60] for cell in row] for row in shown.frame().to_numpy().tolist()],
        x_column=axes.x if axes else None,
        y_column=axes.y if axes else None,
        response=records.response,
        response_type=None if unknown else records.response_type,
        species_column=records.species_column,
        date_column=records.date_column,
        effort_column=records.effort_column,
        predictor_columns=records.take(np.arange(min(len(records), 5_000))).predictor_columns(),
        citations=records.table.about.citations,
        notes=list(own.notes),
        question=question,
    )


def inspect_layer(layer: Layer) -> LayerInfo:
    count, low, high, grid = 0, np.inf, -np.inf, layer.grid
    for values in Stack([layer], grid).scan(lambda p: p.values[layer.name][p.complete()]):
        count += len(values)
        low, high = float(values.min(initial=low)), float(values.max(initial=high))
    classes = classes_of(layer)
    return LayerInfo(
        name=layer.name,
        kind="categorical" if layer.categorical else "continuous",
        crs=crs_text(grid.crs) if grid.crs else None,
        bounds=grid.bounds,
        width=grid.width,
        height=grid.height,
        resolution=grid.resolution,
        cells_with_data=count,
        minimum=low if count else None,
        maximum=high if count else None,
        classes=None if classes is None else classes.astype(int).tolist(),
    )

"""How a file is read, for `rangecast inspect` and the app's previews."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from rangecast.errors import InputError
from rangecast.geo.crs import Bounds, crs_text
from rangecast.geo.files import SUFFIXES
from rangecast.geo.stack import Layer, Stack
from rangecast.intake.layers import align, classes_of, open_layers
from rangecast.intake.locating import place, without_impossible
from rangecast.intake.predictors import Kind, candidate_columns
from rangecast.intake.records import Records, read_records
from rangecast.intake.roles import NONE, RecordOptions
from rangecast.intake.tables import Table, read_table

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MOST_SPECIES_LISTED = 2_000


class RecordsInfo(BaseModel):
    kind: Literal["records"] = "records"
    crs: str | None = Field(description="Null where the file alone does not show it.")
    bounds: Bounds | None = Field(description="West, south, east, north, in the file's own units.")
    rows: int
    located: int = Field(description="Usable rows with coordinates.")
    presences: int | None = Field(description="Null while `question` is open.")
    zeros: int | None
    left_out: dict[str, int]
    species: dict[str, int] = Field(description="Presences by species.")
    columns: list[str]
    x_column: str | None
    y_column: str | None
    response: str | None
    species_column: str | None
    predictor_columns: list[str] = Field(description="The default predictors without layers.")
    question: str | None = Field(description="What must be settled before a run.")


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


def inspect_path(path: Path, options: RecordOptions) -> RecordsInfo | LayersInfo:
    if not (path.is_dir() or path.suffix.lower() in SUFFIXES or _is_tiff(path)):
        return inspect_records(read_table(path), options)[0]
    layers = open_layers([path])
    stack, notes = align(layers)
    return LayersInfo(
        crs=crs_text(stack.grid.crs) if stack.grid.crs else None,
        bounds=stack.grid.bounds,
        layers=[inspect_layer(layer) for layer in layers],
        notes=notes,
    )


def _is_tiff(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in _TIFF_SIGNATURES


def inspect_records(table: Table, options: RecordOptions) -> tuple[RecordsInfo, Records]:
    """Doubt about the response is reported, not raised, so that the user can be asked."""
    question = None
    try:
        records = read_records(table, options)
    except InputError as error:
        if options.response:
            raise
        records = read_records(table, options.model_copy(update={"response": NONE}))
        question = str(error)
    crs = place(records, options.crs, None).crs
    records = without_impossible(records, crs)
    axes, x, y = records.axes, records.x, records.y
    presences = int(records.present.sum())
    info = RecordsInfo(
        crs=crs_text(crs) if crs else None,
        bounds=(x.min(), y.min(), x.max(), y.max()) if axes and len(records) else None,
        rows=records.read,
        located=len(records) if axes else 0,
        presences=None if question else presences,
        zeros=None if question else len(records) - presences,
        left_out=records.left_out,
        species=dict(list(records.species.items())[:_MOST_SPECIES_LISTED]),
        columns=table.columns,
        x_column=axes.x if axes else None,
        y_column=axes.y if axes else None,
        response=records.response,
        species_column=records.species_column,
        predictor_columns=candidate_columns(records.table.head(5_000), records.role_columns),
        question=question,
    )
    return info, records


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

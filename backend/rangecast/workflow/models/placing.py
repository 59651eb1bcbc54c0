"""Whether a model may use coordinates for new rows or layers, or must project without them."""

import numpy as np
from pyproj import CRS

from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, parse_crs
from rangecast.geo.grid import OUTSIDE
from rangecast.geo.stack import Stack
from rangecast.intake import locating, roles
from rangecast.intake.coordinates import read_coordinates, with_written_points
from rangecast.intake.names import matches
from rangecast.intake.options import RecordOptions
from rangecast.intake.tables import Table
from rangecast.sdm.samples.space import some_rows
from rangecast.workflow.models.frame import Frame
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.preparing.landscape import Cells

# Each may cost a block of every layer.
_PROBED_LANDMARKS, _LARGE = 60, 4_000_000
_ELSEWHERE, _CHANGED = "the places lie beyond the training area", "the conditions have changed"
_AS_PRESENT = (
    "The model used the coordinates, as for the present. For another time, ask for a projection "
    "(--projection)."
)


def _projecting(portable: PortableModel, why: str) -> tuple[PortableModel, list[str]]:
    free = portable.for_projection()
    return free, [
        f"The model's coordinate-free form was used, as {why}. Its threshold is "
        f"{free.model.threshold:.4g}."
    ]


def form_for_places(
    portable: PortableModel, x: Floats, y: Floats, crs: CRS | None, columns: Columns
) -> tuple[PortableModel, list[str]]:
    if (frame := portable.frame) is None:
        return portable, []
    if not len(x) or np.isnan(x + y).any():
        return _projecting(portable, "not every row has coordinates")
    if not frame.covers(x, y, crs):
        return _projecting(portable, _ELSEWHERE)
    if frame.has_changed(x, y, crs, columns):
        return _projecting(portable, _CHANGED)
    return portable, [_AS_PRESENT]


def form_for_table(
    portable: PortableModel, table: Table, columns: Columns
) -> tuple[PortableModel, Columns, list[str]]:
    """Also the model's inputs."""
    if portable.frame is None:
        return portable, columns, []
    x, y, crs = _coordinates(portable.frame, with_written_points(table))
    portable, notes = form_for_places(portable, x, y, crs, columns)
    return portable, portable.inputs(columns, x, y, crs), notes


def _coordinates(frame: Frame, table: Table) -> tuple[Floats, Floats, CRS | None]:
    alike = all(matches(name, table.columns) for name in frame.axes)
    named = RecordOptions(x_column=frame.axes[0], y_column=frame.axes[1])
    unknown = np.full(len(table), np.nan)
    try:
        if (axes := roles.find_axes(table, named if alike else RecordOptions())) is None:
            return unknown, unknown, None
        x, y, _ = read_coordinates(table, axes)
    except InputError:
        # The table need not have coordinates, so unusable ones must not stop it.
        return unknown, unknown, None
    stated = table.about.crs if (axes.x, axes.y) == table.about.axes else None
    if not stated and not alike and axes.named_as_degrees:
        return x, y, WGS84
    return x, y, parse_crs(text) if (text := stated or frame.records_crs) else None


def form_for_layers(
    portable: PortableModel, stack: Stack, cells: Cells, threads: int = 1
) -> tuple[PortableModel, list[str]]:
    """`cells` are a sample of the stack's."""
    if (frame := portable.frame) is None:
        return portable, []
    grid, (x, y) = stack.grid, frame.landmark_places
    if not (len(cells) and frame.covers(cells.x, cells.y, grid.crs)):
        return _projecting(portable, _ELSEWHERE)
    under = locating.cells_of(x, y, frame.own_crs, grid)
    inside = np.flatnonzero(under != OUTSIDE)
    few = inside[some_rows(len(inside), _PROBED_LANDMARKS)]
    for kept in (few, inside) if grid.width * grid.height > _LARGE else (inside,):
        found = stack.values_at(under[kept], threads=threads)
        known = ~np.isnan(list(found.values())).any(axis=0)
        if known.sum() >= _PROBED_LANDMARKS / 2:
            break
    if not known.any():
        return _projecting(portable, _ELSEWHERE)
    changed = frame.has_changed(x[kept], y[kept], None, found)
    return _projecting(portable, _CHANGED) if changed else (portable, [])

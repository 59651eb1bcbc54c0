"""Working out the records' CRS, and why they miss the layers when they do."""

from dataclasses import dataclass, replace

import numpy as np
from pyproj import CRS

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, crs_label, parse_crs, transform
from rangecast.geo.grid import OUTSIDE, Grid
from rangecast.geo.stack import Stack
from rangecast.intake.records import Records

_PROBED_RECORDS = 500
_SET_CRS = "Set the records' CRS (--crs), for example EPSG:32719."


@dataclass(frozen=True)
class Placement:
    """`crs` is None for plain map units that records and layers share."""

    crs: CRS | None
    note: str | None = None


def _are_degrees(x: Floats, y: Floats) -> Bools:
    return (x >= -180) & (x <= 360) & (np.abs(y) <= 90)


def place(records: Records, stated: str | None, grid: Grid | None) -> Placement:
    if stated := records.crs or stated:
        return Placement(parse_crs(stated))
    if records.axes is None or not len(records):
        return Placement(None)
    x, y = records.x, records.y
    # Swapped columns count too: that deserves its own message, not one about the CRS.
    degrees = (_are_degrees(x, y) | _are_degrees(y, x)).mean() > 0.5
    if grid is None:
        return Placement(WGS84 if degrees else None)
    if grid.crs is None:
        west, south, east, north = grid.bounds
        plausible = west >= -181 and east <= 361 and south >= -91 and north <= 91
        return Placement(
            WGS84 if degrees and (plausible or records.axes.named_as_degrees) else None
        )
    if degrees:
        return Placement(WGS84)
    if grid.crs.is_projected and (grid.cell_at(x, y) != OUTSIDE).mean() >= 0.5:
        note = (
            "The records state no CRS. They fall on the layers, so the layers' CRS, "
            f"{crs_label(grid.crs)}, was taken."
        )
        return Placement(grid.crs, note)
    raise InputError(
        f"The coordinates in “{records.table.label}”, such as {x[0]:.10g}, {y[0]:.10g}, are not "
        f"degrees and miss the layers in the layers' own CRS, {crs_label(grid.crs)}. {_SET_CRS}"
    )


def without_impossible(records: Records, crs: CRS | None) -> Records:
    if crs is None or records.axes is None:
        return records
    possible = _are_degrees(*transform(records.x, records.y, crs, WGS84))
    if len(records) and possible.mean() < 0.5:
        if crs.is_geographic and _are_degrees(records.y, records.x).mean() > 0.5:
            raise InputError(f"Most latitudes are beyond 90°. {_swap_remedy(records)}")
        raise InputError(
            f"Coordinates such as {records.x[0]:.10g}, {records.y[0]:.10g} are impossible in "
            f"{crs_label(crs)}. {_SET_CRS}"
        )
    return records.without(~possible, "impossible coordinates")


def cells_of(x: Floats, y: Floats, crs: CRS | None, grid: Grid) -> Ints:
    if crs is not None and grid.crs is not None:
        x, y = transform(x, y, crs, grid.crs)
    return grid.cell_at(x, y)


def with_crs(stack: Stack, crs: CRS) -> Stack:
    """Give layers that have no CRS the records' one."""
    layers = [replace(layer, grid=replace(layer.grid, crs=crs)) for layer in stack.layers]
    return Stack(layers, replace(stack.grid, crs=crs))


def refuse_if_misplaced(records: Records, crs: CRS | None, stack: Stack, hits: Bools) -> None:
    """Stop when no record has data, or when a common slip explains the many that have none."""
    if hits.mean() >= 0.5:
        return
    step = -(-len(records) // _PROBED_RECORDS)
    x, y, grid = records.x[::step], records.y[::step], stack.grid
    slips = {
        _swap_remedy(records): cells_of(y, x, crs, grid),
        "The longitudes seem to have the wrong sign: west is negative.": cells_of(-x, y, crs, grid),
        "The latitudes seem to have the wrong sign: south is negative.": cells_of(x, -y, crs, grid),
        "Both coordinates seem to have the wrong sign: south and west are negative.": cells_of(
            -x, -y, crs, grid
        ),
    }
    # Degrees taken for metres all land beside the projection's origin, which proves nothing.
    if not (grid.crs and grid.crs.is_projected and _are_degrees(x, y).all()):
        own_crs = "They do fall on the layers in the layers' own CRS"
        slips[f"{own_crs}: correct the records' CRS (--crs)."] = grid.cell_at(x, y)
    values = stack.values_at(np.concatenate(list(slips.values())))
    found = (~np.isnan(list(values.values()))).any(axis=0).reshape(len(slips), -1).mean(axis=1)
    missed = f"{(~hits).sum():,} of {len(hits):,} records miss the layers."
    if found.max() >= 0.9:
        raise InputError(f"{missed} {list(slips)[int(found.argmax())]}")
    if not hits.any():
        west, south, east, north = grid.bounds
        raise InputError(
            f"{missed} The records span x {x.min():.6g} to {x.max():.6g} and y {y.min():.6g} to "
            f"{y.max():.6g}; the layers span x {west:.6g} to {east:.6g} and y {south:.6g} to "
            f"{north:.6g}. Swapping x and y would not explain it. Use layers that have data where "
            "the records are, or correct the records' CRS (--crs)."
        )


def _swap_remedy(records: Records) -> str:
    x, y = (records.axes.x, records.axes.y) if records.axes else ("x", "y")
    return (
        f"Columns “{x}” and “{y}” seem to be swapped: exchange their names, or choose the "
        "coordinate columns yourself (--x-column, --y-column)."
    )

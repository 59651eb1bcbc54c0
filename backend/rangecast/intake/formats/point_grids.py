"""Tables of points as layers, a layer for each column of numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
from affine import Affine

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.geo.cog import cog_writer
from rangecast.geo.grid import Grid
from rangecast.geo.stack import Stack
from rangecast.intake.locating import place, without_impossible
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.predictors import candidate_columns, describe_column, read_columns
from rangecast.intake.records import Records, read_records
from rangecast.intake.roles import columns_named
from rangecast.intake.tables import Table

MAX_CELLS = 200_000_000
# How far off its line a point of a regular grid may be, in cells: coordinates get rounded.
_PLAY = 0.2


def rasterise(
    table: Table, folder: Path, cell_size: float | None = None, crs: str | None = None
) -> list[tuple[str, Path]]:
    """Write a GeoTIFF for each column. A cell takes its points' mean, or their commonest class."""
    options = RecordOptions(response=NONE, species_column=NONE, crs=crs)
    points = read_records(table, options, as_it_stands=True)
    if points.axes is None or not len(points):
        raise InputError(
            f"“{table.label}” is neither a raster nor a table of points with coordinates. Layers "
            "are GeoTIFF, ASCII grid, NetCDF, .grd with its .gri, or such a table."
        )
    found = place(points, crs, None).crs
    points = without_impossible(points, found)
    x, y = points.x, points.y
    _refuse_several_times(points)
    across, down = (cell_size, cell_size) if cell_size else (_step(x), _step(y))
    if not (across and down):
        raise InputError(
            f"The points of “{table.label}” are not on a regular grid. Give the size of the cells "
            "to average them in (--cell-size), in the units of their coordinates."
        )
    width, height = round(np.ptp(x) / across) + 1, round(np.ptp(y) / down) + 1
    if width * height > MAX_CELLS:
        raise InputError(
            f"“{table.label}” would need over {MAX_CELLS:,} cells. Use larger ones (--cell-size)."
        )
    corner = Affine(across, 0, x.min() - across / 2, 0, -down, y.max() + down / 2)
    stack = Stack([], Grid(found, corner, width, height))
    cells, written = stack.grid.cell_at(x, y), list[tuple[str, Path]]()
    for name in candidate_columns(points.table, points.role_columns):
        if (kind := describe_column(points.table, name, categorical=None)).labels is not None:
            continue
        values = pd.DataFrame(
            {"cell": cells, "value": read_columns(points.table, {name: kind})[name]}
        )
        if kind.kind == "categorical":
            by_cell = values.value_counts().reset_index().groupby("cell")["value"].first()
        else:
            by_cell = values.groupby("cell")["value"].mean()
        whole = np.full((height, width), np.nan, np.float32)
        whole.flat[by_cell.index.to_numpy()] = by_cell.to_numpy()
        with cog_writer(path := folder / f"{len(written)}.tif", stack, name) as write:
            for window in stack.windows():
                write(window, whole[window.toslices()])
        written.append((name, path))
    if not written:
        raise InputError(f"“{table.label}” has no column of numbers to make a layer of.")
    return written


def _refuse_several_times(points: Records) -> None:
    """A grid that is repeated for each time. Scattered samples may well have dates."""
    places = pd.DataFrame({"x": points.x, "y": points.y})
    lines = places.drop_duplicates()
    repeats = len(places) - len(lines)
    if not (repeats and _step(lines["x"].to_numpy()) and _step(lines["y"].to_numpy())):
        return
    named = columns_named(points.table, "t|time|year|month|day|season|period")
    for column in filter(None, (points.date_column, *named)):
        if places.assign(time=points.table.coded(column)[0]).duplicated().sum() < repeats:
            raise InputError(
                f"“{points.table.label}” repeats its points for several values of “{column}”. Give "
                "each time a column, named as in sst@2015-06, or remove "
                f"“{column}” to take their mean."
            )


def _step(coordinates: Floats) -> float | None:
    """The spacing of the lines that the points lie on, if they do."""
    lines = np.unique(coordinates)
    gaps = np.diff(lines)
    # On a grid, many points share each line.
    if not len(gaps) or len(lines) > len(coordinates) / 2:
        return None
    usual = np.median(gaps[gaps > np.quantile(gaps, 0.9) / 100])
    counts = np.append(0, np.cumsum(np.round(gaps / usual)))
    step = float(np.ptp(lines) / counts[-1])
    return step if np.abs((lines - lines[0]) / step - counts).max() < _PLAY else None

"""NetCDF: each variable, depth and time step becomes a layer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import cftime
import h5py
import numpy as np
import xarray
from affine import Affine
from pyproj import CRS
from pyproj.exceptions import CRSError

from rangecast.arrays import Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.cog import cog_writer
from rangecast.geo.crs import WGS84, on_earth, parse_crs
from rangecast.geo.files import MAX_BLOCK_VALUES, refuse_size
from rangecast.geo.grid import Grid
from rangecast.geo.stack import Stack
from rangecast.intake.dates import PRESENT
from rangecast.intake.formats.netcdf_values import cell_values, unpacked
from rangecast.spelling import tidy

_AXES = {
    "X": r"x|lon|long|longitude|easting|projection_x_coordinate|degrees?_?e(ast)?",
    "Y": r"y|lat|latitude|northing|projection_y_coordinate|degrees?_?n(orth)?",
    "T": r"t|time|years?|\w+ since .*",
}
_KILOMETRES = "kms?|kilomet(er|re)s?"


def netcdf_layers(path: Path, label: str, folder: Path) -> list[tuple[str, Path]]:
    """Write a GeoTIFF for each layer, and return their names and paths."""
    hdf = h5py.is_hdf5(path)
    try:
        if hdf:
            _refuse_outside_data(path, label)
        with xarray.open_dataset(
            path,
            engine="h5netcdf" if hdf else "scipy",
            mask_and_scale=False,
            decode_times=False,
            decode_timedelta=False,
            decode_coords=False,
            create_default_indexes=False,
            cache=False,
        ) as data:
            slices = list(_slices(data, label, path.stat().st_size))
            return [
                (name, _write(one, folder / f"{at}.tif")) for at, (name, one) in enumerate(slices)
            ]
    except (OSError, ValueError, TypeError, LookupError, RuntimeError, OverflowError) as error:
        if isinstance(error, OSError) and error.filename and folder in Path(error.filename).parents:
            raise
        raise InputError(
            f"“{label}” is a NetCDF file that cannot be read. Download it again, or save it as "
            "NetCDF-4 with regular x and y axes."
        ) from None


def _refuse_outside_data(path: Path, label: str) -> None:
    """HDF5 can take its cells from any other file on the machine."""
    with h5py.File(path) as file:

        def points_outside(name: str, link: Any) -> bool | None:
            if not isinstance(link, h5py.HardLink):
                return True
            one = file[name]
            stored = isinstance(one, h5py.Dataset)
            return (
                stored
                and bool(
                    one.external or one.is_virtual or prod(one.chunks or ()) > MAX_BLOCK_VALUES
                )
            ) or None

        if file.visititems_links(points_outside):
            raise InputError(
                f"“{label}” refers to other files, or has huge blocks. Save it as plain NetCDF."
            )


@dataclass(frozen=True)
class _Slice:
    values: xarray.DataArray
    grid: Grid
    rows: Ints
    columns: Ints
    """The file's index for each of the grid's rows and columns."""


def _axis(data: xarray.Dataset, dimension: Any) -> str | None:
    said = data[dimension].attrs if dimension in data.variables else {}
    words = [
        str(dimension),
        *(str(said.get(key, "")) for key in ("axis", "standard_name", "units")),
    ]
    fits = (
        axis for axis, names in _AXES.items() if any(re.fullmatch(names, w, re.I) for w in words)
    )
    return next(fits, None) if dimension in data.variables else None


def _slices(data: xarray.Dataset, label: str, size: int) -> Iterator[tuple[str, _Slice]]:
    gridded, total = [], 0
    for variable in data.data_vars.values():
        axes = {_axis(data, dimension): dimension for dimension in variable.dims}
        if "X" in axes and "Y" in axes and variable.dtype.kind in "fiu" and variable.size:
            gridded.append((variable, axes["X"], axes["Y"]))
            width, height = variable.sizes[axes["X"]], variable.sizes[axes["Y"]]
            total += variable.size // (width * height)
            refuse_size(width, height, total, size, label)
    if not gridded:
        raise InputError(
            f"“{label}” has no variable on axes of longitude and latitude, or of x and y. Regrid "
            "it onto a regular grid."
        )
    for variable, x, y in gridded:
        _refuse_rotation(data, variable, data[x], label)
        (columns, west, across), (rows, north, down) = _regular(data[x], 1), _regular(data[y], -1)
        crs, scale = _crs(data, variable, data[x]), 1.0
        units = str(data[x].attrs.get("units")).strip().lower()
        if re.fullmatch(_KILOMETRES, units) and crs and crs.is_projected:
            scale = 1000 / crs.axis_info[0].unit_conversion_factor
        corner = Affine.scale(scale) @ Affine(across, 0, west, 0, down, north)
        grid = Grid(crs, corner, len(columns), len(rows))
        others = [d for d in variable.dims if d not in (x, y)]
        others.sort(key=lambda dimension: _axis(data, dimension) == "T")
        suffixes = [enumerate(_suffixes(data, dimension)) for dimension in others]
        for picks in product(*suffixes):
            name = tidy(str(variable.name))[:150] + "".join(suffix for _, suffix in picks)
            values = variable.isel({d: index for d, (index, _) in zip(others, picks, strict=True)})
            yield name, _Slice(values.transpose(y, x), grid, rows, columns)


def _refuse_rotation(
    data: xarray.Dataset, variable: xarray.DataArray, x: xarray.DataArray, label: str
) -> None:
    mapping = variable.attrs.get("grid_mapping")
    kind = data[mapping].attrs.get("grid_mapping_name") if mapping in data.variables else ""
    if re.search(
        r"rotated|grid_longitude|\brlon", f"{kind} {x.attrs.get('standard_name')} {x.name}"
    ):
        raise InputError(
            f"“{label}” is on a grid with a rotated pole, so its axes are not longitude and "
            "latitude. Regrid it onto a regular grid."
        )


def _regular(axis: xarray.DataArray, direction: int) -> tuple[Ints, float, float]:
    """The nearest of the file's lines to each of a regular grid's, its edge, and its step."""
    centres = unpacked(axis.to_numpy(), axis.attrs)
    if direction == 1 and np.abs(centres).max() <= 360 and (np.abs(np.diff(centres)) > 300).any():
        centres = np.unwrap(centres, period=360)
    order = np.argsort(direction * centres, kind="stable")
    first, last = centres[order[[0, -1]]]
    if not (np.isfinite(centres).all() and first != last):
        raise ValueError("an axis needs two lines")
    step = (last - first) / (len(centres) - 1)
    steps = (centres[order] - first) / step
    nearest = np.searchsorted((steps[1:] + steps[:-1]) / 2, np.arange(len(steps)))
    return order[nearest], float(first - step / 2), float(step)


def _crs(data: xarray.Dataset, variable: xarray.DataArray, x: xarray.DataArray) -> CRS | None:
    if (mapping := variable.attrs.get("grid_mapping")) in data.variables:
        said = data[mapping].attrs
        try:
            written = said.get("crs_wkt") or said.get("spatial_ref")
            crs = parse_crs(str(written)) if written else CRS.from_cf(said)
            return crs if on_earth(crs) else None
        except CRSError:
            pass
    words = f"{x.name} {x.attrs.get('standard_name')} {x.attrs.get('units')}".lower()
    return WGS84 if re.search(r"\blon|degrees?_?e", words) else None


def _suffixes(data: xarray.Dataset, dimension: Any) -> list[str]:
    if data.sizes[dimension] == 1:
        return [""]
    values, said = data[dimension].to_numpy(), data[dimension].attrs
    if numeric := values.dtype.kind in "fiu":
        values = unpacked(values, said)
        if re.fullmatch("years?", str(dimension), re.I) and values.min() >= 1000:
            said = said if " since " in str(said.get("units")) else {"units": "year"}
    if numeric and _axis(data, dimension) == "T" and (times := _times(values, said)):
        return [f"@{time}" for time in times]
    return [f"_{dimension}_{value:g}" if numeric else f"_{value}" for value in values]


def _times(values: Floats, said: dict[str, Any]) -> list[str] | None:
    """As coarse as tells the steps apart. None where they are no dates, or share a day."""
    units, step = str(said.get("units", "")), np.abs(np.diff(values)).min()
    if found := re.match(r"(year|month)s? since (-?\d+)(?:-(\d+))?", units):
        months = (
            int(found[2]) * 12 + int(found[3] or 1) - 1 + values * (12 if found[1] == "year" else 1)
        )
        years, month = np.divmod(np.floor(months + 1e-6).astype(int), 12)
        if found[1] == "year" and int(found[2]) == PRESENT and values.max() <= 0:
            return [f"{PRESENT - year}BP" for year in years]
        times = [f"{y:04}-{m + 1:02}" for y, m in zip(years, month, strict=True)]
        days = step * (365 if found[1] == "year" else 30)
    elif " since " in units:
        calendar = str(said.get("calendar", "standard")).lower()
        # Climatologies count from a year 0, which the standard calendar lacks.
        if re.search(" since 0+-", units) and calendar in ("standard", "gregorian"):
            calendar = "proleptic_gregorian"
        dates = cftime.num2date(values, units, calendar)
        # A model's calendar may have a 30th of February.
        times = [
            f"{d.year:04}-{d.month:02}-{min(d.day, 28) if d.month == 2 else d.day:02}"
            for d in dates
        ]
        days = np.abs(np.diff(dates)).min().days
    elif re.fullmatch("years?", units):
        times, days = [f"{int(year):04}" for year in values], 365
    else:
        return None
    kept = 1 if days >= 360 else 2 if days >= 28 else 3
    times = ["-".join(re.split(r"(?<=\d)-", time)[:kept]) for time in times]
    return times if len(set(times)) == len(times) else None


def _write(one: _Slice, path: Path) -> Path:
    stack = Stack([], one.grid)
    with cog_writer(path, stack, "") as write:
        for window in stack.windows():
            rows, columns = (
                at[span]
                for at, span in zip((one.rows, one.columns), window.toslices(), strict=True)
            )
            block = one.values[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
            values = block.to_numpy()[np.ix_(rows - rows.min(), columns - columns.min())]
            write(window, cell_values(values, one.values.attrs))
    return path

"""The flat map that a model's coordinates are measured on, and where they still hold."""

from functools import cached_property

import numpy as np
from affine import Affine
from pydantic import BaseModel, ConfigDict, Field
from pyproj import CRS
from rasterio.windows import Window

from rangecast.arrays import Columns, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.crs import crs_text, parse_crs, transform
from rangecast.geo.grid import Grid
from rangecast.geo.moved_centres import moved_centres
from rangecast.sdm.folds.blocks import Plane
from rangecast.sdm.samples.features import EAST, NORTH
from rangecast.sdm.samples.space import Space, some_rows

_LANDMARKS, _MANY_CELLS = 1000, 20_000
# Most places must lie within this share of the training area's diagonal from a training row.
_REACH, _MOST = 0.05, 0.9
_RIM_METRES = 1.274e7


def within_reach(places: Space, training: Space) -> bool:
    return bool((places.nearest(training)[0] <= _REACH * training.diagonal).mean() >= _MOST)


class Frame(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    crs: str | None
    """Of the layers, or without any, of the records."""
    flat: str | None
    origin: tuple[float, float]
    cells: tuple[float, float, float, float, float, float, int, int] | None
    """The grid's transform, width and height. A place stands for its cell's centre."""
    axes: tuple[str, str]
    records_crs: str | None
    """With `axes`, how the records gave their coordinates."""
    landmarks: list[tuple[float, float]] = Field(min_length=1)
    conditions: dict[str, list[float | None]]
    """The predictors at the landmarks, which tell the present from another time."""

    @classmethod
    def of(
        cls,
        places: tuple[Floats, Floats],
        columns: Columns,
        plane: Plane,
        crs: CRS | None,
        grid: Grid | None,
        axes: tuple[str, str],
        records_crs: CRS | None,
    ) -> "Frame":
        rows = some_rows(len(places[0]), _LANDMARKS)
        return cls.model_validate(
            {
                "crs": crs and crs_text(crs),
                "flat": plane.crs and plane.crs.to_wkt(),
                "origin": (plane.x.min(), plane.y.min()),
                "cells": grid and (*grid.transform[:6], grid.width, grid.height),
                "axes": axes,
                "records_crs": records_crs and crs_text(records_crs),
                "landmarks": np.column_stack(places)[rows].tolist(),
                "conditions": {
                    name: [None if np.isnan(value) else value for value in values[rows].tolist()]
                    for name, values in columns.items()
                },
            }
        )

    def check(self) -> None:
        """Raise ValueError unless places can be found by it, as it may come from any file."""
        try:
            for text in filter(None, (self.crs, self.flat, self.records_crs)):
                parse_crs(text)
        except InputError as error:
            raise ValueError(str(error)) from None
        if self.cells and (Affine(*self.cells[:6]).is_degenerate or min(self.cells[6:]) < 1):
            raise ValueError("the grid has no cells")

    @cached_property
    def own_crs(self) -> CRS | None:
        return parse_crs(self.crs) if self.crs else None

    @cached_property
    def _flat_crs(self) -> CRS | None:
        return parse_crs(self.flat) if self.flat else None

    @cached_property
    def _grid(self) -> Grid | None:
        return self.cells and Grid(self.own_crs, Affine(*self.cells[:6]), *self.cells[6:])

    def _centres(self, x: Floats, y: Floats, crs: CRS | None) -> tuple[Floats, Floats]:
        if crs and self.own_crs:
            x, y = transform(x, y, crs, self.own_crs)
        if (grid := self._grid) is None:
            return x, y
        row, column = np.floor(np.add(grid.row_and_column(x, y), 1e-9)) + 0.5
        return grid.position(row, column)

    def on_plane(self, x: Floats, y: Floats, crs: CRS | None) -> tuple[Floats, Floats]:
        x, y = self._centres(x, y, crs)
        if self.own_crs is None or self._flat_crs is None:
            return x, y
        east, north = transform(x, y, self.own_crs, self._flat_crs)
        return np.nan_to_num(east, nan=_RIM_METRES), np.nan_to_num(north)

    def place(self, x: Floats, y: Floats, crs: CRS | None) -> Columns:
        """In km, or without a CRS in map units."""
        return self._measured(*self.on_plane(x, y, crs))

    def place_cells(self, grid: Grid, window: Window, cells: Ints) -> Columns:
        """The same, of flat indices into a window, and far quicker on the model's own grid."""
        own, flat = self._grid, self._flat_crs
        if own and own.crs and flat and len(cells) > _MANY_CELLS and grid.offset_in(own):
            corner = np.array([window.row_off + 0.5]), np.array([window.col_off + 0.5])
            row, column = np.floor(own.row_and_column(*grid.position(*corner))).ravel()
            part = own.part(Window(column, row, window.width, window.height))
            if moved := moved_centres(part, flat):
                return self._measured(moved[0].take(cells), moved[1].take(cells))
        return self.place(*grid.centres(grid.cells_in(window).take(cells)), grid.crs)

    def _measured(self, east: Floats, north: Floats) -> Columns:
        unit = 1000 if self.flat else 1
        return {
            EAST: ((east - self.origin[0]) / unit).astype(np.float32),
            NORTH: ((north - self.origin[1]) / unit).astype(np.float32),
        }

    @property
    def landmark_places(self) -> tuple[Floats, Floats]:
        x, y = np.array(self.landmarks).T
        return x, y

    def _space(self, x: Floats, y: Floats, crs: CRS | None) -> Space:
        return Space(np.column_stack(self.on_plane(x, y, crs)))

    def covers(self, x: Floats, y: Floats, crs: CRS | None) -> bool:
        return within_reach(self._space(x, y, crs), self._space(*self.landmark_places, None))

    def has_changed(self, x: Floats, y: Floats, crs: CRS | None, columns: Columns) -> bool:
        """Whether a predictor differs from training at most of the landmarks among these places."""
        distance, landmark = self._space(x, y, crs).nearest(
            self._space(*self.landmark_places, None)
        )
        for name, values in columns.items():
            then = np.array(self.conditions[name], dtype=float)[landmark]
            both = (distance < 1e-6) & ~np.isnan(then + values)
            if both.any() and np.isclose(then, values, rtol=1e-3)[both].mean() < 0.5:
                return True
        return False

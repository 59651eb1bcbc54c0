"""Writing several maps that are worked out from the same cells' predictors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import ceil, sqrt
from pathlib import Path

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.geo.areas import cell_areas
from rangecast.geo.cog import BYTE_NO_DATA
from rangecast.geo.formulas import Formula
from rangecast.geo.map_sets import Band, Values, write_set
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Patch, Rule, Stack, compact_order
from rangecast.progress import Progress
from rangecast.workflow.maps.mapping import inputs_in
from rangecast.workflow.models.model_file import PortableModel

# Given some cells' inputs and their km², each map's values there, and amounts to add up.
Compute = Callable[[Columns, Floats], tuple[Values, Floats | None]]


def factor_for(cells: int, affordable: float) -> int:
    """How many cells to merge along a side, so that about so many are left."""
    return max(1, ceil(sqrt(cells / affordable)))


def coarsened(stack: Stack, factor: int) -> Stack:
    return replace(stack, grid=stack.grid.coarsened(factor))


def where_mapped(layers: Sequence[Layer], mapped: Layer) -> Stack:
    """The layers, on the cells that a map of suitability has."""
    rule = Rule(Formula("mapped >= 0"), [replace(mapped, name="mapped")])
    return Stack(layers, mapped.grid, rule=rule)


def write_derived(
    portable: PortableModel,
    stack: Stack,
    bands: Mapping[str, Band],
    compute: Compute,
    folder: Path,
    threads: int,
    progress: Progress,
) -> Floats:
    """`bands` go by their files' names. Returns the sum of the amounts."""

    def work(patch: Patch) -> tuple[Values, Floats | None]:
        complete, grid = patch.complete(), stack.grid
        cells = compact_order(complete)
        values: Values = {}
        amounts = None
        if len(cells):
            areas = cell_areas(grid, patch.window) if grid.crs else np.zeros(complete.shape)
            values, amounts = compute(inputs_in(portable, patch, cells, grid), areas.take(cells))
        filled = {}
        for name, band in bands.items():
            nothing = np.nan if band.dtype == "float32" else BYTE_NO_DATA
            filled[name] = np.full(complete.shape, nothing, band.dtype)
            filled[name].ravel()[cells] = values.get(name, 0)
        return filled, amounts

    found = write_set(folder, stack, bands, work, threads, progress)
    return np.asarray(sum((amounts for amounts in found if amounts is not None), 0.0))

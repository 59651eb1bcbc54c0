"""Squares of cells, with what each holds of every species and what it costs."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.coverage import Coverage
from rangecast.geo.grid import Grid
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import SILENT, Progress
from rangecast.workflow.batches.community import Community
from rangecast.workflow.maps.derived_maps import factor_for
from rangecast.workflow.results import outputs

# Species times units. The solver keeps several copies of those that are not zero.
_MOST_AMOUNTS = 10_000_000


@dataclass(frozen=True)
class Squares:
    """The squares of `side` × `side` cells in which any species is mapped."""

    grid: Grid
    side: int
    numbers: Ints
    """Their places in the coarsened grid, in rising order."""

    def of(self, window: Window) -> Ints:
        """Each cell's unit. It means nothing for a cell in which no species is mapped."""
        places = np.searchsorted(self.numbers, _numbered(self.grid, self.side, window))
        return np.asarray(np.minimum(places, len(self.numbers) - 1))


@dataclass(frozen=True)
class Units:
    """Locked-in ground belongs to no unit: it comes as one more column, the last."""

    squares: Squares
    areas: Floats
    costs: Floats
    """NaN where the cost layer has no data."""
    amounts: Floats
    """The area of each species' range."""
    extrapolated: Floats


def _numbered(grid: Grid, side: int, window: Window) -> Ints:
    rows, columns = (np.arange(*span, dtype=np.int64) // side for span in window.toranges())
    return np.asarray(rows[:, None] * grid.coarsened(side).width + columns)


def mapped_by_any(community: Community, window: Window) -> Bools:
    mapped = np.zeros((window.height, window.width), dtype=bool)
    for index in range(len(community.members)):
        if community.mosaic.overlaps(index, window) and not mapped.all():
            mapped |= ~np.isnan(community.read(index, outputs.RANGE, window))
    return mapped


def squares_of(community: Community, most: int, threads: int, progress: Progress) -> Squares:
    """Small enough squares, of which there are at most so many."""
    grid, most = community.grid, min(most, _MOST_AMOUNTS // len(community.members))
    least = factor_for(max(one.map.cells for one in community.members), most)
    # Coasts and patchy maps fill their squares only in part, so several sizes are counted at once.
    sides = {round(least * 1.1**step) for step in range(12)} | {least + 1, least + 2}
    for doubling in count():
        found = {side * 2**doubling: np.empty(0, np.int64) for side in sorted(sides)}
        masks = community.scan(lambda window: mapped_by_any(community, window), threads, progress)
        for window, mapped in zip(community.stack.windows(), masks, strict=True):
            for side, numbers in found.items():
                if len(numbers) <= most:
                    found[side] = np.union1d(numbers, _numbered(grid, side, window)[mapped])
        if fitting := [side for side, numbers in found.items() if len(numbers) <= most]:
            break
        progress = SILENT
    return Squares(grid, fitting[0], found[fitting[0]])


def require_costs(community: Community, cost: Layer) -> None:
    if (cost.grid.crs is None) != (community.grid.crs is None):
        raise InputError(
            f"Only one of the cost layer “{cost.name}” and the maps has a CRS. Give both one."
        )
    bounds = cost.grid.lonlat_bounds
    if bounds and community.grid.cropped(bounds) is None:
        raise InputError(f"The cost layer “{cost.name}” does not reach the maps. Choose another.")


def negative_costs(name: str) -> InputError:
    return InputError(
        f"The cost layer “{name}” has negative values. Correct them, or its no-data value."
    )


def units_of(
    community: Community,
    squares: Squares,
    cost: Layer | None,
    locked: Coverage | None,
    threads: int,
    progress: Progress,
) -> Units:
    species, last = len(community.members), len(squares.numbers)

    def measure(patch: Patch) -> tuple[Ints, Floats, Floats]:
        window, areas = patch.window, community.areas(patch.window)
        held = locked.total(window).clip(max=1) * areas if locked else np.zeros(areas.shape)
        # Rounding must not leave a sliver of a locked cell for sale.
        free = np.where(areas - held > 1e-6 * areas, areas - held, 0)
        units, unit = np.unique(squares.of(window), return_inverse=True)
        unit = unit.reshape(areas.shape)

        def summed(cells: Bools, rate: Floats | None = None) -> Floats:
            weights = free[cells] if rate is None else free[cells] * rate[cells]
            return np.append(np.bincount(unit[cells], weights, len(units)), held[cells].sum())

        found, mapped = np.zeros((2, species, len(units) + 1)), np.zeros(areas.shape, dtype=bool)
        for one in community.ranges(window):
            mapped |= one.mapped
            found[:, one.index] = summed(one.suitable), summed(one.extrapolated)
        rate = patch.values[cost.name] if cost else np.ones(areas.shape)
        if cost and (rate[mapped] < 0).any():
            raise negative_costs(cost.name)
        priced = mapped & ~np.isnan(rate)
        ground = np.array([summed(mapped), summed(priced), summed(priced, rate)])
        return np.append(units, last), ground, found

    stack = Stack([replace(cost, categorical=False)], community.grid) if cost else community.stack
    ground, amounts = np.zeros((3, last + 1)), np.zeros((2, species, last + 1))
    windows = community.stack.windows()
    for units, own, found in stack.scan(
        measure, threads=threads, progress=progress, windows=windows
    ):
        ground[:, units] += own
        amounts[:, :, units] += found
    areas, priced, paid = ground
    # Where part of a unit has no cost, that part costs what the rest does.
    costs = np.where(areas > 0, areas * paid / np.where(priced > 0, priced, np.nan), 0)
    costs[last] = 0
    return Units(squares, areas, costs, *amounts)

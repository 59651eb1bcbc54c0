"""The cheapest ground that holds a share of every species' range."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rasterio.windows import Window

from rangecast.arrays import Bools
from rangecast.errors import InputError, counted, listing
from rangecast.geo.cog import BYTE_NO_DATA, cog_writer
from rangecast.geo.coverage import Coverage
from rangecast.geo.reading import Layer
from rangecast.intake.shapes import area_of
from rangecast.intake.tables import Table
from rangecast.intake.zones import Zones
from rangecast.progress import SILENT, Progress
from rangecast.sdm.deciding.reserves import TOLERANCE, Reserve, cheapest_reserve
from rangecast.workflow.analyses.products import MapClass, MapFile, Product
from rangecast.workflow.batches.community import Community, in_words, per_cent
from rangecast.workflow.batches.exporting import attach, shown
from rangecast.workflow.batches.planning_units import (
    Units,
    mapped_by_any,
    require_costs,
    squares_of,
    units_of,
)
from rangecast.workflow.batches.settings import Priorities
from rangecast.workflow.batches.watch_list import require_placeable

_MAP = "priorities.tif"
_CLASSES = [
    MapClass(value=0, label="Not selected", colour="#d9d4c7"),
    MapClass(value=1, label="Priority", colour="#0b6e4f"),
    MapClass(value=2, label="Locked in", colour="#88ccee"),
]


def locked_in(table: Table, community: Community) -> Zones:
    """All of a file's polygons as one, so that overlaps count once."""
    return Zones.of(table.label, ["Locked in"], [area_of(table, None, community.grid.crs)])


def require_plannable(community: Community, cost: Layer | None, locked: Zones | None) -> None:
    if cost:
        require_costs(community, cost)
    if locked:
        require_placeable(community, locked)


def _write_map(
    community: Community,
    units: Units,
    chosen: Bools,
    locked: Coverage | None,
    path: Path,
    threads: int,
    progress: Progress,
) -> None:
    def classed(window: Window) -> NDArray[np.uint8]:
        classes = chosen[units.squares.of(window)].astype(np.uint8)
        if locked:
            classes[locked.total(window) >= 0.5] = 2
        classes[~mapped_by_any(community, window)] = BYTE_NO_DATA
        return classes

    with (
        cog_writer(path, community.stack, "priorities", dtype="uint8") as write,
        closing(community.scan(classed, threads, progress)) as found,
    ):
        for window, classes in zip(community.stack.windows(), found, strict=True):
            write(window, classes)


def _optimality(reserve: Reserve, asked: Priorities) -> str:
    if reserve.gap < TOLERANCE:
        return "No plan is cheaper (optimality gap 0%)."
    stopped = f"The solver stopped at its limit of {asked.seconds:g} s. " * reserve.timed_out
    return (
        f"{stopped}No plan is cheaper by more than {100 * reserve.gap:.2g}% (the optimality gap)."
    )


def _notes(community: Community, units: Units, cost: Layer | None) -> Iterator[str]:
    yield (
        "Other plans may cost about the same and lie elsewhere, so ground that is not selected is "
        "not shown to be worthless. The plan does not seek compact or connected sites."
    )
    if (side := units.squares.side) > 1:
        yield f"The map is large, so a planning unit is a square of {side:,} × {side:,} cells."
    if cost is None:
        yield "There is no cost layer, so the cost of a unit is its area."
        return
    yield f"“{cost.name}” was read as a cost per {'km²' if community.grid.crs else 'cell'}."
    if unpriced := units.areas[np.isnan(units.costs)].sum():
        yield f"{community.written(unpriced)} have no cost there, and could not be selected."


def map_priorities(
    community: Community,
    asked: Priorities,
    cost: Layer | None,
    locked: Zones | None,
    folder: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Product:
    require_plannable(community, cost, locked)
    members, unit = community.members, community.unit
    coverage = Coverage(locked.shapes, community.grid) if locked else None
    dividing = progress.part(0, 0.4, "Making planning units")
    squares = squares_of(community, asked.most_units, threads, dividing.part(0, 0.3))
    units = units_of(community, squares, cost, coverage, threads, dividing.part(0.3, 1))
    for_sale = ~np.isnan(units.costs[:-1])
    if cost and not (for_sale & (units.areas[:-1] > 0)).any() and units.areas[:-1].any():
        raise InputError(f"The cost layer “{cost.name}” has no data on the maps. Choose another.")

    ranges, already = units.amounts.sum(axis=1), units.amounts[:, -1]
    targets, amounts = asked.target * ranges, units.amounts[:, :-1][:, for_sale]
    needs = np.minimum(targets - already, amounts.sum(axis=1))
    needs[needs <= TOLERANCE * targets] = 0
    progress.part(0.4, 0.9, f"Solving, for at most {asked.seconds:g} s")(0)
    costs = units.costs[:-1][for_sale]
    reserve = cheapest_reserve(amounts, needs, costs, seconds=asked.seconds, gap=asked.gap)
    chosen = np.append(np.zeros_like(for_sale), True)
    chosen[np.flatnonzero(for_sale)] = reserve.chosen
    drawing = progress.part(0.9, 1, "Drawing the map")
    _write_map(community, units, chosen, coverage, folder / _MAP, threads, drawing)

    held, beyond = units.amounts @ chosen, units.extrapolated @ chosen
    met = held >= targets * (1 - 3 * TOLERANCE)
    table = pd.DataFrame(
        {
            "Species": [one.name for one in members],
            "% held": per_cent(held, ranges),
            "Target met": np.where(ranges > 0, np.where(met, "Yes", "No"), "No range"),
            f"Held {unit}": held.round(6),
            **({f"Locked-in {unit}": already.round(6)} if locked else {}),
            f"Target {unit}": targets.round(6),
            f"Range {unit}": ranges.round(6),
            "% of held extrapolated": per_cent(beyond, held),
            "For choosing sites": [one.verdict_label for one in members],
            **community.own_areas,
        }
    ).sort_values("% held", kind="stable")
    selected, mapped = units.areas[:-1] @ chosen[:-1], units.areas.sum()
    figures = {
        f"Selected {unit}": selected,
        **({f"Locked-in {unit}": units.areas[-1]} if locked else {}),
        f"Mapped {unit}": mapped,
        "Cost": reserve.cost,
        "Least possible cost": reserve.bound,
        "Optimality gap %": 100 * reserve.gap,
        "Units selected": reserve.chosen.sum(),
        "Planning units": (units.areas[:-1] > 0).sum(),
        "Cells along a unit's side": squares.side,
    }
    plan = pd.DataFrame({"Figure": list(figures), "Value": list(map(float, figures.values()))})

    beside = f", beside {community.written(units.areas[-1])} locked in," * bool(locked)
    reached, wanting = int((met & (ranges > 0)).sum()), int((ranges > 0).sum())
    whom = f"each of {wanting:,}" if reached == wanting else f"{reached:,} of {wanting:,}"
    priced = f" They cost {reserve.cost:,.6g}." * bool(cost)
    headline = (
        f"{community.written(selected)} ({in_words(selected, mapped)} of {community.area_name})"
        f"{beside} hold at least {100 * asked.target:g}% of the range of {whom} species.{priced} "
        f"{_optimality(reserve, asked)} {community.doubts('the ranges held', held, beyond)}"
    )
    notes = [*community.notes, *_notes(community, units, cost)]
    if short := [one.name for one, enough in zip(members, met, strict=True) if not enough]:
        notes.insert(
            0,
            f"{counted(len(short), 'target')} cannot be met, as too little of the range has a "
            f"cost: {listing(short)}. All of it that has one was selected.",
        )
    bounds, classes = community.grid.lonlat_bounds, _CLASSES[: 2 + bool(locked)]
    # The files have every column. These two follow from the others.
    brief = table.drop(columns=[f"Target {unit}", f"Range {unit}"])
    product = Product(
        headline=headline,
        notes=notes,
        maps=[
            MapFile(
                name="priorities", title="Priorities", file=_MAP, bounds=bounds, classes=classes
            )
        ],
        tables=[
            shown("targets", "What each species gets", "The least served comes first.", brief),
            shown("plan", "The plan", "Locked-in ground costs nothing.", plan),
        ],
        attachments=attach({"Targets": table, "Plan": plan}, "priorities.xlsx", folder),
    )
    product.write(folder)
    return product

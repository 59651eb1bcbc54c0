"""Many species' finished maps, read together on one grid."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError, counted, listing
from rangecast.geo.areas import cell_areas
from rangecast.geo.grid import Grid
from rangecast.geo.mosaic import Mosaic, mosaic_of
from rangecast.geo.reading import Layer, Reader, blank_layer
from rangecast.geo.stack import Stack
from rangecast.intake.layers import read_layers
from rangecast.progress import Progress
from rangecast.workflow.batches.settings import Inclusion
from rangecast.workflow.batches.species import MOST_SPECIES
from rangecast.workflow.fitness.verdicts import USES, VERDICTS, Use, Verdict
from rangecast.workflow.models.model_file import PROBABILITY
from rangecast.workflow.results import outputs
from rangecast.workflow.results.documents import read_summary
from rangecast.workflow.results.summary import MapSummary
from rangecast.workflow.results.wording import km2, percent

Found = TypeVar("Found")
MOST_CELLS = 2_000_000_000


@dataclass(frozen=True)
class Member:
    """One species' result."""

    name: str
    folder: Path
    map: MapSummary
    layer: Layer
    """Of its range."""
    is_probability: bool
    verdict: Verdict | None
    """For the use in hand."""

    @property
    def verdict_label(self) -> str:
        return VERDICTS[self.verdict] if self.verdict else "Not assessed"


@dataclass(frozen=True)
class Range:
    """A species in one window of the mosaic."""

    index: int
    mapped: Bools
    suitable: Bools
    extrapolated: Bools
    """The part of `suitable` that lies outside the area of applicability."""
    probability: Floats | None


@dataclass(frozen=True)
class Community:
    members: list[Member]
    mosaic: Mosaic
    use: Use
    asked: Inclusion
    notes: list[str]

    @property
    def grid(self) -> Grid:
        return self.mosaic.grid

    @cached_property
    def stack(self) -> Stack:
        return Stack([blank_layer(self.grid)], self.grid)

    @property
    def unit(self) -> str:
        return "km²" if self.grid.crs else "cells"

    @property
    def area_name(self) -> str:
        names = {one.map.area for one in self.members}
        return names.pop() if len(names) == 1 else "the area in which any species is mapped"

    @property
    def own_areas(self) -> dict[str, list[str]]:
        """A table's column that names each species' area, unless `area_name` names them all."""
        names = [one.map.area for one in self.members]
        return {"Within": names} if len(set(names)) > 1 else {}

    @cached_property
    def unsuitable(self) -> Bools:
        return np.array([one.verdict == "unsuitable" for one in self.members])

    @property
    def extents_differ(self) -> bool:
        return _extents_differ(self.members)

    def doubts(self, what: str, amounts: Floats, extrapolated: Floats) -> str:
        """How much of an amount, given by species, rests on weak predictions."""
        whole, unfit = amounts.sum(), int(self.unsuitable.sum())
        if not whole:
            return ""
        said = f"Of {what}, {in_words(extrapolated.sum(), whole)} rests on extrapolation"
        if not unfit:
            unassessed = sum(one.verdict is None for one in self.members)
            return f"{said}." + f" Not assessed: {counted(unassessed, 'model')}." * bool(unassessed)
        return (
            f"{said}, and {in_words(amounts[self.unsuitable].sum(), whole)} on "
            f"{counted(unfit, 'model')} judged not suitable for {USES[self.use].lower()}."
        )

    def written(self, area: float) -> str:
        return km2(area) if self.grid.crs else f"{area:,.0f} cells"

    def areas(self, window: Window) -> Floats:
        """km², or 1 for each cell without a CRS."""
        grid = self.grid
        return cell_areas(grid, window) if grid.crs else np.ones((window.height, window.width))

    def scan(
        self, work: Callable[[Window], Found], threads: int, progress: Progress
    ) -> Generator[Found, None, None]:
        progress(0)
        return self.stack.scan(lambda patch: work(patch.window), threads=threads, progress=progress)

    def ranges(self, window: Window, *, probabilities: bool = False) -> Iterator[Range]:
        """Of the species whose maps reach the window: one at a time, however many there are."""
        for index, member in enumerate(self.members):
            if not self.mosaic.overlaps(index, window):
                continue
            classes = self.read(index, outputs.RANGE, window)
            suitable = classes == 1
            outside = np.zeros_like(suitable)
            if suitable.any() or probabilities:
                outside = self.read(index, outputs.APPLICABILITY, window) == 0
            probability = None
            if probabilities and member.is_probability:
                probability = np.nan_to_num(self.read(index, outputs.SUITABILITY, window))
            if self.asked.without_extrapolated:
                suitable &= ~outside
                if probability is not None:
                    probability[outside] = 0
            yield Range(index, ~np.isnan(classes), suitable, suitable & outside, probability)

    def read(self, index: int, file: outputs.OutputFile, window: Window) -> Floats:
        """NaN beyond the species' map."""
        member = self.members[index]
        layer = replace(member.layer, path=member.folder / file.name)
        values = np.full((window.height, window.width), np.nan, np.float32)
        with closing(Reader(layer.grid)) as reader:
            for own in self.mosaic.overlaps(index, window):
                values = np.fmax(values, reader.read(layer, own))
        return values


def _member(folder: Path, use: Use) -> Member:
    summary = read_summary(folder)
    name, quantity = summary.species or folder.name, summary.quantity
    if summary.map is None:
        raise InputError(f"“{name}” has no map. Run the species with layers (--layers).")
    if quantity and quantity.response.event != "presence":
        raise InputError(
            f"The map of “{name}” shows {quantity.response.event}, and not where the species "
            "occurs. Run it as presence and absence (--response-type presence)."
        )
    (layer,) = read_layers(folder / outputs.RANGE.name)
    verdict = summary.fitness.verdict(use) if summary.fitness else None
    return Member(name, folder, summary.map, layer, summary.output == PROBABILITY, verdict)


def community_of(
    folders: Sequence[Path], use: Use, asked: Inclusion, lacking: int = 0
) -> Community:
    """`lacking` species of the batch have no result."""
    if not 0 < len(folders) <= MOST_SPECIES:
        raise InputError(
            f"There are {len(folders):,} modelled species. This needs from 1 to {MOST_SPECIES:,}."
        )
    members = sorted((_member(folder, use) for folder in folders), key=lambda one: one.name)
    names = [one.name for one in members]
    if twice := sorted({a for a, b in pairwise(names) if a == b}):
        raise InputError(f"{listing(twice)} would be counted twice. Give one result per species.")
    notes = [
        f"This leaves out {lacking:,} species of the batch that could not be modelled. Such "
        "species are often the rarest: see the status table, and use their records directly."
    ] * bool(lacking)
    purpose = USES[use].lower()
    if asked.without_unsuitable:
        unfit = [one.name for one in members if one.verdict == "unsuitable"]
        if not (members := [one for one in members if one.verdict != "unsuitable"]):
            raise InputError(
                f"No model is suitable for {purpose}, so none is left. Improve the models, or "
                "keep those that are not suitable."
            )
        notes += [f"Left out, as not suitable for {purpose}: {listing(unfit)}."] * bool(unfit)
    try:
        mosaic = mosaic_of([one.layer.grid for one in members])
    except ValueError as error:
        raise InputError(
            f"The maps of {listing([members[0].name, members[error.args[0]].name])} do not share "
            "their cells. Run all the species on the same layers."
        ) from None
    if (cells := mosaic.grid.width * mosaic.grid.height) > MOST_CELLS:
        raise InputError(
            f"The maps together span {cells:,} cells, and the limit is {MOST_CELLS:,}. Run the "
            "species on coarser cells (--aggregate), or in one region (--map-area)."
        )
    return Community(members, mosaic, use, asked, [*notes, *_cautions(members, asked)])


def _extents_differ(members: list[Member]) -> bool:
    return len({(one.layer.grid.bounds, one.map.cells) for one in members}) > 1


def _cautions(members: list[Member], asked: Inclusion) -> Iterator[str]:
    if _extents_differ(members):
        yield (
            "The species' maps differ in extent, and a species counts nowhere beyond its own. To "
            "compare places on equal terms, run the batch with one mapped area (--map-area)."
        )
    if cut := sum(one.map.range_touches_edge for one in members):
        yield (
            f"For {cut:,} species, the range touches the edge of the map. Rarity and shares refer "
            "to the mapped part of each range."
        )
    if len(times := {one.map.time for one in members} - {None}) > 1:
        yield f"The maps show different times: {listing(sorted(map(str, times)))}."
    if asked.without_extrapolated:
        yield "Cells outside a model's area of applicability were left out of its range."


def per_cent(part: Floats, whole: Floats) -> Floats:
    """For a table's column; NaN where the whole is nothing."""
    return np.asarray(100 * part / np.where(whole > 0, whole, np.nan)).round(4)


def in_words(part: float, whole: float) -> str:
    return percent(part / whole if whole else 0)

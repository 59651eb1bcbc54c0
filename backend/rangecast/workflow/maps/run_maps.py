"""The maps that a run writes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.geo.map_sets import Band, Values
from rangecast.geo.stack import Stack
from rangecast.progress import Progress
from rangecast.sdm.fitting.model import Model
from rangecast.workflow.maps.coarse_maps import CoarseMaps, may_coarsen
from rangecast.workflow.maps.derived_maps import coarsened, factor_for, write_derived
from rangecast.workflow.maps.mapping import Mapper, MapTotals, range_km2_within, write_maps
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results import outputs

# The folds' spread is a glance, and must not multiply the time of a run.
_SPREAD_CELLS, _MOST_READ_AGAIN = 40_000, 20_000_000


def write_main_maps(
    study: Study,
    portable: PortableModel,
    stack: Stack,
    mapper: Mapper,
    folder: Path,
    threads: int,
    progress: Progress,
) -> MapTotals:
    progress(0)
    windows, coarse = mapper(portable, stack, progress), None
    # Coordinates draw a halo round each record, whose centre no averaging hides.
    if may_coarsen(study) and not portable.model.placed:
        coarse = CoarseMaps(stack.grid, portable.model.threshold)
        windows = coarse.watching(windows)
    suitability, suitable, applicability = (
        folder / file.name for file in (outputs.SUITABILITY, outputs.RANGE, outputs.APPLICABILITY)
    )
    totals = write_maps(
        portable, stack, windows, suitability, suitable, applicability, threads=threads
    )
    if coarse:
        coarse.write(folder, threads)
    if region := study.training.region:
        within = range_km2_within(suitable, region, threads)
        totals.range_km2_in_training_area = min(within, totals.range_km2)
    return totals


def write_spread(
    portable: PortableModel,
    fold_models: Sequence[Model],
    stack: Stack,
    cells: int,
    folder: Path,
    threads: int,
    progress: Progress,
) -> None:
    if stack.grid.width * stack.grid.height > _MOST_READ_AGAIN:
        return

    def spread(columns: Columns, _: Floats) -> tuple[Values, None]:
        predictions = [model.predict(columns) for model in fold_models]
        return {outputs.SPREAD.name: np.std(predictions, axis=0, ddof=1)}, None

    bands = {outputs.SPREAD.name: Band("standard deviation among the folds' fits")}
    coarse = coarsened(stack, factor_for(cells, _SPREAD_CELLS))
    write_derived(portable, coarse, bands, spread, folder, threads, progress)


def write_disagreement(
    portable: PortableModel,
    rivals: Sequence[Model],
    stack: Stack,
    folder: Path,
    threads: int,
    progress: Progress,
) -> None:
    """Each model is cut at its own threshold."""

    def dissent(columns: Columns, _: Floats) -> tuple[Values, None]:
        winner, *others = (
            model.predict(columns) >= model.threshold for model in (portable.model, *rivals)
        )
        return {outputs.DISAGREEMENT.name: np.mean(np.not_equal(others, winner), axis=0)}, None

    bands = {outputs.DISAGREEMENT.name: Band("share of rivals that disagree")}
    write_derived(portable, stack, bands, dissent, folder, threads, progress)

"""Choosing the size of blocks."""

from dataclasses import replace

import numpy as np

from rangecast.arrays import Bools, Ints
from rangecast.sdm.folds.blocks import Blocks, Plane
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.settings import Validation
from rangecast.sdm.samples.space import some_rows
from rangecast.sdm.seeds import derive_seed
from rangecast.sdm.spatial.autocorrelation import autocorrelation_range

BLOCKS_PER_SIDE = 10
LEAST_CELLS_PER_SIDE = 3
# Nested validation needs a block to test on, and some to tune with.
FEWEST_BLOCKS = 4
_FEWEST_PER_SIDE, _STEP = 4, 0.85
_VARIOGRAM_ROWS = 800


def _smallest_sound_side(plane: Plane, present: Bools) -> float:
    """Smaller blocks would cut through clusters, and test a model next door to its records."""
    own_extent = plane.core(present).span
    return max(own_extent / BLOCKS_PER_SIDE, LEAST_CELLS_PER_SIDE * plane.cell_size)


def chosen_blocks(
    plane: Plane, layout: Layout, settings: Validation, seed: int
) -> tuple[Blocks, str]:
    """The blocks, and why they have their size."""
    x_shift, y_shift = np.random.default_rng(derive_seed(seed, "blocks")).random(2)
    blocks = Blocks(plane, 1, (float(x_shift), float(y_shift)), settings.shape)
    if settings.block_km:
        return replace(blocks, side=round(settings.block_km * 1000, 6)), "The block size was given."

    per_km, reach = 1000 if plane.crs else 1, None
    if layout.environment is not None:
        rows = np.flatnonzero(~np.isnan(layout.environment).any(axis=1))
        if len(rows := rows[some_rows(len(rows), _VARIOGRAM_ROWS)]) > 20:
            reach = autocorrelation_range(
                layout.located[rows], layout.environment[rows].astype(float)
            )
    wanted = plane.span / BLOCKS_PER_SIDE if reach is None else reach * per_km
    # Whether or not anything is tuned, so that all models are tested on the same blocks.
    folds = settings.inner_folds(tuned=True)
    blocks = _fitting(blocks, layout.present, layout.sites, folds, wanted)

    def length(metres: float) -> str:
        return f"{float(f'{metres / per_km:.2g}'):,g} {'km' if plane.crs else 'map units'}"

    size = f"Blocks are {length(blocks.side)} across"
    if reach is None:
        return blocks, f"{size}, from the data's extent: no autocorrelation range could be fitted."
    far = wanted > per_km * layout.located.diagonal
    alike = "across the whole area" if far else f"for about {length(wanted)}"
    if blocks.side < _STEP * wanted:
        return blocks, (
            f"The predictors stay alike {alike}, but blocks so large would leave too few for the "
            f"folds. {size}, the largest that work."
        )
    if blocks.side * _STEP > wanted:
        return blocks, (
            f"The predictors change within a short distance, but blocks so small would "
            f"cut through clusters of records. {size}."
        )
    return blocks, f"{size}, the distance over which the predictors stay alike."


def _fitting(blocks: Blocks, present: Bools, sites: Ints, folds: int, start: float) -> Blocks:
    """From `start` down, until every fold can have blocks of both classes.

    Clustered presences get fewer folds before they get unsound blocks.
    """
    plane = blocks.plane
    classes = (present, ~present)
    site_counts = np.array([len(np.unique(sites[rows])) for rows in classes])
    needed = np.minimum(site_counts, FEWEST_BLOCKS)
    # Twice the folds leaves a block for each once a fifth is held out.
    wanted = np.clip(site_counts // 2, np.minimum(site_counts, 5), max(5, 2 * folds))
    crowded_site = max(2, np.unique(sites[present], return_counts=True)[1].max())
    # A larger block would by itself unbalance the folds, or the fifth that is held out.
    fair_share = min(0.2, 1.25 / folds)
    floor = _smallest_sound_side(plane, present)
    # Sizes come from a fixed ladder, so that runs with other predictors mostly share their folds.
    side = max(plane.span / _FEWEST_PER_SIDE, floor) or 1.0
    while side * _STEP >= max(start, floor, 1e-9):
        side *= _STEP
    for _ in range(80):
        blocks = replace(blocks, side=max(float(f"{side:.2g}"), 1.0 if plane.crs else 0))
        block_of = blocks.of_points()
        counts = [np.unique(block_of[rows], return_counts=True)[1] for rows in classes]
        enough, largest_share = (wanted, fair_share) if side * _STEP >= floor else (needed, 0.6)
        spread = counts[0].max() <= max(largest_share * present.sum(), crowded_site)
        if spread and (np.array([len(count) for count in counts]) >= enough).all():
            break
        side *= _STEP
    return blocks


def block_caution(blocks: Blocks, present: Bools) -> str | None:
    counts = np.sort(np.unique(blocks.of_points()[present], return_counts=True)[1])
    clustered = counts[-10:].sum() > 0.9 * present.sum() > 20
    if blocks.side < 0.9 * _smallest_sound_side(blocks.plane, present):
        cause = "The blocks are small, so held-out records lie close to training records."
    elif clustered:
        cause = "The presences lie in a few clusters, which say less than their number suggests."
    else:
        return None
    return f"{cause} Expect lower scores in a new area."

"""Choosing the size of blocks."""

import numpy as np

from rangecast.arrays import Bools, Ints
from rangecast.sdm.folds.blocks import Blocks, Plane

BLOCKS_PER_SIDE = 10
LEAST_CELLS_PER_SIDE = 3
# Nested validation needs a block to test on, and some to tune with.
FEWEST_BLOCKS = 4
_STEP = 0.85


def _smallest_sound_side(plane: Plane, present: Bools) -> float:
    """Smaller blocks would cut through clusters, and test a model next door to its records."""
    own_extent = plane.core(present).span
    return max(own_extent / BLOCKS_PER_SIDE, LEAST_CELLS_PER_SIDE * plane.cell_size)


def fitting_blocks(
    plane: Plane, present: Bools, sites: Ints, folds: int, shift: tuple[float, float]
) -> Blocks:
    """From a tenth of the extent down, until every fold can have blocks of both classes.

    Clustered presences get fewer folds before they get unsound blocks.
    """
    classes = (present, ~present)
    site_counts = np.array([len(np.unique(sites[rows])) for rows in classes])
    needed = np.minimum(site_counts, FEWEST_BLOCKS)
    # Twice the folds leaves a block for each once a fifth is held out.
    wanted = np.clip(site_counts // 2, np.minimum(site_counts, 5), max(5, 2 * folds))
    crowded_site = max(2, np.unique(sites[present], return_counts=True)[1].max())
    # A larger block would by itself unbalance the folds, or the fifth that is held out.
    fair_share = min(0.2, 1.25 / folds)
    floor = _smallest_sound_side(plane, present)
    side = max(plane.span / BLOCKS_PER_SIDE, floor) or 1.0
    for _ in range(80):
        blocks = Blocks(plane, max(float(f"{side:.2g}"), 1.0 if plane.crs else 0), shift)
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

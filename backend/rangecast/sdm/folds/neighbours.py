"""Keeping neighbouring tiles in one fold, where tiles dealt at random would split clusters."""

import numpy as np

from rangecast.arrays import Ints
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.matching import clustered_folds, to_other_folds
from rangecast.sdm.samples.space import Space, some_rows

# A test that lies nearer to training than this share of the habitat's distance is too easy.
_TOO_NEAR = 0.8
_FEWEST_SITES, _FEWEST_TARGETS, _FEWEST_ZEROS = 20, 20, 30
# Whole tiles are dealt, so a few sites are enough to place them.
_SITES, _TARGETS, _MEASURED = 500, 500, 2_000


def needs_neighbours(layout: Layout, tiles: Ints, dealt: Ints) -> bool:
    """Whether the folds as dealt are too easy, and regions could be scored instead."""
    if not _splits_clusters(layout, dealt):
        return False
    region = neighbour_folds(layout, tiles, dealt.max() + 1)
    if region is None:
        return False
    return bool(np.bincount(region, ~layout.present)[np.unique(region)].min() >= _FEWEST_ZEROS)


def _splits_clusters(layout: Layout, fold: Ints) -> bool:
    """Whether these folds would test sightings nearer to training than their habitat lies."""
    anchors = layout.anchors
    if not layout.background or len(anchors) < _FEWEST_SITES:
        return False
    anchors = anchors[some_rows(len(anchors), _MEASURED)]
    sites = layout.located[anchors]
    if len(np.unique(fold[anchors])) < 2 or (habitat := _habitat(layout)) is None:
        return False
    tested, predicted = to_other_folds(sites, fold[anchors]), habitat.nearest(sites)[0]
    return bool(tested.mean() < _TOO_NEAR * predicted.mean())


def neighbour_folds(layout: Layout, tiles: Ints, folds: int) -> Ints | None:
    """The records' largest clusters, with each tile following most of its records."""
    anchors = layout.anchors
    sites = layout.located[anchors[some_rows(len(anchors), _SITES)]]
    if (region := next(clustered_folds(sites, folds), None)) is None:
        return None
    tile = np.unique(tiles, return_inverse=True)[1]
    votes = np.zeros((tile.max() + 1, folds))
    # Background decides only in tiles without records.
    say = np.where(layout.is_record, 1, 1 / (len(layout) + 1))
    np.add.at(votes, (tile, region[layout.located.nearest(sites)[1]]), say)
    return np.asarray(votes.argmax(axis=1)[tile])


def _habitat(layout: Layout) -> Space | None:
    """The background whose conditions lie within the range of the presences'.

    Distance to the rest says nothing of sampling: a specialist is far from most of it.
    """
    like = ~layout.present
    if (values := layout.environment) is not None:
        own = values[layout.present]
        like &= ~((values < np.fmin.reduce(own)) | (values > np.fmax.reduce(own))).any(axis=1)
    rows = np.flatnonzero(like)
    enough = len(rows) >= _FEWEST_TARGETS
    return layout.located[rows[some_rows(len(rows), _TARGETS)]] if enough else None

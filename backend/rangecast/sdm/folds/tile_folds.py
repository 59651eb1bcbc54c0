"""Giving tiles to folds: at random or in bands, and balanced by swapping."""

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.sdm.folds.blocks import row_and_column
from rangecast.sdm.folds.dealing import deal
from rangecast.sdm.folds.settings import UNASKED

_PROPOSALS, _MOST_SWAPS = 4_000, 2_000


def tile_folds(tiles: Ints, present: Bools, folds: int, assignment: str, seed: int) -> Ints:
    """Each row's fold. Only tiles that hold rows count."""
    if assignment in UNASKED:
        return deal(tiles, present, folds, seed)
    distinct, tile = np.unique(tiles, return_inverse=True)
    band, along = row_and_column(distinct)[:: -1 if assignment.startswith("vertical") else 1]
    if assignment.endswith("alternating"):
        return np.asarray(np.unique(band, return_inverse=True)[1][tile] % folds)
    if assignment == "random":
        place = np.random.default_rng(seed).permutation(len(distinct))
    else:
        place = np.argsort(np.lexsort((along, band)))
    return np.asarray(place[tile] * min(folds, len(distinct)) // len(distinct))


def balanced(fold: Ints, tiles: Ints, present: Bools, seed: int) -> Ints:
    """Swap pairs of tiles while that lowers the folds' squared distances from the prevalence."""
    _, first, tile = np.unique(tiles, return_index=True, return_inverse=True)
    own, random = fold[first], np.random.default_rng(seed)
    tallies: Floats = np.array([np.bincount(tile, present), np.bincount(tile)], dtype=float)

    def cost(totals: Floats) -> Floats:
        return np.asarray((totals[0] / totals[1] - present.mean()) ** 2)

    for _ in range(_MOST_SWAPS):
        totals: Floats = np.array([np.bincount(own, tally) for tally in tallies], dtype=float)
        a, b = random.integers(len(own), size=(2, _PROPOSALS))
        a, b = a[own[a] != own[b]], b[own[a] != own[b]]
        moved, giver, taker = tallies[:, b] - tallies[:, a], totals[:, own[a]], totals[:, own[b]]
        gain = cost(giver) + cost(taker) - cost(giver + moved) - cost(taker - moved)
        if gain.max(initial=0) <= 1e-12:
            break
        best = gain.argmax()
        own[[a[best], b[best]]] = own[[b[best], a[best]]]
    return np.asarray(own[tile])

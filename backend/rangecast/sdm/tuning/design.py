"""Which candidates are tried. A point gives each dimension's share of the way, 0 to 1."""

from collections.abc import Iterable, Mapping
from itertools import product
from math import prod

import numpy as np

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.sdm.tuning.tunable import Alternatives, Dimension, Parameters

Space = Mapping[str, Dimension]
MOST_IN_A_GRID = 1000
_TRIES = 200


def parameters_at(space: Space, point: Iterable[float]) -> Parameters:
    return {name: space[name].at(float(share)) for name, share in zip(space, point, strict=True)}


def latin_hypercube(dimensions: int, size: int, seed: int) -> Floats:
    """Of many, the one whose two closest points lie farthest apart."""
    from scipy.spatial.distance import pdist

    ranks = np.broadcast_to(np.arange(size)[:, None], (_TRIES, size, dimensions))
    designs = (np.random.default_rng(seed).permuted(ranks, axis=1) + 0.5) / size
    return np.asarray(max(designs, key=lambda design: pdist(design).min(initial=np.inf)))


def space_filling(space: Space, size: int, seed: int) -> list[Parameters]:
    points = latin_hypercube(len(space), size, seed)
    distinct = {tuple((one := parameters_at(space, point)).values()): one for point in points}
    return list(distinct.values())


def full_grid(space: Space, levels: int | None, candidates: int) -> list[Parameters]:
    def axes(count: int) -> list[list[float | str]]:
        return [
            list(along.values)
            if isinstance(along, Alternatives)
            else list(dict.fromkeys(along.at(step / (count - 1)) for step in range(count)))
            for along in space.values()
        ]

    def size(count: int) -> int:
        return prod(map(len, axes(count)))

    levels = levels or max((n for n in range(2, 51) if size(n) <= candidates), default=2)
    if size(levels) > MOST_IN_A_GRID:
        raise InputError(
            f"A full grid would have {size(levels):,} candidates, over the limit of "
            f"{MOST_IN_A_GRID:,}. Use fewer levels or ranges, or another search (--search)."
        )
    return [dict(zip(space, values, strict=True)) for values in product(*axes(levels))]

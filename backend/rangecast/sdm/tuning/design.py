"""Space-filling designs."""

import numpy as np

from rangecast.sdm.learners.base import Dimension, Parameters

_TRIES = 200


def space_filling(space: dict[str, Dimension], size: int, seed: int) -> list[Parameters]:
    """Of many Latin hypercubes, the one whose two closest points lie farthest apart."""
    from scipy.spatial.distance import pdist

    ranks = np.broadcast_to(np.arange(size)[:, None], (_TRIES, size, len(space)))
    designs = (np.random.default_rng(seed).permuted(ranks, axis=1) + 0.5) / size
    best = max(designs, key=lambda design: pdist(design).min(initial=np.inf))
    return [
        {name: space[name].at(float(share)) for name, share in zip(space, point, strict=True)}
        for point in best
    ]

"""Thinning records, so that well-visited places do not outvote the others."""

import numpy as np
import pandas as pd

from rangecast.arrays import Bools, Floats
from rangecast.geo.distances import search_tree


def too_close(
    points: Floats, distance: float, luck: Floats, days: Floats | None = None, apart: float = np.inf
) -> Bools:
    """Mark rows so that no two of the others are within `distance` and less than `apart` days.

    Rows in sparse places choose first, which keeps more of them than a random order would. Every
    row that is marked has a kept one that close.
    """
    cubes = pd.DataFrame(np.floor(points / distance))
    crowding = cubes.groupby(list(cubes.columns))[0].transform("size").to_numpy()
    tree, marked = search_tree(points), np.zeros(len(points), dtype=bool)
    # Those with no neighbour at all need no turn.
    nearest = tree.query(points, [2], distance_upper_bound=distance)[0][:, 0]
    order = np.lexsort((luck, crowding))
    for row in order[np.isfinite(nearest[order])].tolist():
        if not marked[row]:
            near = np.array(tree.query_ball_point(points[row], distance, return_sorted=False))
            marked[near if days is None else near[np.abs(days[near] - days[row]) < apart]] = True
            marked[row] = False
    return marked

"""Dealing groups of rows to folds with the classes balanced."""

import numpy as np

from rangecast.arrays import Bools, Ints


def deal(groups: Ints, present: Bools, folds: int, seed: int) -> Ints:
    """Give each row a fold from 0, keeping groups whole and both classes in every fold.

    Groups with presences go first, large before small, each to the fold with the fewest
    presences; the others then even out the zeros. Where the groups cannot fill as many folds as
    were asked for, there are fewer.
    """
    group = np.unique(groups, return_inverse=True)[1]
    presences, zeros = np.bincount(group, present), np.bincount(group, ~present)
    # Blurring the sizes lets the seed matter even where no two groups are equally large.
    random = np.random.default_rng(seed)
    blur = random.uniform(1, 2, len(presences))
    order = np.lexsort((-blur * np.where(presences > 0, presences, zeros), presences == 0))
    most = min(folds, int((presences > 0).sum()), int((zeros > 0).sum()))
    sizes = list(zip(order.tolist(), presences[order].tolist(), zeros[order].tolist(), strict=True))
    fold_of = np.zeros(len(presences), dtype=np.int64)
    for count in range(most, 1, -1):
        found, unfound = [0.0] * count, [0.0] * count
        for index, group_presences, group_zeros in sizes:
            tally = found if group_presences else unfound
            fold_of[index] = fold = tally.index(min(tally))
            found[fold] += group_presences
            unfound[fold] += group_zeros
        if min(unfound) > 0:
            # Or a race would always begin on the folds with the largest clusters.
            return np.take(random.permutation(count), fold_of[group])
    return np.zeros(len(groups), dtype=np.int64)

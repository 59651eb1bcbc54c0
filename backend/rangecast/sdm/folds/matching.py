"""Folds whose tests lie as far from training as predictions will: NNDM and kNNDM."""

import heapq
from bisect import bisect_right, insort
from collections.abc import Iterator

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.samples.space import Space, some_rows

_CANDIDATES, _FINALISTS = 100, 4
# Candidates are screened on so many points, and clustered from so many.
_PROBES, _MOST_CLUSTERED = 400, 5_000


def mismatch(first: Floats, second: Floats) -> float:
    """The area between two empirical distribution functions (Wasserstein-1)."""
    steps = np.sort(np.append(first, second))
    below = [
        np.searchsorted(np.sort(one), steps[:-1], "right") / len(one) for one in (first, second)
    ]
    return float(np.abs(below[0] - below[1]) @ np.diff(steps))


def to_other_folds(points: Space, fold: Ints) -> Floats:
    distances = np.empty(len(fold))
    for index in np.unique(fold):
        distances[fold == index] = points[fold == index].nearest(points[fold != index])[0]
    return distances


def nndm_radii(points: Space, targets: Space) -> Floats:
    """For each point, the distance to the nearest one that may train for it (Milà et al. 2022)."""
    count, wanted = len(points), np.sort(targets.nearest(points)[0]).tolist()
    neighbours = np.sort(points.to_all(points), axis=1)[:, 1:]
    excluded = np.zeros(count, dtype=int)
    waiting = [(float(distance), point) for point, distance in enumerate(neighbours[:, 0])]
    heapq.heapify(waiting)
    current = sorted(distance for distance, _ in waiting)
    while waiting:
        distance, point = heapq.heappop(waiting)
        near = bisect_right(current, distance)
        too_many = (near - 1) / count >= bisect_right(wanted, distance) / len(wanted)
        if too_many and (count - 1 - excluded[point]) / count > 0.5 and excluded[point] < count - 2:
            excluded[point] += 1
            del current[near - 1]
            insort(current, farther := float(neighbours[point, excluded[point]]))
            heapq.heappush(waiting, (farther, point))
    return np.asarray(neighbours[np.arange(count), excluded])


def knndm_folds(points: Space, targets: Space, folds: int) -> Ints | None:
    """Linnenbrink et al. 2024. None where the points are not clustered, and random folds match."""
    wanted = targets.nearest(points)[0]
    if len(points) < folds + 2 or not _shorter(points.nearest(points, 2)[0], wanted):
        return None
    kept = points[some_rows(len(points), _MOST_CLUSTERED)]
    if not (candidates := list(clustered_folds(kept, folds))):
        return None

    probes = some_rows(len(kept), _PROBES)
    distances = kept[probes].to_all(kept).astype(np.float32)

    def screened(fold: Ints) -> float:
        return mismatch(
            distances.min(axis=1, where=fold != fold[probes, None], initial=np.inf), wanted
        )

    owner = points.nearest(kept)[1]
    finalists = [fold[owner] for fold in sorted(candidates, key=screened)[:_FINALISTS]]
    return min(finalists, key=lambda fold: mismatch(to_other_folds(points, fold), wanted))


def clustered_folds(points: Space, folds: int) -> Iterator[Ints]:
    """Folds of ever smaller Ward clusters, leaving out those in which one fold dominates."""
    from scipy.cluster.hierarchy import fcluster, ward

    if len(points) < folds + 2:
        return
    centred = points.points - points.points.mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    position, tree = centred @ (axis * np.sign(axis[np.abs(axis).argmax()])), ward(points.points)
    for count in np.unique(np.geomspace(folds, len(points) - 2, _CANDIDATES).round().astype(int)):
        fold = _merged(fcluster(tree, count, "maxclust") - 1, position, folds)
        if np.bincount(fold).max() <= max(0.5, 1.5 / folds) * len(points):
            yield fold


def _shorter(first: Floats, second: Floats) -> bool:
    """A one-sided Kolmogorov–Smirnov test at 5%."""
    steps = np.append(first, second)
    below = [np.searchsorted(np.sort(one), steps, "right") / len(one) for one in (first, second)]
    size = len(first) * len(second) / len(steps)
    return bool(np.exp(-2 * size * (below[0] - below[1]).max() ** 2) < 0.05)


def _merged(cluster: Ints, position: Floats, folds: int) -> Ints:
    """Large clusters become folds, and the others are dealt in turn along the main axis."""
    sizes = np.bincount(cluster)
    order = np.argsort(np.bincount(cluster, position) / sizes)
    large = sizes[order] >= len(cluster) / folds
    fold = np.empty(len(sizes), np.int8)
    fold[order[large]] = np.arange(large.sum())
    fold[order[~large]] = large.sum() + np.arange((~large).sum()) % max(1, folds - large.sum())
    return np.asarray(fold[cluster])

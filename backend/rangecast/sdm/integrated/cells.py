"""Bilinear interpolation on a grid of square cells."""

import numpy as np

from rangecast.arrays import Floats, Ints

PAIRS = np.triu_indices(4)
"""The ten pairs of a cell's corners."""


def cell_nodes(first: Ints, shape: tuple[int, ...]) -> Ints:
    """4 × cells, given each cell's first node."""
    return np.asarray(first + np.array([[0], [1], [shape[1]], [shape[1] + 1]]))


def corners(
    places: Floats, origin: Floats, step: float, shape: tuple[int, ...]
) -> tuple[Ints, Floats, Floats]:
    """The four nodes around each place and their shares (4 × places), and its distance outside.

    Node i × shape[1] + j lies at origin + (i, j) × step. A place outside takes the nearest edge.
    """
    wanted = (np.ascontiguousarray(places.T, float) - origin[:, None]) / step
    last = np.array(shape)[:, None] - 1
    held = np.fmin(np.fmax(wanted, 0), last)
    low = np.minimum(held.astype(np.intp), last - 1)
    x, y = held - low
    nodes = cell_nodes(low[0] * shape[1] + low[1], shape)
    shares = np.array([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
    return nodes, shares, step * np.sqrt(((wanted - held) ** 2).sum(axis=0))


def pair_shares(shares: Floats, pairs: tuple[Ints, ...] = PAIRS) -> Floats:
    """What each pair's covariance counts for in the variance of an interpolated value."""
    first, second = pairs
    return np.asarray(shares[first] * shares[second] * np.where(first == second, 1, 2)[:, None])


def matern(distance: Floats, reach: float) -> Floats:
    """The Matérn correlation with ν = 1, which is about 0.14 at the range."""
    from scipy.special import k1

    scaled = np.fmax(np.fmin(np.sqrt(8) * distance / reach, 700), 1e-12)
    return np.asarray(scaled * k1(scaled))

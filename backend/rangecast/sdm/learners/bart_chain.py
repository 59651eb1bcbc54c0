"""A Markov chain over sums of trees with a probit link."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from rangecast.arrays import Bools, Ints
from rangecast.sdm.forms.posterior import CUTS, DEPTH, UNIT
from rangecast.sdm.learners.bart_sampler import UNIFORMS_PER_TREE, Bytes, sweep

NODES = 2 ** (DEPTH + 1)
_DEPTH_OF = np.log2(np.maximum(np.arange(NODES), 1)).astype(np.uint8)
# A heap's numbers spell out their paths in binary, so sorting them as text walks depth first.
_WALK = np.array(sorted(range(1, NODES // 2), key=bin))


class Draw(NamedTuple):
    """As `Posterior` holds them."""

    base: Ints
    feature: Ints
    cut: Ints
    depth: Ints
    side: Ints
    step: Ints


class Chain:
    """A priori, a node at depth d splits with chance base/(1 + d)^power; the sum has SD 3/k."""

    def __init__(
        self,
        bins: Bytes,
        present: Bools,
        *,
        trees: int,
        k: float,
        base: float,
        power: float,
        offset: float,
        seed: int,
    ) -> None:
        self._bins, self._sign, self._offset = bins, np.where(present, 1.0, -1.0), offset
        self._random = np.random.default_rng(seed)
        self._sum = np.full(len(present), offset)
        self._precision = trees * (k / 3) ** 2
        here = base / (1.0 + _DEPTH_OF) ** power
        below = np.where(_DEPTH_OF + 1 < DEPTH, base / (2.0 + _DEPTH_OF) ** power, 0)
        self._split_odds = np.log(here * (1 - below) ** 2 / (1 - here))
        self._leaf_of = np.ones((trees, len(present)), np.uint8)
        self._feature, self._cut = np.full((2, trees, NODES), -1, np.int32)
        self._value, self._count = np.zeros((2, trees, NODES))
        self._count[:, 1] = len(present)

    def advance(self) -> None:
        # Albert and Chib's latent normal, cut off at zero on the side of what was observed.
        mass = ndtr(self._sign * self._sum) * self._random.random(len(self._sum))
        latent = self._sum - self._sign * ndtri(np.maximum(mass, 1e-300))
        residual = (latent - self._sum).astype(np.float32)
        trees = len(self._feature)
        sweep(
            *(self._bins, CUTS, residual, self._leaf_of),
            *(self._feature, self._cut, self._value, self._count),
            self._split_odds,
            self._precision,
            self._random.random((trees, UNIFORMS_PER_TREE)),
            self._random.standard_normal(np.count_nonzero(self._feature >= 0) + 2 * trees),
        )
        self._sum = latent - residual

    def draw(self) -> Draw:
        leftmost = np.rint(self._value / UNIT)
        for depth in reversed(range(DEPTH)):
            level, lefts = slice(2**depth, 2 ** (depth + 1)), slice(2 << depth, 4 << depth, 2)
            splits = self._feature[:, level] >= 0
            leftmost[:, level] = np.where(splits, leftmost[:, lefts], leftmost[:, level])
        tree, place = np.nonzero(self._feature[:, _WALK] >= 0)
        node = _WALK[place]
        return Draw(
            base=np.array([leftmost[:, 1].sum() + round(self._offset / UNIT)], np.int16),
            feature=self._feature[tree, node],
            cut=self._cut[tree, node].astype(np.uint8),
            depth=_DEPTH_OF[node],
            side=(node % 2).astype(np.uint8),
            step=(leftmost[tree, 2 * node + 1] - leftmost[tree, 2 * node]).astype(np.int16),
        )

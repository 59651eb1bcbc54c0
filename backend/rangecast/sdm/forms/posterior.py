"""The fitted form of Bayesian additive regression trees: draws from the posterior."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.forms.standardised import logistic, require_floats

CUTS = 100
DEPTH = 6
# Probits are whole multiples of this, which is far below any posterior's spread.
UNIT = 1 / 1024
BLOCK = 1024
MOST_DRAWS = 5000


def binned(matrix: Floats, lowest: Floats, highest: Floats) -> Ints:
    """Features × rows: how many of `CUTS` evenly spaced inner points lie below each value."""
    width = np.where(highest > lowest, highest.astype(float) - lowest, np.inf) / (CUTS + 1)
    places = np.ceil((matrix.clip(lowest, highest).astype(float) - lowest) / width) - 1
    return np.ascontiguousarray(places.clip(0, CUTS).T, np.int16)


@dataclass(frozen=True)
class Posterior:
    """In each draw, the probit is its `base` plus the `step` of every split where a row goes right.

    Splits are listed depth first, and `ends` says where each draw's splits end. One at `depth` d
    hangs on the `side` (0 left, 1 right) of the latest at d − 1. A row goes right where its bin
    exceeds `cut`. `shift` is added to the logit of each draw's probability.
    """

    family: ClassVar[str] = "posterior"

    lowest: Floats
    highest: Floats
    shift: Floats
    ends: Ints
    base: Ints
    feature: Ints
    cut: Ints
    depth: Ints
    side: Ints
    step: Ints

    def predict(self, matrix: Floats) -> Floats:
        """The posterior mean probability."""
        means = np.empty(len(matrix), np.float32)
        for rows, draws in self._blocks(matrix):
            means[rows] = draws.mean(axis=0, dtype=float)
        return means

    def quantiles(self, matrix: Floats, probabilities: Sequence[float]) -> Floats:
        """Credible limits of the probability, as float32 probabilities × rows."""
        limits = np.empty((len(probabilities), len(matrix)), np.float32)
        for rows, draws in self._blocks(matrix):
            # Sorting is vectorised, and leaves the selection nothing to do.
            ordered = np.ascontiguousarray(draws.T)
            ordered.sort()
            limits[:, rows] = np.quantile(ordered, probabilities, axis=1, overwrite_input=True)
        return limits

    def _blocks(self, matrix: Floats) -> Iterator[tuple[slice, Floats]]:
        """Each block's probabilities, as draws × rows."""
        from rangecast.sdm.forms.posterior_kernel import sum_draws

        splits = self.feature, self.cut, self.depth, self.side, self.step
        for start in range(0, len(matrix), BLOCK):
            rows = slice(start, start + BLOCK)
            bins = binned(matrix[rows], self.lowest, self.highest)
            sums = sum_draws(bins, self.base, self.ends, *splits)
            yield rows, self._probability.take(sums.view(np.uint16))

    @cached_property
    def _probability(self) -> Floats:
        """For every sum that 16 bits can hold."""
        from scipy.special import log_ndtr

        probits = np.arange(2**16, dtype=np.uint16).view(np.int16) * UNIT
        return logistic(log_ndtr(probits) - log_ndtr(-probits) + self.shift[0])

    def check(self, features: int) -> None:
        """Raise ValueError unless the kernel, which checks no index, can read these arrays."""
        require_floats((self.lowest, (features,)), (self.highest, (features,)), (self.shift, (1,)))
        draws, splits = self.base.size, self.step.size
        expected = [
            (self.ends, np.int32, draws),
            (self.base, np.int16, draws),
            (self.feature, np.int32, splits),
            (self.step, np.int16, splits),
            *((array, np.uint8, splits) for array in (self.cut, self.depth, self.side)),
        ]
        if not all(a.dtype == dtype and a.shape == (size,) for a, dtype, size in expected):
            raise ValueError("the draws' arrays have the wrong types or lengths")
        if not (
            0 < draws <= MOST_DRAWS
            and self.ends[-1] == splits
            and (np.diff(self.ends.astype(int), prepend=0) >= 0).all()
            and ((self.feature >= 0) & (self.feature < features)).all()
            and (np.diff(self.depth.astype(int), prepend=-1) <= 1).all()
            and not self.depth[self.ends[self.ends < splits]].any()
            and (self.depth < DEPTH).all()
            and (self.side <= 1).all()
            and (self.lowest <= self.highest).all()
        ):
            raise ValueError("the splits do not form trees")

"""Choosing places to visit, one after another, each far enough from those before it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Bools, Columns, Floats, Ints

_PRIOR_SD = 1.5
_SUREST = 0.005
_FARTHEST_SD = 3
_MOST_CLASSES = 12


def _apart(points: Floats, site: int, km: float) -> Bools:
    """A straight line is never longer than the way along the ground."""
    offsets = points - points[site]
    apart: Bools = np.einsum("ij,ij->i", offsets, offsets) >= km**2
    apart[site] = False
    return apart


def highest(score: Floats, points: Floats, km: float) -> Iterator[int]:
    """The best place, then the best of those at least `km` from it, and so on."""
    left = np.argsort(-score, kind="stable")
    while len(left):
        yield int(left[0])
        left = left[_apart(points[left], 0, km)]


@dataclass(frozen=True)
class Predicted:
    """Rows of predictors, with the model's prediction for each."""

    columns: Columns
    prediction: Floats


def _terms(rows: Columns, landscape: Columns, categorical: Collection[str]) -> Floats:
    """A constant, each number with its square, and each common class."""
    terms = [np.ones(len(next(iter(rows.values()))))]
    for name, everywhere in landscape.items():
        if name in categorical:
            codes, cells = np.unique(everywhere, return_counts=True)
            terms += [
                1.0 * (rows[name] == code) for code in codes[np.argsort(-cells)[:_MOST_CLASSES]]
            ]
        elif spread := everywhere.std(dtype=float):
            z = np.nan_to_num((rows[name] - everywhere.mean(dtype=float)) / spread)
            z = z.clip(-_FARTHEST_SD, _FARTHEST_SD)
            terms += [z, (z**2 - 1) / 2]
    return np.column_stack(terms)


def _variance(prediction: Floats) -> Floats:
    """Of a visit's outcome, and also the slope of a chance against its logit."""
    chance = prediction.astype(float).clip(_SUREST, 1 - _SUREST)
    return np.asarray(chance * (1 - chance))


def most_informative(
    candidates: Predicted,
    points: Floats,
    km: float,
    *,
    training: Predicted,
    weight: Floats,
    landscape: Predicted,
    categorical: Collection[str],
) -> Iterator[int]:
    """The visit that most lowers the variance of the map, given the visits before it.

    This is a greedy I-optimal design. A logistic regression on `_terms` stands in for the model,
    whatever its learner, and takes the model's predictions for its own. `weight` says how many
    visits each training row is worth.
    """
    seen, mapped, terms = (
        _terms(one.columns, landscape.columns, categorical)
        for one in (training, landscape, candidates)
    )
    information = seen.T * (weight * _variance(training.prediction)) @ seen
    covariance = np.linalg.inv(information + np.eye(seen.shape[1]) / _PRIOR_SD**2)
    stakes = mapped.T * _variance(landscape.prediction) ** 2 @ mapped / len(mapped)
    doubt, evidence = (terms @ covariance * terms).sum(axis=1), _variance(candidates.prediction)
    reach = (terms @ (covariance @ stakes @ covariance) * terms).sum(axis=1)
    free = np.ones(len(terms), dtype=bool)
    while free.any():
        share = evidence / (1 + evidence * doubt)
        site = int(np.where(free, share * reach, -np.inf).argmax())
        yield site
        free &= _apart(points, site, km)
        # The covariance loses step × step, and the rest follows without inverting it again.
        step = covariance @ terms[site] * np.sqrt(share[site])
        along, pull = terms @ step, stakes @ step
        reach += along**2 * (step @ pull) - 2 * along * (terms @ (covariance @ pull))
        doubt -= along**2
        covariance -= np.outer(step, step)


def best_of_tiles(cells: Ints, score: Floats, width: int, side: int) -> Ints:
    """Which of a grid's cells score highest in their squares of `side` × `side`."""
    rows, columns = np.divmod(cells, width)
    tile = np.unique(rows // side * width + columns // side, return_inverse=True)[1]
    best = np.full(tile.max(initial=-1) + 1, -np.inf)
    np.maximum.at(best, tile, score.astype(float))
    tied = np.flatnonzero(score == best[tile])
    return tied[np.unique(tile[tied], return_index=True)[1]]


def visit_worth(found: Bools, prediction: Floats, sighted: Floats, background: Floats) -> float:
    """The sightings that one visit's effort would bring in a place of average suitability.

    It makes the finds as many as the model expects, so the survey's rate of success moves nothing
    but the contrast between its sites. `sighted` and `background` are held-out predictions, whose
    ratio in five bands gives the relative intensity whatever the learner's scale.
    """
    cuts = np.unique(np.quantile(sighted, (0.2, 0.4, 0.6, 0.8)))
    sightings, area = (
        (np.bincount(np.digitize(one, cuts), minlength=len(cuts) + 1) + 1) / (len(one) + 1)
        for one in (sighted, background)
    )
    intensity = (sightings / area)[np.digitize(prediction, cuts)]
    return float(max(1, found.sum()) / intensity.sum())

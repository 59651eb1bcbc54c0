"""Growing a forest: drawing each tree's rows, binning the predictors, and exporting the trees."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.forms.trees import LEAF, TreeEnsemble
from rangecast.sdm.learners.base import Training
from rangecast.sdm.learners.forest_kernel import CUT, FEATURE, LEFT, SIZE, grow_tree, shrink
from rangecast.sdm.samples.targets import Observed

MOST_CUTS = 255
# Of each class, a forest bins at most this many times the rows of one tree, which bounds its cost.
_POOL, _QUICK_POOL = 20, 4
_ROWS_FOR_CUTS = 2000
# As a share of the mean.
_LEAST_RATE = 0.02


@dataclass(frozen=True)
class Shape:
    """How a tree is grown."""

    tried: int
    """Features per split."""
    random_cuts: bool
    min_leaf: int
    depth: int
    leaves: int
    shrinkage: float


def cuts_of(values: Floats) -> Floats:
    """Between all distinct values if a byte can number them; otherwise at quantiles and at even
    steps, so that neither a crowd of values nor a thin tail falls into one bin."""
    distinct = np.unique(values)
    if len(distinct) <= MOST_CUTS + 1:
        halfway = distinct[:-1] / 2 + distinct[1:] / 2
        return np.asarray(np.where(halfway > distinct[:-1], halfway, distinct[1:]))
    quantiles = np.sort(values)[np.arange(1, 129) * len(values) // 129]
    steps = np.linspace(float(distinct[0]), float(distinct[-1]), 129)[1:-1]
    return np.unique(np.append(quantiles, steps).astype(np.float32))


def bagged(training: Training, shape: Shape, trees: int, most_rows: int) -> TreeEnsemble:
    """Each tree draws presences and zeros apart, with replacement and by weight.

    It draws as much background as presences. Of absences it draws as many as there are, and
    weights restore the share of presences where `most_rows` upsets it.
    """
    random = np.random.default_rng(training.seed)
    if training.observed:
        return _of_amounts(training, training.observed, shape, trees, most_rows)
    classes = np.flatnonzero(training.present), np.flatnonzero(~training.present)
    rarer = min(*map(len, classes), most_rows // 2)
    most = rarer if training.background else most_rows - rarer
    draws = [min(len(rows), most) for rows in classes]
    pooled = most_rows * (_QUICK_POOL if training.quick else _POOL)
    pools = [random.permutation(rows)[:pooled] for rows in classes]
    totals = [training.loss_weight[rows].sum() for rows in classes]
    weight = np.repeat(np.divide(totals, np.maximum(draws, 1)), list(map(len, pools)))
    chances = [np.cumsum(training.weight[pool], dtype=float) for pool in pools]
    even = [len(np.unique(training.weight[pool])) == 1 for pool in pools]

    def draw(side: int) -> Ints:
        shares, sums = random.random(draws[side]), chances[side]
        places = shares * len(sums) if even[side] else np.searchsorted(sums, shares * sums[-1:])
        return np.asarray(places, np.int32) + side * len(pools[0])

    def samples() -> Iterator[Ints]:
        for tree in range(trees):
            if tree % 25 == 0:
                training.progress(tree / trees)
            yield np.concatenate([draw(0), draw(1)])

    # Both classes have a say in the cuts, however few the presences.
    typical = np.concatenate([pool[:_ROWS_FOR_CUTS] for pool in pools])
    return _grown(training, shape, np.concatenate(pools), weight, typical, samples(), random)


def _of_amounts(
    training: Training, observed: Observed, shape: Shape, trees: int, most_rows: int
) -> TreeEnsemble:
    """Regression trees: on shares of the largest amount, the Gini rule is that of variance."""
    random, counts = np.random.default_rng(training.seed), observed.target.counts
    pool = random.permutation(len(training.present))[: most_rows * _POOL]
    effort = np.exp(observed.offset)
    rates = observed.response / effort
    low, span = rates.min(), np.ptp(rates) or 1
    samples = (
        random.integers(len(pool), size=min(len(pool), most_rows), dtype=np.int32)
        for _ in range(trees)
    )
    weight = (training.weight * effort)[pool]
    shares = _grown(training, shape, pool, weight, pool, samples, random, (rates - low) / span)
    means = low + span * trees * shares.value.astype(float)
    # Counts are averaged as logarithms, which an empty leaf must not make infinite.
    values = np.log(means + _LEAST_RATE) if counts else means
    value = np.where(shares.left == LEAF, values / trees, 0).astype(np.float32)
    return replace(shares, value=value, averaged=np.array([False]))


def single(training: Training, shape: Shape) -> TreeEnsemble:
    """One tree on every row."""
    rows, random = np.arange(len(training.present)), np.random.default_rng(training.seed)
    samples = [rows.astype(np.int32)]
    return _grown(training, shape, rows, training.loss_weight, rows, samples, random)


def _grown(
    training: Training,
    shape: Shape,
    pool: Ints,
    weight: Floats,
    typical: Ints,
    samples: Iterable[Ints],
    random: np.random.Generator,
    response: Floats | None = None,
) -> TreeEnsemble:
    """`weight` and each of the `samples` refer to the rows in `pool`."""
    features = training.matrix.shape[1]
    thresholds = np.zeros((features, MOST_CUTS), np.float32)
    bins = np.empty((features, len(pool)), np.uint8)
    for feature, column in enumerate(training.matrix.T):
        cuts = cuts_of(column[typical])
        thresholds[feature, : len(cuts)] = cuts
        bins[feature] = np.searchsorted(cuts, column[pool], "right")
    weight = weight.astype(float)
    presence_weight = weight * (training.present if response is None else response)[pool]
    rules = shape.tried, shape.random_cuts, shape.min_leaf, shape.depth
    nodes, share = np.empty((2 * shape.leaves - 1, 6), np.int32), np.empty(2 * shape.leaves - 1)
    # Each tree starts somewhere else in one stream of random numbers.
    uniform, tables, shares = random.random(2**17), [], []
    for rows in samples:
        luck = uniform[random.integers(2**16) :]
        count = grow_tree(bins, weight, presence_weight, rows, luck, *rules, nodes, share)
        tables.append(nodes[:count].copy())
        shares.append(share[:count].copy())

    sizes = list(map(len, tables))
    roots, table, share = np.cumsum([0, *sizes[:-1]]), np.vstack(tables), np.concatenate(shares)
    leaf = table[:, LEFT] == LEAF
    left = np.where(leaf, LEAF, table[:, LEFT] + np.repeat(roots, sizes)).astype(np.int32)
    value = share.copy()
    shrink(left, table[:, SIZE].copy(), share, float(shape.shrinkage), value)
    return TreeEnsemble(
        roots=roots.astype(np.int32),
        feature=table[:, FEATURE].copy(),
        threshold=np.where(leaf, 0, thresholds[table[:, FEATURE], table[:, CUT]]),
        left=left,
        right=np.where(leaf, LEAF, left + 1),
        value=np.where(leaf, value / len(roots), 0).astype(np.float32),
        cover=table[:, SIZE].astype(np.float32),
        intercept=np.zeros(1, np.float32),
        averaged=np.array([True]),
    )

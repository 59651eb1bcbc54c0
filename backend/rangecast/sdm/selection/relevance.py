"""How much one predictor, on its own, tells about presence."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, entr

from rangecast.arrays import Floats
from rangecast.sdm.linear.irls import irls
from rangecast.sdm.recipes.statistics import known, mean_and_spread, standardised
from rangecast.sdm.samples.sample import Sample

_MOST_BINS = 10
_RARE_ROWS_PER_BIN = 5
# Too slight to move an AIC, but it keeps separated classes and two-valued predictors solvable.
_RIDGE = 1e-8


def quadratic_aic(values: Floats, sample: Sample) -> float:
    """Of a logistic regression on the values, which have no gaps, and their squares."""
    terms = min(3, len(np.unique(values)))
    design = np.vander(standardised(values, mean_and_spread(values)), terms)
    return irls(design, sample.present, sample.loss_weight, _RIDGE).deviance + 2 * terms


class Gain(NamedTuple):
    share: float
    """Mutual information, less its expectation by chance, over the entropy of presence."""
    chance: float
    """The p-value of the G-test."""


def _bins(values: Floats, rare_rows: int) -> Floats:
    """Equally filled, and few enough for the G-test to hold."""
    count = min(_MOST_BINS, max(3, rare_rows // _RARE_ROWS_PER_BIN))
    if len(np.unique(values)) <= count:
        return values
    edges = np.quantile(values.astype(float), np.arange(1, count) / count, method="lower")
    # Where most rows share the largest value, the rest must still be told from it.
    top = (values == values.max()) & (edges[-1] == values.max())
    return np.asarray(np.searchsorted(edges, values) + top, float)


def information_gain(values: Floats, sample: Sample, categorical: bool) -> Gain:
    """A row without a value tells nothing, so gaps lower the gain."""
    given = ~np.isnan(values)
    present, weight = sample.present[given], sample.weight[given]
    sizes = np.bincount(present, minlength=2)
    if not sizes.all():
        return Gain(0.0, 1.0)
    bins = known(values) if categorical else _bins(known(values), int(sizes.min()))
    levels, level = np.unique(bins, return_inverse=True)
    table = np.bincount(2 * level + present, weight, 2 * len(levels)).reshape(-1, 2)
    # Weights share out each class among the bins; the evidence is still its number of rows.
    joint = table / table.sum(axis=0) * sizes / len(present)
    entropy = entr(joint.sum(axis=0)).sum()
    mutual = max(0.0, entropy + entr(joint.sum(axis=1)).sum() - entr(joint).sum())
    freedom = len(levels) - 1
    share = max(0.0, mutual - freedom / (2 * len(present))) / entropy * given.mean()
    return Gain(float(share), float(chdtrc(freedom, 2 * len(present) * mutual)) if freedom else 1)

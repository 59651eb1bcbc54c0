"""BART against dbarts, and against a posterior small enough to integrate."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from rangecast.sdm.learners.bart import BayesianTrees
from tests.support.learning import simulate, training_of


@cache
def small():
    x, y, _ = simulate(500)
    return BayesianTrees(trees=20, iterations=100, draws=30).fit(training_of(x, y))


def test_it_agrees_with_dbarts(shared):
    train, test, expected = (
        pd.read_csv(shared / f"reference/bart/{name}.csv")
        for name in ("train", "test", "test_predictions")
    )
    train, test = train.to_numpy("float32"), test.to_numpy("float32")
    fitted = BayesianTrees().fit(training_of(train[:, 1:], train[:, 0])).fitted
    mean, (lower, upper) = (
        fitted.predict(test[:, 1:]),
        fitted.quantiles(test[:, 1:], [0.025, 0.975]),
    )
    assert np.corrcoef(mean, expected["long_mean"])[0, 1] > 0.99
    assert roc_auc_score(test[:, 0], mean) == pytest.approx(0.8545, abs=0.01)
    for ours, column in ((mean, "long_mean"), (lower, "long_lower"), (upper, "long_upper")):
        assert np.abs(ours - expected[column]).mean() < 0.02
    width = (expected["long_upper"] - expected["long_lower"]).mean()
    assert (upper - lower).mean() == pytest.approx(width, abs=0.04)


def test_one_tree_on_one_indicator_has_the_exact_posterior():
    x = np.repeat([0, 1], 8).astype("float32")[:, None]
    y = np.array([1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0])
    probit = np.linspace(-8, 8, 4001)

    def leaf(rows):
        """Its evidence, and its posterior mean probability."""
        density = norm.pdf(probit, scale=1.5) * (probit[1] - probit[0])
        density *= norm.cdf(probit) ** rows.sum() * norm.cdf(-probit) ** (1 - rows).sum()
        return density.sum(), np.average(norm.cdf(probit), weights=density)

    whole, left, right = leaf(y), leaf(y[:8]), leaf(y[8:])
    odds = 0.5 * (1 - 0.5 / 4) ** 2 * left[0] * right[0] / (0.5 * whole[0])
    split = odds / (1 + odds)
    learner = BayesianTrees(trees=1, base=0.5, iterations=20_000, draws=2000)
    fitted = learner.fit(training_of(x, y)).fitted
    assert len(fitted.step) / 2000 == pytest.approx(split, abs=0.04)
    expected = [split * side[1] + (1 - split) * whole[1] for side in (left, right)]
    np.testing.assert_allclose(fitted.predict(x[[0, -1]]), expected, atol=0.015)


def test_limits_enclose_the_mean_and_splits_go_to_the_predictors_that_matter():
    x, _, _ = simulate(2500, 1)
    lower, upper = small().fitted.quantiles(x, [0, 1])
    mean = small().fitted.predict(x)
    assert ((lower <= mean) & (mean <= upper)).all()
    assert {row["Predictor"] for row in small().listings[0].rows[:2]} == {"x0", "x1"}


@pytest.mark.parametrize(
    ("field", "value"), [("feature", 4), ("feature", -1), ("depth", 1), ("ends", 10**6)]
)
def test_draws_that_the_kernel_cannot_read_are_refused(field, value):
    broken = getattr(small().fitted, field).copy()
    broken[0] = value
    with pytest.raises(ValueError, match="do not form trees"):
        replace(small().fitted, **{field: broken}).check(4)

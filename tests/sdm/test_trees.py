"""The tree kernel against XGBoost's own prediction, and the boosted-tree learner."""

from dataclasses import replace

import numpy as np
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st

from rangecast.sdm.forms.trees import LEAF
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.learners.xgboost_export import export_booster
from tests.support.learning import simulate, training_of


def boosting(trees, **settings):
    usual = {"depth": 4, "learning_rate": 0.01, "row_share": 0.75, "loss_reduction": 0}
    return BoostedTrees().at(usual | settings | {"trees": trees}).midway()


def train(x, y, trees=30, **parameters):
    common = {
        "objective": "binary:logistic",
        "base_score": 0.5,
        "nthread": 1,
        "min_child_weight": 0,
    }
    return xgboost.train(common | parameters, xgboost.DMatrix(x, y, nthread=1), trees)


@settings(max_examples=20)
@given(
    st.integers(0, 999), st.integers(1, 8), st.sampled_from([0, 1, 1023, 1024, 2500]), st.booleans()
)
def test_the_kernel_equals_xgboost(seed, depth, rows, smooth):
    x, y, _ = simulate(600, seed)
    booster = train(x, y, max_depth=depth, max_bin=64)
    # Training values lie exactly on cuts; sorted rows make the kernel skip splits.
    new = np.resize(np.sort(x, axis=0) if smooth else x, (rows, 4))
    new = np.sort(new, axis=0) if smooth else new
    expected = booster.inplace_predict(new) if rows else []
    np.testing.assert_allclose(export_booster(booster, 0).predict(new), expected, atol=1e-6)


def test_the_kernel_takes_more_than_255_leaves_and_cuts():
    x, y, _ = simulate(20_000)
    booster = train(x, y, 5, max_depth=12, max_bin=2000)
    trees = export_booster(booster, 0)
    assert np.diff(trees.roots).max() > 511
    np.testing.assert_allclose(trees.predict(x), booster.inplace_predict(x), atol=1e-6)


@pytest.mark.parametrize(("depth", "bins"), [(1, 64), (2, 2000), (5, 2000), (8, 64)])
def test_the_kernel_equals_xgboost_on_many_rows_in_any_order(depth, bins):
    x, y, _ = simulate(6000)
    booster = train(x, y, 300 if depth < 8 else 10, max_depth=depth, max_bin=bins, subsample=0.3)
    trees, expected = export_booster(booster, 0), booster.inplace_predict(x)
    found = trees.predict(x)
    np.testing.assert_allclose(found, expected, atol=2e-6)
    order = np.argsort(x[:, 0])
    np.testing.assert_allclose(trees.predict(x[order]), found[order], atol=1e-7)


@pytest.mark.parametrize("depth", [4, 20])
def test_a_gap_or_an_infinity_does_not_disturb_the_other_rows(depth):
    x, y, _ = simulate(3000)
    trees = export_booster(train(x, y, max_depth=depth), 0)
    assert (np.diff(trees.roots).max() > 511) == (depth == 20)
    odd, plain = x.copy(), x.copy()
    odd[:4, 0], plain[:4, 0] = [np.nan, -np.nan, -np.inf, np.inf], [-1e9, -1e9, -1e9, 1e9]
    np.testing.assert_allclose(trees.predict(odd), trees.predict(plain), atol=1e-7)


@pytest.mark.parametrize(
    ("field", "value"), [("left", 0), ("right", 10**6), ("feature", 4), ("feature", -1)]
)
def test_trees_that_the_kernel_cannot_walk_are_refused(field, value):
    trees = export_booster(train(*simulate(200)[:2]), 0)
    trees.check(4)
    broken = getattr(trees, field).copy()
    broken[0] = value
    with pytest.raises(ValueError, match="do not form trees"):
        replace(trees, **{field: broken}).check(4)


def rows_per_leaf(trees, x):
    counts = []
    for root in trees.roots:
        node = np.full(len(x), root)
        while (inner := trees.left[node] != LEAF).any():
            goes_left = x[np.arange(len(x)), trees.feature[node]] < trees.threshold[node]
            node = np.where(inner, np.where(goes_left, trees.left[node], trees.right[node]), node)
        counts.extend(np.unique(node, return_counts=True)[1])
    return np.array(counts)


@pytest.mark.parametrize("intercept", [0, -5])
def test_node_size_counts_rows_for_common_and_rare_species(intercept):
    x, y, _ = simulate(2000, intercept=intercept)
    model = boosting(60, depth=8, min_node_size=17, row_share=1, learning_rate=0.1)
    assert rows_per_leaf(model.fit(training_of(x, y)).fitted, x).min() == 17


def test_a_rare_species_is_not_flat_where_min_child_weight_would_be():
    x, y, _ = simulate(1500, intercept=-5)
    assert 8 < y.sum() < 25
    assert np.ptp(train(x, y, min_child_weight=30, base_score=y.mean()).inplace_predict(x)) == 0
    predicted = boosting(300, min_node_size=30).fit(training_of(x, y)).fitted.predict(x)
    assert predicted.max() > 10 * np.median(predicted)


@pytest.mark.parametrize("intercept", [1, -3])
def test_probabilities_are_calibrated(intercept):
    x, y, _ = simulate(8000, intercept=intercept)
    model = boosting(200, depth=3, learning_rate=0.05, min_node_size=30)
    new, _, truth = simulate(8000, 1, intercept)
    predicted = model.fit(training_of(x, y)).fitted.predict(new)
    for part in np.array_split(np.argsort(predicted), 5):
        assert predicted[part].mean() == pytest.approx(truth[part].mean(), abs=0.025)


def test_the_last_full_stage_is_the_fit_itself():
    x, y, _ = simulate(300)
    model, training = boosting(100), training_of(x, y, background=True)
    *_, (size, staged) = model.stages(training, x)
    assert size == {"trees": 100}
    np.testing.assert_allclose(staged, model.fit(training).fitted.predict(x), atol=1e-6)

"""The tree grower against scikit-learn and against answers worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from rangecast.progress import Progress
from rangecast.sdm.forms.trees import LEAF
from rangecast.sdm.learners.forests import DecisionTree, ExtraTrees, RandomForest
from rangecast.sdm.learners.growing import cuts_of
from tests.support.learning import simulate, training_of


def walked(trees, x):
    total = np.zeros(len(x))
    for root in trees.roots:
        node = np.full(len(x), root)
        while (inner := trees.left[node] != LEAF).any():
            goes_left = x[np.arange(len(x)), trees.feature[node]] < trees.threshold[node]
            node = np.where(inner, np.where(goes_left, trees.left[node], trees.right[node]), node)
        total += trees.value[node]
    return total


@pytest.mark.parametrize("background", [False, True])
def test_a_tree_equals_scikit_learns(background):
    x, y, _ = simulate(1500, intercept=-1)
    x = x.round(1)
    weight = np.random.default_rng(0).uniform(0.5, 2, len(y))
    training = replace(training_of(x, y, background=background), weight=weight)
    ours = DecisionTree(depth=5, min_node_size=15, shrinkage=0).fit(training).fitted
    theirs = DecisionTreeClassifier(max_depth=5, min_samples_leaf=15)
    theirs.fit(x, y, training.loss_weight)
    np.testing.assert_allclose(ours.predict(x), theirs.predict_proba(x)[:, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(RandomForest, RandomForestClassifier), (ExtraTrees, ExtraTreesClassifier)]
)
def test_a_forest_is_as_close_to_the_truth_as_scikit_learns(ours, theirs):
    x, y, _ = simulate(800)
    new, _, truth = simulate(2000, 1)
    forest = ours(trees=100, predictor_share=0.5, min_node_size=5, shrinkage=0)
    predicted = forest.fit(training_of(x, y)).fitted.predict(new)
    peer = theirs(100, max_features=2, min_samples_leaf=5, bootstrap=True, random_state=0)
    expected = peer.fit(x, y).predict_proba(new)[:, 1]
    assert np.corrcoef(predicted, expected)[0, 1] > 0.97
    assert np.abs(predicted - truth).mean() < np.abs(expected - truth).mean() + 0.01


def test_shrinkage_and_rules_by_hand():
    x, y = np.arange(10, dtype="float32")[:, None], np.arange(10) >= 6
    fit = DecisionTree(min_node_size=1, shrinkage=10).fit(training_of(x, y))
    # From 0.4 at the root, halfway to 0 and to 1.
    assert fit.listings[0].rows == [
        {"Where": "x0 < 5.5", "Rows": 6, "Prediction": pytest.approx(0.2)},
        {"Where": "x0 ≥ 5.5", "Rows": 4, "Prediction": pytest.approx(0.7)},
    ]


@pytest.mark.parametrize(("background", "share", "rows"), [(True, 0.5, 40), (False, 0.02, 100)])
def test_background_is_down_sampled_but_a_survey_keeps_its_prevalence(background, share, rows):
    x, y = np.zeros((1000, 1), "float32"), np.arange(1000) < 20
    forest = RandomForest(trees=10, rows_per_tree=100).fit(training_of(x, y, background=background))
    assert forest.fitted.predict(x[:1]) == pytest.approx(share)
    assert (forest.fitted.cover == rows).all()


def test_background_is_drawn_by_its_area():
    x, y = (np.arange(2000) % 2).astype("float32")[:, None], np.arange(2000) < 1000
    weight = np.where(~y & (x[:, 0] == 1), 3.0, 1.0)
    training = replace(training_of(x, y, background=True), weight=weight)
    predicted = RandomForest(trees=50).fit(training).fitted.predict(x[:2])
    np.testing.assert_allclose(predicted, [0.5 / 0.75, 0.5 / 1.25], atol=0.01)


@pytest.mark.parametrize(("rows_per_tree", "deep"), [(1024, False), (4000, True)])
def test_the_kernel_equals_a_plain_walk_however_many_leaves(rows_per_tree, deep):
    x, y, _ = simulate(4000)
    forest = ExtraTrees(trees=10, rows_per_tree=rows_per_tree).fit(training_of(x, y)).fitted
    forest.check(4)
    assert (np.diff(forest.roots).max() >= 2 * 256) == deep
    on_cuts = np.tile(forest.threshold[:50, None], 4)
    alike = x[np.argsort(x[:, 0])[:1500]] / 4
    for rows in (x, x[:1025], alike, on_cuts, x[:0]):
        np.testing.assert_allclose(forest.total(rows), walked(forest, rows), atol=1e-6)


def test_cuts_part_neighbouring_floats_and_survive_an_outlier():
    close = np.array([1, np.nextafter(np.float32(1), np.float32(2))], "float32")
    assert np.searchsorted(cuts_of(close), close, "right").tolist() == [0, 1]
    cuts = cuts_of(np.append(np.linspace(0, 1, 1000), 1e30).astype("float32"))
    assert len(cuts) <= 255
    assert (cuts < 1).sum() > 100


def test_a_forest_follows_its_seed_and_can_be_stopped():
    x, y, _ = simulate(100)
    first, same, other = (
        ExtraTrees(trees=10).fit(training_of(x, y, seed=seed)).fitted.predict(x)
        for seed in (1, 1, 2)
    )
    assert (first == same).all()
    assert (first != other).any()

    def stop(stage, done):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        ExtraTrees().fit(training_of(x, y, progress=Progress(stop)))

"""gbm's names and procedure, and boosting on LightGBM."""

import json
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rangecast.errors import InputError
from rangecast.sdm.forms.trees import LEAF
from rangecast.sdm.learners import light_gbm
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.learners.light_gbm import LightGbm
from rangecast.sdm.learners.lightgbm_growth import export_booster
from rangecast.sdm.options import validated
from rangecast.sdm.samples.features import Feature
from tests.support.learning import simulate, training_of

X, Y, _ = simulate(500)
both_libraries = pytest.mark.parametrize("kind", [BoostedTrees, LightGbm])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            {"tree.complexity": 5, "learning.rate": 0.005, "bag_fraction": 0.5},
            {"splits": 5, "depth": 12, "learning_rate": 0.005, "row_share": 0.5, "trees": 10_000},
        ),
        (
            {"interaction.depth": 3, "shrinkage": 0.1, "n.trees": 100, "n.minobsinnode": 5},
            {"splits": 3, "trees": 100, "tree_count": "fixed", "min_node_size": 5},
        ),
        (
            {"n.trees": 25, "max.trees": 3000},
            {"step": 25, "trees": 3000, "tree_count": "gbm_step", "splits": 1, "row_share": 0.75},
        ),
        ({"step.size": 20, "shrinkage": 0.02, "learning_rate": 0.02}, {"step": 20}),
    ],
)
def test_gbm_names_are_translated_and_leave_nothing_to_tune(given, expected):
    learner = validated(BoostedTrees, given)
    assert {name: getattr(learner, name) for name in expected} == expected
    assert not learner.search_space()
    assert BoostedTrees.model_validate_json(learner.model_dump_json()) == learner


def test_our_own_names_keep_our_ranges():
    learner = validated(BoostedTrees, {"learning_rate": 0.01})
    assert learner == BoostedTrees().at({"learning_rate": 0.01})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"shrinkage": 0.1, "learning.rate": 0.01}, "shrinkage and learning.rate set the same"),
        ({"splits": 2, "tree_complexity": 5}, "splits and tree_complexity set the same"),
        ({"tree.complexity": 5, "n.trees": 50}, "set tree_count to fixed or to gbm_step"),
        ({"tree.complexity": 5, "n.folds": 10}, "n.folds: there is no such setting"),
    ],
)
def test_unclear_settings_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        validated(BoostedTrees, given)


@both_libraries
def test_tree_complexity_counts_splits_and_gbm_step_takes_no_shortcut(kind):
    learner = validated(kind, {"tree.complexity": 5, "max.trees": 120})
    training = training_of(X, Y, quick=True)
    trees = learner.fit(training).fitted
    assert np.add.reduceat(trees.left == LEAF, trees.roots).tolist() == [6] * 120
    sizes, staged = zip(*learner.stages(training, X), strict=True)
    assert [size["trees"] for size in sizes] == [50, 100, 120]
    np.testing.assert_allclose(staged[-1], trees.predict(X), atol=1e-6)


@both_libraries
@pytest.mark.parametrize(("count", "stages"), [("fixed", 1), ("held_out", 4)])
def test_the_last_stage_is_the_fit_even_with_few_trees_that_seldom_split(kind, count, stages):
    learner = kind(trees=7, tree_count=count, loss_reduction=35, predictor_share=0.25).midway()
    staged = list(learner.stages(training_of(X, Y), X))
    assert len(staged) >= stages
    expected = learner.fit(training_of(X, Y)).fitted.predict(X)
    np.testing.assert_allclose(staged[-1][1], expected, atol=1e-6)


def test_the_stopping_rule_ends_where_dismo_ended(shared):
    learner = BoostedTrees(tree_count="gbm_step")
    for _, run in pd.read_csv(shared / "reference/brt/cv_curve.csv").groupby("run"):
        losses = run["cv_deviance"].tolist()
        stops = [learner.has_grown_enough(losses[: n + 1], 1.006325) for n in range(len(losses))]
        assert stops.index(True) == len(losses) - 1


def test_it_agrees_with_gbm_step_on_its_folds(shared):
    folder = shared / "reference/brt"
    train, test = (pd.get_dummies(pd.read_csv(folder / f"{n}.csv")) for n in ("train", "test"))
    names, y = train.columns.drop(["Angaus", "fold"]), train["Angaus"].to_numpy(bool)
    x, new = (t.reindex(columns=names, fill_value=0).to_numpy("float32") for t in (train, test))
    folds = [(train["fold"] == fold).to_numpy() for fold in range(1, 11)]
    learner = validated(BoostedTrees, {"tree.complexity": 5, "bag.fraction": 0.5})

    growing = [learner.stages(training_of(x[~f], y[~f], seed=i), x[f]) for i, f in enumerate(folds)]
    losses, stages = [], []
    while not learner.has_grown_enough(losses, 1.006325 / 2):
        sizes, held_out = zip(*map(next, growing), strict=True)
        stages.append((sizes[0], [(y[f], p) for f, p in zip(folds, held_out, strict=True)]))
        losses.append(np.mean([-np.log(np.where(o, p, 1 - p)).mean() for o, p in stages[-1][1]]))
    size, scored = stages[np.argmin(losses)]
    features = [Feature(name, name, "Method" if "Method" in name else None) for name in names]
    fit = learner.at(size).fit(replace(training_of(x, y), features=features))

    run, predicted = "lr0.01_seed2", fit.fitted.predict(new)
    expected = json.loads((folder / "expected.json").read_text())["runs"][run]
    assert 0.5 <= size["trees"] / expected["trees"] <= 2
    assert 2 * min(losses) == pytest.approx(expected["cv_deviance"], abs=0.02)
    cv_auc = np.mean([roc_auc_score(*pair) for pair in scored])
    assert cv_auc == pytest.approx(expected["cv_auc"], abs=0.015)
    assert roc_auc_score(test["Angaus"], predicted) == pytest.approx(
        expected["test_auc"], abs=0.015
    )
    assert np.corrcoef(predicted, pd.read_csv(folder / "test_predictions.csv")[run])[0, 1] > 0.97
    influence = {row["Predictor"]: row["Influence (%)"] for row in fit.listings[0].rows}
    theirs = pd.read_csv(folder / "relative_influence.csv", index_col=0)[run]
    assert influence == pytest.approx(theirs.to_dict(), abs=4)


def test_exported_trees_equal_lightgbm_on_and_beside_every_threshold():
    x = np.column_stack([X[:, 0], np.round(X[:, 1]), X[:, 2] > 0]).astype("float32")
    settings = {"objective": "binary", "num_threads": 1, "verbosity": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(x, Y), 20)
    trees = export_booster(booster, 0)
    trees.check(3)
    splits = trees.left != LEAF
    cuts, rows = trees.threshold[splits], [x]
    for values in (np.nextafter(cuts, -np.inf), cuts):
        rows.append(np.resize(x, (len(cuts), 3)))
        rows[-1][np.arange(len(cuts)), trees.feature[splits]] = values
    new = np.vstack(rows)
    # LightGBM reads these as zero.
    new[np.abs(new) < 1e-34] = 0
    np.testing.assert_allclose(trees.predict(new), booster.predict(new, num_threads=1), atol=1e-6)


def test_a_spec_says_how_to_install_lightgbm(monkeypatch):
    monkeypatch.setattr(light_gbm, "find_spec", lambda name: None)
    assert LightGbm().label
    with pytest.raises(InputError, match=r"pip install 'rangecast\[lightgbm\]'"):
        validated(LightGbm, {"name": "lightgbm"})

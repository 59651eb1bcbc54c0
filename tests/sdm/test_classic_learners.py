"""BIOCLIM, naive Bayes, neighbours, networks and support vectors against independent answers."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC

from rangecast.sdm.learners.bart import BayesianTrees
from rangecast.sdm.learners.bioclim import Bioclim
from rangecast.sdm.learners.drawn_rows import draw_rows
from rangecast.sdm.learners.light_gbm import LightGbm
from rangecast.sdm.learners.naive_bayes import NaiveBayes
from rangecast.sdm.learners.nearest_neighbours import NearestNeighbours
from rangecast.sdm.learners.neural_network import NeuralNetwork
from rangecast.sdm.learners.svm import SupportVectorMachine
from rangecast.sdm.samples.features import Feature
from tests.support.learning import simulate, training_of

X, Y, _ = simulate(400)
Z = ((X - X.mean(axis=0)) / X.std(axis=0)).astype(float)
UNSCALED = X * np.float32([1, 300, 0.01, 5]) + np.float32([0, 900, 0, -20])
FORMS = [
    SupportVectorMachine(),
    NaiveBayes(),
    Bioclim(),
    NearestNeighbours(),
    NeuralNetwork(),
    BayesianTrees(trees=20, burn_in=20, iterations=20),
]


def each(*learners):
    return pytest.mark.parametrize("learner", learners, ids=lambda learner: learner.name)


def predicted(learner, x, y, **more):
    return learner.fit(training_of(x, y, **more)).fitted.predict(x)


def test_bioclim_equals_dismo(shared):
    presences, new, expected = (
        pd.read_csv(shared / f"reference/bioclim/{name}.csv")
        for name in ("presences", "new", "expected")
    )
    x = np.vstack([presences, new]).astype("float32")
    scores = predicted(Bioclim(), x, np.arange(len(x)) < len(presences))
    np.testing.assert_allclose(scores[len(presences) :], expected["bioclim"], atol=2e-7)


def test_bioclim_says_that_it_ignores_classes():
    x = np.column_stack([X[:, 0], Y]).astype("float32")
    features = [Feature("heat", "heat"), Feature("wet", "habitat = wet", "habitat")]
    fit = Bioclim().fit(replace(training_of(x, Y), features=features))
    assert fit.notes == ["BIOCLIM ignores categorical predictors: habitat."]
    np.testing.assert_array_equal(fit.fitted.predict(x), predicted(Bioclim(), x[:, :1], Y))


@pytest.mark.parametrize(
    ("prior", "background", "priors"),
    [(0, False, None), (0, True, [0.5, 0.5]), (0.8, False, [0.2, 0.8])],
)
def test_naive_bayes_equals_scikit_learn(prior, background, priors):
    weight = np.random.default_rng(0).uniform(0.5, 2, len(Y))
    training = replace(training_of(UNSCALED, Y, background=background), weight=weight)
    ours = NaiveBayes(prior=prior).fit(training).fitted.predict(UNSCALED)
    theirs = GaussianNB(priors=priors).fit(Z, Y, weight).predict_proba(Z)[:, 1]
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("marked", [[0, 1, 2], [1, 2]])
def test_naive_bayes_takes_a_factors_indicators_as_one_predictor(marked):
    codes = np.column_stack([np.digitize(X[:, 0], [-1.5, 0.5]), X[:, 1] > 1])
    x = np.column_stack([codes[:, :1] == marked, codes[:, 1]]).astype("float32")
    features = [*(Feature(f"h{code}", "", "habitat") for code in marked), Feature("dam", "dam")]
    ours = NaiveBayes().fit(replace(training_of(x, Y), features=features)).fitted.predict(x)
    theirs = CategoricalNB().fit(codes, Y).predict_proba(codes)[:, 1]
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("kernel", "machine"),
    [
        ("radial", SVC(gamma=0.5 / 4, class_weight="balanced")),
        ("linear", LinearSVC(class_weight="balanced", intercept_scaling=10)),
    ],
)
def test_support_vectors_predict_as_scikit_learn(kernel, machine):
    ours = predicted(SupportVectorMachine(kernel=kernel), UNSCALED, Y, background=True)
    np.testing.assert_allclose(ours, expit(2 * machine.fit(Z, Y).decision_function(Z)), atol=2e-3)


def test_the_neighbours_are_those_of_scikit_learn():
    hits = Y[NearestNeighbors(n_neighbors=25).fit(Z).kneighbors(Z)[1]].sum(axis=1)
    expected = (hits + Y.sum() / 401) / 26
    np.testing.assert_allclose(predicted(NearestNeighbours(), UNSCALED, Y), expected, atol=1e-6)


def test_neighbours_at_the_same_distance_all_vote():
    x = (X[:, :1] > 0).astype("float32")
    shares = np.where(x[:, 0], Y[x[:, 0] == 1].mean(), Y[x[:, 0] == 0].mean())
    np.testing.assert_allclose(predicted(NearestNeighbours(neighbours=3), x, Y), shares, atol=0.005)


def test_the_network_finds_the_optimum_of_scikit_learn():
    network = MLPClassifier(8, "tanh", solver="lbfgs", alpha=3, max_iter=2000, random_state=0)
    theirs = network.fit(Z, Y).predict_proba(Z)[:, 1]
    assert np.abs(predicted(NeuralNetwork(), UNSCALED, Y) - theirs).mean() < 0.015


def test_drawn_rows_keep_rare_presences_follow_weights_and_restore_the_odds():
    x = np.arange(20_000, dtype="float32")[:, None]
    present, heavy = x[:, 0] < 100, x[:, 0] >= 10_050
    training = replace(training_of(x, present), weight=np.where(heavy, 3.0, 1.0))
    rows = draw_rows(training, 2100)
    assert rows.present.sum() == 100
    assert len(np.unique(rows.matrix)) == 2100
    assert (rows.matrix >= 10_050).sum() == pytest.approx(1500, abs=60)
    assert logit(rows.present.mean()) + rows.shift == pytest.approx(np.log(100 / 39_800))
    assert "2,000 of 19,900 absences" in rows.notes[0]
    assert not draw_rows(training_of(X, Y), 2100).notes


@each(NaiveBayes(), NearestNeighbours(), NeuralNetwork(), BayesianTrees(trees=50))
def test_weighted_background_that_matches_the_presences_gives_a_half(learner):
    random = np.random.default_rng(0)
    present = np.arange(6400) < 400
    # The background is even over 0 to 1; weighted, it rises as the presences do.
    x = (random.random(6400) ** np.where(present, 0.5, 1)).astype("float32")[:, None]
    training = training_of(x, present, background=True, quick=True)
    fit = learner.fit(replace(training, weight=np.where(present, 1, x[:, 0])))
    for part in np.split(fit.fitted.predict(np.linspace(0.3, 1, 100, dtype="f4")[:, None]), 2):
        assert part.mean() == pytest.approx(0.5, abs=0.06)


@each(*FORMS, LightGbm(trees=20).midway())
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_awkward_folds_give_a_model(learner):
    for x, y in [(X, Y & False), (X, Y | True), (X[:2], [0, 1]), (X * 0, Y), (X * 1e20, Y)]:
        fitted = learner.fit(training_of(x, y, background=True, quick=True)).fitted
        fitted.check(4)
        assert np.isfinite(fitted.predict(x)).all()


@each(*FORMS, LightGbm(trees=20).midway())
def test_threads_do_not_change_a_fit(learner):
    def fit(seed):
        return predicted(learner, X, Y, seed=seed, quick=True)

    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(fit, range(3)))
    np.testing.assert_array_equal(together, list(map(fit, range(3))))


@each(*FORMS)
def test_damaged_arrays_are_refused(learner):
    fitted = learner.fit(training_of(X, Y, quick=True)).fitted
    with pytest.raises(ValueError, match=r"arrays"):
        fitted.check(3)
    for field in fields(fitted):
        array = getattr(fitted, field.name)
        damaged = [array.astype(float), array[None], array[..., :-1]]
        for broken in damaged + [array * np.nan] * (array.dtype.kind == "f"):
            with pytest.raises(ValueError, match=r"arrays"):
                replace(fitted, **{field.name: broken}).check(4)


def test_reading_the_registry_imports_no_heavy_library():
    heavy = {"numba", "sklearn", "xgboost", "lightgbm"}
    code = f"import sys, rangecast.sdm.learners; sys.exit(sorted({heavy} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", code], check=True)

"""Blends, and calibration after learners or steps that distort probabilities."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rangecast.sdm.fitting.blending import learn_combination, logit, stack
from rangecast.sdm.fitting.components import Component, Mix, without_place
from rangecast.sdm.fitting.procedure import WHOLE, Procedure
from rangecast.sdm.scores.scored import Scored
from rangecast.sdm.tuning.settings import Tuning
from rangecast.workflow.spec import Spec
from tests.support.learning import in_turn, signal


def scored(present, score):
    weight = np.ones(len(present))
    return Scored(np.asarray(present, bool), np.asarray(score, "float32"), weight, weight)


@pytest.mark.parametrize(
    ("method", "expected"),
    [("mean", 0.4), ("median", 0.3), ("committee", 1 / 3), ("weighted", (0.8 + 0.5 * 0.3) / 1.5)],
)
def test_blends_worked_by_hand(method, expected):
    # AUCs of 1, 0.75 and 0.5.
    members = ([0.9, 0.8, 0.2, 0.1], [0.9, 0.3, 0.4, 0.1], [0.5] * 4)
    parts = [[scored([1, 1, 0, 0], score)] for score in members]
    combination = learn_combination(method, parts, None, lambda _: 0.5)
    new = [np.array([value], "float32") for value in (0.8, 0.3, 0.1)]
    assert combination.apply(new)[0] == pytest.approx(expected, abs=1e-5)


def test_stacking_is_a_logistic_regression_that_gives_no_negative_weight():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 20_000))
    present = random.random(20_000) < expit(1.5 * a + 0.5 * b - 1)
    parts = [scored(present, expit(values)) for values in (a, b, -a - 3 * random.random(20_000))]
    theirs = LogisticRegression(C=1e6).fit(np.column_stack([a, b]), present)
    ours = stack(parts[:2])
    np.testing.assert_allclose(ours.weights, theirs.coef_[0], atol=0.005)
    assert ours.shift == pytest.approx(theirs.intercept_[0], abs=0.005)
    assert stack(parts[2:]).weights == [pytest.approx(0.05)]


@pytest.mark.parametrize(
    "model",
    [
        *(
            {"learner": "glm", "recipe": [step]}
            for step in ("class_weights", "upsample", "downsample", "smote", "adasyn")
        ),
        {"learner": "brt", "recipe": ["smote"], "tuning": {"candidates": 3}},
        {"learner": "maxent"},
        {"learner": "random_forest"},
        {"ensemble": {"members": ["glm", "maxent"], "method": "mean"}},
        {"ensemble": {"members": ["naive_bayes", "maxent"], "method": "stacked"}},
    ],
    ids=str,
)
def test_with_absences_the_output_is_a_probability(model):
    spec, sample, new = Spec(**model), signal(3000, intercept=-3), signal(5000, 1, intercept=-3)
    procedure = Procedure(
        Mix(spec.components, spec.ensemble.method), spec.tuning.resolved(sample), 1
    )
    trained = procedure.fit(sample, procedure.tune(sample, in_turn(3000, 3)))
    predicted, truth = trained.models[WHOLE].predict(new.columns), expit(2 * new.columns["a"] - 3)
    for part in np.array_split(np.argsort(predicted), 5):
        assert predicted[part].mean() == pytest.approx(truth[part].mean(), abs=0.05)


def test_the_coordinate_free_form_shares_out_the_weight_that_is_left():
    learner, sample = Spec(learner="glm").learner, signal(300)
    a, b, c = (Component(name, learner, (), placed=name == "c") for name in "abc")
    plan = without_place(Mix([Mix([c]), a, b], "logit", [0.6, 0.3, 0.1]))
    procedure = Procedure(plan, Tuning().resolved(sample), 1)
    models = procedure.fit(sample, procedure.tune(sample, in_turn(300, 3))).models
    whole, first, second = (logit(models[n].predict(sample.columns)) for n in (WHOLE, "a", "b"))
    np.testing.assert_allclose(whole, 0.75 * first + 0.25 * second, atol=0.01)
    assert models[WHOLE].root.combination.weights == pytest.approx([0.75, 0.25])

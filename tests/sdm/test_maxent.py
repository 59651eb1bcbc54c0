"""Maxent against maxnet."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from rangecast.sdm.forms.basis import term_values
from rangecast.sdm.learners.maxent import Maxent
from rangecast.sdm.linear import lasso
from rangecast.sdm.linear.maxent_features import automatic_classes, maxent_features
from tests.support.learning import fitted, simulate, training_of
from tests.support.reference_tables import reference_sample, table_of

X, Y, _ = simulate(600, intercept=-2)
TRAINING = training_of(X, Y, background=True)


@pytest.mark.parametrize("multiplier", [1, 2])
@pytest.mark.parametrize(("classes", "name"), [("LQ", "lq"), ("auto", "default")])
def test_it_matches_maxnet(shared, classes, name, multiplier):
    folder, name = shared / "reference/maxnet", f"{name}_rm{multiplier}"
    sample = reference_sample(folder / "bradypus.csv", "ecoreg", background=True)
    expected = json.loads((folder / "expected.json").read_text())[name]
    theirs = pd.read_csv(folder / "predictions.csv")[f"{name}_cloglog_tight"]
    model, fit = fitted(Maxent(classes=classes, multiplier=multiplier), sample)
    ours = model.predict(sample.columns)
    assert np.abs(ours - theirs).max() < 0.005
    assert roc_auc_score(sample.present, ours) == pytest.approx(expected["training_auc"], abs=0.005)
    caption = fit.listings[-1].caption
    assert f"of {expected['candidate_features']:,} candidate" in caption
    assert float(caption.split()[-1][:-1]) == pytest.approx(expected["tight"]["entropy"], abs=1e-3)


def test_penalties_match_maxnet(shared):
    table = pd.read_csv(shared / "reference/maxnet/bradypus.csv")
    present, x = table.pop("presence") == 1, table.drop(columns="ecoreg").to_numpy("f")
    theirs = pd.read_csv(shared / "reference/maxnet/coefficients.csv")
    theirs = theirs.query("model == 'default_rm1' and not feature.str.contains('ecoreg')")
    ours = maxent_features(x, x[present], training_of(x, present).features, "LQHP").penalties
    assert np.abs(ours / theirs[["penalty"]].to_numpy() - 1).min(axis=1).max() < 1e-6


def test_classes_follow_the_number_of_presences():
    chosen = [automatic_classes(count) for count in (9, 10, 14, 15, 79, 80)]
    assert chosen == ["L", "LQ", "LQ", "LQH", "LQH", "LQHP"]


def test_sums_over_unformed_features_equal_those_over_formed_ones():
    x, values = (X * 20).round(), np.random.default_rng(0).normal(size=600)
    features = maxent_features(x, x[Y], TRAINING.features, "LQHPT")
    assert len(features.terms) == 4 + 4 + 6 + 4 * 98 + 4 * 49
    assert_allclose(features.products(values), values @ term_values(features.terms, x), atol=1e-8)


def test_chunks_of_rows_change_nothing(monkeypatch):
    whole = Maxent().fit(TRAINING).fitted.predict(X)
    monkeypatch.setattr(lasso, "_CHUNK", 250)
    assert_allclose(Maxent().fit(TRAINING).fitted.predict(X), whole, atol=1e-4)


def test_a_background_row_of_double_weight_counts_as_two():
    twice = ~Y & (X[:, 0] > 0)
    learner = Maxent(classes="LQ", add_presences=False)
    weighted = learner.fit(replace(TRAINING, weight=1.0 + twice))
    rows = np.append(np.arange(600), np.flatnonzero(twice))
    repeated = learner.fit(training_of(X[rows], Y[rows], background=True))
    # Not exactly, as a background row weighs 100 presences however many there are.
    assert_allclose(weighted.fitted.predict(X), repeated.fitted.predict(X), atol=0.01)


def test_outputs_and_aicc_follow_from_the_raw_density():
    fit = Maxent(classes="LQ").fit(TRAINING)
    raw = np.exp(fit.fitted.linear(X))
    logistic = Maxent(classes="LQ", output="logistic").fit(TRAINING).fitted.predict(X)
    assert_allclose(logistic, raw / (1 + raw), atol=1e-6)
    n, k = Y.sum(), len(table_of(fit, "maxent_features"))
    likelihood = np.log(raw[Y] / raw[~Y].sum()).sum()
    assert fit.aicc == pytest.approx(2 * k - 2 * likelihood + 2 * k * (k + 1) / (n - k - 1))
    assert Maxent(classes="H", multiplier=0.01).fit(TRAINING).aicc is None


def test_clamping_can_be_switched_off():
    rows = np.array([[X[:, 0].max(), 0, 0, 0], [9, 0, 0, 0]], "f")
    held, free = (Maxent(classes="L", clamp=c).fit(TRAINING).fitted.linear(rows) for c in (1, 0))
    assert held[1] == held[0] == free[0] < free[1]

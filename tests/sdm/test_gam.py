"""The GAM against mgcv, and MARS against known functions."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from rangecast.sdm.learners.gam import Gam
from rangecast.sdm.learners.mars import Mars
from tests.support.learning import fitted, simulate, training_of
from tests.support.reference_tables import reference_sample, table_of


@pytest.mark.parametrize(("shrink", "name"), [(False, "tp"), (True, "tp_select")])
def test_the_gam_matches_mgcv(shared, shrink, name):
    folder = shared / "reference/gam"
    train, test = (reference_sample(folder / f"{part}.csv", "Method") for part in ("train", "test"))
    expected = json.loads((folder / "expected.json").read_text())[name]
    theirs = pd.read_csv(folder / "test_predictions.csv")[f"{name}_probability"]
    model, fit = fitted(Gam(shrink=shrink), train)
    ours = model.predict(test.columns)
    assert np.corrcoef(ours, theirs)[0, 1] >= 0.99
    assert np.abs(ours - theirs).mean() <= 0.02
    assert roc_auc_score(test.present, ours) == pytest.approx(expected["test_auc"], abs=0.01)
    null = log_loss(train.present, np.full(1000, train.present.mean()))
    explained = 1 - log_loss(train.present, model.predict(train.columns)) / null
    assert explained == pytest.approx(expected["deviance_explained"], abs=0.02)
    if not shrink:
        freedom = table_of(fit, "gam_terms").set_index("Predictor").iloc[:, -1]
        assert dict(freedom.drop("Method")) == pytest.approx(expected["edf"], abs=0.6)


def test_few_distinct_values_limit_a_smooth():
    x, y, _ = simulate(500)
    x = np.column_stack([x[:, 0] > 0, x[:, 1].round().clip(-1, 1), np.ones(500)]).astype("f")
    freedom = table_of(Gam().fit(training_of(x, y)), "gam_terms").iloc[:, -1]
    assert list(freedom) == pytest.approx([1, 2, 0], abs=0.1)


def drawn(linear, rows=4000):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (rows, 3)).astype("f")
    truth = expit(linear(*x.T))
    return x, training_of(x, random.random(rows) < truth), truth


def test_mars_finds_a_hinge_and_ignores_noise():
    x, training, truth = drawn(lambda a, b, c: 3 * np.maximum(a - 0.2, 0) - 1)
    model = Mars(terms=2).fit(training).fitted
    ((piece,),) = model.terms
    assert (piece.feature, piece.origin) == (0, pytest.approx(0.2, abs=0.1))
    assert model.coefficients[0] == pytest.approx(3, abs=0.5)
    assert np.abs(Mars().fit(training).fitted.predict(x) - truth).mean() < 0.03


def test_mars_needs_degree_two_for_an_interaction():
    x, training, truth = drawn(lambda a, b, c: 2 * a + 6 * np.maximum(a, 0) * b)
    errors = [np.abs(Mars(degree=d).fit(training).fitted.predict(x) - truth).mean() for d in (1, 2)]
    assert errors[1] < 0.04 < 0.06 < errors[0]

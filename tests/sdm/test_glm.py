"""The GLM against R, and the elastic net against scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rangecast.errors import InputError
from rangecast.sdm.learners.glm import Glm
from rangecast.sdm.learners.penalised_glm import PenalisedGlm
from rangecast.sdm.recipes import FILTERED_RECIPE
from tests.support.learning import fitted, sample_of, simulate, training_of
from tests.support.reference_tables import reference_sample, table_of

X, Y, _ = simulate(400)
HABITAT = np.arange(400) % 3
SAMPLE = sample_of(Y, heat=20 + 3 * X[:, 0], rain=X[:, 1], habitat=HABITAT)


@pytest.fixture(scope="module")
def eels(shared):
    folder = shared / "reference/glm"
    train, test = (reference_sample(folder / f"{part}.csv", "Method") for part in ("train", "test"))
    expected = json.loads((folder / "expected.json").read_text())
    return train, test, expected, pd.read_csv(folder / "test_predictions.csv")


def coefficients(formula, sample=SAMPLE, recipe=None):
    return table_of(fitted(Glm(formula=formula), sample, recipe)[1], "coefficients").set_index(
        "Term"
    )


def test_tables_and_predictions_match_r(eels):
    train, test, expected, predictions = eels
    theirs = expected["binomial"]
    model, fit = fitted(Glm(formula=theirs["formula"], clamp=False), train)
    ours, table = table_of(fit, "coefficients"), pd.DataFrame(theirs["coefficients"])
    assert_allclose(ours["Estimate"], table["estimate"], rtol=1e-5)
    assert_allclose(ours[["Standard error", "z"]], table[["std_error", "z"]], rtol=1e-4)
    assert_allclose(ours["p"], table["p"], rtol=1e-3)
    null, full = table_of(fit, "deviance").drop(columns="Model").to_numpy()
    keys = ("deviance", "df_residual", "aic", "bic", "d2")
    assert_allclose(full, [theirs[key] for key in keys], rtol=1e-7)
    assert_allclose(null[:2], [theirs["null_deviance"], 999], rtol=1e-7)
    assert_allclose(model.predict(test.columns), predictions["probability"], atol=1e-6)
    assert not fit.notes


@pytest.mark.parametrize(
    ("search", "criterion", "direction"),
    [
        ("step_backward_aic", "AIC", "backward"),
        ("step_backward_bic", "BIC", "backward"),
        ("step_both_from_null_aic", "AIC", "both_from_null"),
    ],
)
def test_stepwise_takes_the_path_of_r(eels, search, criterion, direction):
    train, _, expected, _ = eels
    learner = Glm(formula=expected["binomial"]["formula"], stepwise=criterion, direction=direction)
    ours = table_of(fitted(learner, train)[1], "stepwise")
    theirs = pd.DataFrame(expected[search]["path"])
    assert list(ours["Step"][1:]) == list(theirs["step"][1:])
    assert_allclose(ours[criterion], theirs["criterion"], rtol=1e-7)


@pytest.mark.parametrize(("link", "curve"), [("probit", stats.norm), ("cloglog", stats.gumbel_l)])
def test_other_links_maximise_their_likelihood(link, curve):
    design = np.column_stack([np.ones(400), X[:, 0], X[:, 1] ** 2])
    best = optimize.minimize(
        lambda b: -np.where(Y, curve.logcdf(design @ b), curve.logsf(design @ b)).sum(), np.zeros(3)
    )
    fit = Glm(formula="x0 + I(x1^2)", link=link).fit(training_of(X, Y))
    assert_allclose(table_of(fit, "coefficients")["Estimate"], best.x, atol=1e-5)
    assert_allclose(fit.fitted.predict(X), curve.cdf(design @ best.x), atol=1e-5)


def test_poly_is_orthonormal_and_spans_the_raw_powers():
    # poly(1:5, 2) is (−2, −1, 0, 1, 2)/√10 and (2, −1, −2, −1, 2)/√14; 80 copies divide by √80.
    level = np.arange(400) % 5
    line, bend = (level - 2) / 800**0.5, ((level - 2) ** 2 - 2) / 1120**0.5
    sample = sample_of(Y, x=level + 1, line=line, bend=bend)
    assert_allclose(coefficients("poly(x, 2)", sample), coefficients("line + bend", sample), 1e-5)
    formulas = ("poly(heat, 3) * habitat", "poly(heat, 3, raw = TRUE) * habitat")
    assert_allclose(
        *(fitted(Glm(formula=f), SAMPLE)[0].predict(SAMPLE.columns) for f in formulas), atol=1e-6
    )


def test_functions_equal_columns_made_beforehand():
    heat = SAMPLE.columns["heat"]
    made = sample_of(Y, heat=heat, a=np.log(heat), b=np.sqrt(heat), c=np.log1p(heat))
    for call, name in (("log(heat)", "a"), ("sqrt(heat)", "b"), ("log(heat + 1)", "c")):
        assert_allclose(coefficients(call, made), coefficients(name, made), rtol=1e-4)
    with pytest.raises(InputError, match="above 0"):
        coefficients("log(rain)")


def test_a_factor_keeps_its_first_class_only_without_its_margin():
    assert len(coefficients("heat + heat:habitat")) == 4
    assert list(coefficients("heat:habitat").index[1:]) == [f"heat:habitat = {i}" for i in range(3)]
    model = fitted(Glm(formula="habitat"), sample_of(Y, habitat=HABITAT))[0]
    assert_allclose(model.predict({"habitat": np.array([0, 7], "f")}), Y[::3].mean(), atol=1e-6)


def test_a_recipe_changes_neither_the_units_nor_the_validity_of_a_formula():
    sample = sample_of(Y, **SAMPLE.columns, flat=np.ones(400))
    formula = "heat * rain + I(heat^2)"
    assert_allclose(coefficients(formula, sample, FILTERED_RECIPE), coefficients(formula), 1e-4)
    fit = fitted(Glm(formula="HEAT * flat"), sample)[1]
    assert list(table_of(fit, "coefficients")["Term"]) == ["(Intercept)", "heat"]
    assert "“flat” were left out" in fit.notes[0]
    with pytest.raises(InputError, match=r"“snow”, which is not a predictor.*“rain”"):
        coefficients("snow")


def test_an_aliased_column_gets_no_coefficient_and_is_the_first_to_go():
    sample = sample_of(Y, a=X[:, 0], twice=2 * X[:, 0], b=X[:, 1])
    assert list(coefficients("a + twice + b", sample)["Estimate"].isna()) == [0, 0, 1, 0]
    fit = fitted(Glm(formula="a + twice + b", stepwise="AIC"), sample)[1]
    assert table_of(fit, "stepwise")["Step"][1] == "- twice"


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize(
    ("present", "culprit"),
    [(Y & (HABITAT != 2), "habitat"), (Y | (HABITAT == 0), "habitat"), (X[:, 0] > 0, "heat")],
)
def test_separation_is_named_and_the_fit_stays_finite(link, present, culprit):
    sample = sample_of(present, **SAMPLE.columns)
    fit = fitted(Glm(formula="heat + habitat", link=link), sample)[1]
    assert f"by “{culprit}”, so" in fit.notes[0]
    assert table_of(fit, "coefficients")["Estimate"][1:].abs().max() < 15


def test_errors_with_background_match_the_spread_between_samples():
    def slope(seed):
        random = np.random.default_rng(seed)
        x = np.append(random.normal(1, size=60), random.normal(size=600)).astype("f")[:, None]
        fit = Glm(formula="x0").fit(training_of(x, np.arange(660) < 60, background=True))
        return [fit.listings[0].rows[1][key] for key in ("Estimate", "Standard error")]

    estimates, errors = np.transpose([slope(seed) for seed in range(150)])
    assert errors.mean() == pytest.approx(estimates.std(), rel=0.15)


def test_few_presences_get_the_best_predictor_alone_and_clamping_holds_it():
    present = np.isin(np.arange(400), np.flatnonzero(Y & (X[:, 0] > 0.5))[:12])
    fit = Glm().fit(training_of(X, present))
    assert list(table_of(fit, "coefficients")["Term"][1:]) == ["x0", "I(x0^2)"]
    edge, far = fit.fitted.predict(np.array([X.max(axis=0), [99] * 4]))
    assert edge == far


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_the_elastic_net_matches_scikit_learn(share):
    design = np.hstack([X, (X - X.mean(axis=0)) ** 2]).astype(float)
    design = (design - design.mean(axis=0)) / design.std(axis=0)
    peer = LogisticRegression(C=1 / (0.02 * 400), l1_ratio=share, solver="saga", tol=1e-9)
    expected = expit(peer.set_params(max_iter=5000).fit(design, Y).decision_function(design))
    learner, training = PenalisedGlm(penalty=0.02, lasso_share=share), training_of(X, Y)
    assert_allclose(learner.fit(training).fitted.predict(X), expected, atol=1e-5)
    settings, last = list(learner.stages(training, X))[-1]
    assert settings == {"penalty": 0.02}
    assert_allclose(last, expected, atol=1e-5)


def test_the_path_of_penalties_goes_on_until_it_has_passed_its_best():
    assert not PenalisedGlm().has_grown_enough([0.3] * 9 + [0.29], 0.3)
    assert PenalisedGlm().has_grown_enough([0.3, 0.2] + [0.25] * 5, 0.3)

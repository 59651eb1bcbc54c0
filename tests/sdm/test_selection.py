import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, entropy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mutual_info_score

from rangecast.sdm.recipes import fit_recipe
from rangecast.sdm.selection.relevance import information_gain
from rangecast.sdm.selection.search import search_predictors
from rangecast.sdm.selection.settings import Selection
from tests.support.learning import sample_of, simulate


def select(sample, **settings):
    recipe, _, (listing,) = fit_recipe([Selection(**settings).step()], sample)
    assert listing.id == "selection"
    assert sorted(row["Variable"] for row in listing.rows) == sorted(sample.columns)
    return recipe.dropped, {row["Variable"]: row for row in listing.rows}


@pytest.fixture
def eels(shared):
    folder = shared / "reference" / "glm"
    inflation = json.loads((folder / "expected.json").read_text())["vif"]
    rows = pd.read_csv(folder / "train.csv")
    spearman = pd.read_csv(folder / "spearman.csv", index_col=0)
    return (
        sample_of(rows["Angaus"], **{name: rows[name] for name in inflation}),
        inflation,
        spearman,
    )


def test_vif_agrees_with_r(eels):
    sample, expected, _ = eels
    dropped, rows = select(sample, method="vif")
    assert not dropped
    assert {name: row["VIF"] for name, row in rows.items()} == pytest.approx(expected, abs=1e-4)
    assert next(iter(select(sample, method="vif", limit=2.3)[1])) == "USSlope"
    assert "USSlope" not in select(sample, method="vif", limit=2.3, forced=["USSlope"])[0]


def test_select07_agrees_with_independent_fits_and_correlations(eels):
    sample, _, spearman = eels
    aic = {}
    for name, values in sample.columns.items():
        design = np.vander((values.astype(float) - values.mean()) / values.std(), 3)[:, :2]
        peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
        chances = peer.fit(design, sample.present).predict_proba(design)
        aic[name] = 2 * log_loss(sample.present, chances, normalize=False) + 6
    kept = []
    for name in sorted(aic, key=aic.get):
        kept += [name] * bool((spearman.loc[name, kept].abs() < 0.5).all())
    dropped, rows = select(sample, method="select07", limit=0.5)
    assert set(dropped) == set(aic) - set(kept) != set()
    assert {name: row["AIC"] for name, row in rows.items()} == pytest.approx(aic, abs=1e-2)


def test_vif_is_measured_over_the_chosen_rows():
    x, _, _ = simulate(200)
    present = np.arange(200) < 50
    sample = sample_of(present, True, a=x[:, 0], b=np.where(present, x[:, 0], x[:, 1]))
    assert list(select(sample, method="vif")[0]) == ["b"]
    assert not select(sample, method="vif", over="area")[0]
    survey = replace(sample, background=False, area={"a": x[:, 2], "b": x[:, 2]})
    assert not select(survey, method="vif")[0]
    assert list(select(survey, method="vif", over="area")[0]) == ["b"]


def test_information_gain_agrees_with_scikit_learn_and_scipy():
    x, present, _ = simulate(300)
    classes = np.digitize(x[:, 1], [-1, 0, 1]).astype("float32")
    share, chance = information_gain(classes, sample_of(present), categorical=True)
    expected = (mutual_info_score(classes, present) - 3 / 600) / entropy(np.bincount(present))
    assert share == pytest.approx(expected)
    test = chi2_contingency(pd.crosstab(classes, present), lambda_="log-likelihood")
    assert chance == pytest.approx(test.pvalue)


def test_information_gain_leaves_out_noise():
    x, present, _ = simulate(600)
    sample = sample_of(present, **dict(zip("abcd", x.T, strict=True)))
    assert set(select(sample, method="information_gain")[0]) == set("cd")
    assert set(select(sample, method="information_gain", count=2, forced=["d"])[0]) == set("bc")
    noise = sample_of(present, c=x[:, 2], d=x[:, 3])
    assert len(select(noise, method="information_gain")[0]) == 1


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("method", ["vif", "select07", "information_gain"])
def test_filters_cope_with_gaps_classes_and_constants(method):
    x, present, _ = simulate(200)
    heat = np.where(np.arange(200) % 50, x[:, 0], np.nan)
    columns = {"flat": [1] * 200, "empty": [np.nan] * 200, "habitat": x[:, 0] > 0}
    for background in (False, True):
        sample = sample_of(present, background, heat=heat, parted=present, **columns)
        assert select(sample, method=method)[0] == {"empty": "constant", "flat": "constant"}
    assert not select(sample_of(present, flat=[1] * 200), method=method)[0]
    assert not select(sample_of(present, habitat=x[:, 3] > 0), method=method)[0]


WORTH = {
    "strong": np.full(4, 0.2),
    "useful": np.array([0.04, 0.05, 0.06, 0.05]),
    "erratic": np.array([0.2, -0.15, 0.1, -0.11]),
    "slight": np.full(4, 0.001),
    "harmful": np.full(4, -0.02),
}


def merits(subsets):
    assert all(subsets)
    return [0.5 + sum(WORTH[name] for name in subset) for subset in subsets]


@pytest.mark.parametrize("method", ["forward", "backward"])
@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, {"strong", "useful"}),
        ({"count": 1}, {"strong"}),
        ({"min_gain": 0.9}, {"strong"}),
        ({"forced": ["harmful"], "count": 2}, {"strong", "harmful"}),
        ({"forced": list(WORTH)}, set(WORTH)),
    ],
)
def test_a_search_keeps_what_clearly_helps(method, settings, kept):
    omit, listing = search_predictors(Selection(method=method, **settings), list(WORTH), merits)
    assert set(WORTH) - set(omit.reasons) == kept
    outcomes = sorted((row["Variable"], row["Outcome"] == "Kept") for row in listing.rows)
    assert outcomes == [(name, name in kept) for name in sorted(WORTH)]


@pytest.mark.parametrize(
    "settings",
    [
        {"forced": ["a"]},
        {"method": "vif", "count": 3},
        {"method": "vif", "limit": 0.7},
        {"method": "select07", "limit": 10},
        {"method": "forward", "over": "area"},
        {"method": "forward", "count": 1, "forced": ["a", "b"]},
    ],
)
def test_a_setting_that_the_method_cannot_use_is_refused(settings):
    with pytest.raises(ValueError, match=list(settings)[min(1, len(settings) - 1)]):
        Selection(**settings)

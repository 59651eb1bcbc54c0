"""Counts, amounts and classes through the pipeline, on responses whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, softmax
from sklearn import metrics

from devtools.small_files import write_csv, write_raster
from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.sdm.fitting.quantities import Quantity
from rangecast.sdm.samples.targets import Scale
from rangecast.sdm.scores.quantity_scores import multiclass_sedi
from rangecast.workflow.analyses.running import analyse
from rangecast.workflow.analyses.settings import Uncertainty
from rangecast.workflow.analyses.why import why_at
from rangecast.workflow.models.independent_scores import _for_the_response, score_independently
from rangecast.workflow.models.model_file import load_model
from rangecast.workflow.models.prediction import predict_layers, predict_rows, predict_table
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.projection.running import project
from rangecast.workflow.projection.scenarios import Scenario
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.results.result import Result
from rangecast.workflow.spec import Spec
from tests.support.rasters import read_raster
from tests.workflow.conftest import study_of
from tests.workflow.test_known_answers import SIDE, records_in, smooth

ONCE = {"validation": {"holdout": "random", "folds": 3}}


def table_of(out, name):
    tables = json.loads((out / "details.json").read_text())["tables"]
    return pd.DataFrame(next(one for one in tables if one["id"] == name)["rows"])


def test_a_poisson_glm_with_effort_equals_rs(run, shared):
    folder = shared / "reference/glm"
    expected = json.loads((folder / "expected.json").read_text())["poisson_offset"]
    formula = expected["formula"].replace("+ offset(log(effort))", "")
    records = {"response": "count", "response_type": "poisson"}
    _, out = run(
        folder / "train.csv",
        records=records,
        learner={"name": "glm", "formula": formula, "clamp": False},
        **ONCE,
    )
    ours, theirs = table_of(out, "coefficients"), pd.DataFrame(expected["coefficients"])
    np.testing.assert_allclose(ours["Estimate"], theirs["estimate"], rtol=1e-4)
    np.testing.assert_allclose(ours["Standard error"], theirs["std_error"], rtol=1e-4)
    fitted = table_of(out, "deviance").iloc[1]
    assert fitted[["Deviance", "AIC"]].tolist() == pytest.approx(
        [expected["deviance"], expected["aic"]], rel=1e-6
    )
    # With an intercept, a Poisson fit gives back the total count, if each row's effort is used.
    predicted = predict_rows(load_model(out), read_table(folder / "train.csv"))[0]
    assert predicted.sum() == pytest.approx(
        pd.read_csv(folder / "train.csv")["count"].sum(), rel=1e-5
    )


def test_negative_binomial_and_normal_glms_maximise_their_likelihoods(run, tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=800).round(3)
    birds, mass = (
        random.negative_binomial(2, 2 / (2 + np.exp(1 + 0.7 * x))),
        50 * x + random.normal(3, 20, 800),
    )
    path, glm = (
        write_csv(tmp_path / "t.csv", a=x, birds=birds, mass=mass),
        {"name": "glm", "formula": "a"},
    )

    def loss(p):
        return -stats.nbinom.logpmf(birds, np.exp(p[2]), expit(p[2] - p[0] - p[1] * x)).sum()

    best = optimize.minimize(loss, [0, 0, 0])
    out = run(path, records={"response": "birds"}, learner=glm, **ONCE)[1]
    np.testing.assert_allclose(table_of(out, "coefficients")["Estimate"], best.x[:2], atol=1e-4)
    assert table_of(out, "deviance")["AIC"][1] == pytest.approx(2 * best.fun + 6, abs=0.01)

    line = stats.linregress(x, mass)
    summary, out = run(
        path, records={"response": "mass", "response_type": "continuous"}, learner=glm, **ONCE
    )
    slope = table_of(out, "coefficients").iloc[1]
    assert [slope["Estimate"], slope["Standard error"]] == pytest.approx(
        [line.slope, line.stderr], rel=1e-4
    )
    assert summary.output.startswith("probability of more than")

    sites = pd.read_csv(out / "sites.csv").dropna(subset="held_out_expected")
    pair, scores = (sites["observed"], sites["held_out_expected"]), summary.performance
    assert [scores.rmse, scores.mae, scores.r2, scores.rank_correlation] == pytest.approx(
        [
            metrics.root_mean_squared_error(*pair),
            metrics.mean_absolute_error(*pair),
            metrics.r2_score(*pair),
            stats.spearmanr(*pair)[0],
        ]
    )


def responses(kind, rows, seed):
    """A table, and the true mean per unit of effort."""
    random = np.random.default_rng(seed)
    a, b, noise = random.uniform(-2, 2, (3, rows))
    columns = {"a": a, "b": b, "noise": noise}
    if kind == "counts":
        mean, effort = np.exp(1.5 + 0.6 * a - 0.5 * b**2), random.integers(1, 5, rows)
        columns |= {"y": random.negative_binomial(3, 3 / (3 + mean * effort)), "effort": effort}
    elif kind == "continuous":
        mean = 500 + 60 * a - 40 * b**2
        columns["y"] = mean + random.normal(0, 30, rows)
    else:
        chance, linked = expit(a - 0.6), 3 + 0.6 * b
        mean = chance * np.expm1(linked + 0.6**2 / 2)
        columns["y"] = (random.random(rows) < chance) * np.expm1(random.normal(linked, 0.6)).clip(
            0.01
        )
    return columns, mean


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("counts", {}),
        ("delta", {}),
        ("continuous", {"learner": "gam"}),
        ("counts", {"preset": "brt", "tuning": {"candidates": 3}}),
        ("continuous", {"ensemble": {"members": ["glm", "extra_trees"], "method": "weighted"}}),
    ],
    ids=str,
)
def test_the_mean_is_recovered_and_the_intervals_cover(run, tmp_path, kind, model):
    path = write_csv(tmp_path / "train.csv", **responses(kind, 2000, 0)[0])
    summary, out = run(path, records={"response": "y"}, **model, **ONCE)
    assert summary.quantity.response.kind == kind
    assert [one.name for one in summary.predictors][-1] == "noise"

    new, mean = responses(kind, 4000, 1)
    table, effort = read_table(write_csv(tmp_path / "new.csv", **new)), new.get("effort", 1)
    expected, predicted = predict_rows(load_model(out), table)
    # Without its bias correction, the delta model would be 17% too low.
    assert expected.mean() == pytest.approx((mean * effort).mean(), rel=0.07)
    assert metrics.r2_score(mean, expected / effort) > 0.88
    within = (predicted.more["lower"] <= new["y"]) & (new["y"] <= predicted.more["upper"])
    assert 0.875 < within.mean() < 0.97

    spec = Spec(records={"response": "y"})
    again = score_independently(load_model(out), Inputs(table), spec, out).quantity
    assert again.score("rmse").test == pytest.approx(
        metrics.root_mean_squared_error(new["y"], expected)
    )


def test_boosted_counts_keep_their_total_however_early_growth_stops(run, tmp_path):
    columns = responses("counts", 400, 0)[0]
    path = write_csv(tmp_path / "train.csv", **columns)
    learner = {"name": "brt", "trees": 100, "tree_count": "fixed", "learning_rate": 0.01}
    spec = {"records": {"response": "y"}, "tuning": {"candidates": 1}, **ONCE}
    model = load_model(run(path, learner=learner, **spec)[1])
    total = predict_rows(model, read_table(path))[0].sum()
    assert total == pytest.approx(columns["y"].sum(), rel=1e-3)


def test_counts_are_mapped_explained_and_projected_as_counts(run, tmp_path):
    heat, random = smooth(0), np.random.default_rng(0)
    layers = [
        write_raster(tmp_path / f"{n}.tif", v) for n, v in (("heat", heat), ("other", smooth(1)))
    ]
    cells, truth = random.choice(SIDE**2, 600, replace=False), np.exp(0.5 + 0.8 * heat)
    path = records_in(tmp_path / "birds.csv", cells, count=random.poisson(truth.ravel()[cells]))
    spec = {"learner": {"name": "glm", "formula": "heat + other", "clamp": False}, **ONCE}
    summary, out = run(path, layers, **spec)
    expected, result = read_raster(out / "expected.tif"), Result(out)
    np.testing.assert_allclose(expected, truth, rtol=0.25)
    np.testing.assert_allclose(read_raster(out / "suitability.tif"), -np.expm1(-truth), atol=0.1)
    assert summary.range_km2 > 0

    curve = result.explanation.curves[0]
    np.testing.assert_allclose(
        curve.partial_dependence, np.exp(0.5 + 0.8 * np.array(curve.values)), rtol=0.2
    )
    stack = result.present(open_layers(layers))
    why = why_at(result, stack, 12.05, 46.95, None)
    total = why.base + sum(one.effect for one in why.contributions)
    assert [why.prediction, np.exp(total)] == pytest.approx([expected[30, 20]] * 2, rel=1e-4)

    predict_layers(result.portable, open_layers(layers), tmp_path / "again.tif")
    np.testing.assert_array_equal(read_raster(tmp_path / "again.tif"), expected)
    (tmp_path / "warm").mkdir()
    warm = open_layers([write_raster(tmp_path / "warm/heat.tif", heat + 0.5), layers[1]])
    project(result.portable, stack, [Scenario("warm", warm)], Projection(), tmp_path / "p")
    np.testing.assert_allclose(
        read_raster(tmp_path / "p/warm/expected.tif") / expected, np.exp(0.4), rtol=0.05
    )

    (folder := tmp_path / "u").mkdir()
    analyse(Uncertainty(refits=20), result, stack, lambda: study_of(path, layers, **spec), folder)
    low, high = (read_raster(folder / f"{name}.tif") for name in ("lower", "upper"))
    assert ((low < expected) & (expected < high)).mean() > 0.95
    assert np.median(high / low) < 1.4


def test_classes_get_chances_that_add_up_and_a_map(run, tmp_path):
    heat, rain, random = smooth(0), smooth(1), np.random.default_rng(0)
    layers = [write_raster(tmp_path / f"{n}.tif", v) for n, v in (("heat", heat), ("rain", rain))]
    chances, names = (
        softmax([3 * rain - 4, 3 * heat, 0 * heat], axis=0),
        np.array(["Bog", "Heath", "Wood"]),
    )
    cells = random.choice(SIDE**2, 1200, replace=False)
    found = names[(random.random(1200) > chances.reshape(3, -1)[:, cells].cumsum(0)).sum(0)]
    path = records_in(
        tmp_path / "plots.csv", cells, kind=np.where(cells % 5, found, np.char.upper(found))
    )
    summary, out = run(path, layers, records={"response": "kind"}, learner="gam", **ONCE)
    mapped = np.array([read_raster(out / f"class_{number}.tif") for number in (1, 2, 3)])
    np.testing.assert_allclose(mapped.sum(axis=0), 1, atol=1e-5)
    assert np.abs(mapped - chances).mean() < 0.03
    np.testing.assert_array_equal(read_raster(out / "classes.tif"), mapped.argmax(axis=0) + 1)
    np.testing.assert_array_equal(read_raster(out / "suitability.tif"), mapped[0])
    assert sum(one.km2 for one in summary.quantity.classes) == pytest.approx(summary.map.mapped_km2)

    sites = pd.read_csv(out / "sites.csv").dropna(subset="held_out_class_1")
    called = names[sites.filter(like="held_out_class").to_numpy().argmax(axis=1)]
    expected = metrics.matthews_corrcoef(sites["observed"].str.title(), called)
    assert summary.performance.multiclass_mcc == pytest.approx(expected)

    rows = write_csv(tmp_path / "rows.csv", heat=[2, -2, -1], rain=[0, 0, 2.2])
    predict_table(load_model(out), read_table(rows), tmp_path / "p.csv")
    assert pd.read_csv(tmp_path / "p.csv")["prediction"].str.title().tolist() == [
        "Heath",
        "Wood",
        "Bog",
    ]


@pytest.mark.parametrize(
    ("values", "spec", "outcome"),
    [
        ([0, 1, 4, 9], {}, "counts"),
        ([0, 0, 0.5, 9], {}, "delta"),
        ([0.2, 1, 0.5, 9], {}, "continuous"),
        ([0, 1, 4, 9], {"records": {"zeros": "background"}}, None),
        ([0, 1, 4, 9], {"learner": "maxent"}, None),
        ([0, 1, 1, 0], {}, None),
        (
            [0, 1, 4, 9],
            {"records": {"response_type": "counts"}, "learner": "maxent"},
            "only model presence",
        ),
        ([0, 1, 4, 9.5], {"records": {"response_type": "counts"}}, "holds fractions"),
        ([0, 1, 4, 9], {"recipe": ["smote"]}, "would bias amounts"),
        (["yes", "no", "no", "maybe"], {}, "neither presence nor absence"),
        ([-1, 1, 4, 9], {}, "is negative"),
    ],
)
def test_the_response_is_recognised_or_refused(tmp_path, values, spec, outcome):
    path = write_csv(tmp_path / "t.csv", a=np.arange(40) ** 0.5, y=values * 10)
    spec = spec | {"records": {"response": "y"} | spec.get("records", {})}
    if outcome and " " in outcome:
        with pytest.raises(InputError, match=outcome):
            study_of(path, **spec)
    else:
        modelled = study_of(path, **spec).modelled
        assert (modelled and modelled.kind) == outcome


LINE = {"learner": {"name": "glm", "formula": "a"}, **ONCE}


def test_counts_in_millions_and_amounts_in_billionths_are_fitted_and_told(run, tmp_path):
    random = np.random.default_rng(0)
    a = random.uniform(-2, 2, 400)
    size = np.exp(a + random.normal(0, 0.8, 400))
    path = write_csv(tmp_path / "t.csv", a=a, cells=random.poisson(1e6 * size), mass=1e-9 * size)
    spec = LINE | {"predictors": {"use": ["a"]}}
    out = run(path, records={"response": "cells"}, **spec)[1]
    assert table_of(out, "coefficients")["Estimate"][1] == pytest.approx(1, abs=0.15)
    curved = run(path, records={"response": "cells"}, **spec | {"learner": "gam"})[0]
    assert curved.quantity.total_ratio == pytest.approx(1, abs=0.4)

    summary, out = run(path, records={"response": "mass"}, **spec)
    assert summary.quantity.score("deviance").test > 0
    curve = Result(out).explanation.curves[0].partial_dependence
    # The straight line falls below 0, which a mass cannot.
    assert curve[0] == 0 < curve[-1]


def test_a_lower_limit_below_the_least_catch_admits_zeros():
    scale = Scale(link="log1p", centre=0)
    quantity = Quantity(kind="delta", column="y", scale=scale, interval_scale=scale, least=1)
    score = expit(np.log1p([0.02, 3]))
    assert quantity.read(dict.fromkeys(quantity.forms, score))["lower"] == pytest.approx([0, 3])


def test_a_class_that_is_never_predicted_has_no_skill():
    assert multiclass_sedi(np.array([[10.0, 0], [5, 0]])) == 0


def test_an_independent_test_finds_the_models_own_columns(run, tmp_path):
    columns = responses("counts", 300, 0)[0]
    columns["minutes"] = columns.pop("effort")
    path = write_csv(tmp_path / "t.csv", **columns)
    out = run(path, records={"response": "y", "effort_column": "minutes"}, **LINE)[1]
    again = score_independently(load_model(out), Inputs(read_table(path)), Spec(), out)
    assert again.quantity.total_ratio == pytest.approx(1, abs=0.1)

    sites = pd.read_csv(out / "sites.csv").dropna(subset="held_out_expected")
    assert sites["held_out_expected"].sum() == pytest.approx(sites["observed"].sum(), rel=0.3)
    errors = sites["observed"] - sites["held_out_expected"]
    assert stats.spearmanr(errors, sites["residual"])[0] > 0.95

    seen = columns | {"y": [1, 1, 3] * 100}
    spec = _for_the_response(
        load_model(out), Spec(), Inputs(read_table(write_csv(tmp_path / "seen.csv", **seen)))
    )
    assert spec.records.response_type == "presence"


def test_numbers_that_may_be_codes_are_pointed_out(tmp_path):
    path = write_csv(tmp_path / "t.csv", a=np.arange(60) ** 0.5, y=[10, 20, 30] * 20)
    assert "--response-type classes" in study_of(path, records={"response": "y"}).modelled.notes[0]

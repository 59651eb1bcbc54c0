"""The residual autocovariate and the spatial field, where a smooth cause is missing or is not."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit

from devtools.small_files import write_csv, write_raster
from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import open_layers
from rangecast.sdm.fitting.evaluation import evaluate
from rangecast.sdm.fitting.procedure import PLACELESS, WHOLE
from rangecast.sdm.integrated.cells import matern
from rangecast.workflow.analyses.running import analyse
from rangecast.workflow.analyses.settings import Uncertainty
from rangecast.workflow.analyses.why import why_at
from rangecast.workflow.fitting.modelling import modelling_of
from rangecast.workflow.models.prediction import predict_layers
from rangecast.workflow.preparing.folding import plan_folds
from rangecast.workflow.preparing.sites import gather_sites
from rangecast.workflow.projection.running import project
from rangecast.workflow.projection.scenarios import Scenario
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.results.result import Result
from tests.support.rasters import read_raster
from tests.workflow.conftest import study_of
from tests.workflow.test_known_answers import SIDE, records_in, smooth

RANGE_KM, TERMS = 60, ("autocovariate", "field")
RANDOM = {"scheme": "random", "holdout": "random", "folds": 2}
GLM = {"learner": {"name": "glm", "formula": "a"}, "validation": RANDOM}


def survey(path, kind, sd, effect=1.0, rows=1000):
    """Sites in a square of 200 km, with a known cause `a` and a hidden Matérn one."""
    random = np.random.default_rng(1)
    km, a = random.uniform(0, 200, (rows, 2)), random.normal(size=rows)
    root = np.linalg.cholesky(matern(cdist(km, km) + 1e-9, RANGE_KM) + 1e-6 * np.eye(rows))
    linear = effect * a + sd * root @ random.normal(size=rows)
    found = random.random(rows) < expit(linear)
    y = {
        "presence": found * 1,
        "counts": random.poisson(np.exp(linear / 2)),
        "continuous": 100 * (linear + random.normal(size=rows)),
        "delta": found * np.exp(2 + (linear + random.normal(size=rows)) / 3),
    }[kind]
    return write_csv(path, lon=20 + km[:, 0] / 111, lat=km[:, 1] / 111, a=a, seen=y)


def settings(kind, term):
    records = {"response": "seen", "response_type": kind, "zeros": "absence"}
    coarse = {"resolution_km": 14} if term == "field" else {}
    return GLM | {"records": records, "spatial": {"term": term, **coarse}}


def residuals(out):
    return json.loads((out / "assessment.json").read_text())["residuals"]


def test_a_missing_cause_is_pointed_out_and_either_term_supplies_it(run, tmp_path):
    path = survey(tmp_path / "t.csv", "presence", 2)
    plain, out = run(path, **settings("presence", "none"))
    before = residuals(out)
    assert before["autocorrelated"]
    assert any("--spatial field" in warning for warning in plain.warnings)
    for term in TERMS:
        summary, out = run(path, **settings("presence", term))
        assert summary.model.coordinate_free.scores["auc"] == pytest.approx(plain.performance.auc)
        assert summary.performance.auc > plain.performance.auc + 0.08
        assert residuals(out)["lags"][0]["moran_i"] < before["lags"][0]["moran_i"] / 3
        assert not residuals(out)["autocorrelated"]
    reach, sd = json.loads((out / "details.json").read_text())["tables"][-1]["rows"]
    assert RANGE_KM / 2 < reach["50%"] < 2 * RANGE_KM
    assert sd["2.5%"] < 2 < sd["97.5%"]


@pytest.mark.parametrize(
    ("kind", "term"),
    [("counts", "field"), ("continuous", TERMS[0]), ("delta", TERMS[0])],
)
def test_amounts_improve_and_keep_their_total(run, tmp_path, kind, term):
    found = run(survey(tmp_path / "t.csv", kind, 1.5), **settings(kind, term))[0].quantity
    without = next(one for one in found.coordinate_free if one.metric == "amount_explained")
    assert found.score("amount_explained").test > without.test + 0.1
    assert kind == "continuous" or found.total_ratio == pytest.approx(1, abs=0.15)


def test_the_correlogram_of_amounts_sees_what_presence_hides(run, tmp_path):
    random = np.random.default_rng(0)
    x, y, a = random.random((3, 600))
    seen = (random.random(600) < 0.9) * (1 + random.poisson(2 + 30 * x))
    path = write_csv(tmp_path / "t.csv", lon=20 + x, lat=y, a=a, seen=seen)
    assert residuals(run(path, **settings("counts", "none"))[1])["autocorrelated"]


@pytest.mark.parametrize("term", TERMS)
@pytest.mark.parametrize("effect", [0, 1])
def test_without_a_missing_cause_nothing_is_gained(run, tmp_path, term, effect):
    summary, _ = run(
        survey(tmp_path / "t.csv", "presence", 0, effect), **settings("presence", term)
    )
    without = summary.model.coordinate_free.scores
    assert summary.performance.auc == pytest.approx(
        without["auc"] if effect else 0.5, abs=0.02 if effect else 0.08
    )


@pytest.mark.parametrize("term", TERMS)
def test_held_out_responses_change_no_prediction(tmp_path, term):
    study = study_of(
        survey(tmp_path / "t.csv", "presence", 2, rows=300), **settings("presence", term)
    )
    sites = gather_sites(study)
    plan = plan_folds(study, sites, 1)
    modelling = modelling_of(study, sites, plan, 1)
    present = modelling.sample.present.copy()
    present[plan.tests[0].test] ^= True
    honest, tampered = (
        evaluate(sample, plan, modelling.procedure).tests[0].forms
        for sample in (modelling.sample, replace(modelling.sample, present=present))
    )
    np.testing.assert_array_equal(honest[WHOLE].scored.score, tampered[WHOLE].scored.score)
    assert (honest[WHOLE].scored.score != honest[PLACELESS].scored.score).any()


def test_sightings_are_mapped_with_the_term_and_projected_without_it(run, tmp_path):
    heat, hidden = smooth(0), smooth(1)
    layers, chance = [write_raster(tmp_path / "a.tif", heat)], np.exp(heat + hidden).ravel()
    cells = np.random.default_rng(0).choice(SIDE**2, 400, False, chance / chance.sum())
    path, spec = records_in(tmp_path / "seen.csv", cells), GLM | {"spatial": {"term": TERMS[0]}}
    summary, out = run(path, layers, **spec)
    assert summary.performance.auc > summary.model.coordinate_free.scores["auc"] + 0.03
    mapped, result = read_raster(out / "suitability.tif"), Result(out)
    stack = result.present(open_layers(layers))
    why = why_at(result, stack, 12.05, 46.95, None)
    assert why.prediction == pytest.approx(mapped[30, 20], rel=1e-4)
    assert len(why.contributions) == 2
    predict_layers(result.portable, open_layers(layers), tmp_path / "again.tif")
    np.testing.assert_array_equal(read_raster(tmp_path / "again.tif"), mapped)

    (tmp_path / "warm").mkdir()
    warm = open_layers([write_raster(tmp_path / "warm/a.tif", heat + 0.5)])
    project(result.portable, stack, [Scenario("warm", warm)], Projection(), tmp_path / "p")
    plain = Result(run(path, layers, **GLM)[1]).portable.model.predict({"a": heat.ravel() + 0.5})
    np.testing.assert_allclose(
        read_raster(tmp_path / "p/warm/suitability.tif").ravel(), plain, atol=1e-5
    )

    (folder := tmp_path / "u").mkdir()
    analyse(Uncertainty(refits=10), result, stack, lambda: study_of(path, layers, **spec), folder)
    low, high = (read_raster(folder / f"{name}.tif") for name in ("lower", "upper"))
    assert ((low <= mapped) & (mapped <= high)).mean() > 0.6


def test_a_term_needs_coordinates(run, tmp_path):
    path = write_csv(tmp_path / "t.csv", a=np.arange(60) ** 0.5, seen=[0, 1] * 30)
    with pytest.raises(InputError, match="needs coordinates"):
        run(path, **settings("presence", "field"))

"""Choosing a model in the spec, and what the pipeline makes of each choice."""

import json

import numpy as np
import pandas as pd
import pytest

from devtools.small_files import write_csv
from rangecast.errors import InputError
from rangecast.sdm.options import validated
from rangecast.workflow.models.model_file import load_model
from rangecast.workflow.spec import Spec, read_spec
from tests.support.rasters import read_raster
from tests.support.specs import QUICK


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"tuning": {"search": "bayes"}}, "automatic model tunes nothing"),
        ({"learner": "bioclim", "tuning": {"search": "grid"}}, "nothing to tune"),
        ({"learner": "glm", "ensemble": {"members": ["gam", "mars"]}}, "not both"),
        ({"ensemble": {"members": ["gam"]}}, "at least two"),
        ({"learner": "maxnet"}, "must be one of .*“maxent”"),
        ({"preset": "brt", "tuning": {"select": "aicc"}}, "only Maxent"),
        ({"preset": "custom"}, "needs a learner"),
    ],
)
def test_a_model_that_cannot_be_honoured_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        validated(Spec, spec)


def test_a_search_takes_the_usual_ranges_of_what_the_user_left_alone():
    assert not Spec(learner="maxent").tunes
    (one,) = Spec(learner={"name": "maxent", "classes": "LQ"}, tuning={"search": "race"}).components
    assert list(one.search_space()) == ["multiplier"]


def test_selecting_and_tuning_among_50_noise_predictors_reports_chance(run, tmp_path):
    random = np.random.default_rng(3)
    noise = {f"v{i}": random.normal(size=300) for i in range(50)}
    path = write_csv(tmp_path / "noise.csv", presence=random.integers(0, 2, 300), **noise)
    summary, out = run(
        path,
        records={"zeros": "absence"},
        learner="naive_bayes",
        selection={"method": "forward", "forced": ["V7"], "count": 4},
        tuning={"candidates": 4, "metric": "auc"},
        validation={"folds": 3, "test_folds": 4},
    )
    # Its standard error is 0.033. The folds that made the choices are flattered by them.
    assert summary.performance.auc == pytest.approx(0.5, abs=0.07)
    assert summary.tuning[0].candidates[0].mean > summary.performance.auc + 0.05
    kept = {one.name for one in summary.predictors if not one.dropped}
    assert "v7" in kept
    assert {one.name for one in load_model(out).needed} == kept
    (path,) = json.loads((out / "details.json").read_text())["tables"]
    assert len(path["rows"]) == 50


def test_an_ensemble_is_scored_beside_its_members_and_its_spec_repeats_it(run, example):
    summary, out = run(
        *example,
        ensemble={"members": ["bioclim", "decision_tree"], "method": "median"},
        tuning={"candidates": 6, "rivals": 2},
        validation=QUICK["validation"],
    )
    board = {entry.label: entry.scores["auc"] for entry in summary.model.leaderboard}
    assert board["The whole model"] == pytest.approx(summary.performance.auc)
    alone = run(*example, **QUICK | {"learner": "bioclim"})[0]
    assert alone.validation.fingerprint == summary.validation.fingerprint
    assert board[alone.model.label] == pytest.approx(alone.performance.auc, abs=1e-6)

    dissent, suitability = (read_raster(out / f"{n}.tif") for n in ("disagreement", "suitability"))
    assert set(np.unique(dissent[~np.isnan(suitability)])) <= {0, 0.5, 1}
    doubt = np.abs(suitability - summary.threshold)
    assert doubt[dissent > 0].mean() < doubt[dissent == 0].mean() / 2

    again = run(*example, **read_spec(out / "spec.json").model_dump(mode="json"))[1]
    assert (again / "model.zip").read_bytes() == (out / "model.zip").read_bytes()


def test_a_formula_names_the_predictors_and_gives_rs_coefficients(run, shared, tmp_path):
    expected = json.loads((shared / "reference/glm/expected.json").read_text())["binomial"]
    # Its simulated counts contradict some presences.
    table = pd.read_csv(shared / "reference/glm/train.csv").drop(columns="count")
    summary, out = run(
        write_csv(tmp_path / "eels.csv", **table),
        records={"response": "Angaus", "zeros": "absence"},
        learner={"name": "glm", "formula": expected["formula"]},
        validation={"holdout": "random", "folds": 2},
    )
    assert all(one.name in expected["formula"] for one in summary.predictors)
    tables = json.loads((out / "details.json").read_text())["tables"]
    ours = pd.DataFrame(next(one for one in tables if one["id"] == "coefficients")["rows"])
    theirs = sorted(one["estimate"] for one in expected["coefficients"])
    np.testing.assert_allclose(sorted(ours["Estimate"]), theirs, rtol=1e-3)

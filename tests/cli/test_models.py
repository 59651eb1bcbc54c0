"""Choosing a model by flags, and looking inside it."""

import json
import re

import pandas as pd
import pytest

from rangecast.cli.models import model_changes
from rangecast.workflow.spec import Spec
from tests.support.commands import rangecast
from tests.support.species import FORMULA, write_survey


@pytest.fixture
def run(tmp_path):
    records, layers = write_survey(tmp_path)

    def go(*flags, status=0):
        inputs = (records, "--layers", layers[0].parent, "--zeros", "absence")
        return rangecast("run", *inputs, *flags, "--out", tmp_path / "out", status=status)

    return go


def written(tmp_path, name):
    return json.loads((tmp_path / f"out/{name}.json").read_text())


def test_learners_lists_names_that_run_accepts(run):
    listed = rangecast("learners").stdout
    names = set(re.findall(r"^(\w+):", listed, re.MULTILINE))
    assert {"brt", "maxent", "bart", "glm", "gam", "bioclim"} < names
    assert set(re.findall("“(\\w+)”", run("--learner", "maxnet", status=2).stderr)) == names
    assert "    multiplier=" in listed


def test_a_formula_recovers_the_true_coefficients_and_show_prints_them(run, tmp_path):
    run("--formula", FORMULA)
    (table,) = (t for t in written(tmp_path, "details")["tables"] if t["id"] == "coefficients")
    estimates = [row["Estimate"] for row in table["rows"]]
    assert estimates == pytest.approx([0.7, 2, -1.2], abs=0.3)
    shown = rangecast("show", tmp_path / "out").stdout
    assert all(f"{value:.5g}" in shown for value in estimates)


def test_set_fixes_one_setting_and_searches_another(run, tmp_path):
    settings = ("--set", "classes=LQ", "--set", "multiplier=2..4")
    run("--learner", "maxent", *settings, "--candidates", 3)
    (search,) = written(tmp_path, "summary")["tuning"]
    assert (list(search["parameters"]), len(search["candidates"])) == (["multiplier"], 3)
    assert 2 <= search["parameters"]["multiplier"] <= 4
    assert written(tmp_path, "spec")["learner"]["classes"] == "LQ"


def test_several_learners_are_blended_after_selection(run, tmp_path):
    run("--learner", "glm", "--learner", "naive_bayes", "--blend", "median", "--select", "forward")
    summary = written(tmp_path, "summary")
    assert summary["model"]["label"] == "Ensemble (median)"
    assert {one["name"] for one in summary["predictors"] if not one["dropped"]} == {"bio6", "bio12"}
    shown = rangecast("show", tmp_path / "out").stdout
    assert len(summary["model"]["leaderboard"]) == 3
    assert all(one["label"] in shown for one in summary["model"]["leaderboard"])


def test_a_prior_outlasts_calibration_and_tuning_takes_the_truest(run, tmp_path):
    search = "--set", "prior=.05...1", "--search", "grid", "--candidates", 2
    done = run("--learner", "naive_bayes", "--holdout", "blocks", *search)
    assert "The prior is 0.1," in done.stderr
    sites = pd.read_csv(tmp_path / "out/sites.csv")
    assert sites["prediction"].mean() < sites["presence"].mean() / 2


def steps(base, learner, *assignments):
    changed = base.changed(model_changes(base, None, [learner], list(assignments), None, None))
    return [step.step for step in changed.components[0].recipe]


def test_gbm_names_keep_correlated_predictors_unless_a_recipe_is_given():
    assert "drop_correlated" in steps(Spec(), "brt", "learning_rate=0.01")
    assert "drop_correlated" not in steps(Spec(), "brt", "tree.complexity=5")
    own = Spec(recipe=["drop_correlated"])
    assert steps(own, "brt", "tree.complexity=5") == ["drop_correlated"]


def test_another_learner_does_not_inherit_the_default_recipe_of_a_runs_spec():
    resolved = Spec.model_validate_json(Spec(preset="brt").spelt_out().model_dump_json())
    assert steps(resolved, "glm") == steps(Spec(), "glm") != steps(Spec(), "brt")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--learner glm --preset brt", "either --preset or --learner"),
        ("--set depth=3", "single learner"),
        ("--learner glm,gam --formula bio6", "single learner"),
        ("--learner maxent --set multiplier", "NAME=VALUE"),
        ("--learner maxent --set multiplier=4..2", "lower end first"),
        ("--learner maxent --set multiplyer=2", "no such setting"),
        ("--learner glm --set name=gam", "chosen by --learner"),
        ("--learner glm --blend median", "at least two"),
        ("--formula bio6+rain", "“rain”"),
        ("--search bayes", "tunes nothing"),
        ("--select lasso", "'forward'"),
    ],
)
def test_a_model_that_cannot_be_built_is_refused_in_one_line(run, tmp_path, flags, message):
    (line,) = run(*flags.split(), status=2).stderr.splitlines()
    assert message in line
    assert not list(tmp_path.glob("out/*"))

"""The commands that question a finished run, and scenarios in the same step."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from devtools.small_files import write_csv
from tests.support.commands import rangecast
from tests.support.rasters import read_raster
from tests.support.species import FORMULA, LAYERS, km2_of, place_of, write_layers, write_survey

CELL = 4321
AT = ("--at", ",".join(map(str, place_of(CELL))))
RUN = ("run", "survey.csv", "--layers", "layers", "--zeros", "absence", "--formula", FORMULA)


@pytest.fixture
def out(tmp_path, monkeypatch):
    """A run by relative paths, with a scenario."""
    monkeypatch.chdir(tmp_path)
    write_survey(tmp_path)
    write_layers(tmp_path / "warm", bio6=LAYERS["bio6"] + 0.3, bio12=LAYERS["bio12"] + 0.5)
    rangecast(*RUN, "--scenario", "warm", "--out", "out")
    return tmp_path / "out"


def test_explain_prints_importance_surfaces_and_rows(out):
    printed = rangecast("explain", out).stdout
    assert "Permutation importance" in printed
    assert printed.index("bio6") < printed.index("bio12")
    surface = json.loads(rangecast("explain", out, "--pair", "BIO6,bio_12").stdout)
    first, second = np.meshgrid(surface["first"], surface["second"], indexing="ij")
    true = expit(0.7 + 2 * first - 1.2 * second**2)
    np.testing.assert_allclose(surface["partial_dependence"], true, atol=0.1)
    assert "“rain”" in rangecast("explain", out, "--pair", "bio6,rain", status=2).stderr

    rows = write_csv(out.parent / "rows.csv", bio6=[-1, 1], bio12=[0, 0])
    rangecast("explain", out, "--table", rows, "--out", "explained.csv")
    change = pd.read_csv("explained.csv").diff().iloc[1]
    assert change["shapley bio6"] == pytest.approx(4, abs=0.6)
    assert change["shapley bio12"] == 0


def test_why_gains_an_interval_from_uncertainty_from_any_folder(out, monkeypatch):
    monkeypatch.chdir(out)
    before = json.loads(rangecast("why", out, *AT).stdout)
    assert before["prediction"] == read_raster(out / "suitability.tif").flat[CELL]
    assert "95% of 10 refits" in rangecast("uncertainty", out, "--refits", 10).stdout
    after = json.loads(rangecast("why", out, *AT).stdout)
    assert before["interval"] is None
    assert after["interval"]["low"] == read_raster(out / "uncertainty/lower.tif").flat[CELL]
    rangecast("uncertainty", out, "--refits", 10, "--aggregate", 8)
    merged = json.loads(rangecast("why", out, *AT).stdout)["interval"]
    assert "recentred" in merged["method"]
    assert merged["low"] < before["prediction"] < merged["high"]
    rangecast("uncertainty", out, "--refits", 0)
    assert not (out / "uncertainty/lower.tif").exists()
    for arguments, message in {
        ("why", out, "--at", "here"): "no place",
        ("why", out, "--at", "0,0"): "no prediction",
        ("why", out, "--at", "nan,inf"): "no place",
        ("why", out.parent, *AT): "result",
        ("explain", out.parent): "result",
        ("uncertainty", out, "--refits", 3): "at least 10",
    }.items():
        assert message in rangecast(*arguments, status=2).stderr


def test_shapley_novelty_and_mask(out):
    assert "bio6 decides most" in rangecast("shapley", out).stdout
    effect, surveyed = read_raster(out / "shapley/1_bio6.tif"), np.abs(LAYERS["bio6"]) < 1.7
    assert np.corrcoef(effect[surveyed], LAYERS["bio6"][surveyed])[0, 1] > 0.9999
    rangecast("novelty", out, "--aggregate", 2)
    assert read_raster(out / "novelty/mess.tif").shape == (50, 50)
    for source in (out / "novelty/mess.tif", out / "scenarios/warm/suitability.tif"):
        rangecast("mask", source, "--out", "masked.tif")
        outside = read_raster(source.with_name("applicability.tif")) == 0
        assert outside.any()
        np.testing.assert_array_equal(np.isnan(read_raster("masked.tif")), outside)
    refused = rangecast("mask", out / "range.tif", "--out", out / "suitability.tif", status=2)
    assert "would overwrite" in refused.stderr
    assert "no file" in rangecast("mask", out / "absent.tif", "--out", "m.tif", status=2).stderr


def test_gain_loss_and_stable_add_up_in_the_files(out):
    summary = json.loads((out / "summary.json").read_text())
    now, then = (
        read_raster(out / f"{folder}/range.tif") == 1 for folder in (".", "scenarios/warm")
    )
    (scenario,) = summary["scenarios"]
    gain, loss, stable = (scenario["change"][key]["km2"] for key in ("gain", "loss", "stable"))
    expected = [km2_of(cells) for cells in (then & ~now, now & ~then, now & then)]
    assert min(expected) > 0
    assert [gain, loss, stable] == pytest.approx(expected, rel=1e-4)
    assert gain + stable == pytest.approx(scenario["range"]["km2"])
    assert loss + stable == pytest.approx(summary["range_km2"])


def test_moved_inputs_are_asked_for_and_wrong_ones_refused(out, tmp_path):
    (tmp_path / "layers").rename("moved")
    assert "has moved" in rangecast("why", out, *AT, status=2).stderr
    assert "do not give the map" in rangecast("shapley", out, "--layers", "warm", status=2).stderr
    assert not (out / "shapley").exists()
    (tmp_path / "survey.csv").rename("moved.csv")
    refit = ("uncertainty", out, "--refits", 10, "--layers", "moved")
    assert "--records" in rangecast(*refit, status=2).stderr
    rangecast(*refit, "--records", "moved.csv")


def test_a_rerun_removes_stale_analyses_and_none_of_the_users_files(out):
    rangecast("shapley", out)
    rangecast("novelty", out)
    mine = [out / name for name in ("notes.txt", "shapley/mine.tif", "scenarios/warm/mine.tif")]
    for path in mine:
        path.write_text("mine")
    rangecast(*RUN, "--out", out)
    assert {path for path in out.glob("*/**/*") if path.is_file()} == set(mine[1:])
    assert {path.read_text() for path in mine} == {"mine"}
    assert not (out / "novelty").exists()

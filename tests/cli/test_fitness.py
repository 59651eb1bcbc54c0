import json
import shutil

import numpy as np
import pytest

from tests.support.commands import rangecast
from tests.support.rasters import read_raster
from tests.support.species import write_survey


@pytest.fixture(scope="module")
def made(tmp_path_factory, quick):
    folder = tmp_path_factory.mktemp("fitness")
    records, layers = write_survey(folder)
    flags = ("--layers", layers[0].parent, "--zeros", "absence", "--spec", quick, "--threads", 1)
    return folder / "result", rangecast("run", records, *flags, "--out", folder / "result")


@pytest.fixture
def result(made, tmp_path):
    return shutil.copytree(made[0], tmp_path / "result")


def test_run_and_show_print_the_verdicts_and_fitness_their_reasons(made):
    result, ran = made
    for said in (ran.stdout, rangecast("show", result).stdout):
        assert "Forecasting       Use with caution" in said
    assert "To improve: Validate forward in time" in rangecast("fitness", result).stdout


def test_a_review_stands_beside_the_verdict_of_the_result_that_it_saw(result):
    def judged():
        return json.loads(rangecast("fitness", result, "--json").stdout)

    before = judged()
    rangecast("review", result, "--by", "Ngāio", "--range", "unsuitable", "--comment", "[b]Soil")
    rangecast("review", result, "--by", "Bo", "--sites", "caution")
    after = judged()
    assert after["uses"] == before["uses"]
    assert [(one["reviewer"], one["verdicts"]) for one in after["reviews"]] == [
        ("Ngāio", {"range": "unsuitable"}),
        ("Bo", {"sites": "caution"}),
    ]
    assert "[b]Soil" in rangecast("show", result).stdout

    other = json.loads((result / "summary.json").read_bytes()) | {"threshold": 0.123}
    (result / "summary.json").write_text(json.dumps(other))
    assert judged()["reviews"] == []
    rangecast("review", result, "--by", "Bo", "--sites", "suitable")
    assert len(json.loads((result / "reviews.json").read_bytes())) == 3


def test_a_bad_review_is_refused_and_destroys_nothing(result):
    assert "at least one use" in rangecast("review", result, "--by", "A", status=2).stderr
    assert "caution" in rangecast("review", result, "--by", "A", "--sites", "ok", status=2).stderr
    (result / "reviews.json").write_text("my notes")
    rangecast("review", result, "--by", "A", "--sites", "caution", status=2)
    assert (result / "reviews.json").read_text() == "my notes"


def test_views_are_printed_and_written(result, tmp_path):
    out = tmp_path / "grades.tif"
    assert "Medium" in rangecast("view", result, "--cuts", "0.2,0.7", "--out", out).stdout
    suitability = read_raster(result / "suitability.tif")
    np.testing.assert_array_equal(read_raster(out), 0 + (suitability >= 0.2) + (suitability >= 0.7))
    rangecast("view", result, "protect", "--out", out)
    np.testing.assert_array_equal(read_raster(out), read_raster(result / "range.tif"))
    for bad, said in {
        ("--cuts", "0.7,0.2"): "lower first",
        ("--cuts", "0.7"): "two cut-offs",
        ("--cuts", "0.2,nan"): "no threshold",
        ("zones",): "no view",
        ("--out", result / "range.tif"): "overwrite",
    }.items():
        assert said in rangecast("view", result, *bad, status=2).stderr

import json

from devtools.small_files import write_raster
from tests.support.commands import rangecast
from tests.support.fieldwork import cells_of, filled_in
from tests.support.species import LAYERS, write_survey


def test_two_rounds_of_the_field_loop(tmp_path, quick):
    records, _ = write_survey(tmp_path, 150)
    old, one = tmp_path / "result", ("--threads", 1)
    rangecast(
        "run",
        records,
        "--layers",
        tmp_path / "layers",
        "--zeros",
        "absence",
        "--spec",
        quick,
        "--out",
        old,
        *one,
    )
    summary = (old / "summary.json").read_bytes()
    mask = write_raster(tmp_path / "open land.tif", (LAYERS["slope"] < 0).astype("uint8"))
    rangecast("survey-sites", old, "--goal", "improve", "--access", mask, *one)
    sheet = old / "survey_sites/survey_sites.csv"
    assert (LAYERS["slope"].ravel()[cells_of(filled_in(sheet, sheet, blank=5))] < 0).all()
    assert "has been filled in" in rangecast("survey-sites", old, status=2).stderr
    assert "is kept" in rangecast("survey-results", old, sheet, "--out", old, status=2).stderr

    assert "of 15 visits" in rangecast("survey-results", old, sheet, *one).stdout
    assert (tmp_path / "result-2/survey_results/change.tif").is_file()
    assert (old / "summary.json").read_bytes() == summary

    # The crew finishes the sheet, and only the last five rows are new.
    filled_in(sheet, sheet)
    rangecast("survey-results", tmp_path / "result-2", sheet, "--no-refit", *one)
    assert (tmp_path / "result-2/survey_scores/visits.csv").is_file()
    assert (tmp_path / "result-2/survey_results/change.tif").is_file()
    done = rangecast(
        "survey-results", tmp_path / "result-2", sheet, "--out", tmp_path / "third", *one
    )
    assert "of 5 visits" in done.stdout
    assert json.loads((tmp_path / "third/summary.json").read_text())["records"]["used"] == 170

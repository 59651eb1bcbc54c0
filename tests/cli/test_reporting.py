import json

from rangecast.workflow.reporting import folders
from tests.support.commands import rangecast
from tests.support.reports import Page, odmap_rows
from tests.support.species import write_survey


def test_a_run_writes_its_report_which_takes_answers_and_is_never_stale(
    tmp_path, quick, monkeypatch
):
    records, layers = write_survey(tmp_path, 300)
    out, answers = tmp_path / "result", tmp_path / "answers.json"
    run = ("run", records, "--layers", layers[0], "--spec", quick, "--out", out)
    rangecast(*run)
    headline = json.loads((out / "summary.json").read_text())["headline"]
    assert headline in Page((out / "report.html").read_text())["summary"]

    answers.write_text(json.dumps({"o_authorship_1": "Frogs of the Alps"}))
    rangecast("novelty", out)
    (out / "novelty").rename(tmp_path / "elsewhere")
    said = rangecast("report", out, "--answers", answers, "--analysis", tmp_path / "elsewhere")
    assert "o_authorship_2" in said.stdout
    assert "o_authorship_1" not in said.stdout
    page = Page((out / "report.html").read_text())
    assert "Frogs of the Alps" in page["summary"]
    assert "outside the area of applicability" in page["analysis-1"]
    rows = odmap_rows((out / "odmap.csv").read_text())
    assert rows["Authorship", "Study title"] == "Frogs of the Alps"
    assert "is no result" in rangecast("report", tmp_path, status=2).stderr
    assert "holds no analysis" in rangecast("report", out, "--analysis", out, status=2).stderr

    monkeypatch.setattr(folders, "make_report", lambda *_, **__: 1 / 0)
    assert "The result is saved, but not its report" in rangecast(*run).stderr
    assert (out / "summary.json").exists()
    assert not (out / "report.html").exists()
    assert "Frogs" in (out / "odmap_answers.json").read_text()

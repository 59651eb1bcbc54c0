import json
import multiprocessing
import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devtools.small_files import write_csv, write_raster
from rangecast.errors import InputError
from rangecast.report.drawing import chart_svg
from rangecast.report.odmap import ELEMENTS, QUESTIONS
from rangecast.report.page import MOST_ROWS, tables_of
from rangecast.sdm.listing import Listing
from rangecast.workflow.analyses.products import mark_outdated
from rangecast.workflow.analyses.settings import NoveltyMaps
from rangecast.workflow.charts.summary import held_out_importance_chart
from rangecast.workflow.fitness.reviews import Review
from rangecast.workflow.reporting import pictures
from rangecast.workflow.reporting.folders import dossier_in, report_in
from rangecast.workflow.reporting.methods import methods_text, sentences_of
from rangecast.workflow.reporting.protocol import Answers, protocol_of, read_answers
from rangecast.workflow.reporting.writing import make_report, protocol_for
from tests.support.rasters import read_raster
from tests.support.reports import Page, odmap_rows
from tests.support.species import LAYERS, SURVEYED, km2_of, write_layers, write_survey
from tests.support.specs import QUICK
from tests.workflow.conftest import finished

FORMULA, MARKUP = "=1+1", "<b>x</b>"


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """With a species, a layer and a reviewer whose names must stay text."""
    folder = tmp_path_factory.mktemp("reported")
    records, layers = write_survey(folder, 400)
    pd.read_csv(records).assign(species=FORMULA).to_csv(records, index=False)
    layers = [layers[1], write_raster(folder / f"{FORMULA}<b>x.tif", LAYERS["bio6"])]
    done = finished(folder, records, layers, **QUICK, **SURVEYED)
    done.analyse(NoveltyMaps())
    review = Review(
        reviewer=MARKUP,
        reviewed_at=datetime(2026, 5, 1, tzinfo=UTC),
        verdicts={"sites": "unsuitable"},
        comment="<script>alert(1)</script>",
    )
    answers = {"o_authorship_1": MARKUP, "o_location_1": "@SUM(1)"}
    run = replace(dossier_in(done.result.folder), reviews=[review], answers=answers)
    report = make_report(run)
    return run, report, Page(report.html.decode())


def test_the_figures_are_those_of_the_summary_and_of_the_map(survey):
    run, report, page = survey
    summary = json.loads((run.result.folder / "summary.json").read_text())
    suitable = km2_of(read_raster(run.result.folder / "range.tif") == 1)
    assert summary["range_km2"] == pytest.approx(suitable, rel=1e-3)
    assert f"Suitable {float(f'{suitable:.3g}'):,.0f} km²" in page["summary"]
    assert summary["headline"] in page["summary"]
    scores = summary["performance"]
    for label, name in (("AUC", "auc"), ("TSS", "tss"), ("MCC", "mcc")):
        low, high = scores["intervals"][name]
        assert f"{label} {scores[name]:.3f} {low:.3f} to {high:.3f}" in page["evidence"]
    assert f"The threshold, {summary['threshold']:.3f}," in page["methods"]
    assert "Its formula was ~ " in page["methods"]
    found = summary["records"]["presences"]
    assert f"400 were used: {found} presences and {400 - found} zeros" in page["methods"]
    for use in summary["fitness"]["uses"]:
        assert f"{use['label']} {use['verdict_label']} {use['because']}" in page["summary"]
    assert run.analyses[0].product.headline in page["analysis-1"]
    assert (report.notes, len(page.images("image/png"))) == ([], 3)
    assert len(report.html) < 2_000_000


def test_it_is_one_file_in_which_names_stay_text(survey):
    _, report, page = survey
    assert not {"b", "script", "link", "iframe", "svg"} & {tag for tag, _ in page.tags}
    addresses = [own[key] for _, own in page.tags for key in ("src", "href") if key in own]
    assert all(one.startswith(("data:image/", "#")) for one in addresses)
    assert not re.search(r"url\(|@import", page["head"])
    assert f"{MARKUP} {FORMULA}" in page["summary"]
    assert f"{MARKUP}, 2026-05-01 Choosing sites Not suitable <script>" in page["fitness"]
    assert f"{FORMULA}<b>x" in page.chart_labels
    rows = odmap_rows(report.csv.decode())
    assert rows["Focal Taxon", "Focal Taxon"] == f"'{FORMULA}"
    assert rows["Location", "Location"] == "'@SUM(1)"
    assert rows["Authorship", "Study title"] == MARKUP


def test_only_the_methods_that_were_used_are_cited(survey):
    cited = set(re.findall(r"(\w+)(?: et al\.| & \w+)? \d{4}\. ", survey[2]["citations"]))
    assert cited == {"Allouche", "Elith", "Hirzel", "Meyer", "Roberts", "Zurell"}


def test_odmap_has_its_84_elements_and_lists_those_that_are_open(survey):
    run, report, _ = survey
    assert len(ELEMENTS) == 84
    assert set(QUESTIONS) <= set(ELEMENTS)
    assert report.csv.startswith(b'"section","subsection","element","Value"\r\n')
    rows = odmap_rows(report.csv.decode())
    assert rows["Scale of Analysis", "Spatial extent"] == "10, 20, 40, 50 (xmin, xmax, ymin, ymax)"
    assert rows["Authorship", "Contact "] == ""
    # Whatever is left open has a question for the form, and nothing that the run knows is.
    assert {"o_authorship_2", "d_bio_5"} <= set(report.protocol.open) <= set(QUESTIONS)
    assert not {"o_authorship_1", "a_plausibility_2", "o_scale_4"} & set(report.protocol.open)
    assert not protocol_for(replace(run, answers=dict.fromkeys(QUESTIONS, "Known"))).open
    said = sentences_of(run)
    sections = {one.section for one in protocol_of("explain", said, {}).entries}
    assert sections == {"Overview", "Data", "Model", "Assessment"}
    assert {"d_proj_6", "p_uncertainty_4"} <= set(protocol_of("forecast", said, {}).open)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r"), max_size=30))
def test_answers_come_back_from_the_csv_as_they_were_typed(tmp_path_factory, text):
    answers = Answers(answers={"o_concept_1": text, "d_bio_9": text, "o_scale_1": "-7,3.5,-4,5"})
    said = {"d_bio_9": "No row was left out.", "o_taxon_1": "-x"}
    written = protocol_of("map", said, answers.given).as_csv()
    assert not odmap_rows(written)["Hypotheses", "Hypotheses"].startswith(tuple("=@"))
    path = tmp_path_factory.getbasetemp() / "odmap.csv"
    path.write_bytes(written.encode())
    again, notes = read_answers(path, said)
    assert (again.given, notes) == (answers.given, [])


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((one, "José Müller’s 4 km² – ± 5 °C") for one in ("utf-8-sig", "cp1252", "utf-16")),
        *(("utf-8", one) for one in ("é", "Īlām", "aAł", "Michał", "Жук", "北京", "χ² ≥ 3")),
    ],
)
def test_answers_are_read_however_a_spreadsheet_saved_them(tmp_path, encoding, text):
    given = {"o_concept_1": text}
    (path := tmp_path / "odmap.csv").write_bytes(
        protocol_of("map", {}, given).as_csv().encode(encoding)
    )
    assert read_answers(path, {})[0].given == given


def test_answers_are_read_below_a_title_and_with_semicolons(tmp_path):
    (path := tmp_path / "odmap.csv").write_text(
        "Our protocol\n\nSECTION;Subsection;Element;value\nOverview;Authorship;Study title;Frogs\n"
    )
    assert read_answers(path, {})[0].given == {"o_authorship_1": "Frogs"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"title": "x"}', "“title” is not the id"),
        ('{"o_algorithms_1": "x"}', "takes an answer"),
        ('{"o_scale_1": "=1+1"}', "four numbers"),
        ('{"o_authorship_1": 3}', "o_authorship_1"),
        ("{", "cannot be read"),
        ("name,value\na,b", "lacks the columns"),
        ("section,subsection,element,Value\nData,x,y,z", "no element “y”"),
    ],
)
def test_bad_answers_are_refused(tmp_path, content, cause):
    (path := tmp_path / "answers").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_answers(path, {})


def test_pictures_that_fail_leave_gaps_and_an_edited_csv_is_never_lost(
    survey, tmp_path, monkeypatch
):
    def fail(*_):
        raise RuntimeError("no ink")

    monkeypatch.setattr(pictures, "draw_figure", fail)
    monkeypatch.setattr(pictures, "chart_svg", fail)
    folder = shutil.copytree(survey[0].result.folder, tmp_path / "result")
    report, csv = report_in(folder), folder / "odmap.csv"
    assert "could not be drawn: no ink" in report.notes[0]
    assert "could not be drawn" in Page((folder / "report.html").read_text())["summary"]

    edited = csv.read_text().replace('"Author names",""', '"Author names","The survey team"')
    csv.write_text(edited)
    assert "has been edited" in report_in(folder).notes[0]
    assert csv.read_text() == edited
    report_in(folder, csv)
    assert dossier_in(folder).answers == {"o_authorship_2": "The survey team"}
    assert "edited" not in report_in(folder).notes[0]

    csv.write_text(csv.read_text().replace("400 were used", "4,000 were used"))
    assert "own text stays for “Sample size”" in report_in(folder, csv).notes[0]
    assert "4,000 were" not in (folder / "report.html").read_text()


def test_an_earlier_runs_analysis_is_not_shown(survey, tmp_path):
    folder = shutil.copytree(survey[0].result.folder, tmp_path / "result")
    assert len(dossier_in(folder).analyses) == 1
    mark_outdated(folder / "novelty" / "analysis.json")
    assert dossier_in(folder).analyses == []
    with pytest.raises(InputError, match="of an earlier run"):
        dossier_in(folder, [folder / "novelty"])


def test_a_forked_process_can_draw_after_its_parent(survey):
    chart = held_out_importance_chart(survey[0].summary.predictors)
    drawn = chart_svg(chart, 300)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        again = pool.apply_async(chart_svg, (chart, 300)).get(timeout=120)
    assert again.count("<path") == drawn.count("<path") > 2


@given(st.integers(1, 30), st.integers(1, 60))
def test_a_table_keeps_every_column_however_it_is_split(columns, rows):
    cells = [{f"c{n}": 100 * row + n for n in range(columns)} for row in range(rows)]
    tables = tables_of([Listing(id="t", title="T", caption="", rows=cells)])
    assert ["c0", *(name for one in tables for name in one.headings[1:])] == list(cells[0])
    assert all(len(one.headings) <= 9 and len(one.rows) == min(rows, MOST_ROWS) for one in tables)
    assert (f"of {rows} rows" in tables[0].caption) == (rows > MOST_ROWS)


@pytest.fixture
def table(tmp_path):
    """Sites without coordinates."""
    random = np.random.default_rng(3)
    warmth, rain = random.normal(size=(2, 200))
    birds = random.poisson(np.exp(warmth))
    columns = {"warmth": warmth, "twin": warmth + rain / 100, "rain": rain, "birds": birds}
    return write_csv(tmp_path / "sites.csv", **columns)


def test_the_methods_of_a_tuned_model_without_a_map_say_what_was_chosen(run, table):
    summary, folder = run(
        table,
        records={"response": "birds", "response_type": "presence", "zeros": "absence"},
        learner={"name": "random_forest", "trees": 20, "min_node_size": [2, 40]},
        tuning={"search": "grid", "levels": 3, "select": "best"},
        selection={"method": "vif"},
        threshold={"rule": "sensitivity", "value": 0.8},
        validation={"holdout": "random", "folds": 3},
    )
    report = report_in(folder)
    page, size = Page(report.html.decode()), summary.tuning[0].parameters["min_node_size"]
    (dropped,) = (one.name for one in summary.predictors if one.dropped)
    for true in (
        "a random forest (Breiman 2001)",
        f"compared 3 candidates and chose the one with the best mean MCC: min node size {size} (",
        f"does not use {dropped} (",
        "target sensitivity of 0.8",
    ):
        assert true in page["methods"]
    assert not re.search("km²|cell|background|Roberts|Meyer", page["methods"])
    settings = odmap_rows(report.csv.decode())["Model settings", "Model settings (fitting)"]
    assert re.match(rf"Random forest: trees \(20\), .*min node size \({size}\)", settings)
    assert (report.notes, page.images("image/png")) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["counts", "delta", "classes"])
def test_the_automatic_model_of_amounts_names_its_own_members(run, table, kind):
    sites = pd.read_csv(table)
    sites["birds"] = sites["birds"].clip(upper=2 if kind == "classes" else None)
    sites.to_csv(table, index=False)
    records = {"response": "birds", "response_type": kind}
    summary, folder = run(table, records=records, validation={"holdout": "random", "folds": 2})
    rows = odmap_rows(report_in(folder).csv.decode())
    if kind == "classes":
        rarest = sites["birds"].value_counts().min()
        assert rows["Biodiversity data", "Sample size"].endswith(f"The rarest had {rarest}.")
    named = rows["Algorithms", "Modelling techniques"].split("; ")
    assert named == [one for one in summary.model.members if "quantile" not in one]
    text = methods_text(sentences_of(dossier_in(folder)))["Model"]
    assert ("Wood & Fasiolo" in text, "fixed weights" in text) == (
        kind != "classes",
        kind != "counts",
    )


@pytest.mark.slow
def test_the_automatic_models_stated_weights_are_those_in_its_file(run, tmp_path):
    records, _ = write_survey(tmp_path, 300)
    pd.read_csv(records).query("presence == 1").drop(columns="presence").to_csv(
        records, index=False
    )
    layers = write_layers(tmp_path / "more")[:2]
    quick = {"sampling": {"background": 500}, "validation": QUICK["validation"]}
    _, folder = run(records, layers, **quick)
    own = dossier_in(folder)
    said = sentences_of(own)
    stated = [int(one) / 100 for one in re.findall(r"(\d+)%", said["m_selection_2"])]
    stored = own.result.portable.model.root.combination.weights
    assert stated == pytest.approx(stored, abs=0.005)
    assert said["d_bio_11"].startswith("The background was 500 cells")

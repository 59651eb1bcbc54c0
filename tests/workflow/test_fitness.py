from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devtools.small_files import write_csv, write_raster
from rangecast.sdm.samples.space import Space
from rangecast.sdm.scores.coverage import gap_share, range_overlap
from rangecast.workflow.fitness.evidence import Evidence, evidence_of
from rangecast.workflow.fitness.judging import judge
from rangecast.workflow.fitness.measuring import Measured
from rangecast.workflow.fitness.rules import ALLOWANCES, RULES, rules_table
from rangecast.workflow.fitness.verdicts import VERDICTS
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.results.comparison import read_result
from rangecast.workflow.results.recutting import classify
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.results.views import parse_name, view_of
from tests.support.rasters import read_raster
from tests.support.species import (
    FORMULA,
    LAYERS,
    SIDE,
    SURVEYED,
    TRUTH,
    km2_of,
    records_in,
    write_layers,
    write_survey,
)
from tests.support.specs import QUICK
from tests.workflow.conftest import study_of

DOCS = Path(__file__).parents[2] / "docs"
TRUE_MODEL = QUICK | {"learner": {"name": "glm", "formula": FORMULA}}
EVEN = Measured(300, "a presence", True, 0, 0.05, 0.9, 0.9, False, True)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitness")
    run_study(study_of(*write_survey(folder), **TRUE_MODEL | SURVEYED), folder / "result")
    return *read_result(folder / "result"), folder / "result"


def sightings(folder, count, chance, seed=0):
    chance = chance.ravel() / chance.sum()
    cells = np.random.default_rng(seed).choice(SIDE**2, count, replace=False, p=chance)
    return records_in(folder / "seen.csv", cells), write_layers(folder / "layers")


def values(fitness):
    return {one.rule: one.value for one in fitness.findings}


def test_a_well_surveyed_species_is_suitable_for_choosing_sites(survey):
    summary, _, folder = survey
    verdicts = [one.verdict for one in summary.fitness.uses]
    assert verdicts == ["suitable", "suitable", "suitable", "caution"]
    assert "transfer" in [one.rule for one in summary.fitness.against("forecast")]
    sites = pd.read_csv(folder / "sites.csv")
    assert values(summary.fitness)["records"] == sites["presence"].value_counts().min()


def test_a_noise_species_is_suitable_for_nothing(run, tmp_path):
    summary, _ = run(*sightings(tmp_path, 300, np.ones_like(TRUTH)), **QUICK)
    assert {one.verdict for one in summary.fitness.uses} == {"unsuitable"}
    assert summary.fitness.uses[2].because.startswith("Weak skill")


def test_twelve_records_cannot_choose_sites_however_well_they_score(run, tmp_path):
    summary, _ = run(*sightings(tmp_path, 12, TRUTH**40), learner=TRUE_MODEL["learner"])
    assert summary.performance.auc > 0.85
    first = summary.fitness.against("sites")[0]
    assert (first.rule, first.value, first.allows["sites"]) == ("records", 12, "unsuitable")
    assert "Collect more" in first.remedy


def test_a_survey_of_one_corner_is_called_uneven(run, tmp_path):
    random = np.random.default_rng(0)
    cells = random.choice(np.arange(SIDE**2).reshape(SIDE, SIDE)[:50, :50].ravel(), 600, False)
    found = (random.random(600) < TRUTH.ravel()[cells]).astype(int)
    records = records_in(tmp_path / "corner.csv", cells, presence=found)
    whole = {"area": {"map": {"kind": "layers"}}}
    summary, _ = run(records, write_layers(tmp_path / "layers"), **TRUE_MODEL | SURVEYED | whole)
    # Three quarters were not visited, less a rim that is near a site.
    assert values(summary.fitness)["gaps"] == pytest.approx(0.67, abs=0.08)
    assert summary.fitness.verdict("sites") != "suitable"


def test_amounts_and_classes_are_judged_by_their_own_skill(run, tmp_path):
    random = np.random.default_rng(0)
    a = random.normal(size=400)
    # Presence follows the predictor, but how much is found does not.
    mass = (a + random.normal(0, 0.3, 400) > -1) * random.lognormal(0, 2, 400)
    kind = np.array(["Bog", "Heath", "Wood"])[np.digitize(a + random.normal(0, 0.2, 400), [-1, 0])]
    table = write_csv(tmp_path / "t.csv", a=a, mass=mass, kind=kind)
    spec = {"learner": "glm", "predictors": {"use": ["a"]}, "validation": {"holdout": "random"}}

    amounts = run(table, records={"response": "mass"}, **spec)[0].fitness
    assert values(amounts)["skill"] > 0.9
    assert (amounts.verdict("sites"), amounts.against("sites")[0].rule) == ("unsuitable", "amounts")

    classes = run(table, records={"response": "kind"}, **spec)[0].fitness
    assert values(classes)["records"] == (kind == "Bog").sum()
    assert values(classes)["classes"] > 0.6
    # A table says nothing of place, and what is unknown never counts as good.
    unknown = {rule for rule, value in values(classes).items() if value is None}
    assert unknown >= {"doubtful", "gaps", "apart", "autocorrelation", "extrapolated"}
    assert (classes.verdict("sites"), classes.verdict("range")) == ("caution", "unsuitable")


@pytest.mark.slow
def test_an_integrated_model_of_a_field_alone_is_judged_by_what_it_can_show(run, shared):
    data = shared / "data/tinamou"
    fitness = run(data / "ebird.csv", records={"also": [str(data / "parks.csv")]})[0].fitness
    found = values(fitness)
    assert (found["sources"], found["extrapolated"], found["methods"]) == (0, None, None)
    reasons = {one.rule: one.allows["forecast"] for one in fitness.against("forecast")}
    assert reasons["placeless"] == "unsuitable"
    assert fitness.verdict("forecast") == "unsuitable"


def test_without_a_crs_there_is_no_range_to_estimate(run, tmp_path):
    layers = [write_raster(tmp_path / f"{n}.tif", v, crs=None, cell=7) for n, v in LAYERS.items()]
    random = np.random.default_rng(0)
    rows, columns = np.divmod(random.choice(SIDE**2, 300, False, TRUTH.ravel() / TRUTH.sum()), SIDE)
    records = write_csv(tmp_path / "r.csv", x=13.5 + 7 * columns, y=46.5 - 7 * rows)
    summary, folder = run(records, layers, **QUICK)
    assert summary.fitness.against("range")[0].rule == "area"
    outside = (read_raster(folder / "applicability.tif") == 0).mean()
    assert values(summary.fitness)["extrapolated"] == round(outside, 2)
    view = view_of(summary, read_result(folder)[1].thresholds, "grades")
    assert [one.km2 for one in view.classes] == [None] * 3


def test_clustered_sightings_lose_what_clustering_adds_to_the_score(survey):
    summary, assessment, _ = survey
    scores = {"auc": 0.77, "intervals": {"auc": (0.73, 0.81)}}
    summary = summary.model_copy(
        update={"performance": summary.performance.model_copy(update=scores)}
    )

    def judged(**changes):
        return judge(evidence_of(summary, assessment, replace(EVEN, **changes)))

    assert (values(judged())["skill"], judged().verdict("sites")) == (0.77, "suitable")
    for gaps in (0.6, None):
        found = judged(gaps=gaps)
        assert (values(found)["skill"], values(found)["skill_low"]) == (0.62, 0.58)
        assert found.against("sites")[0].rule == "skill"
    assert values(judged(gaps=0.6, sightings=False))["skill"] == 0.75


@given(st.sampled_from(list(RULES)), st.floats(0, 120), st.floats(0, 1))
def test_better_evidence_never_gives_a_worse_verdict(rule, scale, share):
    def ranks(value):
        return np.array([list(VERDICTS).index(one) for one in RULES[rule].allows(value).values()])

    worse, better = (scale * share, scale)[:: -1 if RULES[rule].good == "low" else 1]
    assert (ranks(better) <= ranks(worse)).all()
    assert (ranks(None) > 0).all()


def test_the_worst_finding_decides():
    found = judge([Evidence("records", 30, ""), Evidence("skill", 0.62, "")])
    assert [one.verdict for one in found.uses] == ["caution", "caution", *["unsuitable"] * 2]
    assert found.uses[2].because == "Weak skill, and 1 other reason"


def test_the_docs_hold_the_rules_and_the_measured_allowances():
    assert rules_table() in (DOCS / "fitness.md").read_text("utf-8")
    measured = (DOCS / "performance.md").read_text("utf-8")
    in_order = {
        "survey": ["apart", "random", "knndm"],
        "sightings": ["neighbours", "random", "knndm", "apart"],
    }
    for design, allowed in ALLOWANCES.items():
        tests = in_order[design]
        rows = measured.split(f"| {design.capitalize()}, a cause missing")[1].splitlines()
        errors = [float(row.split("|")[-4].replace("−", "-")) for row in rows[: len(tests)]]
        assert [allowed[test] for test in tests] == pytest.approx(np.clip(errors, 0, 1), abs=0.006)


@given(st.integers(0, 1000), st.sampled_from([100, 2000]), st.floats(0.3, 1))
def test_the_gap_is_the_part_that_was_not_visited(seed, count, visited):
    random = np.random.default_rng(seed)
    # A strip, so that next to none of the rest is near a record.
    area, records = (random.random((n, 2)) * [1000, 1] for n in (1000, count))
    found = gap_share(Space(records * [visited, 1]), Space(area), np.ones(1000))
    assert found == pytest.approx(1 - visited, abs=0.17)


def test_too_few_points_give_no_gap_and_empty_ranges_no_overlap():
    points = Space(np.random.default_rng(0).random((100, 2)))
    assert gap_share(points[:4], points, np.ones(100)) is None
    assert gap_share(points, points, np.zeros(100)) is None
    assert range_overlap(np.arange(9) < 2, np.arange(9) < 6) == 0.5
    assert range_overlap(np.zeros(9, bool), np.zeros(9, bool)) == 0


def test_a_summary_without_verdicts_still_loads(survey):
    older = survey[0].model_dump_json(exclude={"fitness"})
    assert Summary.model_validate_json(older).fitness is None


@pytest.mark.parametrize(
    ("kind", "asked"),
    [("grades", None), ("grades", "0.2,0.97"), ("protect", None), ("protect", "1")],
)
def test_a_views_areas_are_those_of_its_cells(survey, kind, asked):
    summary, assessment, folder = survey
    view = view_of(summary, assessment.thresholds, kind, asked)
    suitability, inside = (
        read_raster(folder / f"{n}.tif") for n in ("suitability", "applicability")
    )
    held_out = pd.read_csv(folder / "sites.csv").query("presence == 1")["held_out_prediction"]
    edges = np.float32([0, *view.cuts, 2])
    for one, low, high in zip(view.classes, edges, edges[1:], strict=False):
        cells = (suitability >= low) & (suitability < high)
        assert (cells == (classify(suitability, view.cuts) == one.value)).all()
        assert one.km2 == pytest.approx(km2_of(cells), rel=1e-4)
        outside = km2_of(cells & (inside == 0)) / km2_of(cells) if cells.any() else None
        assert one.extrapolated_share == pytest.approx(outside, abs=1e-3)
        found = held_out.dropna().between(low, high, "left").mean()
        assert one.presences == pytest.approx(found, abs=0.02)
    assert view_of(summary, assessment.thresholds, *parse_name(view.name)) == view


def test_by_default_medium_and_high_are_the_range_and_share_its_presences(survey):
    summary, assessment, _ = survey
    _, medium, high = view_of(summary, assessment.thresholds, "grades").classes
    assert medium.km2 + high.km2 == pytest.approx(summary.range_km2)
    assert high.presences == pytest.approx(medium.presences, abs=0.03)

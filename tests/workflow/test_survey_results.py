from itertools import count

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer
from scipy.stats import mannwhitneyu, spearmanr

from devtools.small_files import write_csv
from rangecast.errors import InputError
from rangecast.intake.formats.table_files import read_table
from rangecast.workflow.fieldwork.learning import report_survey
from rangecast.workflow.fieldwork.refitting import refit_spec
from rangecast.workflow.fieldwork.settings import SheetOptions
from rangecast.workflow.fieldwork.sheets import read_survey
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.sites import gather_sites
from rangecast.workflow.results.result import Result
from tests.support.rasters import read_raster
from tests.support.species import (
    SIDE,
    SURVEYED,
    TRUTH,
    km2_of,
    place_of,
    records_in,
    write_layers,
    write_survey,
)
from tests.support.specs import QUICK
from tests.workflow.conftest import finished, study_of

CHANCE, FOLDERS = TRUTH.ravel(), count()
CELLS = np.random.default_rng(5).choice(SIDE**2, 24, replace=False)
FOUND = (np.random.default_rng(6).random(24) < CHANCE[CELLS]).astype(int)
WHOLE = {"area": {"training": {"kind": "layers"}}, "sampling": {"background": 1500}}


def read(run, cells=CELLS, options=None, **columns):
    sheet = records_in(run.result.folder.parent / "sheet.csv", cells, **{"found": FOUND} | columns)
    return read_survey(read_table(sheet), options or SheetOptions(), run.result)


def again(run, survey):
    return prepare_study(run.study.inputs, refit_spec(run.result, survey, SheetOptions()))


def learnt(run, survey, **options):
    options, folder = SheetOptions(**options), run.result.folder.parent / f"new-{next(FOLDERS)}"
    (folder / "report").mkdir(parents=True)
    new = None
    if spec := refit_spec(run.result, survey, options):
        run_study(prepare_study(run.study.inputs, spec), folder)
        new = Result(folder)
    product = report_survey(survey, options, run.result, new, folder / "report")
    return {one.id: one.rows for one in product.tables}, product, new


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surveyed")
    return finished(folder, *write_survey(folder, 150), **QUICK, **SURVEYED)


def sightings_in(folder):
    others = np.setdiff1d(np.arange(SIDE**2), CELLS)
    chance = CHANCE[others] / CHANCE[others].sum()
    cells = np.random.default_rng(1).choice(others, 200, replace=False, p=chance)
    return records_in(folder / "r.csv", cells, species="=Rana", basis="seen", year=2001)


@pytest.fixture(scope="module")
def sighted(tmp_path_factory):
    """With filters that no visit would pass."""
    folder = tmp_path_factory.mktemp("sighted")
    cleaning = {"filters": [{"column": "basis", "one_of": ["seen"]}], "date_to": "2005"}
    layers = write_layers(folder / "layers")
    return finished(folder, sightings_in(folder), layers, **QUICK, **WHOLE, cleaning=cleaning)


def test_a_survey_joins_a_survey_and_the_changes_add_up(surveyed):
    survey = read(
        surveyed, found=[*FOUND[:20], "", " ", "NA", ""], site=["=1+1"] + ["<b>x</b>"] * 23
    )
    tables, product, new = learnt(surveyed, survey)
    before, after = surveyed.result.summary.records, new.summary.records
    assert (after.presences, after.used) == (before.presences + FOUND[:20].sum(), before.used + 20)
    assert "4 rows left blank" in product.notes[0]

    was, is_now = surveyed.map("range") == 1, read_raster(new.folder / "range.tif") == 1
    expected = [km2_of(cells) for cells in (is_now & ~was, was & ~is_now, was & is_now)]
    assert min(expected) > 0
    assert [row["km²"] for row in tables["change"]] == pytest.approx(expected, rel=1e-3)
    assert (
        read_raster(new.folder / "report/change.tif")
        == np.select([was & is_now, was, is_now], [2, 1, 3])
    ).all()

    old, found = surveyed.map("suitability").ravel()[CELLS[:20]], FOUND[:20] == 1
    auc = mannwhitneyu(old[found], old[~found]).statistic / found.sum() / (~found).sum()
    assert {row["Figure"]: row["Value"] for row in tables["test"]}["AUC"].startswith(f"{auc:.2f} (")
    assert pd.read_csv(new.folder / "report/visits.csv")["site"][0] == "'=1+1"


def test_a_survey_neither_wrecks_sightings_nor_vanishes(sighted):
    _, product, new = learnt(sighted, read(sighted, species="'=Rana", date="2027-03-04"))
    assert new.summary.output == "relative suitability"
    assert new.summary.records.presences == 200 + FOUND.sum()
    assert (
        new.summary.records.background_drawn == sighted.result.summary.records.background_drawn + 24
    )
    assert any("uses 24 of 24 survey visits" in note for note in product.notes)
    assert str(new.spec.fieldwork.visits[0].date) == "2027-03-04"
    maps = sighted.map("suitability").ravel(), read_raster(new.folder / "suitability.tif").ravel()
    assert spearmanr(maps[1], CHANCE)[0] > spearmanr(maps[0], CHANCE)[0] - 0.02

    with pytest.raises(InputError, match="every visit"):
        read_survey(read_table(new.folder.parent / "sheet.csv"), SheetOptions(), new)
    other = records_in(new.folder / "other.csv", CELLS, species="Bufo")
    with pytest.raises(InputError, match="visits are of “=Rana”"):
        study_of(
            other, [one.path for one in sighted.study.inputs.layers], fieldwork=new.spec.fieldwork
        )


def test_absences_lower_a_model_of_sightings(sighted):
    before = sighted.map("suitability").ravel()
    best = np.argsort(-before)[:24]
    new = learnt(sighted, read(sighted, best, found=0))[2]
    assert read_raster(new.folder / "suitability.tif").ravel()[best].mean() < before[best].mean()


def test_a_change_that_only_the_threshold_made_is_called_so(surveyed, tmp_path):
    old, raised = surveyed.result, Result(surveyed.result.folder)
    vars(raised)["summary"] = old.summary.model_copy(
        update={"threshold": old.summary.threshold + 0.1}
    )
    product = report_survey(read(surveyed), SheetOptions(), old, raised, tmp_path)
    assert "at the old one, 0 km² would change" in product.headline


def test_a_survey_with_nothing_but_finds_is_still_a_survey(surveyed):
    study = again(surveyed, read(surveyed, found="yes"))
    assert study.sources is None
    assert len(study.records) == 150 + 24


def test_visits_in_degrees_join_records_in_metres(tmp_path):
    records, layers = write_survey(tmp_path, 150)
    rows = pd.read_csv(records)
    x, y = Transformer.from_crs(4326, 32633, always_xy=True).transform(rows["lon"], rows["lat"])
    write_csv(records, x=x, y=y, presence=rows["presence"])
    run = finished(
        tmp_path, records, layers, **QUICK, records={"zeros": "absence", "crs": "EPSG:32633"}
    )
    assert again(run, read(run)).sites[-24:].tolist() == CELLS.tolist()


def test_counts_need_their_effort(tmp_path):
    random = np.random.default_rng(2)
    cells, effort = random.choice(SIDE**2, 200, replace=False), random.integers(1, 4, 200)
    records = records_in(
        tmp_path / "r.csv", cells, count=random.poisson(3 * effort * CHANCE[cells]), effort=effort
    )
    run = finished(tmp_path, records, write_layers(tmp_path / "layers"), **QUICK)
    sample = gather_sites(again(run, read(run, found=FOUND * 7, effort=1.5))).sample
    assert sample.amounts[-24:].tolist() == (FOUND * 7).tolist()
    assert set(sample.efforts[-24:]) == {1.5}
    with pytest.raises(InputError, match="no “effort”"):
        read(run, effort="")
    with pytest.raises(InputError, match="how much"):
        read(run, found="yes", effort=1)


def test_classes_are_named(tmp_path):
    cells, names = np.random.default_rng(2).choice(SIDE**2, 200), np.array(["bog", "fen", "heath"])
    records = records_in(
        tmp_path / "r.csv", cells, kind=names[np.digitize(CHANCE[cells], (0.3, 0.8))]
    )
    run = finished(
        tmp_path, records, write_layers(tmp_path / "layers"), **QUICK, records={"response": "kind"}
    )
    study = again(run, read(run, found=["Heath", "fen"] * 12))
    assert study.records.amounts[-24:].tolist() == [2, 1] * 12
    with pytest.raises(InputError, match="no class named “moor”"):
        read(run, found="moor")


@pytest.mark.slow
def test_visits_can_be_a_source_of_an_integrated_model(tmp_path):
    layers = write_layers(tmp_path / "layers")
    run = finished(
        tmp_path,
        sightings_in(tmp_path),
        layers,
        **WHOLE,
        integration={"integrate": True, "field": False},
    )
    new = learnt(run, read(run))[2]
    sources = (
        pd.read_csv(new.folder / "sites.csv").groupby("source")["presence"].agg(["size", "sum"])
    )
    assert sources.loc["Survey visits"].tolist() == [24, FOUND.sum()]
    assert len(prepare_study(run.study.inputs, new.spec).records) == 224
    _, product, new = learnt(run, read(run, found=0))
    assert new is None
    assert "not refitted" in product.headline


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"found": ""}, "is empty"),
        ({"found": [*FOUND[1:], "maybe"]}, "“maybe” in column “found”, row 25 is neither"),
        ({"found": [*FOUND[1:], "x"]}, "could mean either"),
        ({"species": "Bufo bufo"}, "is about “Bufo bufo”"),
    ],
)
def test_doubtful_sheets_are_refused(sighted, columns, message):
    with pytest.raises(InputError, match=message):
        read(sighted, **columns)


def test_swapped_or_missing_coordinates_are_refused(sighted, tmp_path):
    lon, lat = place_of(CELLS)
    for x, y, message in ((lat, lon, "swapped"), ([None, *lon[1:]], lat, "Row 2 has a result")):
        sheet = read_table(write_csv(tmp_path / "s.csv", lon=x, lat=y, found=FOUND))
        with pytest.raises(InputError, match=message):
            read_survey(sheet, SheetOptions(), sighted.result)

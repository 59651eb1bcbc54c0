"""The automatic model with a file of several species, and with coordinates."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import spearmanr

from devtools.small_files import write_csv, write_raster
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.workflow.fitting.modelling import modelling_of
from rangecast.workflow.models.model_file import load_model
from rangecast.workflow.models.prediction import predict_layers, predict_rows
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.folding import plan_folds
from rangecast.workflow.preparing.sites import gather_sites
from tests.support.rasters import read_raster, sample_raster
from tests.support.species import SIDE, records_in, smooth
from tests.support.specs import QUICK
from tests.workflow.conftest import study_of

HEAT, ROADS = smooth(0), smooth(1)
TRUTH = expit(2 * HEAT - 1)
OWN = {"records": {"species": "Rana alba"}, "area": {"training": {"kind": "layers"}}}
FIVE = ["Rana alba", "Rana nigra", "Ranax b", "Rana rubra", "Rana parva"]


def survey(folder, names=("Rana alba", "Bufo niger", "Hyla rubra", "Hyla parva"), **columns):
    """People looked near roads. The species follows heat, and the others live anywhere."""
    random, effort = np.random.default_rng(0), np.exp(1.5 * ROADS.ravel().astype(float))
    visited = random.choice(SIDE**2, 900, replace=False, p=effort / effort.sum())
    chances = TRUTH.ravel()[visited] / 2, *[0.5] * (len(names) - 1)
    found = [visited[random.random(900) < chance] for chance in chances]
    counts = list(map(len, found))
    columns = {name: np.repeat(v, counts) for name, v in (columns | {"species": names}).items()}
    layers = [write_raster(folder / f"{n}.tif", v) for n, v in (("heat", HEAT), ("roads", ROADS))]
    return records_in(folder / "survey.csv", np.concatenate(found), **columns), layers


def modelling(inputs, **spec):
    study = study_of(*inputs, **OWN | spec)
    sites = gather_sites(study)
    plan = plan_folds(study, sites)
    return modelling_of(study, sites, plan, 1), sites, plan


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frogs")
    inputs = survey(folder, group=["frog"] * 4)
    study = study_of(*inputs, **OWN, validation=QUICK["validation"])
    return run_study(study, folder / "out"), folder / "out", inputs


def test_other_species_correct_for_where_people_looked(run, result):
    summary, out, inputs = result
    alone = run(*inputs, **OWN, validation=QUICK["validation"], auto={"other_species": "none"})
    helped, biased = (
        spearmanr(read_raster(folder / "suitability.tif").ravel(), TRUTH.ravel())[0]
        for folder in (out, alone[1])
    )
    assert helped > biased + 0.15
    assert (summary.model.other_species, alone[0].model.other_species) == (3, 0)


@pytest.mark.parametrize(
    ("columns", "spec", "used", "said"),
    [
        ({"group": ["frog", "frog", "toad", "FROG"]}, {}, 2, "“group” is “frog”"),
        ({"names": FIVE, "class": ["Amphibia", "Aves", *["Amphibia"] * 3]}, {}, 3, "“Amphibia”"),
        ({"names": FIVE, "class": ["Insecta"] * 5, "order": list("aaaba")}, {}, 3, "is “a”"),
        ({"names": FIVE}, {}, 3, "genus Rana"),
        ({"names": FIVE[:4]}, {}, 0, "mostly of one or two species"),
        ({}, {}, 0, "nothing says that they share"),
        ({}, {"auto": {"other_species": "all"}}, 3, "all those in the file"),
        ({"group": ["a"] * 4}, {"sampling": {"method": "target_group"}}, 0, "another way"),
    ],
)
def test_only_species_that_share_the_survey_are_used(tmp_path, columns, spec, used, said):
    built = modelling(survey(tmp_path, **columns), **spec)[0]
    assert (built.sample.group.species.shape[1] if built.sample.group else 0) == used
    assert said in " ".join(built.reasons)


def test_a_group_column_that_names_places_does_not_choose_the_other_species(tmp_path):
    records, layers = survey(tmp_path, names=FIVE)
    rows = pd.read_csv(records)
    rows["group"] = np.where(rows["lat"] > rows["lat"].median(), "north", "south")
    rows.to_csv(records, index=False)
    assert "genus Rana" in " ".join(modelling((records, layers))[0].reasons)


def test_a_few_records_of_further_relatives_do_not_make_a_survey(tmp_path):
    records, layers = survey(tmp_path, names=FIVE)
    rows = pd.read_csv(records)
    kept = rows["species"].isin(FIVE[:2]) | (rows.groupby("species").cumcount() < 5)
    rows[kept].to_csv(records, index=False)
    assert modelling((records, layers))[0].sample.group is None


def test_asking_for_other_species_where_there_are_none_is_answered(tmp_path):
    built = modelling(survey(tmp_path, names=FIVE[:1]), auto={"other_species": "all"})[0]
    assert "no rows of any" in " ".join(built.reasons)


@pytest.mark.parametrize("buffer_km", [None, 30])
def test_held_out_blocks_are_removed_for_the_other_species_too(result, buffer_km):
    built, sites, plan = modelling(result[2], validation={"buffer_km": buffer_km})
    sample, (left, bottom) = built.sample, sites.frame.origin

    def blocks(rows):
        east, north = (1000 * values.astype(float) for values in rows.place.values())
        return set(plan.blocks.at(east + left, north + bottom))

    for split in plan.tests:
        training, held_out = sample.split(split.training, split.test)
        assert blocks(held_out) & blocks(sample.among_group())
        assert not blocks(held_out) & blocks(training.among_group())
        assert training.group.space.nearest(sites.space[split.test])[0].min() > (buffer_km or 0)
        inner = training.split(split.folds[0].training(len(training)), split.folds[0].test)
        assert not blocks(inner[1]) & blocks(inner[0].against_group())


def test_the_present_is_predicted_with_coordinates_and_anything_else_without(result, tmp_path):
    summary, out, (_, layers) = result
    portable, free = load_model(out), summary.model.coordinate_free
    assert free.threshold != summary.threshold
    assert free.scores["auc"] != summary.performance.auc

    same = predict_layers(portable, open_layers(layers), tmp_path / "now.tif")
    assert same.threshold == summary.threshold
    mapped = read_raster(out / "suitability.tif")
    np.testing.assert_array_equal(read_raster(tmp_path / "now.tif"), mapped)
    warmer = [write_raster(tmp_path / "heat.tif", HEAT + 0.1), layers[1]]
    later = predict_layers(portable, open_layers(warmer), tmp_path / "later.tif")
    assert later.threshold == free.threshold
    assert "conditions have changed" in later.notes[0]

    sites = pd.read_csv(out / "sites.csv")[:3000]
    x, y = sites["x"] + 0.02, sites["y"] - 0.03
    values = {path.stem: sample_raster(path, x, y).astype(float) for path in layers}

    def rows(**columns):
        return predict_rows(portable, read_table(write_csv(tmp_path / "t.csv", **values | columns)))

    np.testing.assert_array_equal(
        rows(lon=x, lat=y)[0], sample_raster(out / "suitability.tif", x, y)
    )
    for changed in (
        {},
        {"lon": x + 40, "lat": y},
        {"lon": x, "lat": y, "heat": values["heat"] + 1},
    ):
        assert rows(**changed)[1].threshold == free.threshold


def test_a_forecast_uses_no_coordinates(result):
    built = modelling(result[2], question={"objective": "forecast"})[0]
    assert not any(one.placed for one in built.procedure.plan.components())

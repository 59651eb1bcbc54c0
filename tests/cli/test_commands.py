"""The commands that inspect, run and predict."""

import json
import os
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from devtools.deployment import RANGECAST
from devtools.small_files import write_csv, write_raster
from tests.support.commands import rangecast
from tests.support.rasters import read_raster, sample_raster

pytestmark = pytest.mark.xdist_group("commands")


@pytest.fixture(scope="module")
def result(example, quick, tmp_path_factory):
    out = tmp_path_factory.mktemp("result")
    rangecast("run", example[0], "--layers", example[1][0].parent, "--spec", quick, "--out", out)
    return out


def test_a_shell_gets_the_exit_status_even_where_km2_cannot_be_shown(tmp_path):
    for arguments, status in ((["learners"], 0), (["show", tmp_path], 2)):
        plain = os.environ | {"PYTHONIOENCODING": "ascii"}
        done = subprocess.run([*RANGECAST, *arguments], capture_output=True, env=plain)
        assert (done.returncode, b"Traceback" in done.stderr) == (status, False)


def test_bradypus(shared, tmp_path):
    folder = shared / "data/bradypus"
    done = rangecast(
        "run",
        folder / "occurrences.csv",
        "--layers",
        folder / "layers",
        "--preset",
        "brt",
        "--out",
        tmp_path,
    )
    summary, spec = (
        json.loads((tmp_path / f"{name}.json").read_text()) for name in ("summary", "spec")
    )
    assert (summary["records"]["read"], summary["records"]["used"]) == (116, 94)
    assert (spec["validation"]["holdout"], spec["predictors"]["categorical"]) == (
        "nested",
        ["biome"],
    )
    assert len(summary["validation"]["folds"]) == 10
    assert summary["headline"] in done.stdout


def test_australia_with_a_stated_crs(shared, quick, tmp_path):
    folder = shared / "data/australia"
    options = ("--crs", "EPSG:7845", "--zeros", "absence", "--holdout", "random", "--spec", quick)
    rangecast(
        "run", folder / "species.csv", "--layers", folder / "layers", *options, "--out", tmp_path
    )
    summary = json.loads((tmp_path / "summary.json").read_text())
    metric = json.loads((tmp_path / "spec.json").read_text())["tuning"]["metric"]
    assert (summary["output"], metric) == ("probability of presence", "mcc")
    assert summary["validation"]["holdout"] == "random"


@pytest.mark.parametrize("zeros", [(), ("--zeros", "absence")])
def test_anguilla_predicts_its_independent_survey(shared, tmp_path, zeros):
    folder = shared / "data/anguilla"
    options = ("--response", "Angaus", "--holdout", "random", *zeros)
    done = rangecast("run", folder / "train.csv", *options, "--out", tmp_path)
    assert "folds are random" in done.stderr
    rangecast(
        "predict",
        tmp_path / "model.zip",
        "--table",
        folder / "test.csv",
        "--out",
        tmp_path / "p.csv",
    )
    table = pd.read_csv(tmp_path / "p.csv")
    pd.testing.assert_frame_equal(
        table.drop(columns="prediction"), pd.read_csv(folder / "test.csv")
    )
    assert roc_auc_score(table["Angaus_obs"], table["prediction"]) >= 0.84
    if zeros:
        done = rangecast(
            "evaluate", tmp_path, folder / "test.csv", "--response", "Angaus_obs", *zeros
        )
        known = roc_auc_score(table["Angaus_obs"], table["prediction"])
        assert json.loads(done.stdout)["scores"][0]["test"] == pytest.approx(known, abs=1e-4)


def test_simulate_run_compare_and_cut_anew(example, quick, tmp_path):
    layers = example[1][0].parent
    done = rangecast(
        "simulate", "--layers", layers, "--response", "rainfall:rising", "--out", tmp_path
    )
    command, first, second = done.stdout.split()[1:], tmp_path / "result", tmp_path / "second"
    assert "Its true AUC is" in rangecast(*command, "--spec", quick).stdout
    other = ("--spec", quick, "--predictors", "soil_ph", "--folds-of", first, "--out", second)
    rangecast(*command[:-2], *other, "--threshold", "fixed:0.25")
    _, compared = json.loads(rangecast("compare", first, second, "--json").stdout)
    assert compared["scores"]["auc"]["difference"] < 0
    cut = json.loads(rangecast("threshold", second, "0.25", "--out", tmp_path / "cut.tif").stdout)
    assert cut["range_km2"] == pytest.approx(compared["range_km2"])
    assert (read_raster(tmp_path / "cut.tif") == read_raster(second / "range.tif")).all()


def test_layers_bind_by_name_in_any_order_and_spelling(example, result, tmp_path):
    arguments = []
    for path in reversed(example[1]):
        (copy := tmp_path / path.name.upper().replace("_", " ")).write_bytes(path.read_bytes())
        arguments += ["--layers", copy]
    done = rangecast("predict", result / "model.zip", *arguments, "--out", tmp_path / "again.tif")
    assert "“SOIL PH” as “soil_ph”" in done.stderr
    np.testing.assert_array_equal(
        read_raster(tmp_path / "again.tif"), read_raster(result / "suitability.tif")
    )
    lacking = rangecast("predict", result, *arguments[2:], "--out", tmp_path / "no.tif", status=2)
    assert "no layer named “land_cover”" in lacking.stderr


def test_one_layers_flag_takes_several_paths_in_predict(example, result, tmp_path):
    rangecast("predict", result, "--layers", *example[1], "--out", tmp_path / "again.tif")
    np.testing.assert_array_equal(
        read_raster(tmp_path / "again.tif"), read_raster(result / "suitability.tif")
    )


@pytest.mark.parametrize(
    ("factor", "offset", "message"),
    [
        (10, 0, "multiplied by 10"),
        (0.1, 0, "divided by 10"),
        (1, 273.15, "in kelvin"),
        (1, 1.2, None),
    ],
)
def test_other_units_stop_a_prediction_and_a_real_shift_does_not(
    example, result, tmp_path, factor, offset, message
):
    for path in example[1]:
        values = (
            read_raster(path) * factor + offset if path.stem == "soil_ph" else read_raster(path)
        )
        write_raster(tmp_path / "new" / path.name, values)
    arguments = ("predict", result, "--layers", tmp_path / "new", "--out", tmp_path / "p.tif")
    done = rangecast(*arguments, status=2 if message else 0)
    assert "“soil_ph”" in done.stderr
    assert (message or "extrapolations") in done.stderr
    assert (tmp_path / "p.tif").exists() == (message is None)


def test_the_map_equals_the_table_prediction(example, result, tmp_path):
    records = pd.read_csv(example[0])
    places = records["longitude"], records["latitude"]
    table = write_csv(tmp_path / "t.csv", **{p.stem: sample_raster(p, *places) for p in example[1]})
    rangecast("predict", result / "model.zip", "--table", table, "--out", tmp_path / "p.csv")
    predicted = pd.read_csv(tmp_path / "p.csv")["prediction"].astype("float32")
    np.testing.assert_array_equal(predicted, sample_raster(result / "suitability.tif", *places))


def test_each_species_gets_a_folder_and_one_failure_stops_nothing(example, quick, tmp_path):
    records = pd.read_csv(example[0])
    records["species"] = ["../Rana ibérica"] * 250 + ["Rana iberica?"] * 248 + ["Rara avis"] * 2
    records.to_csv(tmp_path / "all.csv", index=False)
    options = ("--layers", example[1][0], "--spec", quick, "--out", tmp_path / "out")
    assert "Skipped “Rara avis”" in rangecast("run", tmp_path / "all.csv", *options).stderr
    assert sorted(path.name for path in (tmp_path / "out").glob("*/")) == [
        "rana-iberica",
        "rana-iberica-2",
    ]


def test_inspect(example):
    records = json.loads(rangecast("inspect", example[0]).stdout)
    assert [records[key] for key in ("kind", "crs", "rows", "located")] == [
        "records",
        "EPSG:4326",
        500,
        500,
    ]
    layers = json.loads(rangecast("inspect", example[1][0].parent).stdout)
    assert layers["bounds"] == pytest.approx([43, -25.8, 50.8, -11.7])
    assert [one["name"] for one in layers["layers"] if one["kind"] == "categorical"] == [
        "land_cover"
    ]


def test_bad_input_exits_2_with_one_message_and_harms_nothing(example, result, tmp_path):
    records, layers = example
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("model.json", '{"format": 99}')
    before = {path: path.read_bytes() for path in (*result.iterdir(), records)}
    for arguments, message in {
        ("run", records, "--layers", records, "--out", result): "not on a regular grid",
        ("run", records, "--out", result): "--layers",
        ("run", records, "--layers", *layers, "--out", result): "--layers before each",
        ("predict", result, "--table", records, records, "--out", tmp_path / "p"): "one file",
        ("run", records, "--layers", layers[0], "--holdout", "some", "--out", result): "'nested'",
        ("run", tmp_path / "absent.csv", "--out", result): "no file",
        ("predict", records, "--table", records, "--out", tmp_path / "p"): "not a Rangecast model",
        ("predict", tmp_path / "other.zip", "--table", records, "--out", tmp_path / "p"): "newer",
        ("predict", result, "--table", records, "--out", records): "would overwrite",
    }.items():
        (line,) = rangecast(*arguments, status=2).stderr.splitlines()
        assert message in line
    assert {path: path.read_bytes() for path in (*result.iterdir(), records)} == before


def test_from_a_name_to_a_dry_run(services, shared, tmp_path, monkeypatch):
    for name, value in (services.settings | {"data_dir": tmp_path / "data"}).items():
        monkeypatch.setenv(f"RANGECAST_{name.upper()}", str(value))
    records, layers, out = tmp_path / "brittlebush.zip", tmp_path / "layers", tmp_path / "out"
    rangecast("fetch", "records", "Encelia californica", "--out", records)
    choice = ("--resolution", "10m", "--variables", "bio5,bio6,bio7")
    assert (
        "Non-commercial"
        in rangecast("fetch", "layers", "--for", records, *choice, "--out", layers).stderr
    )
    rangecast(
        "derive",
        "formula",
        "--formula",
        "bio5 - bio6",
        "--layers",
        layers,
        "--out",
        layers / "span.tif",
    )
    np.testing.assert_allclose(
        read_raster(layers / "span.tif"), read_raster(layers / "bio7.tif"), atol=1e-4
    )
    assert json.loads(rangecast("explore", layers).stdout)["pearson"][2][3] == pytest.approx(1)

    flags = ("--filter", "decimalLatitude>=33", "--drop", "far", "--thin-km", 20, "--area", "USA")
    rangecast("run", records, "--layers", layers, *flags, "--dry-run", "--out", out)
    used, excluded = pd.read_csv(out / "sample.csv").dropna(), pd.read_csv(out / "excluded.csv")
    assert sorted([*used.row, *excluded.row]) == list(range(2, len(services.encelia) + 2))
    assert used.latitude.min() >= 33 > excluded.decimalLatitude.min()


def test_a_new_run_keeps_survey_sites_out_of_its_report(example, quick, tmp_path):
    run = ("run", example[0], "--layers", example[1][0], "--spec", quick, "--out", tmp_path)
    rangecast(*run)
    rangecast("survey-sites", tmp_path)
    rangecast("polygons", tmp_path)
    rangecast("report", tmp_path)
    headline = json.loads((tmp_path / "survey_sites/analysis.json").read_bytes())["headline"]
    assert headline[:30] in (tmp_path / "report.html").read_text("utf-8")
    rangecast(*run, "--seed", 2)
    assert headline[:30] not in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "survey_sites/survey_sites.csv").exists()
    assert not (tmp_path / "polygons").exists()

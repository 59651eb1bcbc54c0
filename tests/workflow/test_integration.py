"""Several sources of records in one run."""

import json

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

from devtools.integrated_world import EFFECTS
from devtools.small_files import write_csv
from rangecast.cli.main import app
from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.sdm.fitting.evaluation import evaluate
from rangecast.sdm.folds.judging import judged_on
from rangecast.sdm.integrated.learning import Integrand
from rangecast.workflow.analyses.running import analyse
from rangecast.workflow.analyses.settings import Uncertainty
from rangecast.workflow.analyses.why import why_at
from rangecast.workflow.fitting.modelling import modelling_of
from rangecast.workflow.models.prediction import predict_layers, predict_rows
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.folding import plan_folds
from rangecast.workflow.preparing.sites import gather_sites
from rangecast.workflow.projection.running import project
from rangecast.workflow.projection.scenarios import Scenario
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.results.result import Result
from tests.support.rasters import read_raster, sample_raster
from tests.support.sources import BRISK, CRS, SOUTH, WEST, as_map, write_world
from tests.workflow.conftest import study_of


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("world"))


def study(world, names=("sightings", "survey", "counts"), layers=True, **settings):
    first, *others = (world[1][name] for name in names)
    records = {"crs": CRS, "also": list(map(str, others))} | settings.pop("records", {})
    return study_of(first, world[2] * layers, records=records, **BRISK | settings)


@pytest.fixture(scope="module")
def result(world, tmp_path_factory):
    # The simulated sightings are a true point process, so none is a repeat.
    sampling = {"method": "bias", "bias_layer": "access", "thin": "none"}
    cleaning = {"checks": {"duplicate": "keep"}}
    out = tmp_path_factory.mktemp("result")
    run_study(study(world, sampling=sampling, cleaning=cleaning), out)
    return Result(out)


def test_effects_and_map_are_recovered_better_than_by_pooling(world, result):
    tables = json.loads((result.folder / "details.json").read_text())["tables"]
    terms = {row["Term"]: row for table in tables for row in table["rows"]}
    for name, truth in (EFFECTS | {"access (bias of sightings)": 1}).items():
        assert terms[name]["Mean"] == pytest.approx(truth, abs=0.25)
    assert terms["Field range (km)"]["2.5%"] < 30 < terms["Field range (km)"]["97.5%"]
    linear = np.log(-np.log1p(-read_raster(result.folder / "suitability.tif").clip(max=0.9999)))
    assert np.corrcoef(linear.ravel(), as_map(world[0].truth).ravel())[0, 1] > 0.85

    models = {one.label: one for one in result.summary.integration.models}
    assert [one.role for one in models.values()].count("without") == 3
    assert models["Integrated"].sources["survey"]["auc"].mean > (
        models["Pooled"].sources["survey"]["auc"].mean
    )
    assert "rmse" in models["Integrated"].composite
    assert "rmse" not in models["Without counts"].composite


def test_only_surveyed_sites_score_and_cut_the_model(result):
    summary, sites = result.summary, pd.read_csv(result.folder / "sites.csv")
    assert set(sites.source[sites.held_out_prediction.notna()]) == {"survey", "counts"}
    assert summary.output == "probability of presence"
    accounts = summary.integration.sources
    assert [one.settings.exposure_column for one in accounts] == ["none", "area", "effort"]
    assert [sum(one.by_fold) for one in accounts] == [one.used for one in accounts]
    assert sum(one.read for one in accounts) == summary.records.read


def test_no_fit_sees_the_rows_that_test_it(world, monkeypatch):
    prepared, seen, fit = study(world, ("sightings", "survey")), [], Integrand.fit
    sites = gather_sites(prepared)
    plan = plan_folds(prepared, sites)
    modelling = modelling_of(prepared, sites, plan, 1)
    monkeypatch.setattr(Integrand, "fit", lambda own, rows: seen.append(rows.ids) or fit(own, rows))
    judged = judged_on(plan, modelling.sample.judged)
    judged.tests[1:] = []
    evaluate(modelling.sample, judged, modelling.procedure)
    # The model and its twin, each on two inner folds and then on all the training rows.
    assert not np.isin(np.concatenate(seen[:6]), plan.tests[0].test).any()


def test_intervals_surround_their_means(result):
    for stem, mean in (("suitability", "_mean"), ("scale_free", "_mean"), ("expected", "")):
        low, middle, high = (
            read_raster(result.folder / f"{stem}{end}.tif") for end in ("_low", mean, "_high")
        )
        assert ((low <= middle + 1e-2) & (middle <= high + 1e-6) & (low >= 0)).all()


def test_the_model_file_needs_no_bias_layer_and_serves_every_analysis(world, result, tmp_path):
    layers, mapped = open_layers(world[2]), read_raster(result.folder / "suitability.tif")
    predict_layers(result.portable, open_layers(world[2][:2]), tmp_path / "again.tif")
    np.testing.assert_array_equal(read_raster(tmp_path / "again.tif"), mapped)

    stack = result.present(layers)
    place = Transformer.from_crs(CRS, 4326, always_xy=True).transform(WEST + 41e3, SOUTH + 39e3)
    assert why_at(result, stack, *place, None).prediction == pytest.approx(mapped[30, 20], rel=1e-3)

    same = [Scenario("same", open_layers(world[2][:2]))]
    project(result.portable, stack, same, Projection(), tmp_path / "p")
    free = read_raster(tmp_path / "p/same/suitability.tif")
    field = read_raster(result.folder / "field.tif")
    np.testing.assert_allclose(1 - (1 - free.astype(float)) ** np.exp(field), mapped, atol=1e-3)

    def again():
        return study_of(world[1]["sightings"], world[2], **result.spec.model_dump(mode="json"))

    (folder := tmp_path / "u").mkdir()
    analyse(Uncertainty(refits=10), result, stack, again, folder)
    low, high = (read_raster(folder / f"{name}.tif") for name in ("lower", "upper"))
    assert ((low <= mapped) & (mapped <= high)).mean() > 0.6


def test_without_layers_the_field_alone_draws_a_map(world, tmp_path):
    summary = run_study(study(world, ("survey", "counts"), layers=False), tmp_path)
    assert 0 < summary.range_km2 < summary.map.mapped_km2
    assert summary.extrapolated_share is None
    cells = world[0].cells.astype(float)
    x, y = WEST + 1000 * cells[:, -2], SOUTH + 1000 * cells[:, -1]
    places = Transformer.from_crs(CRS, 4326, always_xy=True).transform(x, y)
    mapped = sample_raster(tmp_path / "suitability.tif", *places)
    assert np.corrcoef(mapped, world[0].truth)[0, 1] > 0.5
    table = read_table(write_csv(tmp_path / "new.csv", x=x, y=y))
    result = Result(tmp_path)
    np.testing.assert_allclose(predict_rows(result.portable, table)[0], mapped, atol=0.02)
    why = why_at(result, result.present([]), places[0][900], places[1][900], None)
    assert why.prediction == pytest.approx(mapped[900], rel=1e-3)


def test_sightings_alone_give_relative_suitability(world, tmp_path):
    asked = {"integrate": True, "field": False, "effects": "smooth"}
    summary = run_study(study(world, ("sightings",), integration=asked), tmp_path)
    assert summary.output == "relative suitability"
    assert [one.title for one in summary.integration.maps] == [
        f"Relative suitability, {end}" for end in ("2.5%", "mean", "97.5%")
    ]


def command(folder, files, out, resolution):
    spec = BRISK | {"integration": {"resolution_km": resolution}}
    (out / "asked.json").write_text(json.dumps(spec))
    flags = ["--layers", folder / "covariates.tif", "--spec", out / "asked.json", "--out", out]
    words = ["run", *(folder / name for name in files), *flags, "--threads", 1]
    app(list(map(str, words)), standalone_mode=False)
    summary = Result(out).summary
    return summary, [(one.settings.kind, one.read, one.used) for one in summary.integration.sources]


def test_tinamou(shared, tmp_path):
    files = "ebird.csv", "gbif.csv", "parks.csv"
    summary, sources = command(shared / "data/tinamou", files, tmp_path, 200)
    assert [one[:2] for one in sources] == [
        ("presence_only", 315),
        ("presence_only", 63),
        ("presence_absence", 26),
    ]
    assert sources[0][2] <= 104
    assert "No survey has enough" in summary.integration.judged_by
    assert (tmp_path / "bias.tif").exists()


def test_setophaga(shared, tmp_path, capsys):
    summary, sources = command(shared / "data/setophaga", ("bba.csv", "bbs.csv"), tmp_path, 25)
    assert [one[:2] for one in sources] == [("presence_absence", 5165), ("counts", 45)]
    assert summary.performance.auc > 0.8
    said = " ".join(summary.warnings)
    assert all(text in said for text in ("(1,283)", "zero-truncated", "predicted worse"))
    app(["show", str(tmp_path)], standalone_mode=False)
    assert "Integrated, alone and pooled" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learner": "glm"}, r"cannot use a learner"),
        ({"sampling": {"method": "target_group"}}, "--target-group"),
        ({"validation": {"null_models": 19}}, "--null-models"),
        ({"records": {"zeros": "background"}}, "--zeros"),
        ({"integration": {"integrate": False}}, "Pooling them would confuse"),
        ({"integration": {"sources": [{}] * 4}}, "describes 4 sources"),
        ({"integration": {"sources": [{"kind": "counts"}]}}, "no response column"),
        ({"integration": {"sources": [{}, {"bias_field": True}]}}, "bias terms are for sightings"),
        ({"integration": {"sources": [{"bias_layers": ["roads"]}]}}, "roads"),
        ({"integration": {"field": False}, "layers": False}, "nothing to learn from"),
        ({"names": ("survey",)}, "not integrated, so .*resolution"),
    ],
)
def test_what_cannot_be_honoured_is_refused(world, settings, message):
    with pytest.raises(InputError, match=message):
        study(world, **settings)

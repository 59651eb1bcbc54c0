from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import rasterio
from pyproj import Geod

from devtools.small_files import write_csv
from rangecast.cli.options import without_records
from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.workflow.layers.simulation import Simulation, simulate
from rangecast.workflow.models.independent_scores import score_independently
from rangecast.workflow.models.model_file import load_model
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.results.comparison import Entrant, compare, read_result
from rangecast.workflow.results.recutting import at_threshold
from rangecast.workflow.spec import Spec
from tests.support.rasters import sample_raster
from tests.support.specs import QUICK

SMALL = {"learner": "glm"}
THREE = {"folds": 3, "test_folds": 3}


def test_the_km2_at_any_threshold_is_the_geodesic_area_of_those_cells(run, example):
    _, out = run(*example, **QUICK)
    with rasterio.open(out / "suitability.tif") as file:
        values, step, top = file.read(1), file.transform.a, file.transform.f
    edges = top - step * np.arange(len(values) + 1)
    row_m2 = np.abs(
        [
            Geod(ellps="WGS84").polygon_area_perimeter([0, step, step, 0], [a, a, b, b])[0]
            for a, b in pairwise(edges)
        ]
    )
    table = read_result(out)[1].thresholds
    for cut in ("0", "0.137", "0.5"):
        known = (values >= np.float32(cut)).sum(axis=1) @ row_m2 / 1e6
        assert at_threshold(table, cut).range_km2 == pytest.approx(known, rel=1e-4)


def survey(tmp_path, *, signal=2.0, hidden=0.0):
    """Sites whose presence follows `depth`, and a wave from west to east that no column holds."""
    random = np.random.default_rng(3)
    lon, lat, depth = *random.uniform(0, 5, (2, 500)), random.normal(size=500)
    found = signal * depth + hidden * np.sin(2 * lon) + random.logistic(size=500) > 0
    return write_csv(
        tmp_path / f"{signal} {hidden}.csv",
        lon=lon + 10,
        lat=lat + 45,
        presence=found.astype(int),
        depth=depth,
        year=random.integers(2001, 2013, 500),
        river=np.char.add("River ", (lon // 0.5).astype(int).astype(str)),
    )


def judged(run, table, **validation):
    reading = {"records": {"zeros": "absence"}, "predictors": {"use": ["depth"]}}
    return run(table, **reading, **SMALL, validation=THREE | validation)[1]


def test_a_missing_spatial_predictor_shows_in_the_residuals(run, tmp_path):
    whole, lacking = (
        read_result(judged(run, survey(tmp_path, hidden=hidden)))[1].residuals for hidden in (0, 4)
    )
    assert lacking.lags[2].moran_i > 0.3 > 0.1 > abs(whole.lags[2].moran_i)
    assert whole.remark != lacking.remark


def test_null_models_tell_signal_from_noise(run, tmp_path):
    real, noise = (
        read_result(judged(run, survey(tmp_path, signal=signal), null_models=19))[1].null_models
        for signal in (2, 0)
    )
    assert real.p == pytest.approx(1 / 20)
    assert noise.p > 0.05
    assert np.mean(real.null_aucs) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("column", "asked"),
    [("river", {"scheme": "group", "group_column": "river"}), ("year", {"scheme": "time"})],
)
def test_a_group_or_a_year_is_held_out_whole(run, tmp_path, column, asked):
    table = survey(tmp_path)
    parts = pd.read_csv(judged(run, table, **asked) / "sites.csv")["held_out_part"]
    assert parts.nunique() == 3
    assert parts.groupby(pd.read_csv(table)[column]).nunique().max() == 1


def test_records_without_a_group_are_left_out(run, tmp_path):
    table = pd.read_csv(path := survey(tmp_path))
    table.assign(river=table["river"].mask(table.index < 40)).to_csv(path, index=False)
    summary = read_result(judged(run, path, scheme="group", group_column="river"))[0]
    assert summary.records.left_out == {"no group": 40}


@pytest.mark.parametrize("located", [True, False])
def test_a_test_on_the_training_records_is_called_out(run, tmp_path, located):
    table = pd.read_csv(path := survey(tmp_path))
    (table if located else table[["presence", "depth"]]).to_csv(path, index=False)
    out, spec = judged(run, path), Spec(records={"zeros": "absence"})
    found = score_independently(load_model(out), Inputs(read_table(path), [], table_at), spec, out)
    assert f"{table['presence'].sum()} presences repeat" in " ".join(found.notes)


def test_a_rule_keeps_the_value_that_the_run_gave_it(run, example):
    summary, out = run(*example, **QUICK, threshold={"rule": "sensitivity", "value": 0.99})
    table = read_result(out)[1].thresholds
    assert at_threshold(table, "sensitivity").threshold == pytest.approx(table.chosen, abs=0.001)
    assert at_threshold(table, "presence_10").range_km2 < summary.range_km2
    with pytest.raises(InputError, match="no threshold"):
        at_threshold(table, "cost")


def test_only_runs_on_the_same_folds_get_a_difference(run, tmp_path):
    table = survey(tmp_path)
    first, other = (read_result(judged(run, table, buffer_km=km)) for km in (None, 20))
    _, same, unlike = compare([Entrant("", *one) for one in (first, first, other)])
    assert (same.scores["auc"].difference, same.scores["auc"].difference_interval) == (0, (0, 0))
    assert (unlike.shares_folds, unlike.scores["auc"].difference) == (False, None)


def test_a_simulation_has_its_curve_prevalence_and_detection(example, tmp_path):
    peak = {"layer": "temperature", "centre": 21, "width": 1}
    how = Simulation(
        responses=[peak], prevalence=0.3, detection=0.5, design="survey", records=20_000
    )
    made = simulate(how, open_layers(example[1]), without_records(), tmp_path)
    sites = pd.read_csv(made.records)
    source = next(path for path in example[1] if path.stem == "temperature")
    truth, temperature = (
        sample_raster(path, sites["longitude"], sites["latitude"]) for path in (made.truth, source)
    )
    assert truth.mean() == pytest.approx(0.3, abs=0.01)
    assert sites["presence"].mean() == pytest.approx(0.15, abs=0.01)
    bell, near = np.exp(-((temperature - 21) ** 2) / 2), np.abs(temperature - 21) < 2
    abundance = -np.log1p(-truth[near]) / bell[near]
    assert abundance == pytest.approx(abundance[0], rel=0.01)

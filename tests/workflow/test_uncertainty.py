"""Bootstrap refits and credible limits, against a known truth and after every kind of run."""

from dataclasses import replace

import numpy as np
import pytest

from devtools.small_files import write_csv
from rangecast.errors import InputError
from rangecast.workflow.analyses.settings import Uncertainty
from rangecast.workflow.analyses.why import why_at
from tests.support import species
from tests.support.rasters import read_raster
from tests.support.species import FORMULA, LAYERS, SURVEYED, TRUTH, place_of, write_survey
from tests.support.specs import QUICK
from tests.workflow import test_other_species as frogs
from tests.workflow.conftest import finished, study_of, write_slices

TRUE_GLM = QUICK | SURVEYED | {"learner": {"name": "glm", "formula": FORMULA}}


def maps_in(folder, *names):
    return [read_raster(folder / f"{name}.tif") for name in names]


def test_bootstrap_limits_cover_a_glms_true_probability(tmp_path):
    spec = TRUE_GLM | {"validation": {"holdout": "nested"}}
    done = finished(tmp_path, *write_survey(tmp_path), **spec)
    folder = done.analyse(Uncertainty(refits=100))[1]
    low, high, sd, iqr = maps_in(
        folder, "lower", "upper", "standard_deviation", "interquartile_range"
    )
    assert ((low <= done.map("suitability")) & (done.map("suitability") <= high)).all()
    assert (iqr <= high - low).all()
    assert ((low <= TRUTH) & (high >= TRUTH)).mean() > 0.8

    # The textbook's standard error, by the delta method.
    design = np.stack([np.ones(TRUTH.shape), LAYERS["bio6"], LAYERS["bio12"] ** 2], axis=-1)
    seen = done.result.portable.training
    rows, p = np.c_[np.ones(1000), seen["bio6"], seen["bio12"] ** 2], species.chance(**seen)
    covariance = np.linalg.inv(rows.T * p * (1 - p) @ rows)
    error = TRUTH * (1 - TRUTH) * np.sqrt(((design @ covariance) * design).sum(axis=-1))
    assert sd.mean() == pytest.approx(error.mean(), rel=0.25)
    assert 1.5 < sd.mean() / done.map("spread").mean() < 3

    why = why_at(done.result, done.stack, *place_of(4321), folder)
    assert (why.interval.low, why.interval.high) == (low.flat[4321], high.flat[4321])


def test_barts_credible_limits_need_no_refits_and_hold_the_truth(tmp_path):
    spec = QUICK | SURVEYED | {"learner": "bart", "predictors": {"use": ["bio6", "bio12"]}}
    done = finished(tmp_path, *write_survey(tmp_path, 300), **spec)
    folder = done.analyse(Uncertainty(refits=0))[1]
    low, high = maps_in(folder, "credible_lower", "credible_upper")
    assert ((low <= done.map("suitability")) & (done.map("suitability") <= high)).all()
    assert ((low <= TRUTH) & (high >= TRUTH)).mean() > 0.75
    assert (high - low).mean() < 0.45
    assert not (folder / "lower.tif").exists()
    interval = why_at(done.result, done.stack, *place_of(4321), folder).interval
    assert (interval.low, interval.high) == pytest.approx((low.flat[4321], high.flat[4321]))


def assert_refits_surround_the_map(done):
    low, high, mapped = maps_in(done.analyse(Uncertainty(refits=10))[1], "lower", "upper", "faded")
    np.testing.assert_array_equal(mapped, done.map("suitability"))
    assert np.nanmean(high - low) > 0.01
    assert np.nanmean(np.abs((low + high) / 2 - mapped)) < 0.07


@pytest.mark.parametrize(
    "spec",
    [
        {"selection": {"method": "forward"}},
        {"learner": "decision_tree", "tuning": {"candidates": 4}},
        {"ensemble": {"members": ["glm", "naive_bayes"], "method": "stacked"}, "learner": None},
        {"layers": {"aggregate": 2}},
    ],
    ids=["selection", "tuning", "ensemble", "aggregation"],
)
def test_refits_repeat_what_the_run_chose(tmp_path, spec):
    done = finished(tmp_path, *write_survey(tmp_path), **QUICK | SURVEYED | spec)
    assert_refits_surround_the_map(done)


def test_refits_with_other_species(tmp_path):
    inputs = frogs.survey(tmp_path, group=["frog"] * 4)
    spec = frogs.OWN | {"validation": QUICK["validation"], "sampling": {"background": 1000}}
    done = finished(tmp_path, *inputs, **spec)
    assert done.result.summary.model.other_species == 3
    assert_refits_surround_the_map(done)


def test_refits_with_layers_that_change_with_time(tmp_path):
    years, random = np.array([LAYERS["bio6"], LAYERS["clay"]]), np.random.default_rng(0)
    cells, year = random.choice(TRUTH.size, 400, replace=False), np.arange(400) % 2
    found = years.reshape(2, -1)[year, cells] > random.logistic(size=400)
    lon, lat = place_of(cells)
    dates = np.array(["2019-01-20", "2019-02-20"])[year]
    records = write_csv(tmp_path / "r.csv", lon=lon, lat=lat, date=dates, presence=found * 1)
    steps = np.arange(species.SIDE) / 10
    layer = write_slices(tmp_path / "rain.nc", years, 49.95 - steps, 10.05 + steps)
    done = finished(tmp_path, records, [layer], **QUICK, **SURVEYED, time={"mapped": "2019-02"})
    assert np.corrcoef(done.map("suitability").ravel(), years[1].ravel())[0, 1] > 0.95
    assert_refits_surround_the_map(done)


def test_other_records_than_the_runs_are_refused(tmp_path):
    done = finished(tmp_path, *write_survey(tmp_path), **TRUE_GLM)
    other = study_of(*write_survey(tmp_path / "other", 900), **TRUE_GLM)
    with pytest.raises(InputError, match="cannot be refitted"):
        replace(done, study=other).analyse(Uncertainty(refits=10))

"""What the default model says of itself, on a species whose truth is known."""

import re

import numpy as np
import pytest
from scipy.special import logit

from devtools.small_files import write_raster
from rangecast.errors import InputError
from rangecast.workflow.analyses.settings import NoveltyMaps, ShapleyMaps, Uncertainty
from rangecast.workflow.analyses.why import why_at
from rangecast.workflow.results.masking import write_masked
from tests.support.rasters import read_raster
from tests.support.species import LAYERS, SURVEYED, TRUTH, chance, km2_of, place_of, write_survey
from tests.support.specs import QUICK
from tests.workflow.conftest import finished

pytestmark = pytest.mark.xdist_group("explaining")
DRIVERS = {"bio6", "bio12"}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    return finished(folder, *write_survey(folder), **SURVEYED, validation={"holdout": "nested"})


def on_scale(scale, prediction):
    return logit(np.asarray(prediction, float)) if "log" in scale else prediction


def test_the_true_drivers_rank_first_and_above_a_random_variable(done):
    measures = done.result.explanation.importance
    assert [one.id for one in measures] == ["permutation", "shapley", "native"]
    for one in measures:
        assert set(sorted(one.values, key=one.values.get)[-2:]) == DRIVERS, one.id
        assert min(one.values[name] for name in DRIVERS) > 2 * abs(one.random), one.id


@pytest.mark.parametrize("name", sorted(DRIVERS))
def test_the_curves_recover_the_true_response(done, name):
    curve = next(one for one in done.result.explanation.curves if one.predictor == name)
    visited = {key: values[LAYERS["bio6"] < 1.8] for key, values in LAYERS.items()}
    true = np.array([chance(**visited | {name: np.array(at)}).mean() for at in curve.values])
    # Few records lie farther out.
    inner = np.abs(curve.values) < 1.7
    assert np.ptp(true[inner]) > 0.35
    for line in (curve.partial_dependence, curve.accumulated_effect):
        assert np.corrcoef(np.array(line)[inner], true[inner])[0, 1] > 0.97
        # Forests flatten a response, but must not make it steeper.
        assert 0.5 < np.ptp(np.array(line)[inner]) / np.ptp(true[inner]) < 1.1
    assert np.abs(curve.partial_dependence - true)[inner].mean() < 0.08


def test_conformal_classes_cover_each_class_of_a_fresh_survey(done):
    sure = done.result.summary.certainty
    code = np.digitize(done.map("suitability"), np.float32(sure.cuts))
    present = np.random.default_rng(9).random(TRUTH.shape) < TRUTH
    # Calibrated on about 500 of each, so the coverage has a standard error of 0.013.
    assert (code[present] > 0).mean() == pytest.approx(sure.level, abs=0.04)
    assert (code[~present] < 2).mean() == pytest.approx(sure.level, abs=0.04)
    areas = [km2_of(code == n) for n in range(3)]
    assert [one.km2 for one in sure.classes] == pytest.approx(areas, rel=1e-4)
    assert sure.classes[0].label == "Sure absent"


def test_background_never_makes_a_place_absent(tmp_path):
    own = finished(tmp_path, *write_survey(tmp_path), **QUICK, records={"zeros": "ignore"})
    worst = why_at(own.result, own.stack, *place_of(TRUTH.argmin()), None)
    assert worst.certainty == own.result.summary.certainty.classes[0].label
    said = worst.model_dump_json() + own.result.summary.certainty.model_dump_json()
    assert "absen" not in said.lower()


@pytest.mark.parametrize(
    ("bio6", "bio12", "sentence"),
    [
        (1.5, 0.7, "Suitable mainly because winters are mild"),
        (-2, 0, "Not suitable mainly because winters are cold"),
        (0, 2.2, "Not suitable mainly because the year is very wet"),
    ],
)
def test_a_click_gives_the_maps_value_and_the_true_reason(done, bio6, bio12, sentence):
    cell = np.hypot(LAYERS["bio6"] - bio6, LAYERS["bio12"] - bio12).argmin()
    why = why_at(done.result, done.stack, *place_of(cell), None)
    assert why.prediction == done.map("suitability").flat[cell]
    total = why.base + sum(one.effect for one in why.contributions)
    assert total == pytest.approx(on_scale(why.scale, why.prediction), abs=1e-3)
    assert why.sentence.startswith(sentence)
    assert why.interval is None


def test_a_spatial_term_is_no_member_and_a_click_reads_posterior_limits(tmp_path):
    settings = QUICK | SURVEYED | {"spatial": {"term": "autocovariate"}}
    run = finished(tmp_path, *write_survey(tmp_path, 200), **settings)
    product, _ = run.analyse(Uncertainty(refits=0))
    assert "members" not in [one.name for one in product.maps]
    for end, value in (("low", 0.25), ("high", 0.75)):
        write_raster(run.result.folder / f"suitability_{end}.tif", np.full_like(TRUTH, value))
    interval = why_at(run.result, run.stack, *place_of(4321), None).interval
    assert (interval.low, interval.high, interval.method) == (0.25, 0.75, "the posterior")


def test_a_click_beyond_the_survey_says_so_and_one_off_the_map_is_refused(done):
    why = why_at(done.result, done.stack, *place_of(LAYERS["bio6"].argmax()), None)
    assert (why.extrapolation, why.beyond_training) == (True, "bio6")
    with pytest.raises(InputError, match="no prediction"):
        why_at(done.result, done.stack, 0, 0, None)


def test_shapley_maps_add_up_to_the_map(done, monkeypatch):
    monkeypatch.setattr("rangecast.workflow.analyses.drawing._MOST_PER_PIECE", 700)
    product, folder = done.analyse(ShapleyMaps(aggregate=1))
    decisive, *parts = (read_raster(folder / one.file) for one in product.maps)
    base = float(re.search(r"base of (\S+),", product.headline)[1])
    expected = on_scale(done.result.explainer.scale, done.map("suitability"))
    np.testing.assert_allclose(base + np.sum(parts, axis=0), expected, atol=2e-3)
    np.testing.assert_array_equal(decisive, np.abs(parts).argmax(axis=0))
    first = product.tables[0].rows[0]
    assert first["Predictor"] == "bio6"
    assert first["km²"] == pytest.approx(km2_of(decisive == 0), rel=1e-4)


def test_the_extrapolated_shares_are_sums_over_the_files(done):
    summary, outside = done.result.summary, done.map("applicability") == 0
    suitable = done.map("range") == 1
    assert outside[LAYERS["bio6"] > 2.5].all()
    assert outside[LAYERS["bio6"] < 1.8].mean() < 0.1
    assert summary.extrapolated_share * summary.range_km2 == pytest.approx(
        km2_of(outside & suitable), rel=2e-3
    )
    assert summary.map.extrapolated_share * summary.map.mapped_km2 == pytest.approx(
        km2_of(outside), rel=2e-3
    )


def test_novelty_maps_show_what_lies_beyond_the_survey(done):
    folder = done.analyse(NoveltyMaps())[1]
    seen = done.result.portable.training
    beyond = sum((LAYERS[n] < own.min()) | (LAYERS[n] > own.max()) for n, own in seen.items())
    np.testing.assert_array_equal(read_raster(folder / "clamped.tif"), beyond)
    np.testing.assert_array_equal(read_raster(folder / "mess.tif") < 0, beyond > 0)
    assert not read_raster(folder / "clamping_effect.tif")[beyond == 0].any()
    index, inside = read_raster(folder / "dissimilarity.tif"), done.map("applicability") == 1
    assert index[inside].max() <= index[~inside].min()


@pytest.mark.parametrize(("name", "nothing"), [("suitability", np.nan), ("range", 255)])
def test_masking_removes_the_extrapolated_cells_and_no_others(done, tmp_path, name, nothing):
    folder = done.result.folder
    write_masked(folder / f"{name}.tif", folder / "applicability.tif", tmp_path / "masked.tif")
    expected = np.where(done.map("applicability") == 1, done.map(name), nothing)
    np.testing.assert_array_equal(read_raster(tmp_path / "masked.tif"), expected)


def test_cells_too_coarse_for_an_island_are_named_as_the_cause(tmp_path, example):
    own = finished(tmp_path, *example, **QUICK)
    for asked in (ShapleyMaps(), NoveltyMaps(), Uncertainty(refits=0)):
        with pytest.raises(InputError, match="smaller factor"):
            own.analyse(asked.model_copy(update={"aggregate": 1000}))

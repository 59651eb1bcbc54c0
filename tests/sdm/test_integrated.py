import json
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special, stats
from scipy.sparse.linalg import spsolve

from devtools.integrated_world import EFFECTS, RANGE_KM, SD, simulate
from rangecast.errors import InputError
from rangecast.sdm.integrated.design import Design
from rangecast.sdm.integrated.export import joint_of
from rangecast.sdm.integrated.fitting import fit_integrated
from rangecast.sdm.integrated.laplace import Laplace
from rangecast.sdm.integrated.lattice import Lattice
from rangecast.sdm.integrated.likelihoods import likelihood
from rangecast.sdm.integrated.priors import Hyperparameter
from rangecast.sdm.integrated.scoring import SourceScores, composite, score_source, with_background
from rangecast.sdm.integrated.settings import Integration
from rangecast.sdm.integrated.sources import Source, Study, pooled
from rangecast.sdm.samples.features import Feature

COARSE, NO_FIELD = Integration(resolution_km=5), Integration(field=False)


@pytest.fixture(scope="module")
def world():
    return simulate(0)


@pytest.fixture(scope="module")
def fit(world):
    return fit_integrated([world.sightings, world.survey, world.counts], world.study, COARSE)


def table(fit):
    return pd.DataFrame([row for one in fit.listings for row in one.rows]).set_index("Term")


def alone(source, settings=NO_FIELD):
    features = [Feature(f"x{at}", f"x{at}") for at in range(source.matrix.shape[1] - 2)]
    return fit_integrated([source], Study.of([source], features), settings)


@pytest.mark.parametrize(("reach", "tolerance"), [(15, 0.1), (40, 0.05), (100, 0.05)])
def test_the_lattice_has_the_matern_covariance_up_to_its_corners(reach, tolerance):
    lattice = Lattice(np.array([[0.0, 0.0], [80.0, 120.0]]))
    places = np.vstack([np.random.default_rng(0).uniform(0, (80, 120), (80, 2)), [[0, 0]]])
    nodes, shares = lattice.around(places)
    spread = np.zeros((lattice.size, len(places)))
    spread[nodes, np.arange(len(places))] = shares
    precision = sum(
        c * p for c, p in zip(lattice.multipliers(reach, 2), lattice.parts, strict=True)
    )
    scaled = np.sqrt(8) / reach * np.linalg.norm(places - places[:, None], axis=2) + 1e-9
    ours = spread.T @ spsolve(precision.tocsc(), spread) / 4
    assert np.abs(ours - scaled * special.kv(1, scaled)).max() < tolerance


def test_the_priors_have_their_stated_tails():
    def mass(prior, low, high):
        return integrate.quad(lambda x: np.exp(prior.log_prior(x)[0]), low, high)[0]

    assert mass(Hyperparameter.range("", 12, 0.1, 1), -10, np.log(12)) == pytest.approx(0.1)
    assert mass(Hyperparameter.sd("", 3, 0.02), np.log(3), 10) == pytest.approx(0.02)


def test_counts_alone_give_the_poisson_glm_of_r(shared):
    rows = pd.read_csv(shared / "reference/glm/train.csv").assign(east=0, north=0)
    expected = json.loads((shared / "reference/glm/expected.json").read_text())["poisson_offset"]
    methods = pd.get_dummies(rows["Method"], drop_first=True)
    matrix = np.hstack([rows[["SegSumT", "USNative", "DSDist"]], methods, rows[["east", "north"]]])
    ours = table(alone(Source.of("eels", "counts", matrix, rows["count"], rows["effort"])))
    theirs = pd.DataFrame(expected["coefficients"])
    np.testing.assert_allclose(ours["Mean"], theirs["estimate"], rtol=1e-5)
    np.testing.assert_allclose(ours["SD"], theirs["std_error"], rtol=1e-4)


@pytest.mark.parametrize("logit", [False, True])
def test_a_survey_alone_gives_the_binomial_glm(world, logit):
    survey = replace(world.survey, logit=logit)

    def chance(beta):
        linear = beta[0] + survey.matrix[:, :3] @ beta[1:] + np.log(survey.exposure)
        return special.expit(linear) if logit else -np.expm1(-np.exp(linear))

    best = optimize.minimize(
        lambda beta: -stats.bernoulli.logpmf(survey.response, chance(beta)).sum(), np.zeros(4)
    ).x
    fit = alone(survey)
    np.testing.assert_allclose(table(fit)["Mean"], best, atol=1e-5)
    own = fit.fitted.expected(survey.matrix, 0, survey.exposure)
    np.testing.assert_allclose(own, chance(best), atol=1e-4)


def test_truncated_overdispersed_counts_have_scipys_likelihood():
    counts = np.array([1.0, 4, 30])
    source, mean = Source.of("", "counts", np.zeros((3, 2)), counts), np.array([0.2, 6, 11])
    law = stats.nbinom(4, 4 / (4 + mean))
    ours = -likelihood(source, np.log(mean), 0.5).deviance / 2 - special.gammaln(counts + 1)
    np.testing.assert_allclose(ours, law.logpmf(counts) - law.logsf(0))


@pytest.fixture(scope="module")
def intricate(world):
    counts = replace(world.counts.take(world.counts.response > 0), truncated=True, weight=0.5)
    sources = [replace(world.sightings, bias_field=True), world.survey, counts]
    laplace = Laplace(
        Design(sources, world.study, True), world.study, Integration(resolution_km=14), 0.04
    )
    return laplace, laplace.at(np.log([one.first_guess for one in laplace.hyperparameters]))


def test_the_gradient_is_the_slope_of_the_approximation(intricate):
    laplace, point = intricate
    slopes = [
        (laplace.at(point.logs + step, point).value - laplace.at(point.logs - step, point).value)
        for step in 0.01 * np.eye(len(point.logs))
    ]
    np.testing.assert_allclose(point.gradient, np.divide(slopes, 0.02), atol=0.02)


def test_the_form_has_the_posteriors_mean_and_sd(intricate):
    laplace, point = intricate
    joint, design, latent = joint_of(laplace, point), laplace.design, laplace.latent
    mean = latent.linear(point.mode + point.skew) + design.crude[design.owner]
    points, survey = design.rows[:2]
    own = np.log(joint.expected(design.matrix[points], 0))
    np.testing.assert_allclose(own, mean[points], atol=1e-6)
    rows = [latent.gathered(np.eye(1, len(mean), survey.start + at)[0]) for at in range(5)]
    variances = [row @ point.curvature.solve(row) for row in rows]
    np.testing.assert_allclose(joint.sd(design.matrix[survey][:5]) ** 2, variances, rtol=1e-6)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_it_recovers_the_truth_and_beats_pooling(seed):
    world = simulate(seed)
    sources = [world.sightings, world.survey, world.counts]
    joint, mixed = (
        fit_integrated(one, world.study, COARSE) for one in (sources, [pooled(sources)])
    )
    found = table(joint)
    for term, truth in (EFFECTS | {"Field range (km)": RANGE_KM, "Field SD": SD}).items():
        assert abs(found["Mean"][term] - truth) < 3 * found["SD"][term]
    errors = [np.std(one.fitted.linear(world.cells) - world.truth) for one in (joint, mixed)]
    assert errors[0] < errors[1]


def test_a_refit_finds_its_own_optimum_unless_held(world, fit):
    fold = [one.take(one.matrix[:, -1] > 30) for one in (world.sightings, world.survey)]
    cold, warm, held = (
        fit_integrated(fold, world.study, COARSE, start=start, hold=hold).hyperparameters.logs
        for start, hold in (
            (None, False),
            (fit.hyperparameters, False),
            (fit.hyperparameters, True),
        )
    )
    np.testing.assert_allclose(warm, cold, atol=0.06)
    np.testing.assert_array_equal(held, fit.hyperparameters.logs[:2])


def test_suitability_uses_the_surveys_intercept_and_leaves_out_bias(world, fit):
    joint, cells = fit.fitted, world.cells
    np.testing.assert_allclose(joint.with_area(2).predict(cells), joint.expected(cells, 1, 2), 1e-5)
    np.testing.assert_array_equal(joint.predict(cells * (1, 1, 0, 1, 1)), joint.predict(cells))
    far = cells + np.array([0, 0, 0, 1e4, 0], np.float32)
    np.testing.assert_allclose(
        joint.predict(far), joint.without_field().predict(cells[:, :3]), 1e-5
    )
    assert (joint.sd(far) > joint.scales[0, 1]).all()
    linear, sd = joint.linear(cells[:1]), joint.sd(cells[:1])
    draws = joint.suitability(linear + sd * stats.norm.ppf((np.arange(5000) + 0.5) / 5000))
    assert joint.mean_suitability(linear, sd) == pytest.approx(draws.mean(), abs=1e-3)


def test_without_a_survey_the_scale_ignores_the_amount_of_records(world):
    joint = fit_integrated([world.sightings], world.study, NO_FIELD).fitted
    assert joint.relative
    rates = np.exp(joint.linear(world.cells) + joint.log_area)
    assert rates.mean() == pytest.approx(np.log(2), rel=0.01)


def test_a_smooth_effect_finds_a_hump_in_any_units():
    random = np.random.default_rng(0)
    matrix = random.uniform(-2, 2, (400, 3))
    truth = 5000 - 300 * matrix[:, 0] ** 2
    source = Source.of("mass", "continuous", matrix, truth + random.normal(0, 100, 400))
    fit = alone(source, Integration(field=False, effects="smooth"))
    assert np.abs(fit.fitted.expected(matrix, 0) - truth).mean() < 20
    assert table(fit)["50%"]["Residual SD of mass"] == pytest.approx(100, rel=0.1)


@pytest.mark.parametrize("effects", ["linear", "smooth"])
@pytest.mark.parametrize("field", [False, True])
def test_awkward_records_still_give_a_model(world, effects, field):
    survey, matrix = world.survey, world.survey.matrix
    awkward = {
        "separated": replace(survey, response=(matrix[:, 0] > 0) * 1.0),
        "collinear": replace(survey, matrix=matrix[:, [0, 0, 1, 3, 4]]),
        "no predictors": replace(survey, matrix=matrix[:, -2:]),
        "one site": replace(survey, matrix=matrix * (1, 1, 1, 0, 0)),
        "one row": world.counts.take([0]),
        "only ones": Source.of("ones", "counts", matrix[:9], np.ones(9)),
        "repeats": replace(world.sightings.take(np.r_[[0] * 200, -300:0]), bias=()),
    }
    for name, source in awkward.items():
        fit = alone(source, Integration(field=field, effects=effects, resolution_km=12))
        fit.fitted.check(source.matrix.shape[1])
        assert np.isfinite(fit.fitted.sd(source.matrix) + fit.fitted.predict(source.matrix)).all()
        if name in ("separated", "collinear"):
            assert any("say little" in note for note in fit.notes), name


def test_bad_sources_are_named_and_empty_ones_left_out(world):
    with pytest.raises(InputError, match="“counts” must hold whole counts"):
        alone(replace(world.counts, response=world.counts.response + 0.5))
    with pytest.raises(InputError, match="too fine"):
        alone(world.survey, Integration(resolution_km=0.01))
    empty = world.counts.take(np.arange(0))
    assert fit_integrated([empty, world.survey], world.study, NO_FIELD).sources == ["survey"]


def test_damaged_arrays_are_refused(fit):
    joint = fit.fitted
    joint.check(5)
    for name in (field.name for field in fields(joint)):
        array = getattr(joint, name)
        for damaged in (array[:-1], array.astype(np.float16), array[None], array.ravel()[0]):
            with pytest.raises(ValueError, match="arrays"):
                replace(joint, **{name: np.asarray(damaged)}).check(5)


def test_scores_follow_isdmtools(world):
    counts = Source.of("counts", "counts", np.zeros((4, 2)), np.array([0, 2, 0, 5]))
    scores = score_source(counts, np.array([1.0, 2, 3, 4]))
    assert scores.scores == pytest.approx(
        {"auc": 0.75, "tss": 0.5, "accuracy": 0.75, "rmse": np.sqrt(11 / 4), "mae": 1.25}
    )
    other = SourceScores("", 12, {"auc": 1, "tss": 1, "accuracy": 1, "rmse": np.nan, "mae": np.nan})
    both = composite([scores, other])
    assert both["total_roc"] == pytest.approx((4 * 2 / 3 + 12) / 16)
    assert both["total_error"] == pytest.approx((np.sqrt(11 / 4) + 1.25) / 2)

    records = world.sightings.matrix[world.sightings.observed, -2:]
    facing = with_background(world.sightings, records, 1, 0)
    background = facing.matrix[~facing.observed, -2:]
    assert len(background) == 1000
    assert np.linalg.norm(background - records[:, None], axis=2).min() > 1
    assert score_source(facing, facing.response).size == len(records)

"""The form that basis learners share, and how they bear awkward rows."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

from rangecast.sdm.forms.basis import LOG, STEP, BasisModel, Piece
from rangecast.sdm.learners.gam import Gam
from rangecast.sdm.learners.glm import Glm
from rangecast.sdm.learners.mars import Mars
from rangecast.sdm.learners.maxent import Maxent
from rangecast.sdm.learners.penalised_glm import PenalisedGlm
from rangecast.sdm.linear.splines import knots_of, spline
from tests.support.learning import training_of

X = np.random.default_rng(0).uniform(1, 3, (700, 2)).astype("f")
TERMS = [
    (),
    (Piece.ramp(0, 1.5, 2),),
    (Piece.ramp(0, 1.5, 2, power=3),),
    (Piece(0, power=4), Piece(1, LOG)),
    (Piece(1, STEP, origin=2),),
]
MODEL = BasisModel.of(TERMS, [1, 2, 3, -0.1, 5], X)


def test_the_kernel_sums_the_terms_of_clamped_features():
    new = X * 2 - 2
    a, b = new.clip(X.min(axis=0), X.max(axis=0)).astype(float).T
    ramp = np.clip(2 * a - 3, 0, 1)
    expected = 1 + 2 * ramp + 3 * ramp**3 - 0.1 * a**4 * np.log(b) + 5 * (b >= 2)
    assert_allclose(MODEL.linear(new), expected, atol=1e-12)
    assert_allclose(MODEL.contributions(new).sum(axis=1) + MODEL.intercept, expected, atol=1e-12)
    assert MODEL.terms == TERMS[1:]


@pytest.mark.parametrize(
    "damage",
    [
        {"codes": MODEL.codes + np.array([1, 0, 0], "i")},
        {"codes": MODEL.codes * np.array([1, 1, 9], "i")},
        {"starts": MODEL.starts[[0, 2, 1, 3, 4]]},
        {"starts": MODEL.starts.astype(float)},
        {"shapes": MODEL.shapes[1:]},
        {"coefficients": MODEL.coefficients * np.nan},
        {"feature_range": MODEL.feature_range[:, ::-1]},
        {"link": np.array([3], "i")},
    ],
)
def test_damaged_arrays_are_refused(damage):
    MODEL.check(2)
    with pytest.raises(ValueError, match="terms"):
        replace(MODEL, **damage).check(2)


def test_spline_columns_are_natural_cubics_with_the_stated_roughness():
    basis, knots = spline(X, 1, 6), knots_of(X[:, 1], 6)
    peer = CubicSpline(knots, basis.columns(np.tile(knots, (2, 1)).T), bc_type="natural")
    assert_allclose(basis.columns(X), peer(X[:, 1]), atol=1e-9)
    assert_allclose(np.cov(basis.columns(X).T, ddof=0), np.eye(5), atol=1e-9)
    bending = (peer(np.linspace(knots[0], knots[-1], 20_000), 2) ** 2).sum(axis=0)
    assert_allclose(basis.roughness, bending / bending[1], rtol=1e-3, atol=1e-9)


def awkward(seed):
    """Few rows or presences; columns that are huge, tiny, skewed, repeated or separating."""
    random = np.random.default_rng(seed)
    rows = random.choice([3, 12, 80])
    present, z = np.arange(rows) < random.choice([1, 2, rows - 1]), random.normal(size=(4, rows))
    columns = [5e6 + 1e3 * z[0], 1e-9 * z[1], np.exp(6 * z[2]), z[3] > 1, z[1], z[1], 0 * z[0]]
    x = np.array([*columns, present, present + z[0] / 9], "f")[
        random.permutation(9)[: seed % 9 + 1]
    ]
    return training_of(x.T, present, background=seed % 2 == 0)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize(
    "learner",
    [
        Glm(formula="poly(x0, 3) + .", link="cloglog"),
        Glm(stepwise="AIC"),
        PenalisedGlm(),
        Gam(shrink=True),
        Mars(degree=2),
        Maxent(classes="LQHPT"),
    ],
    ids=lambda learner: learner.name,
)
def test_awkward_rows_give_a_sound_model(learner):
    for training in map(awkward, range(18)):
        model = learner.fit(training).fitted
        model.check(training.matrix.shape[1])
        linear = model.linear(training.matrix)
        assert linear[training.present].mean() >= linear[~training.present].mean() - 1e-6

"""The contract that every learner keeps."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import spearmanr

from rangecast.arrays import take
from rangecast.sdm.learners import LEARNERS
from rangecast.workflow.models.stored_models import StoredModels, restored, stored
from tests.support.learning import fitted, sample_of, simulate

every_learner = pytest.mark.parametrize("kind", LEARNERS, ids=lambda kind: kind().name)


def landscape(rows, seed, background=False):
    """Unscaled predictors with gaps, a class, and the true probability."""
    x, present, truth = simulate(rows, seed)
    rain, soil = 900 + 300 * x[:, 1], x[:, 2].copy()
    soil[::7] = np.nan
    columns = {"heat": x[:, 0], "rain": rain, "soil": soil, "habitat": np.arange(rows) % 3}
    return sample_of(present, background, **columns), truth


NEW, TRUTH = landscape(300, 1)


@cache
def usual(kind):
    return fitted(kind(), landscape(250, 0)[0], quick=True)[0]


def sound(prediction):
    return prediction.dtype == np.float32 and ((prediction >= 0) & (prediction <= 1)).all()


@every_learner
def test_it_learns_despite_gaps_and_predicts_the_same_once_stored(kind):
    prediction = usual(kind).predict(NEW.columns)
    assert sound(prediction)
    # An envelope is blind to a response that only rises.
    assert spearmanr(prediction, TRUTH)[0] > (0.15 if kind().name == "bioclim" else 0.55)
    document, arrays = stored([usual(kind)])
    assert all(array.dtype.kind in "fiub" for array in arrays.values())
    document = StoredModels.model_validate_json(document.model_dump_json())
    (loaded,) = restored(document, lambda name: arrays[name].copy(), take(NEW.columns, [0]))
    np.testing.assert_array_equal(loaded.predict(NEW.columns), prediction)


@every_learner
def test_the_order_of_columns_and_the_company_of_a_row_change_nothing(kind):
    sample, expected = landscape(250, 0)[0], usual(kind).predict(NEW.columns)
    backwards = replace(sample, columns=dict(reversed(sample.columns.items())))
    model = fitted(kind(), backwards, quick=True)[0]
    np.testing.assert_array_equal(model.predict(dict(reversed(NEW.columns.items()))), expected)
    np.testing.assert_allclose(model.predict(take(NEW.columns, [5])), expected[[5]], atol=1e-6)
    assert len(model.predict(take(NEW.columns, np.empty(0, int)))) == 0


@every_learner
def test_an_unseen_class_and_far_values_get_a_prediction(kind):
    strange = {"habitat": np.full(300, 99, "float32"), "heat": NEW.columns["heat"] * 1e6}
    assert sound(usual(kind).predict(NEW.columns | strange))


@every_learner
def test_one_predictor_and_ten_presences_are_enough(kind):
    heat = np.append(np.linspace(0.9, 2, 10), np.random.default_rng(0).normal(size=300))
    model = fitted(kind(), sample_of(np.arange(310) < 10, True, heat=heat))[0]
    cold, warm = model.predict({"heat": np.array([-1, 1.4], "float32")})
    assert 0 <= cold < warm - 0.1 <= 0.9


@every_learner
@pytest.mark.parametrize("column", ["flat", "habitat"])
def test_a_constant_or_a_class_alone_fits(kind, column):
    values = np.arange(60) % 3 * (column == "habitat")
    sample = sample_of((np.arange(60) % 3 == 1) ^ (np.arange(60) % 10 == 0), **{column: values})
    assert sound(fitted(kind(), sample, quick=True)[0].predict(sample.columns))

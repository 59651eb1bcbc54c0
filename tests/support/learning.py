"""Rows to fit learners to, without the pipeline."""

import numpy as np
from scipy.special import expit

from rangecast.sdm.fitting.components import Component, Rows
from rangecast.sdm.fitting.model import Model
from rangecast.sdm.folds.resampling import Resample
from rangecast.sdm.learners.base import Training
from rangecast.sdm.samples.features import Feature
from rangecast.sdm.samples.sample import Sample


def simulate(rows, seed=0, intercept=0.0):
    """Four predictors, of which two matter; the presences; their true probability."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4)).astype("float32")
    truth = expit(intercept + 1.5 * x[:, 0] - x[:, 1] ** 2)
    return x, random.random(rows) < truth, truth


def training_of(x, y, **more):
    features = [Feature(f"x{i}", f"x{i}") for i in range(x.shape[1])]
    return Training(x, np.asarray(y, bool), np.ones(len(y)), features, **more)


def sample_of(present, background=False, categorical=("habitat",), **columns):
    columns = {name: np.asarray(values, "float32") for name, values in columns.items()}
    weight = np.ones(len(present))
    return Sample(columns, frozenset(categorical), np.asarray(present, bool), weight, background)


def signal(rows, seed=0, slope=2.0, intercept=0.0):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    return sample_of(random.random(rows) < expit(intercept + slope * a), a=a, b=b)


def in_turn(rows, folds):
    return [Resample(np.arange(first, rows, folds)) for first in range(folds)]


def fitted(learner, sample, recipe=None, seed=0, quick=False):
    """The model, and what its fit has to show."""
    component = Component(learner.label, learner.midway(), recipe or learner.recipe)
    member, fit = Rows(sample, seed).fit(component, quick=quick)
    return Model(member, 0.5), fit

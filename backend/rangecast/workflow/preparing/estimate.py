"""What a run will cost, from unit costs that are checked by `benchmarks/sizing.py`."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Bools
from rangecast.geo.stack import GDAL_CACHE_BYTES
from rangecast.sdm.fitting.components import Component
from rangecast.sdm.folds.plan import resolve_holdout
from rangecast.sdm.folds.resampling import SITE_BY_SITE
from rangecast.sdm.tuning.settings import Tuning
from rangecast.workflow.maps.coarse_maps import coarse_factor
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.spec import Spec


class _Cost(NamedTuple):
    """Milliseconds on one core, with ten predictors."""

    quick_fit: tuple[float, float]
    full_fit: tuple[float, float]
    """Each a fixed part, and a part per 1,000 rows."""
    prediction: float
    """Of 1,000 rows."""
    on_map: float = 1.0
    """The share of that which a map's cells cost: trees gain from the likeness of neighbours."""


_AUTOMATIC = _Cost((40, 2), (130, 6), 2.5, 0.3)
_BOOSTING, _FOREST = _Cost((9, 5), (100, 45), 1, 0.5), _Cost((8, 7), (40, 90), 3)
_SMOOTH, _SIMPLE = _Cost((20, 4), (25, 4), 0.4), _Cost((6, 1), (7, 2), 0.4)
_COSTS = {
    **dict.fromkeys(("brt", "lightgbm"), _BOOSTING),
    **dict.fromkeys(("random_forest", "extra_trees"), _FOREST),
    **dict.fromkeys(("gam", "maxent"), _SMOOTH),
    "bart": _Cost((55, 9), (120, 110), 4),
    "svm": _Cost((11, 4), (0, 50), 3),
    "neural_network": _Cost((14, 2), (60, 21), 0.6),
}
# Seconds on one core. A value is one predictor in one cell.
_PER_CELL, _PER_CELL_VALUE, _PER_ROW = 1.5e-7, 1.2e-8, 1e-5
# The share of the candidates' folds that a search fits.
_SHARES = {"auto": 0.45, "race": 0.45, "anova": 0.7}
_QUICK_BACKGROUND = 800
# Python with its libraries and kernels, and the fits of a small sample.
_IDLE_BYTES = 6e8
# Each further thread fits a held-out part of its own, while there are any.
_FITTING_BYTES, _MOST_FITTING = 1e8, 5
# The folds' fits are mapped too, on at most about so many cells.
_SPREAD_FITS, _SPREAD_CELLS = 5, 40_000
# The diagnostics and the random variable cost about so many quick fits.
_CHECKS = 30
# For each predictor, the curves and Shapley values cost about so many predictions.
_EXPLAINING = 25_000
# An integrated model: its fits for each test besides two for each source, and its own maps at most.
_JOINT_FITS, _JOINT_MAPS = 7, 11
_PER_FIELD, _PER_JOINT_VALUE, _PER_JOINT_CELL = 0.1, 6e-7, 2e-6


class Estimate(BaseModel):
    """Rough: the time depends on the machine, and on how soon the fits converge."""

    seconds: float = Field(description="Once the job has started.")
    memory_bytes: int
    disk_bytes: int = Field(description="At most, counting temporary files.")
    result_bytes: int = Field(description="At most, once finished.")


def _candidates(component: Component, tuning: Tuning) -> float:
    if not (ranges := len(component.search_space())):
        return 1
    if tuning.search == "grid":
        return float(max(tuning.candidates * (not tuning.levels), (tuning.levels or 2) ** ranges))
    return tuning.candidates * _SHARES.get(tuning.search, 1)


def _subsets(spec: Spec, predictors: int) -> float:
    """How many a search for predictors scores. A forward one usually stops at about five."""
    steps = {"forward": min(predictors, spec.selection.count or 5), "backward": predictors}
    taken = steps.get(spec.selection.method, 0)
    return taken * (predictors - taken / 2)


def _modelling(spec: Spec, present: Bools, rows: int, predictors: int) -> tuple[float, ...]:
    """Seconds to fit, test and explain the model, to predict one row, and to map one cell."""
    validation, surveyed = spec.validation, spec.records.zeros == "absence"
    quick_rows = rows if surveyed else min(rows, _QUICK_BACKGROUND + 5 * present.sum())
    # Most learners draw from the background, and do not use it all.
    full_rows, width = (rows * quick_rows) ** 0.5, (predictors + 8) / 18
    folds = validation.inner_folds(tuned=spec.tunes)
    members = [
        (_COSTS.get(one.learner.name, _SIMPLE), _candidates(one, spec.tuning))
        for one in spec.components
    ] or [(_AUTOMATIC, 1)]

    quick = full = tuning = prediction = mapping = 0.0
    for cost, candidates in members:
        own_quick = (cost.quick_fit[0] + cost.quick_fit[1] * quick_rows / 1e3) * width / 1e3
        own_full = (cost.full_fit[0] + cost.full_fit[1] * full_rows / 1e3) * width / 1e3
        trial = own_quick if spec.tuning.search in ("auto", "race") else own_full
        tuning += candidates * folds * trial
        quick, full = quick + own_quick, full + own_full
        prediction += cost.prediction / 1e6
        mapping += cost.prediction * cost.on_map / 1e6
    # A subset costs less than all the predictors do.
    tuning += _subsets(spec, predictors) * min(folds, 5) * quick / 4

    nested = resolve_holdout(validation, np.arange(rows) < present.sum(), located=True) == "nested"
    tests = validation.repeats * (validation.test_folds if nested else 1)
    left_out = (len(present) if surveyed else present.sum()) * (validation.scheme in SITE_BY_SITE)
    fitting = (tests + 1) * (tuning + full) + left_out * full
    checks = (_CHECKS + tests * validation.null_models) * quick + rows * _PER_ROW
    return fitting + checks + predictors * (_EXPLAINING + rows) * prediction, prediction, mapping


def estimate_run(study: Study, threads: int) -> Estimate:
    spec, present, predictors = study.spec, study.records.present, len(study.predictors)
    stack, drawing = study.map_stack, study.draws_background
    cells = stack.grid.width * stack.grid.height if stack else 0
    wanted = spec.sampling.wanted(len(present))
    rows = len(present) + (min(wanted, cells or wanted) if drawing else 0)
    # Besides its predictors, each row costs about as much as eight more.
    width = predictors + 8
    modelling, prediction, mapping = _modelling(spec, present, rows, predictors)
    own_maps = 0
    if study.sources:
        fields = spec.integration.field + any(one.bias_field for one in study.sources.each)
        fits = spec.validation.test_folds * (_JOINT_FITS + 2 * len(study.sources.each))
        modelling = fits * (_PER_FIELD * fields**1.5 + _PER_JOINT_VALUE * rows * width)
        modelling, own_maps = modelling + _PER_JOINT_CELL * cells / threads, _JOINT_MAPS
    maps = 1 + len(study.inputs.scenarios)
    predicting = cells * mapping + _SPREAD_FITS * min(cells, _SPREAD_CELLS) * prediction
    rasters = cells * (_PER_CELL + _PER_CELL_VALUE * predictors * (3 if drawing else 1))
    rasters = (rasters + predicting) * maps / threads

    windows = min(cells, (2 * threads + 2) * 512**2) * (16 * predictors + 64)
    coarse = 32 * cells / coarse_factor(stack.grid) ** 2 if stack and stack.grid.crs else 0
    rasters_bytes = min(GDAL_CACHE_BYTES, 8 * cells * predictors) + windows + coarse
    fitting = _FITTING_BYTES * min(threads - 1, _MOST_FITTING)
    # The models that are slow to predict with are the large ones, and each fold's is kept.
    models = 2e6 + 4e6 * prediction / 1e-6
    result = (5.5 * maps + 4 * own_maps) * cells + 150 * rows + models
    return Estimate(
        seconds=round(0.5 + modelling + rasters, 1),
        memory_bytes=int(_IDLE_BYTES + fitting + rasters_bytes + 130 * rows * width),
        disk_bytes=int(result + 8 * cells),
        result_bytes=int(result),
    )

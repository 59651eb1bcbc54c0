"""What a run will cost, from unit costs that are checked by `benchmarks/scale.py`."""

import numpy as np
from pydantic import BaseModel, Field

from rangecast.sdm.folds.plan import resolve_holdout
from rangecast.sdm.folds.resampling import SITE_BY_SITE
from rangecast.workflow.study import Study

# Seconds on one core. A value is one predictor in one row or cell.
_PER_QUICK_FIT, _PER_QUICK_VALUE = 0.006, 1.3e-7
_PER_TREE, _PER_TREE_VALUE = 5e-5, 6e-9
_PER_CELL, _PER_CELL_VALUE = 1.6e-7, 2e-8
# The race fits about half of the candidates' folds, and growth stops at about half of the trees.
_RACE_SHARE, _TREE_SHARE = 0.45, 0.6
_QUICK_BACKGROUND = 800
# The intervals and diagnostics cost about as much as this many quick fits.
_CHECKS = 50
# An integrated model: its fits for each test besides two for each source, and its own maps at most.
_JOINT_FITS, _JOINT_MAPS = 7, 11
_PER_FIELD, _PER_JOINT_VALUE, _PER_JOINT_CELL = 0.1, 6e-7, 2e-6


class Estimate(BaseModel):
    """Rough: the time depends on the machine, and on how many trees turn out to help."""

    seconds: float = Field(description="Once the job has started.")
    memory_bytes: int
    disk_bytes: int = Field(description="At most, counting temporary files.")
    result_bytes: int = Field(description="At most, once finished.")


def estimate_run(study: Study, threads: int) -> Estimate:
    spec, present, predictors = study.spec, study.records.present, len(study.predictors)
    stack, drawing = study.map_stack, study.draws_background
    cells = stack.grid.width * stack.grid.height if stack else 0
    wanted = spec.sampling.wanted(len(present))
    rows = len(present) + (min(wanted, cells or wanted) if drawing else 0)
    # Besides its predictors, each row costs about as much as eight more.
    width = predictors + 8
    surveyed = spec.records.zeros == "absence"
    quick_rows = rows if surveyed else min(rows, _QUICK_BACKGROUND + 5 * present.sum())

    trees = 1000 * _TREE_SHARE
    full_fit = trees * (_PER_TREE + _PER_TREE_VALUE * rows * width)
    quick_fit = _PER_QUICK_FIT + _PER_QUICK_VALUE * quick_rows * width
    fits = spec.tuning.candidates * spec.validation.inner_folds(tuned=spec.tunes)
    tuning = fits * (_RACE_SHARE * quick_fit if spec.tuning.search == "race" else full_fit)
    with_background = np.arange(rows) < present.sum()
    validation = spec.validation
    nested = resolve_holdout(validation, with_background, located=True) == "nested"
    tests = validation.repeats * (validation.test_folds if nested else 1)
    modelling = (tests + 1) * (tuning + full_fit) if tests > 1 else tuning + 2 * full_fit
    left_out = (len(present) if surveyed else present.sum()) * (validation.scheme in SITE_BY_SITE)
    modelling += left_out * full_fit + (_CHECKS + tests * validation.null_models) * quick_fit
    own_maps = 0
    if study.sources:
        fields = spec.integration.field + any(one.bias_field for one in study.sources.each)
        per_test = _JOINT_FITS + 2 * len(study.sources.each)
        modelling = tests * per_test * (_PER_FIELD * fields**1.5 + _PER_JOINT_VALUE * rows * width)
        modelling, own_maps = modelling + _PER_JOINT_CELL * cells / threads, _JOINT_MAPS
    rasters = cells * (_PER_CELL + _PER_CELL_VALUE * predictors * (3 if drawing else 1)) / threads

    windows = min(cells, (2 * threads + 2) * 512**2) * (16 * predictors + 64)
    result = (5.5 + 4 * own_maps) * cells + 150 * rows + 2e6
    return Estimate(
        seconds=round(0.5 + modelling + rasters, 1),
        memory_bytes=int(3.3e8 + min(1.4e8, 8 * cells * predictors) + windows + 130 * rows * width),
        disk_bytes=int(result + 8 * cells),
        result_bytes=int(result),
    )

"""Testing on some rows only, where the others are on another scale."""

from dataclasses import replace

import numpy as np

from rangecast.arrays import Bools, Ints
from rangecast.sdm.folds.plan import Plan, Split
from rangecast.sdm.folds.resampling import Resample


def judged_on(plan: Plan, rows: Bools | None) -> Plan:
    """The same rows train, but only these test."""
    if rows is None:
        return plan

    def narrowed(folds: list[Resample], among: Ints) -> list[Resample]:
        own, present = rows[among], plan.layout.present[among]
        found = (
            Resample(one.test[own[one.test]], np.append(one.excluded, one.test), one.drawn)
            for one in folds
        )
        return [one for one in found if len(np.unique(present[one.test])) == 2]

    def split(one: Split) -> Split:
        return Split(one.training, narrowed(one.folds, one.training), one.test[rows[one.test]])

    tests, contrast = list(map(split, plan.tests)), None
    if plan.contrast:
        random, spatial = (narrowed(one, np.arange(len(rows))) for one in plan.contrast)
        contrast = (random, spatial) if random and spatial else None
    final = tests[0] if plan.final is plan.tests[0] else split(plan.final)
    return replace(plan, tests=tests, final=final, contrast=contrast)

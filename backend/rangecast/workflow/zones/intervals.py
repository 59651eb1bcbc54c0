"""How far each zone's suitable km² could be off."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rangecast.arrays import Floats
from rangecast.geo.areas import cell_areas
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import Progress
from rangecast.sdm.model import Model
from rangecast.sdm.refits import Refit
from rangecast.workflow.analyses.uncertainty import LIMITS
from rangecast.workflow.mapping import inputs_in
from rangecast.workflow.model_file import PortableModel
from rangecast.workflow.zones.counting import Counter

# A refit picks its threshold from the 1/e of the rows that it left out, so the thresholds scatter
# more than the run's would. The error of a best cut falls with the cube root of the rows.
_SCATTER = float(np.exp(-1 / 3))


def thresholded(refits: Sequence[Refit], own: float | None) -> list[Model]:
    """The refits, at the user's own threshold or else each at the one that it picked."""
    cuts = np.array([one.model.threshold for one in refits])
    middle = np.median(cuts)
    cuts = middle + _SCATTER * (cuts - middle) if own is None else np.full(len(cuts), own)
    return [replace(one.model, threshold=float(cut)) for one, cut in zip(refits, cuts, strict=True)]


def refitted_km2(
    portable: PortableModel,
    models: Sequence[Model],
    stack: Stack,
    counter: Counter,
    threads: int,
    progress: Progress,
) -> Floats:
    """The counter's rows, with the km² that each model calls suitable in a column."""

    def work(patch: Patch) -> Floats | float:
        if not (complete := patch.complete()).any():
            return 0
        columns, window = inputs_in(portable, patch, complete, stack.grid), patch.window
        suitable = np.zeros((len(models), *complete.shape), bool)
        for own, model in zip(suitable, models, strict=True):
            # A chance to be cancelled. Progress never goes back.
            progress(0)
            own[complete] = model.predict(columns) >= model.threshold
        areas = cell_areas(stack.grid, window)
        return counter.count(window, suitable, areas, counter.inside(window))

    return np.asarray(sum(stack.scan(work, threads=threads, progress=progress)))


def limits(estimate: Floats, again: Floats) -> tuple[Floats, Floats]:
    """95% of the refits in each row, widened if need be to hold the estimate."""
    # NumPy's default positions would span only 91% with 50 refits.
    low, high = np.quantile(again, LIMITS, axis=-1, method="weibull")
    return np.minimum(low, estimate), np.maximum(high, estimate)

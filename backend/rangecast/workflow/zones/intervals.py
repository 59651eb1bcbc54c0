"""How far each zone's suitable km² could be off."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Floats
from rangecast.geo.areas import cell_areas
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import Progress
from rangecast.sdm.fitting.model import Model
from rangecast.workflow.maps.mapping import inputs_in
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.zones.counting import Counter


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

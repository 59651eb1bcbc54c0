"""Permutation importance on held-out rows."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Columns, take
from rangecast.parallel import ordered_map
from rangecast.sdm.explain.players import PLACE
from rangecast.sdm.metrics import roc_auc
from rangecast.sdm.model import Model
from rangecast.sdm.sample import Sample
from rangecast.sdm.scored import Scored

REPEATS = 5
_MOST_PER_CLASS = 500


def auc_drops(
    model: Model, held_out: Sample, seed: int, threads: int = 1, names: Sequence[str] = ()
) -> dict[str, float]:
    """How far the AUC falls, on average, when one predictor is shuffled among the rows."""
    random, everyone = np.random.default_rng(seed), np.arange(len(held_out))
    classes = everyone[held_out.present], everyone[~held_out.present]
    rows = np.concatenate([random.permutation(own)[:_MOST_PER_CLASS] for own in classes])
    # Values come from all rows, so that leaving some out does not change their distribution.
    lenders = np.concatenate([random.permutation(everyone)[: len(rows)] for _ in range(REPEATS)])
    some, dropped = held_out.take(rows), model.dropped
    repeated = some.take(np.tile(np.arange(len(rows)), REPEATS)).inputs

    def auc(columns: Columns) -> float:
        scores = model.predict(columns).reshape(-1, len(rows))
        return float(
            np.mean([roc_auc(Scored(some.present, s, some.weight, some.weight)) for s in scores])
        )

    def drop(name: str) -> float:
        own = held_out.place if name == PLACE else {name: held_out.columns[name]}
        shuffled = take(own, lenders)
        return 0.0 if name in dropped else intact - auc(repeated | shuffled)

    intact = auc(some.inputs)
    names = names or [*held_out.columns, *[PLACE] * model.placed]
    return dict(zip(names, ordered_map(drop, names, threads), strict=True))

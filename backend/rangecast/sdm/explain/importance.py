"""Permutation importance on held-out rows."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Columns, Floats, take
from rangecast.parallel import ordered_map
from rangecast.sdm.explain.players import PLACE
from rangecast.sdm.fitting.model import Model
from rangecast.sdm.fitting.quantities import Quantity
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.scores.metrics import roc_auc
from rangecast.sdm.scores.quantity_scores import Amounts, deviance_explained

REPEATS = 5
_MOST_PER_CLASS = 500


def falls_when_shuffled(
    model: Model,
    held_out: Sample,
    seed: int,
    threads: int = 1,
    names: Sequence[str] = (),
    quantity: Quantity | None = None,
) -> dict[str, float]:
    """How far the AUC falls, on average, when one predictor is shuffled among the rows.

    For a model of amounts, it is the share of deviance explained that falls.
    """
    random, everyone = np.random.default_rng(seed), np.arange(len(held_out))
    scale = quantity.scale if quantity else None
    if scale:
        rows = random.permutation(everyone)[: 2 * _MOST_PER_CLASS]
    else:
        classes = everyone[held_out.present], everyone[~held_out.present]
        rows = np.concatenate([random.permutation(own)[:_MOST_PER_CLASS] for own in classes])
    # Values come from all rows, so that leaving some out does not change their distribution.
    lenders = np.concatenate([random.permutation(everyone)[: len(rows)] for _ in range(REPEATS)])
    some, dropped = held_out.take(rows), model.dropped
    repeated = some.take(np.tile(np.arange(len(rows)), REPEATS)).inputs

    def skill(score: Floats) -> float:
        if scale is None:
            return roc_auc(some.scored(score, some.weight))
        predicted = scale.amount(score) * some.efforts
        amounts = Amounts(some.amounts, predicted, some.efforts, scale.link != "plain")
        return float(np.nan_to_num(deviance_explained(amounts)))

    def mean_skill(columns: Columns) -> float:
        return float(np.mean(list(map(skill, model.predict(columns).reshape(-1, len(rows))))))

    def fall(name: str) -> float:
        own = held_out.place if name == PLACE else {name: held_out.columns[name]}
        return 0.0 if name in dropped else intact - mean_skill(repeated | take(own, lenders))

    intact, names = mean_skill(some.inputs), names or [*held_out.columns, *[PLACE] * model.placed]
    return dict(zip(names, ordered_map(fall, names, threads), strict=True))

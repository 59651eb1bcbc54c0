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
_MOST_PER_CLASS, _ROWS_PER_CALL = 500, 35_000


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
    some = held_out.take(rows)
    # Values come from all rows, so that leaving some out does not change their distribution.
    lenders = np.concatenate([random.permutation(everyone)[: len(rows)] for _ in range(REPEATS)])
    repeated = take(some.inputs, np.tile(np.arange(len(rows)), REPEATS))

    def skill(score: Floats) -> float:
        if scale is None:
            return roc_auc(some.scored(score, some.weight))
        predicted = scale.amount(score) * some.efforts
        amounts = Amounts(some.amounts, predicted, some.efforts, scale.link != "plain")
        return float(np.nan_to_num(deviance_explained(amounts)))

    def shuffled(name: str) -> Columns:
        own = held_out.place if name == PLACE else {name: held_out.columns[name]}
        return repeated | take(own, lenders)

    def falls(group: Sequence[str]) -> dict[str, float]:
        """In one call, as trees are quicker on many rows."""
        tables = list(map(shuffled, group))
        joined = {name: np.concatenate([one[name] for one in tables]) for name in repeated}
        scores = model.predict(joined).reshape(len(group), REPEATS, len(rows))
        means = (float(np.mean(list(map(skill, own)))) for own in scores)
        return {name: intact - mean for name, mean in zip(group, means, strict=True)}

    intact = skill(model.predict(some.inputs))
    found = dict.fromkeys(names or [*held_out.columns, *[PLACE] * model.placed], 0.0)
    dropped, size = model.dropped, _ROWS_PER_CALL // len(lenders)
    used = [name for name in found if name not in dropped]
    groups = (used[start : start + size] for start in range(0, len(used), size))
    for own in ordered_map(falls, groups, threads):
        found |= own
    return found

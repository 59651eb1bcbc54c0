"""Permutation importance on held-out rows."""

from dataclasses import replace

import numpy as np

from rangecast.sdm.metrics import roc_auc
from rangecast.sdm.model import Model
from rangecast.sdm.sample import Sample
from rangecast.sdm.scored import Scored

REPEATS = 5


def auc_drops(model: Model, held_out: Sample, scored: Scored, seed: int) -> dict[str, float]:
    """How far the AUC falls, on average, when one predictor is shuffled among the rows."""
    random = np.random.default_rng(seed)
    shuffles = [random.permutation(len(held_out)) for _ in range(REPEATS)]
    intact, dropped = roc_auc(scored), model.recipe.dropped
    drops = dict.fromkeys(held_out.columns, 0.0)
    for name, values in held_out.columns.items():
        if name not in dropped:
            scores = (model.predict(held_out.columns | {name: values[rows]}) for rows in shuffles)
            aucs = [roc_auc(replace(scored, score=score)) for score in scores]
            drops[name] = intact - float(np.mean(aucs))
    return drops

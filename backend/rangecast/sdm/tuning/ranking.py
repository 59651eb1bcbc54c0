"""Ranking candidates and picking the winner."""

from collections.abc import Callable, Sequence

import numpy as np

from rangecast.arrays import Bools, Floats
from rangecast.sdm.tuning.trials import Standing
from rangecast.sdm.tuning.tunable import Parameters

# A candidate must explain this share of the deviance that the best one explains.
FINISHED_SHARE = 0.9
CONFIDENCE = 0.95


def contenders(standings: Sequence[Standing]) -> list[Standing]:
    """The candidates that may win, from the best down.

    A fit that has barely begun can rank sites as well as a finished one, and would count as
    simpler, but its map is nearly flat and its probabilities are wrong. It may not win.
    """
    varied = [standing for standing in standings if not standing.flat] or list(standings)
    most = max(standing.explained for standing in varied)
    finished = [
        s for s in varied if most <= 0 or not s.grows or s.explained >= FINISHED_SHARE * most
    ]
    # Candidates that rank the rows alike tie, and then the truer probabilities win.
    return sorted(finished, key=lambda standing: (-round(standing.mean, 9), -standing.explained))


def ranked(standings: Sequence[Standing]) -> list[Standing]:
    """All candidates: the contenders, then the others by how much they explain."""
    leading = contenders(standings)
    numbers = {standing.candidate for standing in leading}
    others = [standing for standing in standings if standing.candidate not in numbers]
    return leading + sorted(others, key=lambda standing: -standing.explained)


def as_good(standings: Sequence[Standing]) -> list[Standing]:
    """The best, and the contenders within its standard error of it."""
    best, *others = contenders(standings)
    return [best, *(one for one in others if one.mean >= best.mean - best.standard_error)]


def select(
    standings: Sequence[Standing],
    rule: str,
    complexity: Callable[[Parameters], tuple[float, ...]],
) -> Standing:
    good = as_good(standings)
    return good[0] if rule == "best" else min(good, key=lambda one: complexity(one.parameters))


def clearly_behind(merits: Floats) -> Bools:
    """Which rows of candidates × folds are worse than the first, by a one-sided test.

    The error is that of a two-way ANOVA, so a fold that is hard for all counts against none.
    """
    from scipy.special import stdtrit

    candidates, folds = merits.shape
    if (freedom := (candidates - 1) * (folds - 1)) == 0:
        return np.zeros(candidates, dtype=bool)
    means = merits.mean(axis=1)
    residuals = merits - means[:, None] - merits.mean(axis=0) + merits.mean()
    error = np.sqrt(2 * (residuals**2).sum() / freedom / folds)
    return np.asarray(means[0] - means > stdtrit(freedom, CONFIDENCE) * error)

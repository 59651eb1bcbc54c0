"""Ranking candidates and picking the winner."""

from collections.abc import Callable, Sequence

from rangecast.sdm.learners.base import Parameters
from rangecast.sdm.tuning.trials import Standing

# A candidate must explain this share of the deviance that the best one explains.
FINISHED_SHARE = 0.9


def contenders(standings: Sequence[Standing]) -> list[Standing]:
    """The candidates that may win, from the best down.

    A fit that has barely begun can rank sites as well as a finished one, and would count as
    simpler, but its map is nearly flat and its probabilities are wrong. It may not win.
    """
    varied = [standing for standing in standings if not standing.flat] or list(standings)
    most = max(standing.explained for standing in varied)
    finished = [s for s in varied if most <= 0 or s.explained >= FINISHED_SHARE * most]
    return sorted(finished, key=lambda standing: -standing.mean)


def ranked(standings: Sequence[Standing]) -> list[Standing]:
    """All candidates: the contenders, then the others by how much they explain."""
    leading = contenders(standings)
    numbers = {standing.candidate for standing in leading}
    others = [standing for standing in standings if standing.candidate not in numbers]
    return leading + sorted(others, key=lambda standing: -standing.explained)


def select(
    standings: Sequence[Standing],
    rule: str,
    complexity: Callable[[Parameters], tuple[float, ...]],
) -> Standing:
    leading = contenders(standings)
    best = leading[0]
    if rule == "best":
        return best
    as_good = [standing for standing in leading if standing.mean >= best.mean - best.standard_error]
    return min(as_good, key=lambda standing: complexity(standing.parameters))

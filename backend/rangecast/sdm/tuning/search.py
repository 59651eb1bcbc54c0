"""Searching one component's candidates."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from rangecast.parallel import ordered_map
from rangecast.progress import Progress
from rangecast.sdm.fitting.components import Component, Rows
from rangecast.sdm.scores.metrics import METRICS
from rangecast.sdm.scores.thresholds import Threshold
from rangecast.sdm.seeds import derive_seed
from rangecast.sdm.tuning import design, ranking
from rangecast.sdm.tuning.bayesian import most_promising
from rangecast.sdm.tuning.settings import Tuning
from rangecast.sdm.tuning.trials import Fold, Standing, Trial
from rangecast.sdm.tuning.tunable import Parameters

# The share of candidates still in the race, and the share of folds that they have then met.
RACE = ((1.0, 0.3), (1 / 3, 0.6), (2 / 15, 1.0))
FIRST_FOLDS = 3
_TIED_ROUNDS = 10


@dataclass(frozen=True)
class Search:
    component: Component
    """As it was searched, with its ranges."""
    winner: Standing
    standings: list[Standing]
    """Every candidate as it stood when it left the search."""
    as_good: list[Standing]
    """Those that met every fold and are within one standard error of the best, the best first."""

    @property
    def chosen(self) -> Component:
        return self.component.at(self.winner.parameters)


@dataclass
class Contest:
    component: Component
    rows: Rows
    folds: Sequence[Fold]
    tuning: Tuning
    threshold: Threshold
    threads: int
    progress: Progress
    trials: list[Trial] = field(default_factory=list)
    standings: dict[int, Standing] = field(default_factory=dict)
    planned: float = 1
    """How many fits are expected, for the progress bar."""

    @property
    def space(self) -> design.Space:
        return self.component.search_space()

    @property
    def seed(self) -> int:
        return derive_seed(self.rows.seed, "design")

    @property
    def quick(self) -> bool:
        return self.tuning.search in ("auto", "race")

    def decide(self) -> Search:
        (_SEARCHES[self.tuning.search] if self.space else _untuned)(self)
        winner = self._by_aicc() if self.tuning.select == "aicc" and self.space else None
        standings = list(self.standings.values())
        finalists = [one for one in standings if len(one.merits) == len(self.folds)]
        winner = winner or ranking.select(
            finalists, self.tuning.select, lambda own: self.component.at(own).learner.complexity()
        )
        return Search(self.component, winner, standings, ranking.as_good(finalists))

    def enter(self, candidates: Iterable[Parameters]) -> list[int]:
        first = len(self.trials)
        for parameters in candidates:
            self.trials.append(Trial(len(self.trials), parameters, self.component.at(parameters)))
        return list(range(first, len(self.trials)))

    def enter_space_filling(self) -> list[int]:
        return self.enter(design.space_filling(self.space, self.tuning.candidates, self.seed))

    def run(self, entrants: Sequence[int], until: int) -> list[Standing]:
        """Bring these candidates up to so many folds."""
        done = min(1, sum(len(one.merits) for one in self.standings.values()) / self.planned)

        def advance(number: int) -> Standing:
            trial = self.trials[number]
            trial.extend(
                self.folds[len(trial.folds) : until],
                quick=self.quick,
                threads=self.threads if len(entrants) == 1 else 1,
                heartbeat=lambda: self.progress(done),
            )
            return trial.standing(METRICS[self.tuning.metric], self.threshold)

        for standing in ordered_map(advance, entrants, min(self.threads, len(entrants))):
            self.standings[standing.candidate] = standing
            done = min(1, sum(len(one.merits) for one in self.standings.values()) / self.planned)
        return [self.standings[number] for number in entrants]

    def _by_aicc(self) -> Standing:
        def with_aicc(standing: Standing) -> Standing:
            self.progress(1)
            fit = self.rows.fit(self.component.at(standing.parameters))[1]
            return replace(standing, aicc=fit.aicc)

        found = list(ordered_map(with_aicc, list(self.standings.values()), self.threads))
        best = min(found, key=lambda one: np.inf if one.aicc is None else one.aicc)
        finished = replace(self.run([best.candidate], len(self.folds))[0], aicc=best.aicc)
        self.standings = {one.candidate: one for one in (*found, finished)}
        return finished


def _exhaustive(contest: Contest, entrants: list[int]) -> None:
    contest.planned = len(entrants) * len(contest.folds)
    contest.run(entrants, len(contest.folds))


def _untuned(contest: Contest) -> None:
    _exhaustive(contest, contest.enter([{}]))


def _grid(contest: Contest) -> None:
    grid = design.full_grid(contest.space, contest.tuning.levels, contest.tuning.candidates)
    _exhaustive(contest, contest.enter(grid))


def _race(contest: Contest) -> None:
    """30, 10 and 4 candidates meet 3, 6 and 10 of ten folds."""
    entrants, folds, met = contest.enter_space_filling(), len(contest.folds), 0
    contest.planned = len(entrants) * max(FIRST_FOLDS + 0.2, 0.46 * folds)
    for staying, share in RACE:
        if (until := min(folds, max(FIRST_FOLDS, round(share * folds)))) > met:
            entrants = entrants[: ceil(round(staying * len(contest.trials), 6))]
            entrants = [one.candidate for one in ranking.ranked(contest.run(entrants, until))]
            met = until


def _anova(contest: Contest) -> None:
    entrants, folds, tied = contest.enter_space_filling(), len(contest.folds), 0
    contest.planned = len(entrants) * max(FIRST_FOLDS, 0.7 * folds)
    for until in range(min(FIRST_FOLDS, folds), folds + 1):
        order = ranking.ranked(contest.run(entrants, until))
        behind = ranking.clearly_behind(np.array([one.merits for one in order]))
        entrants = [one.candidate for one, out in zip(order, behind, strict=True) if not out]
        tied = tied + 1 if len(entrants) == 2 else 0
        entrants = entrants[:1] if tied >= _TIED_ROUNDS else entrants


def _bayes(contest: Contest) -> None:
    space, wanted, folds = contest.space, contest.tuning.candidates, len(contest.folds)
    contest.planned = wanted * folds
    start = design.latin_hypercube(len(space), min(wanted, max(5, wanted // 3)), contest.seed)
    points = list({tuple(design.parameters_at(space, p).values()): p for p in start}.values())
    found = contest.run(contest.enter(design.parameters_at(space, p) for p in points), folds)
    while len(points) < wanted:
        seed = derive_seed(contest.seed, len(points))
        if (point := most_promising(space, points, [one.mean for one in found], seed)) is None:
            return
        points.append(point)
        found += contest.run(contest.enter([design.parameters_at(space, point)]), folds)


_SEARCHES: dict[str, Callable[[Contest], None]] = {
    "auto": _race,
    "race": _race,
    "anova": _anova,
    "space_filling": lambda contest: _exhaustive(contest, contest.enter_space_filling()),
    "grid": _grid,
    "bayes": _bayes,
}

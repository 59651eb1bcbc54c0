"""Searching the candidates: a race, or the full grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import ceil

from rangecast.parallel import ordered_map
from rangecast.progress import SILENT, Progress
from rangecast.sdm.folds.resampling import Resample
from rangecast.sdm.learners.base import Estimator, Learner, Parameters
from rangecast.sdm.metrics import METRICS
from rangecast.sdm.model import Model
from rangecast.sdm.recipes import Step, fit_recipe
from rangecast.sdm.sample import Sample
from rangecast.sdm.scored import Scored, pooled
from rangecast.sdm.seeds import derive_seed
from rangecast.sdm.thresholds import Threshold
from rangecast.sdm.tuning.design import space_filling
from rangecast.sdm.tuning.selection import ranked, select
from rangecast.sdm.tuning.settings import Tuning
from rangecast.sdm.tuning.trials import Fold, Standing, Trial

# The share of candidates still in the race, and the share of folds that they have then met.
RACE = ((1.0, 0.3), (1 / 3, 0.6), (2 / 15, 1.0))


@dataclass(frozen=True)
class Tuned:
    winner: Standing
    standings: list[Standing]
    """Every candidate as it stood when it left the search."""


@dataclass(frozen=True)
class Procedure:
    """Everything that turns training rows into a model."""

    recipe: Sequence[Step]
    learner: Learner
    tuning: Tuning
    seed: int
    threshold: Threshold = field(default_factory=Threshold)

    @cached_property
    def design(self) -> list[Parameters]:
        space = self.learner.search_space()
        return space_filling(space, self.tuning.candidates, derive_seed(self.seed, "design"))

    def tune(
        self,
        sample: Sample,
        folds: Sequence[Resample],
        *,
        threads: int = 1,
        progress: Progress = SILENT,
    ) -> Tuned:
        count, racing = len(folds), self.tuning.search == "race"
        heats = _heats(len(self.design), count) if racing else [(len(self.design), range(count))]
        metric = METRICS[self.tuning.metric]
        total, done = sum(entrants * len(indices) for entrants, indices in heats), 0

        def estimator(parameters: Parameters, fold: int) -> Estimator:
            # Candidates draw the same rows in a fold, so that luck separates them less.
            seed = derive_seed(self.seed, "fold", fold)
            return self.learner.estimator(parameters, background=sample.background, seed=seed)

        def advance(new: list[Fold], trial: Trial) -> Standing:
            trial.extend(new, estimator, quick=racing, heartbeat=lambda: progress(done / total))
            return trial.standing(metric)

        trials = {index: Trial(index, parameters) for index, parameters in enumerate(self.design)}
        standings: dict[int, Standing] = {}
        for entrants, indices in heats:
            if standings:
                order = ranked([standings[index] for index in trials])[:entrants]
                trials = {standing.candidate: trials[standing.candidate] for standing in order}
            new = [
                Fold.of(
                    sample.take(one.training(len(sample))),
                    sample.take(one.test),
                    sample.loss_weight[one.test],
                    self.recipe,
                )
                for one in folds[indices.start : indices.stop]
            ]
            for standing in ordered_map(partial(advance, new), trials.values(), threads):
                standings[standing.candidate] = standing
                done += len(new)
        finalists = [standings[index] for index in trials]
        winner = select(finalists, self.tuning.select, self.learner.complexity)
        return Tuned(winner, list(standings.values()))

    def fit(self, sample: Sample, winner: Standing, progress: Progress = SILENT) -> Model:
        recipe = fit_recipe(self.recipe, sample)
        estimator = self.learner.estimator(
            winner.parameters, background=sample.background, seed=derive_seed(self.seed, "fit")
        )
        estimator.fit(recipe.matrix(sample.columns), sample.present, sample.weight, progress)
        return Model(recipe, estimator.fitted_, self.threshold.choose(pooled(winner.folds)))

    def quick_test(self, training: Sample, held_out: Sample, winner: Standing) -> Scored:
        """The winner, fitted as cheaply as in a race, on other rows."""
        fold = Fold.of(training, held_out, held_out.loss_weight, self.recipe)
        estimator = self.learner.estimator(
            self.design[winner.candidate],
            background=training.background,
            seed=derive_seed(self.seed, "quick"),
        )
        stages = fold.stages(estimator, quick=True)
        return fold.scored(
            next(score for size, score in stages if size.items() <= winner.parameters.items())
        )


def _heats(candidates: int, folds: int) -> list[tuple[int, range]]:
    """How many candidates meet which new folds: 30, 10 and 4 meet 3, 3 and 4 of ten."""
    heats, met = [], 0
    for staying, share in RACE:
        until = min(folds, max(3, round(share * folds)))
        if until > met:
            heats.append((ceil(round(staying * candidates, 6)), range(met, until)))
            met = until
    return heats

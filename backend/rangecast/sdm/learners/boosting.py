"""Boosted trees with node sizes that count rows.

XGBoost and LightGBM limit a node by its summed Hessian, and a rare species' rows have so little of
it that no split is allowed. Here every drawn row gets the same Hessian h = p₀(1 − p₀), with p₀ the
share of presences drawn, so a least Hessian of n·h means exactly n rows. The curvature moves into
the gradient, (p − y)·h / max(p(1 − p), h): a Newton step where predictions are less certain than
p₀, and a shorter one elsewhere. Its expectation is zero only at the true p, so outputs stay
calibrated.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np
from scipy.special import expit, logit

from rangecast.arrays import Floats
from rangecast.sdm.forms.trees import TreeEnsemble
from rangecast.sdm.learners.base import Fit, Training
from rangecast.sdm.learners.boosting_settings import Boosting
from rangecast.sdm.learners.influence import shares_by_predictor
from rangecast.sdm.linear.likelihood import likeliest_size
from rangecast.sdm.listing import Listing
from rangecast.sdm.tuning.tunable import Parameters, one

BINS = 64
# Each tree sees fresh background, in an amount that cannot swamp the presences.
BACKGROUND_PER_PRESENCE = 2
LEAST_BACKGROUND = 60
# Tree counts that tuning compares, in twentieths of the most allowed.
STAGES = (1, 2, 3, 4, 6, 9, 13, 20)
# A quick fit takes the same total step with at most a tenth of the trees, on less background.
QUICK_RATE = 0.25
QUICK_LEAST_BACKGROUND = 800


def boosted(settings: Boosting, training: Training) -> Fit:
    """A row's weight scales its chance of being drawn for a tree."""
    rounds, total_step = settings.trees, settings.trees * one(settings.learning_rate)
    if _is_quick(settings, training):
        rounds = min(rounds, max(STAGES[-1], ceil(total_step / QUICK_RATE)))
    growth = settings.growth(_rows(settings, training), total_step / rounds)
    while growth.rounds < rounds:
        growth.grow_to(min(rounds, growth.rounds + 20))
        training.progress(growth.rounds / rounds)
    influence = Listing(
        id="relative_influence",
        title="Relative influence",
        caption="Each predictor's share of the gain of all splits on the training rows, with a "
        "factor's classes summed.",
        rows=shares_by_predictor(training.features, growth.gains(), "Influence (%)"),
    )
    return Fit(_with_the_right_total(growth.export(), training), [influence])


def _with_the_right_total(trees: TreeEnsemble, training: Training) -> TreeEnsemble:
    """Stopping early shrinks the highest counts most, which would lose much of the total."""
    if not (observed := training.observed) or not observed.target.counts:
        return trees
    left = replace(observed, offset=observed.offset + trees.total(training.matrix))
    return replace(trees, intercept=trees.intercept + np.float32(left.constant(training.weight)))


def boosted_stages(
    settings: Boosting, training: Training, new: Floats
) -> Iterator[tuple[Parameters, Floats]]:
    most, rate = settings.trees, one(settings.learning_rate)
    unit = rounds_per_unit = most / STAGES[-1]
    if _is_quick(settings, training) and unit > 1:
        rounds_per_unit = min(ceil(unit * rate / QUICK_RATE), unit // 10 or 1)
    if settings.tree_count == "gbm_step":
        sizes = {trees: trees for trees in (*range(settings.step, most, settings.step), most)}
    else:
        sizes = {round(s * unit) or 1: round(s * rounds_per_unit) or 1 for s in STAGES}
    growth = settings.growth(_rows(settings, training), rate * unit / rounds_per_unit)
    total = np.full(len(new), growth.intercept)
    for trees, rounds in sizes.items():
        growth.grow_to(rounds)
        total += growth.added(new)
        yield {"trees": trees}, expit(total).astype(np.float32)


def _is_quick(settings: Boosting, training: Training) -> bool:
    """Whoever asks for gbm.step's procedure gets the very trees that it names."""
    return training.quick and settings.tree_count != "gbm_step"


def _rows(settings: Boosting, training: Training) -> Training:
    wanted = max(QUICK_LEAST_BACKGROUND, 2 * BACKGROUND_PER_PRESENCE * int(training.present.sum()))
    return training.with_less_background(wanted) if _is_quick(settings, training) else training


class Growth(ABC):
    """One booster as it grows. A library supplies the trees."""

    def __init__(self, settings: Boosting, training: Training) -> None:
        present, weight = training.present, training.weight
        if training.background and not present.all():
            wanted = max(LEAST_BACKGROUND, BACKGROUND_PER_PRESENCE * present.sum())
            zeros = weight[~present]
            weight = np.where(present, weight, weight * min(wanted / zeros.sum(), 1 / zeros.max()))
        chance = one(settings.row_share) * weight / weight.max()
        prior = float(np.average(present, weights=chance))
        if not 0 < prior < 1:
            prior = (present.sum() + 0.5) / (len(present) + 1)
        # However few the rows, a tree must have room to split.
        node_size = max(1, min(one(settings.min_node_size), int(chance.sum() / 4)))

        self.rounds = 0
        self.intercept = 0.0 if training.background else float(logit(prior))
        self._hessian = prior * (1 - prior)
        self._observed, self._size = training.observed, np.inf
        if observed := self._observed:
            self.intercept = observed.constant(weight)
            flat = np.full(len(weight), self.intercept)
            if observed.target.family == "negative_binomial":
                self._size = likeliest_size(observed.response, flat + observed.offset, weight)
            self._hessian = float(observed.local(flat, self._size).information.mean())
        self._least_hessian = (node_size - 0.5) * self._hessian
        # Trees limited by their splits are gbm's, whose leaves are not penalised.
        self._ridge = 0 if one(settings.splits) else 1
        self._start = np.float32(logit(prior))
        self._weight = (weight / weight.max()).astype(np.float32)
        self._chance, self._truth = chance.astype(np.float32), present.astype(np.float32)
        self._random = np.random.default_rng(training.seed)

    def _derive(self, margin: Floats, gradients: Floats, hessians: Floats) -> None:
        """Draw the next tree's rows, and fill in what it is fitted to."""
        hessian = np.float32(self._hessian)
        drawn = self._random.random(len(margin), dtype=np.float32) < self._chance
        hessians[:] = drawn * hessian
        if self._observed:
            local = self._observed.local(margin + self.intercept, self._size)
            gradients[:] = -local.score * hessians / np.maximum(local.information, hessian)
            return
        p = 0.5 + 0.5 * np.tanh(0.5 * (margin + self._start))
        gradients[:] = (p - self._truth) * hessians / np.maximum(p * (1 - p), hessian)

    @abstractmethod
    def grow_to(self, rounds: int) -> None: ...

    @abstractmethod
    def added(self, new: Floats) -> Floats:
        """The sum for these rows of the trees that the last `grow_to` added."""

    @abstractmethod
    def gains(self) -> Floats:
        """For each feature, the summed gain of its splits."""

    @abstractmethod
    def export(self) -> TreeEnsemble: ...

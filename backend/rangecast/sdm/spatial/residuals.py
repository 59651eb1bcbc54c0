"""What a model leaves unexplained in its own training rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.sdm.fitting.blending import logit, stack
from rangecast.sdm.fitting.components import ADDED, Component, Mix, Plan, Rows
from rangecast.sdm.fitting.finishing import form_of
from rangecast.sdm.forms.surfaces import Surface
from rangecast.sdm.learners.base import Fit, Training
from rangecast.sdm.listing import Listing
from rangecast.sdm.samples.features import EAST, NORTH
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.samples.targets import Amount
from rangecast.sdm.scores.scored import Scored, pooled
from rangecast.sdm.scores.thresholds import Threshold
from rangecast.sdm.seeds import derive_seed

_PARTS = 3
# Predictions are float32, and their logits must stay clear of its limits.
_LARGEST_TERM = 6


@dataclass(frozen=True)
class CrossFitted:
    """A plan's logit for each training row, from a fit to the other sites.

    A forest all but repeats the rows it was fitted to, so its own residuals would show nothing.
    """

    plan: Plan

    def __call__(self, rows: Rows) -> Floats | None:
        """None if the sites are too few to divide."""
        sample, components = rows.sample, list(self.plan.components())
        target, seed = components[0].target, derive_seed(rows.seed, "residuals")
        part = _parts(sample, seed)
        if any(len(np.unique(sample.present[part != own])) < 2 for own in range(_PARTS)):
            return None
        tests = [np.flatnonzero(part == own) for own in np.unique(part)]
        folds: dict[str, list[Scored]] = {one.label: [] for one in components}
        for test in tests:
            training, held_out = sample.split(np.flatnonzero(part != part[test[0]]), test)
            others, weight = Rows(training, seed), sample.loss_weight[test]
            for one in components:
                prediction = others.fit(one, quick=True)[0].predict(held_out.inputs, {})
                folds[one.label].append(held_out.scored(prediction, weight, target))
        scored = pooled(form_of(self.plan, folds, Threshold(), background=sample.background).folds)
        # Relative suitability has no residuals until it is read as a chance.
        score = stack([scored]).apply([scored.score]) if sample.background else scored.score
        logits = logit(score)[np.argsort(np.concatenate(tests))]
        return (
            logits[sample.present]
            if isinstance(target, Amount) and target.only_positive
            else logits
        )


def bases(plans: Iterable[Plan]) -> Iterator[tuple[str, Plan]]:
    """Each spatial term's label, with the plan that it is added to."""
    for plan in plans:
        if isinstance(plan, Mix):
            if plan.method == ADDED:
                yield next(plan.parts[1].components()).label, plan.parts[0]
            yield from bases(plan.parts)


def over(term: Component, base: Plan | None, chosen: Mapping[str, Component]) -> Component:
    """The term, set to learn from the errors of its base with these settled components."""

    def settled(plan: Plan) -> Plan:
        if isinstance(plan, Component):
            return chosen[plan.label]
        return replace(plan, parts=list(map(settled, plan.parts)))

    return replace(term, offset=CrossFitted(settled(base))) if base else term


def _parts(sample: Sample, seed: int) -> Ints:
    """Visits to one site stay together, and the occupied sites are dealt evenly."""
    places = np.column_stack([sample.place[EAST], sample.place[NORTH]])
    site = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    occupied = np.bincount(site, sample.present) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(occupied)), occupied))
    return np.asarray(np.argsort(order)[site] % _PARTS)


@dataclass(frozen=True)
class Unexplained:
    """Rows as a regression sees them that has the rest of the model as its offset."""

    axes: Ints
    places: Floats
    response: Floats
    offset: Floats
    target: Amount | None

    @classmethod
    def of(cls, training: Training) -> "Unexplained":
        names = [feature.name for feature in training.features]
        axes = np.array([names.index(EAST), names.index(NORTH)], np.int32)
        places, present = training.matrix[:, axes].astype(float), training.present
        offset = np.zeros(len(places)) if training.offset is None else training.offset
        if seen := training.observed:
            # Values return to their own units, so that tables report those.
            unit = seen.target.scale.spread
            return cls(
                axes, places, seen.response * unit, (offset + seen.offset) * unit, seen.target
            )
        if training.background:
            from scipy.spatial import KDTree

            # From even odds to those among the rows, which rise where background is sparse.
            area = training.weight[~present]
            nearest = KDTree(places[~present]).query(places)[1]
            offset = offset + np.log(present.sum() * area[nearest] / area.sum())
        return cls(axes, places, present * 1.0, offset, None)

    @property
    def counts(self) -> bool:
        return self.target is not None and self.target.counts

    @property
    def normal(self) -> bool:
        return self.target is not None and not self.target.counts

    @property
    def diagonal(self) -> float:
        return float(np.hypot(*np.ptp(self.places, axis=0))) or 1.0

    def grid(self, margin: float, points: int) -> tuple[Floats, float]:
        """The origin and step of a square that reaches so far beyond the rows."""
        side = np.ptp(self.places, axis=0).max() + 2 * margin
        return self.places.min(axis=0) - margin, float(side / (points - 1))

    def fit(
        self, origin: Floats, step: float, term: Floats, listings: list[Listing], notes: list[str]
    ) -> Fit:
        logits = term / (self.target.scale.spread if self.target else 1)
        grid = origin, [step], logits.clip(-_LARGEST_TERM, _LARGEST_TERM)
        surface = Surface(self.axes, *(np.array(part, np.float32) for part in grid))
        return Fit(surface, listings, notes)

    def nothing(self) -> Fit:
        note = "The sites are too few to show a pattern in the errors, so the term is 0."
        return self.fit(np.zeros(2), 1, np.zeros((2, 2)), [], [note])

"""Everything that turns training rows into a model: selection, tuning, blending and the cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rangecast.arrays import Floats
from rangecast.parallel import ordered_map
from rangecast.progress import SILENT, Progress
from rangecast.sdm.fitting.components import Component, Plan, Rows, without_place
from rangecast.sdm.fitting.finishing import Form, form_of
from rangecast.sdm.fitting.model import Member, Model
from rangecast.sdm.fitting.quantities import EXPECTED, Quantity
from rangecast.sdm.folds.resampling import Resample
from rangecast.sdm.learners.base import Fit
from rangecast.sdm.listing import Listing
from rangecast.sdm.recipes import Omit, Step
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.scores.metrics import METRICS, own_loss
from rangecast.sdm.scores.scored import Scored, pooled, ratio
from rangecast.sdm.scores.thresholds import Threshold
from rangecast.sdm.seeds import derive_seed
from rangecast.sdm.selection.search import search_predictors
from rangecast.sdm.selection.settings import Selection
from rangecast.sdm.spatial.residuals import bases, over
from rangecast.sdm.tuning.search import Contest, Search
from rangecast.sdm.tuning.settings import Tuning
from rangecast.sdm.tuning.trials import Fold
from rangecast.sdm.tuning.tunable import Parameters

# The forms that a model has besides those of its members alone, which go by their labels.
WHOLE, WITHOUT_PLACE = "The whole model", " without coordinates"
PLACELESS = WHOLE + WITHOUT_PLACE
_SELECTING_FOLDS = 5


@dataclass(frozen=True)
class Tuned:
    searches: dict[str, Search]
    forms: dict[str, Form]
    listings: list[Listing]

    @property
    def whole(self) -> Form:
        return self.forms[WHOLE]


@dataclass(frozen=True)
class Trained:
    models: dict[str, Model]
    """One for each form. They share their members."""
    fits: dict[str, Fit]


@dataclass(frozen=True)
class Procedure:
    plan: Plan
    tuning: Tuning
    seed: int
    threshold: Threshold = field(default_factory=Threshold)
    selection: Selection = field(default_factory=Selection)
    others: Mapping[str, Plan] = field(default_factory=dict)
    """Further forms by name, such as an expected count and its limits."""
    quantity: Quantity | None = None

    @property
    def components(self) -> list[Component]:
        plans = self.plan, *self.others.values()
        return list({one.label: one for plan in plans for one in plan.components()}.values())

    @property
    def terms(self) -> dict[str, Plan]:
        """What each spatial term is added to. `components` lists that before the term."""
        return dict(bases([self.plan, *self.others.values()]))

    @property
    def explained(self) -> str:
        """The form that importance, curves and the folds' spread are about."""
        return EXPECTED if EXPECTED in self.others else WHOLE

    def tune(
        self,
        sample: Sample,
        resamples: Sequence[Resample],
        *,
        threads: int = 1,
        progress: Progress = SILENT,
    ) -> Tuned:
        folds = [
            Fold.of(sample, one, derive_seed(self.seed, "fold", index))
            for index, one in enumerate(resamples)
        ]
        first, listings = self.selection.step(), []
        if self.selection.searches:
            merits = partial(self._merits, folds[:_SELECTING_FOLDS], threads, progress.part(0, 0))
            first, path = search_predictors(
                self.selection, sorted(sample.columns), merits, progress.part(0, 0)
            )
            listings = [path]

        components = [_after(first, one) for one in self.components]
        searches: dict[str, Search] = {}
        for index, one in enumerate(components):
            part = progress.part(index / len(components), (index + 1) / len(components))
            rows = Rows(sample, self.seed)
            chosen = {label: search.chosen for label, search in searches.items()}
            entrant = over(one, self.terms.get(one.label), chosen)
            contest = Contest(entrant, rows, folds, self.tuning, self.threshold, threads, part)
            searches[one.label] = contest.decide()

        plans = {WHOLE: self.plan, **self.others}
        if any(one.placed for one in components):
            free = {name + WITHOUT_PLACE: without_place(plan) for name, plan in plans.items()}
            plans |= {name: plan for name, plan in free.items() if plan}
        if len(components) > 1 and not self.others:
            plans |= {one.label: one for one in components if one.label not in self.terms}
        out_of_fold = {label: search.winner.folds for label, search in searches.items()}
        chosen = {label: search.chosen for label, search in searches.items()}
        forms = {
            name: form_of(
                plan, out_of_fold, self.threshold, background=sample.background, chosen=chosen
            )
            for name, plan in plans.items()
        }
        return Tuned(searches, forms, listings)

    def fit(
        self,
        sample: Sample,
        tuned: Tuned,
        *,
        quick: bool = False,
        threads: int = 1,
        progress: Progress = SILENT,
    ) -> Trained:
        rows, count = Rows(sample, derive_seed(self.seed, "fit")), len(tuned.searches)
        members: dict[str, Member] = {}
        fits: dict[str, Fit] = {}

        def fit(search: Search) -> tuple[Member, Fit]:
            done = len(members) / count
            part = progress if count == 1 else progress.part(done, done)
            return rows.fit(search.chosen, quick=quick, progress=part)

        for member, found in ordered_map(fit, tuned.searches.values(), min(threads, count)):
            members[member.label], fits[member.label] = member, found
        models = {name: form.model(members) for name, form in tuned.forms.items()}
        for name in models.keys() & {EXPECTED, EXPECTED + WITHOUT_PLACE}:
            models[name] = replace(
                models[name], scale=self.quantity.scale if self.quantity else None
            )
        return Trained(models, fits)

    def settled(
        self, chosen: Mapping[str, Parameters], dropped: Mapping[str, str]
    ) -> dict[str, Component]:
        """The components as an earlier tuning left them, given its parameters and its drops."""
        omit = Omit(reasons=dict(dropped), forced=tuple(self.selection.forced))
        first = omit if self.selection.searches else self.selection.step()
        found = {
            one.label: _after(first, one).at(chosen.get(one.label, {})) for one in self.components
        }
        return {label: over(one, self.terms.get(label), found) for label, one in found.items()}

    def rivals(self, sample: Sample, tuned: Tuned, progress: Progress = SILENT) -> list[Model]:
        """The model as it would be with equally good candidates in the winners' places."""
        rows, found = Rows(sample, derive_seed(self.seed, "fit")), []
        others = {
            label: [one for one in search.as_good if one.candidate != search.winner.candidate]
            for label, search in tuned.searches.items()
        }
        count = min(self.tuning.rivals, max(map(len, others.values())))
        for rank in range(count):
            progress(rank / count)
            chosen = {
                label: own[rank % len(own)] if own else tuned.searches[label].winner
                for label, own in others.items()
            }
            settled = {
                label: tuned.searches[label].component.at(standing.parameters)
                for label, standing in chosen.items()
            }
            members = {label: rows.fit(one)[0] for label, one in settled.items()}
            out_of_fold = {label: standing.folds for label, standing in chosen.items()}
            form = form_of(
                self.plan, out_of_fold, self.threshold, background=sample.background, chosen=settled
            )
            found.append(form.model(members))
        return found

    def quick_test(self, training: Sample, held_out: Sample, tuned: Tuned) -> Scored:
        """The chosen model, fitted as cheaply as in a race, on other rows."""
        score = self.fit(training, tuned, quick=True).models[WHOLE].predict(held_out.inputs)
        return Scored(held_out.present, score, held_out.weight, held_out.loss_weight)

    def _merits(
        self,
        folds: Sequence[Fold],
        threads: int,
        heartbeat: Progress,
        subsets: Sequence[Sequence[str]],
    ) -> list[Floats]:
        """Of sets of predictors, by the mean of quick fits at the middle of every range."""
        everyone = [one.midway() for one in self.plan.components()]
        target = everyone[0].target
        everyone = [one for one in everyone if one.target == target]
        judges = [one for one in everyone if not (one.placed or one.view)] or everyone
        metric = METRICS[self.tuning.metric]

        def merits(subset: Sequence[str]) -> Floats:
            unused = (name for name in folds[0].held_out.columns if name not in subset)
            omit = Omit(
                reasons=dict.fromkeys(unused, "not selected"), forced=tuple(self.selection.forced)
            )
            scored = []
            for fold in folds:
                heartbeat(0)
                rows, memo = Rows(fold.rows.sample, fold.rows.seed), dict[int, Floats]()
                members = [rows.fit(_after(omit, one), quick=True)[0] for one in judges]
                predictions = [member.predict(fold.held_out.inputs, memo) for member in members]
                scored.append(fold.scored(np.mean(predictions, axis=0), target))
            if scored[0].observed:
                return np.array([1 - ratio(*own_loss(fold)) for fold in scored])
            cut = self.threshold.choose(pooled(scored))
            return np.array([metric.merit(fold, cut) for fold in scored])

        return list(ordered_map(merits, subsets, threads))


def _after(step: Step | None, component: Component) -> Component:
    return replace(component, recipe=[step, *component.recipe]) if step else component

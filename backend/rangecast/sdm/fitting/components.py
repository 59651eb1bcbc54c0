"""The plan of a model: which learners see which rows, and how they are blended."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from rangecast.arrays import Floats
from rangecast.progress import SILENT, Progress
from rangecast.sdm.fitting.model import Member
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.listing import Listing
from rangecast.sdm.recipes import FittedRecipe, Step, fit_recipe
from rangecast.sdm.samples.features import Feature
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.samples.targets import Amount, Observed, OneClass
from rangecast.sdm.seeds import derive_seed
from rangecast.sdm.tuning.tunable import Dimension, Parameters

# The method of a mix of a model and a spatial term, whose logits are summed.
ADDED = "added"


@dataclass(frozen=True)
class Component:
    """What becomes one member. No two in a plan share a label."""

    label: str
    learner: Learner
    recipe: Sequence[Step]
    view: Callable[[Sample], Sample] | None = None
    """Makes its rows from the training rows, such as `Sample.against_group`."""
    placed: bool = False
    """Whether it sees `EAST` and `NORTH`, as two more predictors."""
    twin: "Component | None" = None
    """What stands in for a placed one in the coordinate-free form, if anything."""
    target: Amount | OneClass | None = None
    """By default, presence."""
    offset: "Callable[[Rows], Floats | None] | None" = None
    """Makes `Training.offset`."""

    @property
    def calibrated(self) -> bool:
        return self.learner.calibrated and not any(step.rebalances for step in self.recipe)

    def _steps(self) -> Iterator[tuple[str, Step]]:
        """With the prefixes of their parameters. A repeated step is numbered."""
        for index, step in enumerate(self.recipe):
            earlier = sum(other.step == step.step for other in self.recipe[:index])
            yield f"{step.step}{earlier + 1 if earlier else ''}.", step

    def search_space(self) -> dict[str, Dimension]:
        return self.learner.search_space() | {
            prefix + name: dimension
            for prefix, step in self._steps()
            for name, dimension in step.search_space().items()
        }

    def at(self, parameters: Parameters) -> "Component":
        steps = [
            step.at({n.removeprefix(own): v for n, v in parameters.items() if n.startswith(own)})
            for own, step in self._steps()
        ]
        learner = self.learner.at({n: v for n, v in parameters.items() if "." not in n})
        return replace(self, learner=learner, recipe=steps)

    def midway(self) -> "Component":
        return self.at({name: along.at(0.5) for name, along in self.search_space().items()})

    def components(self) -> Iterator["Component"]:
        yield self
        if self.twin:
            yield self.twin


@dataclass(frozen=True)
class Mix:
    parts: Sequence["Component | Mix"]
    method: str = "mean"
    """One of `BLENDS`; `logit` for the mean of logits; or one that `quantities` uses."""
    weights: Sequence[float] | None = None
    """For `mean` and `logit`. They are scaled to sum to 1."""

    def components(self) -> Iterator[Component]:
        for part in self.parts:
            yield from part.components()


Plan: TypeAlias = Component | Mix


def without_place(plan: Plan) -> Plan | None:
    """The coordinate-free form, if any part is left."""
    if isinstance(plan, Component):
        return plan.twin if plan.placed else plan
    if plan.method == ADDED:
        return without_place(plan.parts[0])
    kept = {i: free for i, part in enumerate(plan.parts) if (free := without_place(part))}
    weights = plan.weights and [plan.weights[index] for index in kept]
    return Mix(list(kept.values()), plan.method, weights) if kept else None


@dataclass(frozen=True)
class Prepared:
    recipe: FittedRecipe
    training: Training
    listings: list[Listing]


@dataclass(frozen=True)
class Rows:
    """Training rows, prepared once for all the components that prepare them alike."""

    sample: Sample
    seed: int
    _prepared: dict[object, Prepared] = field(default_factory=dict)

    def prepared(self, component: Component, *, keep: bool = True) -> Prepared:
        target = component.target
        key = component.view, component.placed, target, repr(list(component.recipe))
        if key in self._prepared:
            return self._prepared[key]
        sample = component.view(self.sample) if component.view else self.sample
        sample = sample.fitted_to(target)
        sample = replace(sample, columns=sample.inputs if component.placed else sample.columns)
        recipe, rows, listings = fit_recipe(component.recipe, sample, self.seed)
        training = Training(
            np.ascontiguousarray(recipe.features_of(rows.columns, len(rows))),
            rows.present,
            rows.weight,
            [Feature.of(name, sample.words) for name in recipe.features or ["\nconstant"]],
            rows.background,
            others=rows.others,
            observed=Observed.of(target, rows.amounts, rows.efforts)
            if isinstance(target, Amount)
            else None,
            recipe=recipe,
            ids=rows.ids,
        )
        prepared = Prepared(recipe, training, listings)
        return self._prepared.setdefault(key, prepared) if keep else prepared

    def training(self, component: Component, prepared: Prepared, *, quick: bool) -> Training:
        # A learner's candidates draw the same rows, so that luck separates them less.
        seed = derive_seed(self.seed, component.label)
        offset = component.offset(self) if component.offset else None
        return replace(prepared.training, seed=seed, quick=quick, offset=offset)

    def fit(
        self, component: Component, *, quick: bool = False, progress: Progress = SILENT
    ) -> tuple[Member, Fit]:
        prepared = self.prepared(component)
        training = replace(self.training(component, prepared, quick=quick), progress=progress)
        fit = component.learner.fit(training)
        member = Member(component.label, prepared.recipe, fit.fitted, component.placed)
        return member, replace(fit, listings=prepared.listings + fit.listings)

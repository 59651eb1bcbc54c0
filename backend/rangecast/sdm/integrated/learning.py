"""The integrated model as a learner, so that it is tested, cut and explained like any other."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from pydantic import ConfigDict, PrivateAttr

from rangecast.arrays import Columns, Floats, Ints
from rangecast.sdm.fitting.components import Component
from rangecast.sdm.integrated.fitting import Hyperparameters, JointFit, fit_integrated
from rangecast.sdm.integrated.lattice import Lattice
from rangecast.sdm.integrated.settings import Integration
from rangecast.sdm.integrated.sources import Source, Study
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.recipes import DummyCode, ImputeMedian
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.step import Step
from rangecast.sdm.samples.features import EAST, NORTH, Feature

LABEL = "Integrated model"
BACKGROUND = -1
_QUICK_COARSENING = 2.5


class _Arrange(Step):
    """The intercepts stand for each commonest class, and a `Joint` finds the coordinates last."""

    step: Literal["arrange"] = "arrange"

    def learn(self, bench: Bench) -> None:
        classes: dict[str | None, list[str]] = {}
        for name in bench.columns:
            classes.setdefault(bench.feature(name).factor, []).append(name)
        bench.remove(
            max(names, key=lambda name: bench.columns[name].sum())
            for factor, names in classes.items()
            if factor and len(names) > 1
        )
        for name in (EAST, NORTH):
            if name in bench.columns:
                bench.columns[name] = bench.columns.pop(name)


@dataclass
class Integrand:
    """What a joint likelihood must know of a sample's rows besides their predictors, by their ids.

    It remembers its fits, as the field-free form and the comparisons ask for the same ones.
    """

    templates: Sequence[Source]
    """The sources' settings. Their rows are ignored."""
    owner: Ints
    """Each row's source. The presence-only ones share the `BACKGROUND` rows."""
    response: Floats
    exposure: Floats
    bias: Columns
    place: Floats
    settings: Integration
    start: Hyperparameters | None = None
    _fits: dict[object, JointFit] = field(default_factory=dict)

    def matrix(self, ids: Ints, features: Floats) -> Floats:
        bias = [values[ids] for values in self.bias.values()]
        return np.column_stack([features, *bias, self.place[ids]]).astype(np.float32)

    def sources(self, ids: Ints, features: Floats) -> list[Source]:
        matrix, owner = self.matrix(ids, features), self.owner[ids]
        return [
            replace(
                one, matrix=matrix, response=self.response[ids], exposure=self.exposure[ids]
            ).take((owner == at) | ((owner == BACKGROUND) & (one.kind == "presence_only")))
            for at, one in enumerate(self.templates)
        ]

    def study(self, features: Sequence[Feature]) -> Study:
        bounds = np.array([self.place.min(axis=0), self.place.max(axis=0)], float)
        bias = [Feature(name, name) for name in self.bias]
        return Study([*features, *bias], bounds, frozenset(self.bias))

    def fit(self, training: Training, only: Collection[int] | None = None) -> JointFit:
        """Of `only` these sources. A quick fit has a coarser field."""
        ids, (features, matrix) = training.ids, shared_part(training.features, training.matrix)
        if ids is None:
            raise ValueError("The rows do not say which they are.")
        chosen = tuple(range(len(self.templates)) if only is None else sorted(only))
        key = ids.tobytes(), tuple(features), chosen, training.quick
        if key not in self._fits:
            every = self.sources(ids, matrix)
            self._fits[key] = self.fit_to([every[at] for at in chosen], features, training)
        return self._fits[key]

    def fit_to(
        self, sources: Sequence[Source], features: Sequence[Feature], training: Training
    ) -> JointFit:
        study, settings = self.study(features), self.settings
        sighted = [one.kind == "presence_only" for one in self.templates]
        if all(one.kind == "presence_only" for one in sources) and not all(sighted):
            # Only the surveys told the bias field from the species' own.
            sources = [replace(one, bias_field=False) for one in sources]
        if training.quick:
            step = settings.resolution_km or Lattice(study.bounds).step
            settings = settings.model_copy(update={"resolution_km": _QUICK_COARSENING * step})
        return fit_integrated(
            sources, study, settings, start=self.start, progress=training.progress
        )


def shared_part(features: Sequence[Feature], matrix: Floats) -> tuple[list[Feature], Floats]:
    """Without the coordinates, which come last if at all."""
    kept = [one for one in features if one.name not in (EAST, NORTH)]
    return kept, matrix[:, : len(kept)]


class _Integrated(Learner):
    model_config = ConfigDict(title=LABEL)
    name: Literal["integrated"] = "integrated"
    _integrand: Integrand = PrivateAttr()

    def fit(self, training: Training) -> Fit:
        found = self._integrand.fit(training)
        features, _ = shared_part(training.features, training.matrix)
        joint = found.fitted.of_first(len(features))
        if len(features) < len(training.features):
            return Fit(joint, found.listings, found.notes)
        notes = found.notes * (not self._integrand.settings.field)
        return Fit(joint.without_field(), found.listings, notes)


def component_of(integrand: Integrand) -> Component:
    learner, recipe = _Integrated(), (ImputeMedian(), DummyCode(), _Arrange())
    learner._integrand = integrand
    if not integrand.settings.field:
        return Component(LABEL, learner, recipe)
    twin = Component(f"{LABEL}, field at zero", learner, recipe)
    return Component(LABEL, learner, recipe, placed=True, twin=twin)

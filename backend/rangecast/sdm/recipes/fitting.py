"""Fitting a list of steps to training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rangecast.errors import InputError
from rangecast.sdm.listing import Listing
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.classes import DummyCode
from rangecast.sdm.recipes.fitted import FittedRecipe, trace
from rangecast.sdm.recipes.step import Step
from rangecast.sdm.samples.sample import Sample

_LAST = DummyCode()


class Cooked(NamedTuple):
    recipe: FittedRecipe
    rows: Sample
    """The training rows after every step, with the features as their columns."""
    listings: list[Listing]


def fit_recipe(steps: Sequence[Step], sample: Sample, seed: int = 0) -> Cooked:
    """Whatever the steps, the features are numbers without gaps, in new data too."""
    bench = Bench(sample, seed)
    for step in (*steps, _LAST):
        try:
            step.learn(bench)
        except InputError as error:
            raise InputError(f"The step “{step.label}” cannot be fitted. {error}") from None
    bench.fill(bench.columns)
    features = list(bench.columns)
    needed, _ = trace(bench.transforms, features)
    dropped = {
        name: bench.reasons.get(name, "nothing made from it was kept")
        for name in sorted(sample.columns)
        if name not in needed
    }
    recipe = FittedRecipe(
        inputs=sorted(needed), dropped=dropped, transforms=bench.transforms, features=features
    )
    return Cooked(recipe, replace(bench.sample, categorical=frozenset()), bench.listings)

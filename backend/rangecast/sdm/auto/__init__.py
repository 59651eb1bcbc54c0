"""The model that is built when the user chooses none."""

from dataclasses import dataclass

from rangecast.sdm.components import Component, Mix
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.sample import Sample


@dataclass(frozen=True)
class Automatic:
    plan: Mix
    """No component has a range to search."""
    reasons: list[str]
    """What was chosen and why, in plain words. They name no place."""


def automatic(sample: Sample, *, coordinates: bool) -> Automatic:
    """It may count the sample's rows, but must learn nothing from their values: some are held out.

    `sample.group` is there only if other species may be used. `coordinates` says that
    `sample.place` may be.
    """
    trees = BoostedTrees(trees=500).midway()
    return Automatic(Mix([Component(trees.label, trees, trees.recipe)]), ["Boosted trees."])

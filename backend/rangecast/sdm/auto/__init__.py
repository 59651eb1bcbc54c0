"""The model that is built when the user chooses none. docs/auto.md gives the evidence for it."""

from dataclasses import dataclass, replace

from rangecast.sdm.auto.curves import Curves, SmallModels
from rangecast.sdm.auto.nearby import NearbyRecords
from rangecast.sdm.fitting.components import Component, Mix
from rangecast.sdm.learners.base import Learner
from rangecast.sdm.learners.forests import ExtraTrees, Forest, RandomForest
from rangecast.sdm.learners.gam import Gam
from rangecast.sdm.recipes import Omit
from rangecast.sdm.samples.sample import Sample

# Few presences make small, noisy trees, of which a map can afford more.
_FEW_PRESENCES, _SMALL_TREES, _LARGE_TREES = 150, 500, 200
# Trees then have at most 256 leaves, which are quickest to predict.
_ROWS_PER_TREE = 1024
# The other species must add this many sites, and this share of the species' own.
_LEAST_OTHER_SITES, _LEAST_OTHER_SHARE = 20, 0.2

_MOST_SMOOTHS = 40

Weighted = list[tuple[Component, float]]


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
    grouped = sample.background and has_enough_other_sites(sample)
    return blend_for(sample, grouped=grouped, coordinates=coordinates and bool(sample.place))


def blend_for(sample: Sample, *, grouped: bool, coordinates: bool) -> Automatic:
    """It reads only the sample's predictors' names and its number of presences."""
    members, reasons = _with_group(sample) if grouped else _own_records(sample)
    if coordinates:
        # Without the group, a cluster of records may be only a cluster of observers.
        part, weight = ("third", 1 / 2) if grouped else ("quarter", 1 / 3)
        only_place = [Omit(reasons=dict.fromkeys(sample.columns, "not a coordinate"))]
        nearby = _member(NearbyRecords(), against_group=grouped)
        members.append((replace(nearby, recipe=only_place, placed=True), weight))
        reasons.append(
            f"A {part} of the blend asks only whether the species was recorded nearby, which "
            "catches what the predictors miss. It is left out for other places and times."
        )
    reasons.append("Nothing is tuned, as good fixed settings are usually as accurate and steadier.")
    parts, weights = zip(*members, strict=True)
    return Automatic(Mix(list(parts), "logit", list(weights)), reasons)


def for_amounts(sample: Sample) -> Automatic:
    """For counts and continuous values, and for the second part of a delta model."""
    steadier = {"min_node_size": 3, "shrinkage": 20, "rows_per_tree": 2 * _ROWS_PER_TREE}
    learners: list[Learner] = [
        _forest(ExtraTrees, sample, tried=2, shrinkage=0).at(steadier | {"trees": _LARGE_TREES}),
        _forest(RandomForest, sample, tried=1, shrinkage=0).at(steadier | {"trees": _LARGE_TREES}),
    ]
    if len(sample.columns) <= _MOST_SMOOTHS:
        learners.append(Gam(knots=5))
    reason = (
        "Amounts come from a blend of two regression forests"
        + " and a smooth additive model" * (len(learners) > 2)
        + ", weighted by how well they predict held-out records."
    )
    return Automatic(Mix(list(map(_member, learners)), "stacked"), [reason])


def _own_records(sample: Sample) -> tuple[Weighted, list[str]]:
    members = [
        (_member(_forest(ExtraTrees, sample, tried=1, shrinkage=5)), 0.4),
        (_member(_forest(RandomForest, sample, tried=0.5, shrinkage=5)), 0.2),
        (_member(Curves(smoothing=0.1)), 0.2),
        (_member(SmallModels()), 0.2),
    ]
    return members, [
        "The model blends two forests, which find thresholds and interactions, with smooth curves "
        "and with small models of one predictor each, which hold up when records are few or biased."
    ]


def _with_group(sample: Sample) -> tuple[Weighted, list[str]]:
    # Sites are far fewer than background points, so these members are held in harder.
    members = [
        (_member(_forest(ExtraTrees, sample, tried=1, shrinkage=20), against_group=True), 0.6),
        (_member(Curves(smoothing=1), against_group=True), 0.2),
        (_member(SmallModels()), 0.2),
    ]
    return members, [
        "The other species' records show where people have looked. A forest and smooth curves "
        "compare this species with those sites, so that effort is not mistaken for habitat.",
        "Small models of one predictor each compare it with the whole background, which keeps "
        "what the whole group needs from cancelling out.",
    ]


def has_enough_other_sites(sample: Sample) -> bool:
    if (group := sample.group) is None:
        return False
    sites = int((~(group.same_site & sample.present[group.companion])).sum())
    return sites >= max(_LEAST_OTHER_SITES, _LEAST_OTHER_SHARE * sample.presences)


def _forest(kind: type[Forest], sample: Sample, *, tried: float, shrinkage: float) -> Forest:
    """A split tries `tried` times the root of the number of predictors."""
    share = min(1, max(0.01, tried / max(1, len(sample.columns)) ** 0.5))
    trees = _SMALL_TREES if sample.presences <= _FEW_PRESENCES else _LARGE_TREES
    settings = {"trees": trees, "rows_per_tree": _ROWS_PER_TREE, "shrinkage": shrinkage}
    return kind.model_validate(settings | {"predictor_share": share})


def _member(learner: Learner, *, against_group: bool = False) -> Component:
    if against_group:
        label = f"{learner.label} against the group"
        return Component(label, learner, learner.recipe, Sample.against_group)
    return Component(learner.label, learner, learner.recipe)

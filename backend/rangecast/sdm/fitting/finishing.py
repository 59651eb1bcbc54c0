"""What a plan learns from out-of-fold predictions: weights, calibration and the threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rangecast.sdm.fitting.blending import Combination, calibration, learn_combination
from rangecast.sdm.fitting.components import ADDED, Component, Mix
from rangecast.sdm.fitting.model import Blend, Member, Model
from rangecast.sdm.scores.scored import Scored, pooled
from rangecast.sdm.scores.thresholds import Threshold


@dataclass(frozen=True)
class _Settled:
    parts: Sequence["str | _Settled"]
    """A member goes by its label."""
    combination: Combination


@dataclass(frozen=True)
class Form:
    """A model that awaits its members."""

    root: str | _Settled
    folds: list[Scored]
    threshold: float

    def model(self, members: Mapping[str, Member]) -> Model:
        def built(node: str | _Settled) -> Member | Blend:
            if isinstance(node, str):
                return members[node]
            return Blend(list(map(built, node.parts)), node.combination)

        return Model(built(self.root), self.threshold)


def form_of(
    plan: Component | Mix,
    out_of_fold: Mapping[str, list[Scored]],
    threshold: Threshold,
    *,
    background: bool,
    chosen: Mapping[str, Component] | None = None,
) -> Form:
    """`chosen` has the components as tuning left them, if those of the plan have ranges."""

    def settled(node: Component | Mix, *, raw: bool) -> tuple[str | _Settled, list[Scored]]:
        """`raw` says that nothing below needs calibrating."""
        if isinstance(node, Component):
            own = out_of_fold[node.label]
            if raw or node.calibrated:
                return node.label, own
            learner = (chosen[node.label] if chosen else node).learner
            platt = calibration(pooled(own), learner.assumed_prevalence)
            return _Settled([node.label], platt), platt.of_folds([own])
        method = node.method
        raw = raw or method == "stacked"
        parts, folds = zip(*(settled(part, raw=raw) for part in node.parts), strict=True)
        if method == "occurrence":
            method, folds = "stacked", ([replace(one, observed=None) for one in folds[0]],)
        if method == ADDED:
            combination = Combination(arithmetic="logit", weights=[1, 1])
        else:
            combination = learn_combination(method, folds, node.weights, threshold.choose)
        return _Settled(parts, combination), combination.of_folds(folds)

    root, folds = settled(plan, raw=background)
    return Form(root, folds, threshold.choose(pooled(folds)))

"""The chosen model fitted again: on folds, on resampled blocks, or beside a random variable."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from rangecast.arrays import Bools, Columns, Floats, Ints
from rangecast.errors import InputError
from rangecast.parallel import ordered_map
from rangecast.sdm.fitting.components import Component, Rows
from rangecast.sdm.fitting.evaluation import Evaluation
from rangecast.sdm.fitting.model import Blend, Member, Model
from rangecast.sdm.fitting.procedure import Procedure
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.forms.posterior import Posterior
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.scores.scored import Scored
from rangecast.sdm.scores.thresholds import Threshold
from rangecast.sdm.seeds import derive_seed

_FOLD_FITS, _FEWEST_FOLD_FITS = 5, 3
_DRAWS = 100
LIMITS = (0.025, 0.975)
# A refit picks its threshold from the 1/e of the rows that it left out, so the thresholds scatter
# more than the run's would. The error of a best cut falls with the cube root of the rows.
_SCATTER = float(np.exp(-1 / 3))


def fold_models(
    sample: Sample, plan: Plan, procedure: Procedure, found: Evaluation, threads: int
) -> list[Model]:
    """Those that were tested or, with a single hold-out, quick fits on the inner folds."""
    if len(found.tests) >= _FEWEST_FOLD_FITS:
        return [test.explained for test in found.tests[:_FOLD_FITS]]

    def fitted(fold: tuple[Ints, Ints]) -> Model:
        return procedure.fit(sample.split(*fold)[0], found.tuned, quick=True).models[
            procedure.explained
        ]

    return list(ordered_map(fitted, plan.covering_folds()[:_FOLD_FITS], threads))


def credible_limits(model: Model, columns: Columns) -> Floats | None:
    """The 2.5% and 97.5% limits, if the model is one member that has a posterior."""
    member, *others = model.members
    if others or not isinstance(member.learner, Posterior):
        return None
    limits = member.learner.quantiles(member.matrix(columns, {}), (0.025, 0.975))
    # Any calibration only rises, so it can be applied to the limits themselves.
    return np.array([model.predict(columns, {id(member): limit}) for limit in limits])


def with_noise(sample: Sample, name: str, seed: int) -> Sample:
    random = np.random.default_rng(derive_seed(seed, "noise"))

    def noise(count: int) -> dict[str, Floats]:
        return {name: random.standard_normal(count, np.float32)}

    columns, group = sample.columns | noise(len(sample)), sample.group
    group = group and replace(group, columns=group.columns | noise(len(group.space)))
    area = sample.area and sample.area | noise(len(next(iter(sample.area.values()))))
    return replace(sample, columns=columns, group=group, area=area)


@dataclass(frozen=True)
class Refit:
    model: Model
    """With a threshold of its own."""
    explained: Model
    left_out: Ints


def block_bootstrap(
    sample: Sample,
    blocks: Ints,
    model: Model,
    explained: Model,
    components: Mapping[str, Component],
    rule: Threshold,
    *,
    count: int,
    seed: int,
    threads: int,
) -> Iterator[Refit]:
    """Settings and blend weights stay as chosen. The rows left out choose each threshold."""
    block = np.unique(blocks, return_inverse=True)[1]
    occupied = np.bincount(block, sample.present) > 0

    def refit(number: int) -> Refit:
        own_seed = derive_seed(seed, "bootstrap", number)
        drawn, left_out = _draw(sample, block, occupied, np.random.default_rng(own_seed))
        training, held_out = sample.split(drawn, left_out)
        rows = Rows(training, own_seed)

        @cache
        def fitted(node: Member | Blend) -> Member | Blend:
            if isinstance(node, Member):
                return rows.fit(components[node.label])[0]
            return Blend(list(map(fitted, node.parts)), node.combination)

        root = fitted(model.root)
        score = root.predict(held_out.inputs, {})
        cut = rule.choose(Scored(held_out.present, score, held_out.weight, held_out.loss_weight))
        return Refit(Model(root, cut), replace(explained, root=fitted(explained.root)), left_out)

    return ordered_map(refit, range(count), threads)


def thresholded(refits: Sequence[Refit], own: float | None = None) -> list[Model]:
    """The refits, at the user's own threshold or else each at the one that it picked."""
    cuts = np.array([one.model.threshold for one in refits])
    middle = np.median(cuts)
    cuts = middle + _SCATTER * (cuts - middle) if own is None else np.full(len(cuts), own)
    return [replace(one.model, threshold=float(cut)) for one, cut in zip(refits, cuts, strict=True)]


def limits(estimate: Floats, again: Floats) -> tuple[Floats, Floats]:
    """95% of the refits in each row, widened if need be to hold the estimate."""
    # NumPy's default positions would span only 91% with 50 refits.
    low, high = np.quantile(again, LIMITS, axis=-1, method="weibull")
    return np.minimum(low, estimate), np.maximum(high, estimate)


def _draw(
    sample: Sample, block: Ints, occupied: Bools, random: np.random.Generator
) -> tuple[Ints, Ints]:
    # Among background, empty blocks far outnumber the others, which a plain draw could miss.
    strata = [occupied, ~occupied] if sample.background else [occupied | True]
    for _ in range(_DRAWS):
        picks = [random.choice(np.flatnonzero(own), own.sum()) for own in strata if own.any()]
        times = np.bincount(np.concatenate(picks), minlength=len(occupied))[block]
        left_out = (times == 0) & (True if sample.judged is None else sample.judged)
        if all(len(np.unique(sample.present[side])) == 2 for side in (times > 0, left_out)):
            return np.repeat(np.arange(len(sample)), times), np.flatnonzero(left_out)
    raise InputError(
        "The records lie in too few blocks to resample them. Run the model with smaller blocks "
        "(--block-km), or ask for no refits (--refits 0)."
    )

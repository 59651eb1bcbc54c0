"""How well amounts or classes were predicted, as `summary.json` tells it."""

from collections.abc import Callable, Mapping

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Floats, Ints
from rangecast.sdm.fitting.evaluation import Evaluation
from rangecast.sdm.fitting.procedure import WITHOUT_PLACE
from rangecast.sdm.fitting.quantities import EXPECTED, INTERVAL_LEVEL, LOWER, UPPER, Quantity
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.samples.space import some_rows
from rangecast.sdm.scores import scoring
from rangecast.sdm.scores.quantity_scores import (
    AMOUNT_SCORES,
    CLASS_SCORES,
    Amounts,
    confusion_matrix,
    each_against_the_rest,
)
from rangecast.sdm.scores.rates import sedi, sensitivity
from rangecast.workflow.fitting.assessment import Numbers, measures, number
from rangecast.workflow.fitting.certainty import share_of

_BINS, _MOST_RESAMPLED = 10, 20_000


class QuantityScore(BaseModel):
    metric: str
    label: str
    help: str
    test: float | None = Field(description="On all held-out rows together.")
    interval: tuple[float, float] | None = Field(description="95%, from resampling blocks.")
    baseline: float | None = Field(description="Of a constant.")


class ClassSummary(BaseModel):
    name: str
    rows: int
    predicted_as: list[int] = Field(description="Its held-out rows, by the class given to them.")
    sensitivity: float | None
    sedi: float | None
    km2: float | None = None
    extrapolated_share: float | None = None


class QuantitySummary(BaseModel):
    response: Quantity
    label: str
    scores: list[QuantityScore]
    interval_level: float | None = None
    coverage: float | None = Field(None, description="The share of held-out rows within theirs.")
    binned_predicted: Numbers = Field([], description="The means of tenths of the held-out rows.")
    binned_observed: Numbers = []
    classes: list[ClassSummary] = []
    total_ratio: float | None = Field(
        None, description="The sum of held-out predictions over the observed sum."
    )
    coordinate_free: list[QuantityScore] = Field(
        [], description="Of the same rows without the spatial term, if there is one."
    )

    def score(self, metric: str) -> QuantityScore:
        return next(one for one in self.scores if one.metric == metric)


def held_out_summary(
    quantity: Quantity,
    sample: Sample,
    found: Evaluation,
    units: Ints,
    seed: int,
    areas: Floats | None,
) -> QuantitySummary:
    def of(suffix: str) -> QuantitySummary:
        rows, predicted = held_out_quantities(quantity, found, suffix)
        return quantity_summary(quantity, sample.take(rows), predicted, units[rows], seed, areas)

    free = of(WITHOUT_PLACE).scores if found.model.placed else []
    return of("").model_copy(update={"coordinate_free": free})


def held_out_quantities(
    quantity: Quantity, found: Evaluation, suffix: str = ""
) -> tuple[Ints, dict[str, Floats]]:
    """The rows, of which some may repeat, and what each was predicted."""
    scores = {
        name: np.concatenate([test.forms[name + suffix].scored.score for test in found.tests])
        for name in quantity.forms
    }
    return np.concatenate([test.rows for test in found.tests]), quantity.read(scores)


def quantity_summary(
    quantity: Quantity,
    sample: Sample,
    predicted: Mapping[str, Floats],
    units: Ints,
    seed: int,
    areas: Floats | None = None,
) -> QuantitySummary:
    """Of held-out rows. `areas` holds each class's km², and those extrapolated."""
    observed, effort = sample.amounts, sample.efforts
    if quantity.classes:
        likeliest = np.argmax(list(predicted.values()), axis=0)
        summary = _of_classes(quantity, observed.astype(int), likeliest, units, seed)
        if areas is not None and areas.any():
            for one, km2, outside in zip(summary.classes, *areas.tolist(), strict=True):
                one.km2, one.extrapolated_share = km2, share_of(outside, km2)
        return summary
    amounts = Amounts(observed, predicted[EXPECTED] * effort, effort, quantity.kind != "continuous")

    def resampled(compute: Callable[[Amounts], float]) -> Callable[[Ints], float]:
        return lambda own: compute(amounts.take(own))

    scores = [
        _score(
            name,
            one.label,
            one.help,
            resampled(one.compute),
            one.compute(amounts.constant),
            units,
            seed,
        )
        for name, one in AMOUNT_SCORES.items()
    ]
    rates, tenths = (
        observed / effort,
        np.array_split(np.argsort(amounts.predicted, kind="stable"), _BINS),
    )
    return QuantitySummary(
        response=quantity,
        label=quantity.label,
        scores=scores,
        total_ratio=number(amounts.predicted.sum() / observed.sum())
        if observed.min() >= 0 < observed.sum()
        else None,
        interval_level=INTERVAL_LEVEL,
        coverage=float(((predicted[LOWER] <= rates) & (rates <= predicted[UPPER])).mean()),
        binned_predicted=measures([amounts.predicted[own].mean() for own in tenths if len(own)]),
        binned_observed=measures([observed[own].mean() for own in tenths if len(own)]),
    )


def _score(
    name: str,
    label: str,
    help: str,
    compute: Callable[[Ints], float],
    baseline: float,
    units: Ints,
    seed: int,
) -> QuantityScore:
    some, random = some_rows(len(units), _MOST_RESAMPLED), np.random.default_rng(seed)
    unit = np.unique(units[some], return_inverse=True)[1]
    count = int(unit.max()) + 1
    draws = (random.integers(count, size=count) for _ in range(scoring.REPLICATES))
    again = [compute(np.repeat(some, np.bincount(own, minlength=count)[unit])) for own in draws]
    test, constant = (measures([one], 10)[0] for one in (compute(np.arange(len(units))), baseline))
    return QuantityScore(
        metric=name,
        label=label,
        help=help,
        test=test,
        interval=scoring.interval(np.array(again), count),
        baseline=constant,
    )


def _of_classes(
    quantity: Quantity, observed: Ints, predicted: Ints, units: Ints, seed: int
) -> QuantitySummary:
    size = len(quantity.classes)
    counts = confusion_matrix(observed, predicted, size)
    commonest = confusion_matrix(observed, np.full(len(observed), counts.sum(1).argmax()), size)

    def resampled(compute: Callable[[Floats], float]) -> Callable[[Ints], float]:
        return lambda own: compute(confusion_matrix(observed[own], predicted[own], size))

    alone = each_against_the_rest(counts)
    return QuantitySummary(
        response=quantity,
        label=quantity.label,
        scores=[
            _score(
                n, one.label, one.help, resampled(one.compute), one.compute(commonest), units, seed
            )
            for n, one in CLASS_SCORES.items()
        ],
        classes=[
            ClassSummary(
                name=name,
                rows=int(row.sum()),
                predicted_as=row.astype(int).tolist(),
                sensitivity=number(found),
                sedi=number(sedi),
            )
            for name, row, found, sedi in zip(
                quantity.classes,
                counts,
                sensitivity(alone),
                sedi(alone),
                strict=True,
            )
        ],
    )

"""A GLM from its formula to its tables."""

from collections.abc import Callable, Sequence
from functools import partial
from math import erfc, log, sqrt

import numpy as np

from rangecast.arrays import Floats
from rangecast.errors import listing
from rangecast.sdm.learners.base import Fit, Training
from rangecast.sdm.linear.expansions import model_of
from rangecast.sdm.linear.formula_design import MOST_COLUMNS, Predictors
from rangecast.sdm.linear.formulas import Effect, Variable, label, written
from rangecast.sdm.linear.likelihood import Likelihood, likelihood_of
from rangecast.sdm.linear.regression import Estimate, Regression, stepwise
from rangecast.sdm.listing import Listing, Row

_QUICK_BACKGROUND = 2000
_RECORDS_PER_COEFFICIENT = 5
_WEIGHTED = " The background is weighted to equal the presences, so"


def fit_glm(
    training: Training, formula: str | None, link: str, criterion: str, direction: str, clamp: bool
) -> Fit:
    rows = training.with_less_background(_QUICK_BACKGROUND) if training.quick else training
    predictors = Predictors(training)

    def under(likelihood: Likelihood, effects: Sequence[Effect]) -> Regression:
        return Regression(
            predictors.blocks(effects),
            rows.matrix,
            likelihood.response,
            rows.loss_weight,
            likelihood.family,
            likelihood.offset,
        )

    def fitted_to(effects: Sequence[Effect]) -> Likelihood:
        def pilot(likelihood: Likelihood) -> tuple[Floats, float]:
            estimate = under(likelihood, effects).fit(effects)
            return estimate.solution.linear, len(estimate.estimable)

        return likelihood_of(rows, link, pilot)

    effects, notes = (
        predictors.effects(formula)
        if formula
        else _default(predictors, rows, partial(under, fitted_to([])))
    )
    likelihood = fitted_to(effects)
    regression = under(likelihood, effects)
    count = float(rows.loss_weight.sum()) if rows.background else len(rows.present)
    searched = []
    if criterion == "none":
        estimate = regression.fit(effects)
    else:
        cost = 2 if criterion == "AIC" else log(count)
        path = list(stepwise(regression, cost, direction, training.progress))
        estimate, searched = path[-1][1], [_path(path, criterion, cost)]
    # Normal errors have a finite best fit, even a perfect one.
    bounded = rows.observed is not None and not rows.observed.target.counts
    if separating := [] if bounded else regression.separating(estimate):
        estimate = regression.restrained(estimate)
        notes.append(
            f"Presences and zeros are separated, wholly or in part, by "
            f"{listing(map(label, separating))}, so the GLM has no finite best fit. A weak penalty "
            "keeps it usable, but those coefficients have no standard errors. Merge rare classes, "
            "remove terms, or use the penalised GLM."
        )
    if len(aliased := np.setdiff1d(estimate.columns, estimate.estimable)):
        names = listing(regression.labels[column] for column in aliased)
        notes.append(f"The GLM has no coefficient for {names}: earlier terms already hold them.")

    coefficients = np.zeros(len(regression.labels))
    coefficients[estimate.estimable] = estimate.coefficients
    units = "as the recipe transformed them" if predictors.bent else "in their own units"
    scale = f"with {likelihood.label} and the predictors {units}"
    tables = [
        _coefficients(regression, estimate, separating, scale, rows.background),
        _summary(regression, estimate, likelihood, count, rows.background),
    ]
    stored_link = "logit" if rows.observed else link
    model = model_of(regression.parts, coefficients, training.matrix, link=stored_link, clamp=clamp)
    return Fit(likelihood.stored(model), tables + searched, notes)


def _default(
    predictors: Predictors, rows: Training, regression_on: Callable[[list[Effect]], Regression]
) -> tuple[list[Effect], list[str]]:
    """Linear, quadratic and factor terms for as many of the best predictors as the records bear."""
    offers: dict[str, list[Effect]] = {}
    costs = {}
    for name in predictors.features:
        levels = predictors.levels(name)
        cost = levels - 1 if predictors.is_factor(name) else min(2, levels - 1)
        if cost:
            powers = [Variable(name), Variable(name, "I", 2)]
            offers[name] = [(v,) for v in powers[: 1 if predictors.is_factor(name) else cost]]
            costs[name] = cost
    rarer = int(min(rows.present.sum(), (~rows.present).sum()))
    rarer = max(rarer, int(rows.present.sum())) if rows.observed else rarer
    room = min(max(2, rarer // _RECORDS_PER_COEFFICIENT), MOST_COLUMNS // 2)
    ranked = [name for name in offers if costs[name] <= MOST_COLUMNS // 2]
    if sum(costs.values()) > room:
        ranked.sort(key=lambda name: regression_on(offers[name]).fit(offers[name]).criterion(2))
    kept = ranked[:1]
    for name in ranked[1:]:
        if sum(costs[other] for other in kept) + costs[name] <= room:
            kept.append(name)
    left_out = [name.strip() for name in offers if name not in kept]
    note = (
        f"With {rarer} records in the rarer class, the GLM has room for {room} coefficients, so it "
        f"leaves out {listing(left_out)}. A formula overrides this."
    )
    effects = [effect for name in offers if name in kept for effect in offers[name]]
    return effects, [note] if left_out else []


def _coefficients(
    regression: Regression, estimate: Estimate, unbounded: list[Effect], scale: str, weighted: bool
) -> Listing:
    rows: dict[int, Row] = {
        column: {"Term": regression.labels[column]}
        | dict.fromkeys(("Estimate", "Standard error", "z", "p"))
        for column in estimate.columns
    }
    errors = regression.errors(estimate, sandwich=weighted).tolist()
    for column, value, error in zip(
        estimate.estimable, estimate.coefficients.tolist(), errors, strict=True
    ):
        rows[column]["Estimate"] = value
        if regression.owners[column] not in unbounded and error > 0:
            z = value / error
            rows[column] |= {"Standard error": error, "z": z, "p": erfc(abs(z) / sqrt(2))}
    caption = (
        f"{written(estimate.effects)}, {scale}. Classes are compared with the first. The tests "
        "assume independent records, and terms that were chosen beforehand."
    ) + weighted * f"{_WEIGHTED} the errors (sandwich estimates) and p are approximate."
    return Listing(id="coefficients", title="Coefficients", caption=caption, rows=[*rows.values()])


def _summary(
    regression: Regression, estimate: Estimate, likelihood: Likelihood, count: float, weighted: bool
) -> Listing:
    null = regression.null.solution.deviance
    rows: list[Row] = [
        {
            "Model": name,
            "Deviance": one.solution.deviance * likelihood.variance,
            "Degrees of freedom": round(count) - len(one.estimable),
            "AIC": one.criterion(2) + likelihood.saturated,
            "BIC": one.criterion(log(count)) + likelihood.saturated,
            "D²": 1 - one.solution.deviance / null if null else 0,
        }
        for name, one in (("Null", regression.null), ("Fitted", estimate))
    ]
    caption = "On the training rows. D² is the share of the null deviance that is explained." + (
        weighted * f"{_WEIGHTED} n is twice the presences, and AIC and BIC are approximate."
    )
    return Listing(id="deviance", title="Deviance", caption=caption, rows=rows)


def _path(path: list[tuple[str, Estimate]], criterion: str, cost: float) -> Listing:
    rows: list[Row] = [
        {
            "Step": move,
            "Coefficients": len(one.estimable),
            "Deviance": one.solution.deviance,
            criterion: one.criterion(cost),
        }
        for move, one in path
    ]
    caption = f"Each step makes the change that lowers {criterion} most, until none does."
    return Listing(id="stepwise", title="Stepwise selection", caption=caption, rows=rows)

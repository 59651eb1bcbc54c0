"""A run's diagnostics, each with a sentence that says what it means."""

import numpy as np

from rangecast.arrays import Floats
from rangecast.progress import Progress
from rangecast.sdm.fitting.evaluation import Evaluation, predictions_by_row
from rangecast.sdm.fitting.procedure import Procedure
from rangecast.sdm.fitting.quantities import EXPECTED
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.scores import diagnostics
from rangecast.sdm.scores.scored import pooled
from rangecast.sdm.scores.thresholds import RULES, Threshold
from rangecast.sdm.seeds import derive_seed
from rangecast.sdm.spatial.autocorrelation import Pairs, correlogram
from rangecast.workflow.fitting.assessment import (
    Assessment,
    FoldGap,
    Lag,
    NullModels,
    Residuals,
    judgement_of,
    number,
    thresholds_of,
)

NOTABLE_GAP, NOTABLE_MORAN, SIGNIFICANT = 0.03, 0.1, 0.05
_OFFER = (
    "Near the records, a residual autocovariate (--spatial autocovariate) or a spatial field "
    "(--spatial field) can stand in for it."
)
_OWN_FIELD = (
    "An integrated model's field can supply it near the records, but not in held-out blocks."
)
_DESPITE_TERM = (
    "The spatial term cannot supply it far from the training records, where blocks are held out, "
    "or at a finer scale than its own."
)


def assess(
    sample: Sample,
    plan: Plan,
    procedure: Procedure,
    found: Evaluation,
    km2_by_level: tuple[Floats, Floats] | None,
    threads: int,
    progress: Progress,
) -> Assessment:
    judgement = judgement_of(
        found.tests,
        [plan.units[test.rows] for test in found.tests],
        derive_seed(procedure.seed, "intervals"),
        found.validation,
        found.training,
    )
    out_of_fold = pooled(found.tuned.whole.folds)
    # A rule that takes a value has a threshold only where the run gave it one.
    plain = (name for name, rule in RULES.items() if rule.default is None)
    by_rule = {name: Threshold(rule=name).choose(out_of_fold) for name in plain}
    by_rule[procedure.threshold.rule] = found.model.threshold
    null = None
    if plan.settings.null_models:
        null = _null_models(
            diagnostics.null_test(
                sample, plan, procedure, found, threads=threads, progress=progress
            )
        )
    gap = diagnostics.fold_gap(sample, plan, procedure, found, threads)
    return Assessment(
        **dict(judgement),
        thresholds=thresholds_of(found.tests, found.model.threshold, by_rule, km2_by_level),
        residuals=_residuals(sample, plan, found, procedure),
        fold_gap=_gap(*gap) if gap else None,
        null_models=null,
    )


def _gap(random: float, spatial: float) -> FoldGap:
    said = f"Random folds give an AUC of {random:.2f}, and spatial folds {spatial:.2f}."
    meaning = (
        "The difference is skill that holds only near the records, and would not carry to a new "
        "area."
        if random - spatial >= NOTABLE_GAP
        else "So the model loses little away from its records, as far out as these folds test."
    )
    return FoldGap(random_auc=random, spatial_auc=spatial, remark=f"{said} {meaning}")


def _null_models(test: diagnostics.NullTest) -> NullModels:
    count, beaten = len(test.null_aucs), int((test.null_aucs < test.auc).sum())
    verdict = "better than" if test.p <= SIGNIFICANT else "not clearly better than"
    said = f"The model is {verdict} models of random presences: it beats {beaten} of {count}"
    if beaten == count and test.p > SIGNIFICANT:
        said = f"The model beats all {count} null models, but it takes 19 to rule out luck"
    return NullModels(
        auc=test.auc,
        null_aucs=test.null_aucs.round(5).tolist(),
        p=test.p,
        remark=f"{said} (p = {test.p:.2g}).",
    )


def _errors(sample: Sample, plan: Plan, found: Evaluation, procedure: Procedure) -> Floats:
    """Out of fold, and NaN for rows that no fold holds."""
    quantity = procedure.quantity
    if quantity is None or quantity.scale is None:
        return np.asarray(sample.present - found.out_of_fold_prediction.astype(float))
    score = predictions_by_row(EXPECTED, len(sample), plan, found.tests, found.tuned)[1]
    expected = quantity.scale.amount(score) * sample.efforts
    errors = sample.amounts - expected
    if quantity.kind != "continuous":
        # Large amounts scatter more, and a few would otherwise decide the whole correlogram.
        errors /= expected + sample.amounts.mean()
    return np.asarray(errors.clip(*np.nanquantile(errors, (0.01, 0.99))))


def site_residuals(sample: Sample, plan: Plan, found: Evaluation, procedure: Procedure) -> Floats:
    """From −1 to 1. Errors of amounts are the correlogram's, as shares of the largest."""
    errors = _errors(sample, plan, found, procedure)
    if procedure.quantity and procedure.quantity.scale:
        return np.asarray(errors / (np.nanmax(abs(errors)) or 1))
    return errors


def lags_alike(lags: list[Lag]) -> int:
    """How many distances, from the nearest on, have errors that are clearly alike."""
    notable = [(lag.moran_i or 0) > NOTABLE_MORAN for lag in lags]
    significant = [lag.p is not None and lag.p < SIGNIFICANT for lag in lags]
    # The nearest pairs are the fewest, and must not hide what the next distance shows clearly.
    if len(lags) > 1 and notable[1] and significant[1]:
        significant[0] = True
    alike = [large and sure for large, sure in zip(notable, significant, strict=True)]
    return [*alike, False].index(False)


def _residuals(
    sample: Sample, plan: Plan, found: Evaluation, procedure: Procedure
) -> Residuals | None:
    if (space := plan.layout.space) is None:
        return None
    errors = _errors(sample, plan, found, procedure)
    rows = diagnostics.residual_rows(sample, np.flatnonzero(~np.isnan(errors)), procedure.seed)
    residual, pairs = errors[rows], Pairs.of(space[rows])
    lags = [
        Lag(
            distance=float(f"{distance:.3g}"),
            pairs=count,
            moran_i=moran and number(moran.i),
            p=moran and moran.p,
            semivariance=number(semivariance),
        )
        for distance, count, moran, semivariance in zip(
            pairs.mean(pairs.distance),
            pairs.counts.tolist(),
            correlogram(pairs, residual),
            pairs.semivariance(residual),
            strict=True,
        )
        if count >= 5
    ]
    unit = "km" if space.on_earth else "map units"
    reach = lags_alike(lags)
    remark = "Errors at nearby places are hardly more alike than others."
    if reach:
        remark = (
            f"Errors are alike up to about {lags[reach - 1].distance:,g} {unit} apart (Moran's I "
            f"is {lags[0].moran_i:.2f} for the nearest). Something spatial is missing from the "
            "model: a predictor, dispersal, or uneven effort. "
        ) + (_DESPITE_TERM if procedure.terms else _OFFER if sample.ids is None else _OWN_FIELD)
    told = Residuals(unit=unit, rows=len(rows), lags=lags, autocorrelated=reach > 0, remark=remark)
    return told if lags else None

"""`assessment.json`: every score, curve and diagnostic of a run. It holds no location."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Floats, Ints
from rangecast.sdm.scores import metrics, scoring
from rangecast.sdm.scores.boyce import boyce_curve
from rangecast.sdm.scores.metrics import METRICS
from rangecast.sdm.scores.scored import Confusion, Scored, pooled, ratio
from rangecast.sdm.scores.scoring import Part

# The thresholds that the slider stops at.
LEVELS = (np.arange(1001) / 1000).astype(np.float32)
AT_EACH_LEVEL = ("sensitivity", "specificity", "tss", "mcc", "sedi", "kappa", "ppv")
COMPARED = ("auc", "average_precision", "boyce", "tss", "mcc", "sedi")
_CURVE_POINTS, _CALIBRATION_BINS, _MOST_BLOCKS = 101, 10, 500
EXTRAPOLATED = "Of that area, the share outside the area of applicability."
Numbers = list[float | None]


def number(value: float) -> float | None:
    return round(float(value), 10) + 0.0 if np.isfinite(value) else None


def measures(values: Floats | Sequence[float], digits: int = 5) -> Numbers:
    """With further decimals where all are small, as the user's units may make them."""
    largest = np.abs(np.nan_to_num(values, posinf=0, neginf=0)).max(initial=0) or 1
    digits += max(0, -2 - int(np.floor(np.log10(largest))))
    return [round(float(one), digits) + 0.0 if np.isfinite(one) else None for one in values]


def numbers(values: Floats | Sequence[float], digits: int = 5) -> Numbers:
    return [number(value) for value in np.round(np.asarray(values, float), digits).tolist()]


class Score(BaseModel):
    metric: str
    label: str
    help: str
    higher_is_better: bool
    test: float | None = Field(description="On rows that no fitting or choice saw.")
    interval: tuple[float, float] | None = Field(description="95%, from resampling blocks.")
    undefined: str | None = Field(description="Why `test` is null.")
    test_by_part: Numbers
    validation: float | None = Field(
        None, description="The mean over the folds that made the choice."
    )
    validation_sd: float | None = None
    validation_by_fold: Numbers = []
    training: float | None = None
    baselines: dict[str, float | None]


class Curves(BaseModel):
    """Of the held-out rows. ROC and precision are means over the parts."""

    recall: list[float]
    false_positive_rate: Numbers = Field(description="At each `recall`.")
    precision: Numbers
    prevalence: float
    calibration_predicted: Numbers
    calibration_observed: Numbers
    boyce_prediction: Numbers
    boyce_ratio: Numbers
    confusion: dict[str, float] = Field(description="Weighted counts: tp, fp, fn and tn.")


class Judgement(BaseModel):
    scores: list[Score]
    curves: Curves
    units: int = Field(description="The blocks, or sites, that the intervals resample.")
    block_log_likelihoods: Numbers
    replicates: dict[str, Numbers] = Field(description="For paired comparisons.")


class Lag(BaseModel):
    distance: float
    pairs: int
    moran_i: float | None
    p: float | None
    semivariance: float | None


class Residuals(BaseModel):
    unit: str
    rows: int
    lags: list[Lag]
    autocorrelated: bool = Field(False, description="Whether errors nearby are clearly alike.")
    remark: str


class FoldGap(BaseModel):
    random_auc: float
    spatial_auc: float
    remark: str


class NullModels(BaseModel):
    auc: float
    null_aucs: list[float]
    p: float
    remark: str


class Thresholds(BaseModel):
    """Entry i of each list is for the threshold i / 1000."""

    chosen: float
    by_rule: dict[str, float]
    scores: dict[str, Numbers] = Field(description="On the held-out rows.")
    range_km2: Numbers | None
    extrapolated_share: Numbers | None = Field(description=EXTRAPOLATED)


class Assessment(Judgement):
    thresholds: Thresholds
    residuals: Residuals | None
    fold_gap: FoldGap | None
    null_models: NullModels | None


def judgement_of(
    tests: Sequence[Part],
    units: Sequence[Ints],
    seed: int,
    validation: Sequence[Part] = (),
    training: Part | None = None,
) -> Judgement:
    test, chance = scoring.scores(tests), scoring.baselines(tests)
    by_part, by_fold = ([scoring.scores([one]) for one in parts] for parts in (tests, validation))
    fitted = scoring.scores([training]) if training else {}
    again, count = scoring.replicates(tests, units, seed), len(np.unique(np.concatenate(units)))

    def score(name: str) -> Score:
        metric, folds = METRICS[name], np.array([one[name] for one in by_fold])
        known, defined = folds[np.isfinite(folds)], np.isfinite(test[name])
        return Score(
            metric=name,
            label=metric.label,
            help=metric.help,
            higher_is_better=metric.higher_is_better,
            test=number(test[name]),
            interval=scoring.interval(again[name], count) if name in again and defined else None,
            undefined=None if defined else metric.undefined,
            test_by_part=numbers([one[name] for one in by_part], 10),
            validation=number(known.mean()) if len(known) else None,
            validation_sd=number(known.std(ddof=1)) if len(known) > 1 else None,
            validation_by_fold=numbers(folds),
            training=number(fitted.get(name, np.nan)),
            baselines={baseline: number(found[name]) for baseline, found in chance.items()},
        )

    blocks = np.sort(
        np.concatenate([metrics.block_log_likelihoods(one.scored)[1] for one in tests])
    )
    return Judgement(
        scores=[score(name) for name in METRICS],
        curves=_curves(tests),
        units=count,
        block_log_likelihoods=numbers(blocks[:: len(blocks) // _MOST_BLOCKS + 1]),
        replicates={name: numbers(again[name]) for name in COMPARED},
    )


def _curves(tests: Sequence[Part]) -> Curves:
    recall, weights = np.linspace(0, 1, _CURVE_POINTS), [part.presences for part in tests]
    alarms, precisions = [], []
    for part in tests:
        _, tp, fp = part.scored.curve
        at = np.searchsorted(tp, recall * tp[-1] - 1e-9)
        alarms.append(np.where(recall == 0, 0, fp[at] / fp[-1]))
        precisions.append(ratio(tp, tp + fp)[at])
    together, counts = pooled([part.scored for part in tests]), scoring.confusion_of(tests)
    predicted, observed = _calibration(together)
    centres, ratios = boyce_curve(together)
    return Curves(
        recall=recall.round(2).tolist(),
        false_positive_rate=numbers(np.average(alarms, axis=0, weights=weights)),
        precision=numbers(np.average(precisions, axis=0, weights=weights)),
        prevalence=(counts.tp + counts.fn) / counts.total,
        calibration_predicted=numbers(predicted),
        calibration_observed=numbers(observed),
        boyce_prediction=numbers(centres),
        boyce_ratio=numbers(ratios),
        confusion=vars(counts),
    )


def _calibration(scored: Scored) -> tuple[Floats, Floats]:
    """In bins that weigh the same."""
    weight, shares = scored.loss_weight, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS
    cuts = np.quantile(scored.score, shares, weights=weight, method="inverted_cdf")
    own = np.unique(np.searchsorted(cuts, scored.score), return_inverse=True)[1]
    total = np.bincount(own, weight)
    return np.bincount(own, weight * scored.score) / total, np.bincount(
        own, weight * scored.present
    ) / total


def thresholds_of(
    tests: Sequence[Part],
    chosen: float,
    by_rule: Mapping[str, float],
    km2_by_level: tuple[Floats, Floats] | None,
) -> Thresholds:
    """`km2_by_level` is of all cells, and of those outside the area of applicability."""
    counts = sum((part.scored.confusions(LEVELS) for part in tests), Confusion())
    km2, outside = (np.cumsum(own[::-1])[::-1] for own in km2_by_level or (LEVELS, LEVELS))
    return Thresholds(
        chosen=chosen,
        by_rule=dict(by_rule),
        scores={
            name: numbers(metric.compute(counts), 4)
            for name, metric in METRICS.items()
            if name in AT_EACH_LEVEL and isinstance(metric, metrics.ThresholdMetric)
        },
        range_km2=numbers(km2, 6) if km2_by_level else None,
        extrapolated_share=numbers(ratio(outside, km2), 4) if km2_by_level else None,
    )

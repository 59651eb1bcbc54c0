"""A run's evidence for each rule: a value, and what it means in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rangecast.errors import counted
from rangecast.sdm.scores.coverage import EVEN_GAP
from rangecast.workflow.fitness.measuring import Measured
from rangecast.workflow.fitness.rules import ALLOWANCES, CLUSTERED
from rangecast.workflow.fitting.assessment import Assessment
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.results.wording import SUSPECT_AUC

# Under random folds, a held-out record is about 1.1 times as far from training as from any record.
_APART, _AS_FAR = 1.3, 0.75
_FEWEST_NULLS = 19
_NO_PLACES = "The records have no coordinates, or too few"
_LOCATE = "Use records that have coordinates in a known CRS."


@dataclass(frozen=True)
class Evidence:
    rule: str
    value: float | None
    says: str
    remedy: str | None = None
    """Where the rule's own would not help."""


def _number(
    rule: str, value: float | None, says: str, missing: str = "", remedy: str | None = None
) -> Evidence:
    """Rounded as it is shown, so that the words and the verdict cannot seem to differ."""
    if value is None or not np.isfinite(value):
        return Evidence(rule, None, missing or "The run could not measure this.", remedy)
    if 0 < value < 0.005:
        says = says.replace("{:.0%}", "Under 1%" if says.startswith("{") else "under 1%")
    value = round(value, 2) + 0.0
    return Evidence(rule, value, says.format(value))


def _whether(rule: str, holds: bool, yes: str, no: str) -> Evidence:
    return Evidence(rule, float(holds), yes if holds else no)


def evidence_of(summary: Summary, assessment: Assessment, measured: Measured) -> list[Evidence]:
    """Rules that do not apply to this kind of run are left out."""
    return [
        *_records(summary, measured),
        *_skill(summary, assessment, measured),
        *_quantities(summary),
        *_test(summary),
        *_fit(assessment, measured),
        *_reach(summary, measured),
    ]


def _records(summary: Summary, measured: Measured) -> Iterator[Evidence]:
    places = counted(measured.places, "separate place")
    yield Evidence("records", measured.places, f"The model has {places} with {measured.scarcest}.")
    yield _number(
        "doubtful",
        measured.doubtful,
        "The cleaning checks doubt {:.0%} of the records that were used.",
        "Without coordinates and a CRS, the records could not be checked for errors of place.",
        _LOCATE,
    )
    area = "the suitable part of the training area" if measured.sightings else "the area"
    yield _number(
        "gaps",
        measured.gaps,
        f"{{:.0%}} of {area} is far from every record. Even sampling leaves about {EVEN_GAP:.0%}.",
        f"{_NO_PLACES}, so how evenly they cover the area is unknown.",
        _LOCATE,
    )
    if summary.integration:
        yield _whether(
            "sources",
            not summary.integration.warnings,
            "No source's held-out records contradict the model.",
            "The model does badly on the held-out records of a source; the notes name it.",
        )


def _fair(summary: Summary) -> bool | None:
    """By the distances themselves, as blocks that are too small act like random folds."""
    folds = summary.validation
    if (distances := folds.distances) is None:
        return None
    random = folds.holdout == "random" or (folds.holdout, folds.scheme) == ("nested", "random")
    test = distances.test[50]
    apart = not random and test > _APART * distances.between_records[50]
    return apart or test >= _AS_FAR * distances.prediction[50]


def _moran(assessment: Assessment) -> float | None:
    if (residuals := assessment.residuals) is None:
        return None
    return residuals.lags[0].moran_i if residuals.autocorrelated else 0


def _allowance(summary: Summary, assessment: Assessment, measured: Measured) -> float:
    """How much too high the AUC is likely to be. Records that may be clustered count as such."""
    folds = summary.validation
    test = "apart"
    if _fair(summary) is False:
        test = "random"
    elif folds.holdout == "nested" and folds.scheme in ("knndm", "nndm"):
        test = "knndm"
    elif folds.holdout == "nested" and folds.assignment == "neighbours":
        test = "neighbours"
    signs = {"gaps": measured.gaps, "autocorrelation": _moran(assessment)}
    share = max(
        1 if value is None else float(np.interp(value, CLUSTERED[name], (0, 1)))
        for name, value in signs.items()
    )
    return round(share * ALLOWANCES["sightings" if measured.sightings else "survey"][test], 2)


def _skill(summary: Summary, assessment: Assessment, measured: Measured) -> Iterator[Evidence]:
    auc, less = round(summary.performance.auc, 2), _allowance(summary, assessment, measured)
    why = "Records that may be clustered" if measured.gaps is None else "Clustered records"
    counts = f" {why} flatter it by about {less:.2f}, so it counts as {{:.2f}}." * (less > 0)
    yield _number(
        "skill",
        auc - less,
        f"On records that it never saw, it scores {auc:.2f} (AUC: 0.5 is a guess and 1 is "
        f"perfect).{counts}",
    )
    interval = summary.performance.intervals.get("auc")
    yield _number(
        "skill_low",
        interval and interval[0] - less,
        f"The true score may be as low as {{:.2f}}{', allowing for clustering' * (less > 0)}.",
        "The test rests on too few places to say how sure its score is.",
    )
    if summary.performance.auc > SUSPECT_AUC:
        yield Evidence(
            "imperfect", 0, "The score is all but perfect, which real data seldom allow."
        )
    if (null := assessment.null_models) and len(null.null_aucs) >= _FEWEST_NULLS:
        yield Evidence("null_models", null.p, null.remark)
    if measured.placed:
        entry = summary.model.coordinate_free
        free = entry.scores.get("auc") if entry else None
        yield _number(
            "placeless",
            None if free is None else free - less,
            "Forecasts cannot use coordinates, and without them the score counts as {:.2f}.",
            "Forecasts cannot use coordinates, and the model was not scored without them.",
        )


def _quantities(summary: Summary) -> Iterator[Evidence]:
    if (quantity := summary.quantity) is None:
        return
    if quantity.response.classes:
        interval = quantity.score("multiclass_mcc").interval
        says = (
            "Its score for the classes may be as low as {:.2f} (MCC: 0 is a guess, 1 is perfect)."
        )
        yield _number("classes", interval and interval[0], says)
    else:
        interval = quantity.score("amount_explained").interval
        says = "It may explain as little as {:.0%} of the variation in held-out amounts."
        yield _number("amounts", interval and max(0, interval[0]), says)


def _test(summary: Summary) -> Iterator[Evidence]:
    folds = summary.validation
    if (fair := _fair(summary)) is None:
        yield Evidence("apart", None, f"{_NO_PLACES}, so tested ones may lie beside trained ones.")
    else:
        yield _whether(
            "apart",
            fair,
            "The records that tested it lie far enough from those that trained it.",
            "The records that tested it lie among those that trained it, which is an easy test.",
        )
    yield _whether(
        "transfer",
        folds.holdout == "nested" and folds.scheme in ("forward", "environment"),
        f"It was tested {'on later times' if folds.scheme == 'forward' else 'in other conditions'}"
        " than it was trained on.",
        "It was not tested on later times or in other conditions than it was trained on.",
    )


def _fit(assessment: Assessment, measured: Measured) -> Iterator[Evidence]:
    auc = next(one for one in assessment.scores if one.metric == "auc")
    yield _number(
        "overfitting",
        None if auc.training is None or auc.test is None else max(0, auc.training - auc.test),
        "It scores {:.2f} higher on the records that it learned from than on new ones.",
    )
    if (moran := _moran(assessment)) == 0:
        yield Evidence("autocorrelation", 0, "Its errors do not clearly gather in patches.")
    else:
        yield _number(
            "autocorrelation",
            moran,
            "Its errors gather in patches (Moran's I is {:.2f}, where 0 is none).",
            f"{_NO_PLACES}, so whether errors gather in patches is unknown.",
            _LOCATE,
        )
    yield _number(
        "refits",
        measured.refits,
        "Refitted without some of the records, it draws a range that is {:.0%} the same.",
    )
    yield _number(
        "methods",
        measured.methods,
        "The methods in the ensemble each draw a range that is, on average, {:.0%} the same.",
        "Only one method was used, and methods that fit alike can forecast very differently.",
    )


def _reach(summary: Summary, measured: Measured) -> Iterator[Evidence]:
    mapped, km2 = summary.map, summary.range_km2
    if km2 is None:
        yield Evidence("area", 0, "There is no map with a CRS, so no area can be measured.")
    share, of = summary.extrapolated_share, "range"
    # Without a CRS the range has no km², and classes cover the whole map.
    if mapped and measured.layered and (share is None or _has_classes(summary)):
        share, of = mapped.extrapolated_share, "map"
    yield _number(
        "extrapolated",
        share,
        f"{{:.0%}} of the {of} has conditions unlike those that the model was tested in.",
        "Without a map of layers, it is unknown how much of an area would be extrapolated.",
        "Run it with layers that cover the area.",
    )
    if km2 and mapped and mapped.range_km2_in_training_area is not None:
        yield _number(
            "beyond",
            1 - mapped.range_km2_in_training_area / km2,
            "{:.0%} of the range lies beyond the area that the model was trained in.",
        )
    if summary.scenarios:
        shares = [one.range.extrapolated for one in summary.scenarios if one.range]
        yield _number(
            "scenarios",
            max(shares, default=None),
            "Up to {:.0%} of a scenario's range has conditions unlike those that it was tested in.",
        )


def _has_classes(summary: Summary) -> bool:
    return bool(summary.quantity and summary.quantity.response.classes)

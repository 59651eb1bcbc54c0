"""A result in plain sentences."""

from rangecast.errors import listing
from rangecast.workflow.results.quantity_summary import QuantitySummary
from rangecast.workflow.results.summary import MapSummary, Performance, PredictorSummary

CHANCE_AUC, WEAK_AUC, GOOD_AUC, SUSPECT_AUC = 0.6, 0.7, 0.8, 0.999
_COSTLY_LAYER_SHARE, _MOSTLY = 0.05, 0.95
_BIASED_TOTAL = 1.25


def km2(area: float) -> str:
    """Three significant digits: more would claim a precision that no model has."""
    rounded = float(f"{area:.3g}")
    return f"{rounded:,.0f} km²" if rounded >= 100 else f"{rounded:g} km²"


def percent(share: float) -> str:
    """A share that is neither none nor all is never rounded to either."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 - 1e-6 else f"{share:.0%}"


def headline(
    species: str | None,
    scores: Performance,
    range_km2: float | None,
    outside: float | None,
    mapped: MapSummary | None,
) -> str:
    name, auc = species or "the species", scores.auc
    low, high = scores.intervals.get("auc", (auc, auc))
    spread = f", 95% interval {low:.2f} to {high:.2f}" * (low < high)
    if auc < CHANCE_AUC or low <= 0.5:
        return (
            f"The model finds {name} not clearly better than chance on records that it never saw "
            f"(AUC {auc:.2f}{spread}). Do not rely on its predictions."
        )
    how = "well" if auc >= GOOD_AUC else "moderately well" if auc >= WEAK_AUC else "poorly"
    skill = f"On records that it never saw, the model does {how} (AUC {auc:.2f}{spread})."
    if range_km2 is None or mapped is None or not mapped.mapped_km2:
        return skill
    beyond = " None of it lies outside the area of applicability." * (outside is not None)
    if outside:
        beyond = f" Of that range, {percent(outside)} lies outside the area of applicability."
    within = mapped.range_km2_in_training_area
    if within is not None and within < _MOSTLY * range_km2:
        projected = percent(1 - within / range_km2).capitalize()
        beyond += f" {projected} lies beyond the training area, as a projection."
    when = f" in {mapped.time}" if mapped.time else ""
    edge = " It touches the edge of that area and may go on beyond." * mapped.range_touches_edge
    return (
        f"About {km2(range_km2)} is suitable for {name}{when}: "
        f"{percent(range_km2 / mapped.mapped_km2)} of {mapped.area}.{edge}{beyond} {skill}"
    )


def about_quantity(quantity: QuantitySummary, about_presence: str) -> str:
    """Presence is spoken of too, where the range is that of the species."""
    response = quantity.response
    score = quantity.score("multiclass_mcc" if response.classes else "amount_explained")
    value, (low, high) = score.test or 0, score.interval or (score.test or 0,) * 2
    if response.classes:
        said = f"tells the {len(response.classes)} classes apart with an MCC of {value:.2f}"
        spread = f" (95% interval {low:.2f} to {high:.2f})"
    else:
        said = f"explains {max(0, value):.0%} of the variation in {response.column}"
        spread = f" (as deviance; 95% interval {low:.0%} to {high:.0%})"
    said = f"On records that it never saw, the model {said}{spread * (low < high)}."
    if low <= 0:
        said += (
            f" That is not clearly better than a constant, so do not rely on the {quantity.label}."
        )
    if response.event != "presence":
        return f"{said} Any range, threshold and AUC are about {response.event}."
    return f"{said} As for presence: {about_presence[0].lower()}{about_presence[1:]}"


def total_warnings(quantity: QuantitySummary | None) -> list[str]:
    ratio = quantity and quantity.total_ratio
    if not ratio or 1 / _BIASED_TOTAL < ratio < _BIASED_TOTAL:
        return []
    return [
        f"The held-out predictions add up to {ratio:.2g} times what was found there, so do not "
        "sum the map into a total. A few large amounts can cause this; try another learner "
        "(--learner) or response type (--response-type)."
    ]


def skill_warnings(scores: Performance) -> list[str]:
    if scores.auc < CHANCE_AUC:
        return [
            "The predictors say next to nothing about where the species is, so the predictions "
            "and any km² are not to be trusted. Try other predictors, or more records."
        ]
    if scores.auc > SUSPECT_AUC:
        return ["The score is all but perfect. Check that no predictor gives the answer away."]
    return []


def predictor_warnings(predictors: list[PredictorSummary], mapped: MapSummary | None) -> list[str]:
    notes = []
    if constant := [one.name for one in predictors if one.dropped == "constant"]:
        notes.append(f"Dropped for having a single value: {listing(constant)}.")
    for one in predictors:
        if mapped and one.cells_lost > _COSTLY_LAYER_SHARE * mapped.cells:
            notes.append(
                f"Layer “{one.name}” has no data in {one.cells_lost:,} cells that other layers "
                "cover, so these are not mapped. Leave it out to map them."
            )
    return notes

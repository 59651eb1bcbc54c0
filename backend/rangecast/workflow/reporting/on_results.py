"""What a run can say of how it was judged, what it predicts and how surely."""

from collections.abc import Iterable

from rangecast.errors import counted
from rangecast.report.page import cell
from rangecast.sdm.scores.thresholds import RULES
from rangecast.workflow.fitness.verdicts import USES, VERDICTS
from rangecast.workflow.fitting.assessment import Score
from rangecast.workflow.projection.results import ProjectionResult
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.on_data import cell_size, extent_text
from rangecast.workflow.reporting.phrasing import (
    Sentences,
    in_sentence,
    joined,
    series,
)
from rangecast.workflow.results import outputs
from rangecast.workflow.results.wording import km2, percent

_REPORTED = ("auc", "tss", "boyce", "sensitivity", "specificity")
_SCHEMES = {
    "blocks": "Holding out whole blocks follows Roberts et al. 2017.",
    "nndm": "Neighbours were left out by NNDM (Milà et al. 2022).",
    "knndm": "The folds follow Linnenbrink et al. 2024.",
}
_AOA = "area of applicability (Meyer & Pebesma 2021)"


def on_assessment(run: Dossier) -> Sentences:
    summary, scores = run.summary, [one for one in run.assessment.scores if one.metric in _REPORTED]
    folds, surveys = summary.validation, _survey_scores(run)
    explanation = run.result.explanation
    return {
        "d_part_1": f"The final model was fitted to all {summary.records.used:,} rows"
        + " and the background" * bool(summary.records.background_drawn)
        + ".",
        "d_part_2": joined(folds.description, _blocked(run) and _SCHEMES.get(folds.scheme)),
        "d_part_3": "The visits of a later field survey tested a model that had not seen them."
        * bool(surveys),
        "m_estim_3": joined(
            # The rest of it describes a chart's whiskers.
            *(f"{one.method.partition('. ')[0]}." for one in explanation.importance[:1])
        ),
        "m_depend_1": _autocorrelation(run),
        "m_depend_2": "Folds were stretches of time." * (folds.scheme in ("time", "forward")),
        "m_depend_3": f"Rows with the same “{run.spec.validation.group_column}” stayed in one fold."
        * (folds.scheme == "group"),
        "m_threshold_1": _threshold(run),
        "a_perform_1": "; ".join(
            f"{one.label} {one.training:.2f}" for one in scores if one.training is not None
        ),
        "a_perform_2": _held_out(run, scores),
        # ODMAP keeps the word for data that were collected apart from the training data.
        "a_perform_3": joined(*surveys) or "No independent test data are recorded with this run.",
        "a_plausibility_1": f"Partial dependence was computed for "
        f"{counted(len(explanation.curves), 'predictor')}, with a band that is {explanation.band}.",
        "a_plausibility_2": _reviews(run),
        "scores": _scoring(run, scores),
    }


def _survey_scores(run: Dossier) -> list[str]:
    tables = (one for found in run.of_kind("survey_results") for one in found.tables)
    return [
        "; ".join(": ".join(map(cell, row.values())) for row in one.rows)
        for one in tables
        if one.id == "test"
    ]


def _blocked(run: Dossier) -> bool:
    return run.summary.validation.holdout != "random"


def _with_interval(label: str, value: float, interval: tuple[float, float] | None) -> str:
    spread = f" (95% interval {interval[0]:z.2f} to {interval[1]:z.2f})" if interval else ""
    return f"{label} {value:z.2f}{spread}"


def _held_out(run: Dossier, scores: list[Score]) -> str:
    quantity = run.summary.quantity
    every = [
        (one.label, one.test, one.interval)
        for group in (quantity.scores if quantity else [], scores)
        for one in group
    ]
    return "; ".join(_with_interval(a, value, b) for a, value, b in every if value is not None)


def _scoring(run: Dossier, scores: list[Score]) -> str:
    summary, null = run.summary, run.assessment.null_models
    defined = {one.metric for one in scores if one.test is not None}
    measures = ["the area under the ROC curve (AUC)"]
    measures += ["the true skill statistic (TSS; Allouche et al. 2006)"] * ("tss" in defined)
    measures += ["the continuous Boyce index (Hirzel et al. 2006)"] * ("boyce" in defined)
    units = "blocks" if summary.validation.block_km and _blocked(run) else "blocks or sites"
    event = summary.quantity.response.event if summary.quantity else "presence"
    return joined(
        summary.integration and summary.integration.judged_by,
        f"Skill at predicting {event} was measured by {series(measures)}.",
        summary.performance.intervals
        and f"Intervals come from resampling {run.assessment.units:,} held-out {units}, "
        "without refitting.",
        f"The held-out scores were: {_held_out(run, scores)}.",
        null
        and f"Against {len(null.null_aucs)} null models (Bohl et al. 2019), p was {null.p:.2g}.",
    )


def _autocorrelation(run: Dossier) -> str:
    residuals = run.assessment.residuals
    nearest = residuals.lags[0] if residuals and residuals.lags else None
    if not residuals or not nearest or nearest.moran_i is None:
        return "Spatial autocorrelation of the residuals could not be measured."
    found = "clear autocorrelation" if residuals.autocorrelated else "no clear autocorrelation"
    return (
        f"A correlogram of out-of-fold residuals showed {found} (Moran's I "
        f"{nearest.moran_i:.2f} for the nearest pairs)."
    )


def _threshold(run: Dossier) -> str:
    asked, threshold = run.spec.threshold, run.summary.threshold
    of = f" of the {run.summary.output}" * bool(run.summary.quantity)
    if asked.rule == "fixed":
        return f"The threshold{of} was fixed at {threshold:.3g}."
    value = asked.value or RULES[asked.rule].default
    rule = in_sentence(RULES[asked.rule].label) + (f" of {value:g}" if value else "")
    return f"The threshold{of}, {threshold:.3f}, was chosen on out-of-fold predictions by {rule}."


def _reviews(run: Dossier) -> str:
    def judged(verdicts: Iterable[str]) -> str:
        return f": {said}" if (said := "; ".join(verdicts)) else ""

    return joined(
        *(
            f"{one.reviewer} reviewed it on {one.reviewed_at:%Y-%m-%d}"
            + judged(f"{USES[use]}, {VERDICTS[v]}".lower() for use, v in one.verdicts.items())
            + "."
            for one in run.reviews
        )
    )


def on_prediction(run: Dossier) -> Sentences:
    summary, folder = run.summary, run.result.folder
    output = summary.quantity.label if summary.quantity else summary.output
    unit = f"The prediction is the {output}."
    if summary.integration:
        unit = summary.integration.scale
    elif output == "relative suitability":
        unit = "The prediction is relative suitability from 0 to 1, not a probability of presence."
    refits = joined(*(one.headline for one in run.of_kind("uncertainty")))
    spread = (
        folder / outputs.SPREAD.name
    ).is_file() and "The spread among the folds' fits was mapped."
    return {
        "o_objective_2": output + "; suitable and unsuitable habitat" * bool(summary.map),
        "m_estim_2": joined(
            summary.integration and "Effects and maps have 95% posterior intervals.", refits
        ),
        "p_output_1": unit,
        "p_output_2": _range(run),
        "p_uncertainty_1": "The disagreement among equally good candidates was mapped."
        * (folder / outputs.DISAGREEMENT.name).is_file(),
        "p_uncertainty_2": joined(spread),
        "p_uncertainty_3": refits,
        "p_uncertainty_5": _novelty(run),
        "zones": "Areas in zones count the exact share of each cell that a zone covers."
        * bool(run.of_kind("zones")),
    } | _transfer(run)


def _range(run: Dossier) -> str:
    summary = run.summary
    if summary.range_km2 is None or summary.map is None:
        return ""
    return (
        f"Cells at or above the threshold make up the range, {km2(summary.range_km2)} within "
        f"{summary.map.area}. Areas are sums of true cell areas on the WGS 84 ellipsoid."
    )


def _novelty(run: Dossier) -> str:
    summary = run.summary
    if summary.map is None or not run.has_layers:
        return ""
    of_range = summary.extrapolated_share
    return joined(
        f"Extrapolation was flagged, not masked, by the {_AOA}: "
        f"{percent(summary.map.extrapolated_share)} of the mapped area"
        + ("" if of_range is None else f" and {percent(of_range)} of the range")
        + " lay outside it.",
        run.of_kind("novelty") and "Novel conditions were also mapped by MESS (Elith et al. 2010).",
    )


def _scenarios(found: ProjectionResult) -> str:
    kinds = {(one.climate_model, one.pathway, one.period) for one in found.scenarios}
    models, pathways, periods = (
        sorted({one or "" for one in own}) for own in zip(*kinds, strict=True)
    )
    crossed = len(models) * len(pathways) * len(periods) == len(kinds) == len(found.scenarios)
    if crossed and len(kinds) > 2 and all(map(all, kinds)):
        return f"{series(models)}, under {series(pathways)}, for {series(periods)}"
    return "; ".join(one.label for one in found.scenarios)


def _projection(found: ProjectionResult, run: Dossier) -> str:
    held = sorted({name for one in found.scenarios for name in one.held})
    return joined(
        f"The model was projected to {counted(len(found.scenarios), 'scenario')}: "
        f"{_scenarios(found)}.",
        run.summary.model.coordinate_free
        and f"Its form without coordinates was used, at a threshold of {found.threshold:.3f}.",
        held and f"{series(held)} kept present values.",
        found.headline,
    )


def _transfer(run: Dossier) -> Sentences:
    scenarios = [one for found in run.projections for one in found.scenarios]
    if not scenarios:
        return {}
    here = run.summary.map if not any(one.own_extent for one in scenarios) else None
    periods = sorted({one.period or "" for one in scenarios})
    groups = [one for found in run.projections for one in found.groups]
    return {
        "d_proj_2": extent_text(here.lonlat_bounds) if here else "",
        "d_proj_3": cell_size(run) if here else "",
        "d_proj_4": series(periods) if all(periods) else "",
        "d_proj_6": joined(*(_projection(found, run) for found in run.projections)),
        "d_proj_7": "The scenarios were put on the present map's grid." if here else "",
        "d_proj_8": f"Under each scenario, the share of the range outside the {_AOA} was measured.",
        "p_uncertainty_4": "The agreement and spread among climate models were mapped for "
        f"{counted(len(groups), 'combination')} of pathway and period."
        if groups
        else "No two climate models shared a pathway and period, so their spread was not mapped.",
    }

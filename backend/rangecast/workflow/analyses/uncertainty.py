"""Intervals from bootstrap refits, and the kinds of uncertainty that need none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError
from rangecast.geo.map_sets import Values
from rangecast.parallel import ordered_map
from rangecast.progress import Progress
from rangecast.report.charts import Chart
from rangecast.sdm.explain.importance import falls_when_shuffled
from rangecast.sdm.fitting.model import Memo
from rangecast.sdm.fitting.quantities import LOWER, UPPER
from rangecast.sdm.fitting.refits import (
    LIMITS,
    Refit,
    block_bootstrap,
    credible_limits,
    limits,
    thresholded,
)
from rangecast.sdm.listing import Listing, Row
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.scores.conformal import entropy
from rangecast.sdm.scores.scored import Scored
from rangecast.workflow.analyses.drawing import Drawing
from rangecast.workflow.analyses.products import Fade, Product
from rangecast.workflow.analyses.settings import Uncertainty
from rangecast.workflow.charts.explanation import dependence_chart, importance_chart
from rangecast.workflow.fitting.certainty import Certainty, certainty_of, share_of
from rangecast.workflow.fitting.explanation import (
    Measure,
    curves_of,
    dependence_of,
    player_label,
    skill_name,
)
from rangecast.workflow.fitting.modelling import modelling_of
from rangecast.workflow.preparing.folding import plan_folds, view_of
from rangecast.workflow.preparing.sites import gather_sites
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results import outputs, wording
from rangecast.workflow.results.result import Result

_SECONDS_PER_PREDICTION = 1.5e-6
_FADED_AT = 0.2
_ABOUT_TERMS = (
    "A refit's spatial term knows nothing of the blocks that it left out, and counts others twice. "
    "Near the records, the limits therefore describe the term poorly, and can miss the map."
)


def refit(
    result: Result, study: Study, count: int, threads: int, progress: Progress
) -> tuple[Sample, list[Refit]]:
    progress(0)
    sites = gather_sites(study, threads=threads)
    plan = plan_folds(study, sites, threads)
    modelling, model = modelling_of(study, sites, plan, threads), result.portable.model
    chosen = {search.member: search.parameters for search in result.summary.tuning}
    components = modelling.procedure.settled(chosen, model.dropped)
    if view_of(plan, sites).fingerprint != result.summary.validation.fingerprint or not (
        set(components) >= {member.label for member in model.members}
    ):
        raise InputError(
            "The records, the layers or this version's methods differ from those of the run, so "
            "it cannot be refitted. Run the model again."
        )
    sample, rule, refits = modelling.sample, study.spec.threshold, []
    for one in block_bootstrap(
        sample,
        plan.units,
        model,
        result.portable.explained,
        components,
        rule,
        count=count,
        seed=study.spec.seed,
        threads=threads,
    ):
        refits.append(one)
        progress(len(refits) / count)
    return sample, refits


def uncertainty(
    asked: Uncertainty,
    result: Result,
    study: Callable[[], Study],
    drawing: Drawing | None,
    threads: int,
    progress: Progress,
) -> Product:
    charts, refits = [], list[Refit]()
    if asked.refits:
        refitting = progress.part(0, 0.5, "Refitting")
        sample, refits = refit(result, study(), asked.refits, threads, refitting)
        charts = _bands(result, sample, refits, threads, progress.part(0.5, 0.6, "Drawing bands"))
    if drawing is None:
        return Product(headline=f"The bands come from {len(refits)} refits.", charts=charts)
    certainty = certainty_of(
        _held_out(result), result.summary.output, result.summary.threshold, asked.level, None
    )
    drawing.afford(asked.aggregate, (len(refits) + 2) * _SECONDS_PER_PREDICTION)
    km2, outside = _maps(drawing, certainty, refits, progress.part(0.6, 1, "Mapping"))
    headline, tables = f"The maps rest on {len(refits)} refits on resampled blocks.", []
    if km2.any():
        tables = [_areas(certainty, km2, outside)]
    if not refits:
        headline = "These maps need no refits. For intervals, ask for some."
    elif km2.any():
        own = np.array(result.summary.range_km2 or 0)
        low, high = map(float, limits(own, km2[len(certainty.classes) :]))
        share = outside[len(certainty.classes) :].sum() / km2[len(certainty.classes) :].sum()
        headline = (
            f"In 95% of {len(refits)} refits on resampled blocks, each with its own threshold, "
            f"the range is between {wording.km2(low)} and {wording.km2(high)}. On average "
            f"{wording.percent(np.nan_to_num(share))} of it lies outside the area of applicability."
        )
    notes = drawing.notes + [_ABOUT_TERMS] * (bool(refits) and _has_field(result))
    return Product(headline=headline, notes=notes, maps=drawing.maps, charts=charts, tables=tables)


def _has_field(result: Result) -> bool:
    return result.spec.spatial.wanted or (result.folder / outputs.FIELD.name).is_file()


def _held_out(result: Result) -> Scored:
    sites = pd.read_csv(result.folder / outputs.SITES.name).dropna(subset="held_out_prediction")
    score, weight = sites["held_out_prediction"].to_numpy(np.float32), sites["weight"].to_numpy()
    return Scored(sites["presence"].to_numpy(bool), score, weight, weight)


def _maps(
    drawing: Drawing, certainty: Certainty, refits: Sequence[Refit], progress: Progress
) -> Floats:
    """The km², and those extrapolated, of each conformal class and then each refit's range."""
    portable, output = drawing.result.portable, drawing.result.portable.explained_label
    model, explained, seen = portable.model, portable.explained, portable.experience
    low, high = portable.quantity.usual if portable.quantity and explained.scale else (0, 1)
    ramp: dict[str, Any] = {"low": low, "high": high}
    spread: dict[str, Any] = {"palette": "magma_r", "high": (high - low) / 4}
    if refits:
        fade = Fade(
            file="standard_deviation.tif",
            label="Standard deviation",
            full_at=_FADED_AT * (high - low),
        )
        drawing.add(
            "faded", f"{output[0].upper()}{output[1:]}, faded where unsure", fade=fade, **ramp
        )
        drawing.add("standard_deviation", "Standard deviation among refits", **spread)
        drawing.add("interquartile_range", "Interquartile range among refits", **spread)
        drawing.add(LOWER, f"Lower limit (2.5%) of {output}", **ramp)
        drawing.add(UPPER, f"Upper limit (97.5%) of {output}", **ramp)
        drawing.add("in_range", "Share of refits that call it suitable", palette="ylgn")
    drawing.add("conformal", f"Sure at the {certainty.level:.0%} level", classes=certainty.legend)
    drawing.add("entropy", "Entropy of the prediction (bits)", palette="magma_r")
    # A spatial term adds to the model, and predicts nothing alone.
    termed = drawing.result.spec.spatial.wanted
    members = [one for one in model.members if not (termed and one.placed)]
    if several := len(members) > 1 and not portable.quantity:
        drawing.add("members", "Standard deviation among members", **spread)
    row = {name: values[:1] for name, values in (seen.columns | seen.place).items()}
    if credible_limits(model, row) is not None:
        drawing.add("credible_lower", "Lower credible limit (2.5%)")
        drawing.add("credible_upper", "Upper credible limit (97.5%)")

    cuts = [one.threshold for one in thresholded(refits)] if refits else []

    def compute(columns: Columns, km2: Floats) -> tuple[Values, Floats]:
        memo: Memo = {}
        prediction = model.predict(columns, memo)
        kind = certainty.code_of(prediction)
        values = {"faded": prediction, "conformal": kind, "entropy": entropy(prediction)}
        if explained.scale:
            values["faded"] = explained.scale.amount(explained.predict(columns, memo))
        areas = [kind == code for code in range(len(certainty.classes))]
        if several:
            alone = [member.predict(columns, memo) for member in members]
            values["members"] = np.std(alone, axis=0, ddof=1)
        if (credible := credible_limits(model, columns)) is not None:
            values["credible_lower"], values["credible_upper"] = credible
        if refits:
            again = np.empty((len(km2), len(refits)), np.float32)
            suitable = np.empty(again.shape, bool)
            for index, one in enumerate(refits):
                # A chance to be cancelled. Progress never goes back.
                progress(0)
                own: Memo = {}
                chance, told = one.model.predict(columns, own), one.explained.predict(columns, own)
                suitable[:, index] = chance >= cuts[index]
                again[:, index] = explained.scale.amount(told) if explained.scale else told
            areas += list(suitable.T)
            again.sort()
            least, first, third, most = np.quantile(
                again, (LIMITS[0], 0.25, 0.75, LIMITS[1]), axis=1
            )
            values |= {LOWER: least, UPPER: most, "interquartile_range": third - first}
            values |= {"standard_deviation": again.std(1, ddof=1), "in_range": suitable.mean(1)}
        both = np.array([km2, km2 * ~seen.applicability.inside(columns)])
        return values, np.column_stack([both @ cells for cells in areas])

    return drawing.write(compute, progress)


def _areas(certainty: Certainty, km2: Floats, outside: Floats) -> Listing:
    rows: list[Row] = [
        {"Class": one.label, "km²": float(own), "Share extrapolated": share_of(beyond, own)}
        for one, own, beyond in zip(certainty.classes, km2, outside, strict=False)
    ]
    return Listing(
        id="conformal",
        title="Sure and unsure areas",
        caption=f"By conformal sets: at most {1 - certainty.level:.0%} of held-out presences fall "
        "in the lowest class, and as many of the zeros in the highest.",
        rows=rows,
    )


def _bands(
    result: Result, sample: Sample, refits: Sequence[Refit], threads: int, progress: Progress
) -> list[Chart]:
    def falls(one: Refit) -> dict[str, float]:
        progress(0)
        left_out = replace(sample, group=None).take(one.left_out)
        return falls_when_shuffled(
            one.explained, left_out, result.spec.seed, quantity=result.portable.quantity
        )

    found, explanation = pd.DataFrame(list(ordered_map(falls, refits, threads))), result.explanation
    found = found.rename(columns=player_label)
    band = f"95% of {len(refits)} bootstrap refits"
    measure = Measure(
        id="permutation",
        label=f"Fall in out-of-bag {skill_name(result.portable)} when shuffled",
        method=f"Permutation importance on the blocks that each refit left out. Lines span {band}",
        values=found.mean().to_dict(),
        lowest=found.quantile(LIMITS[0]).to_dict(),
        highest=found.quantile(LIMITS[1]).to_dict(),
        random=None,
    )
    names = [curve.predictor for curve in explanation.curves]
    lines = dependence_of(result.portable, names, [one.explained for one in refits], threads)
    bands = {name: tuple(np.quantile(own, LIMITS, axis=0)) for name, own in lines.items()}
    return [
        importance_chart(measure),
        *(
            dependence_chart(curve, explanation.output, band)
            for curve in curves_of(result.portable, bands)
        ),
    ]

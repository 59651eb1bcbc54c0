"""What a run can say of its records, its predictors and its area."""

import re

import numpy as np
import pandas as pd

from rangecast.errors import counted
from rangecast.geo.areas import typical_cell_area
from rangecast.geo.crs import Bounds
from rangecast.intake.cleaning.settings import Filter
from rangecast.intake.periods import MATCHINGS
from rangecast.workflow.integration.settings import KINDS
from rangecast.workflow.preparing.background import HALVING_KM
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.phrasing import Sentences, in_sentence, joined, series
from rangecast.workflow.results import outputs
from rangecast.workflow.results.wording import km2

_RESPONSES = {
    "counts": "counts",
    "poisson": "counts",
    "continuous": "continuous values",
    "delta": "amounts with many zeros",
    "classes": "classes",
}


def on_data(run: Dossier) -> Sentences:
    summary, spec, mapped = run.summary, run.spec, run.summary.map
    extent, cell = extent_text(mapped.lonlat_bounds if mapped else _of_sites(run)), cell_size(run)
    dates = spec.cleaning.date_from, spec.cleaning.date_to
    area, names = summary.training_area, [one.name for one in summary.predictors]
    layers = run.has_layers
    return {
        "o_taxon_1": summary.species or "",
        "o_location_1": spec.area.map.place or spec.area.training.place or "",
        "o_scale_1": extent,
        "o_scale_2": cell,
        "o_scale_3": f"{dates[0]} to {dates[1]}" if all(dates) else "",
        "o_scale_5": {"box": "rectangle", "place": "political"}.get(spec.area.map.kind, ""),
        "o_bio_2": "; ".join(response_types(run)),
        "o_concept_1": spec.question.hypotheses or "",
        "o_assumptions_1": spec.question.assumptions or "",
        "d_bio_1": summary.species or "",
        "d_bio_4": joined(*summary.provenance.citations),
        "d_bio_6": joined(_sample_size(run), _visits(run)),
        "d_bio_7": joined(
            mapped
            and f"The training area was {area.name}{f' ({km2(area.km2)})' if area.km2 else ''}.",
            spec.layers.mask and f"Only cells where {spec.layers.mask} were used and mapped.",
        ),
        "d_bio_8": _thinning(run),
        "d_bio_9": _cleaning(run),
        "d_bio_10": _absences(run),
        "d_bio_11": _background(run),
        "d_bio_12": _doubts(run),
        "d_pred_1": _predictors(run),
        "d_pred_2": joined(*data_credits(run)) if set(names) <= set(run.credits) else "",
        "d_pred_3": extent if layers else "",
        "d_pred_4": cell if layers and spec.layers.aggregate == 1 else "",
        "d_pred_5": (mapped.crs or "") if mapped and layers else "",
        "d_pred_8": _grid(run),
    }


def data_credits(run: Dossier) -> list[str]:
    by_publisher: dict[str, list[str]] = {}
    for name, credit in run.credits.items():
        by_publisher.setdefault(credit, []).append(name)
    return [f"{', '.join(names)}: {credit}" for credit, names in by_publisher.items()]


def extent_text(bounds: Bounds | None) -> str:
    """As ODMAP's form reads it."""
    if bounds is None:
        return ""
    west, south, east, north = bounds
    edges = west - 360 * (west > 180), east - 360 * (east > 180), south, north
    return f"{', '.join(f'{round(edge, 2):g}' for edge in edges)} (xmin, xmax, ymin, ymax)"


def _of_sites(run: Dossier) -> Bounds | None:
    path = run.result.folder / outputs.SITES.name
    sites = pd.read_csv(path, usecols=["longitude", "latitude"]).dropna()
    if sites.empty:
        return None
    # The narrower of the two ways round, for sites on both sides of 180°.
    x = min(sites["longitude"].to_numpy(), sites["longitude"].to_numpy() % 360, key=np.ptp)
    return x.min(), sites["latitude"].min(), x.max(), sites["latitude"].max()


def cell_size(run: Dossier) -> str:
    if run.grid is None or run.grid.crs is None:
        return ""
    side = f"about {float(f'{typical_cell_area(run.grid) ** 0.5:.2g}'):g} km"
    if not run.grid.crs.is_geographic:
        return side
    sides = dict.fromkeys(
        f"{abs(one):.4g}°" for one in (run.grid.transform.a, run.grid.transform.e)
    )
    return f"{' × '.join(sides)} ({side})"


def response_types(run: Dossier) -> list[str]:
    summary = run.summary
    if summary.integration:
        kinds = (KINDS[one.settings.kind or ""].label for one in summary.integration.sources)
        return list(dict.fromkeys(map(str.lower, kinds)))
    if summary.quantity:
        return [_RESPONSES[summary.quantity.response.kind]]
    return ["presence/absence" if run.spec.records.zeros == "absence" else "presence-only"]


def _sample_size(run: Dossier) -> str:
    records, quantity = run.summary.records, run.summary.quantity
    said = f"Of {counted(records.read, 'row')} read, {records.used:,} were used"
    if joint := run.summary.integration:
        each = (
            f"{one.used:,} from “{one.settings.label}” "
            f"({KINDS[one.settings.kind or ''].label.lower()}, {one.presences:,} present)"
            for one in joint.sources
        )
        return f"{said}: {series(each)}."
    if quantity and quantity.classes:
        names = series(f"“{one.name}”" for one in quantity.classes)
        return f"{said}, of the classes {names}. The rarest had {records.presences:,}."
    if quantity:
        return f"{said}, {records.presences:,} of them with {quantity.response.event}."
    if not records.zeros:
        return f"{said}, all of them presences."
    share = f" (prevalence {records.presences / records.used:.2g})"
    both = f"{counted(records.presences, 'presence')} and {counted(records.zeros, 'zero')}"
    return f"{said}: {both}{share * (run.spec.records.zeros == 'absence')}."


def _visits(run: Dossier) -> str:
    told = (one for one in run.summary.warnings if re.match("The model uses .* survey visit", one))
    return next(told, "") if run.spec.fieldwork.visits else ""


def _thinning(run: Dossier) -> str:
    sampling, surveyed = run.spec.sampling, run.spec.records.zeros == "absence"
    unasked = sampling.thin == "auto" and not sampling.thin_days
    if run.summary.integration and unasked:
        if "presence-only" not in response_types(run):
            return "The surveys were not thinned."
        return "Each presence-only source was thinned to one record per cell, and no survey was."
    if sampling.thin == "none" or (unasked and (surveyed or not run.summary.map)):
        return "The records were not thinned."
    rows = "Visits" if surveyed else "Presences"
    rows = "Each source's records" if run.summary.integration else rows
    how = f"to one per {'cell' if run.summary.map else 'site'}"
    how = f"to at least {sampling.thin_km:g} km apart" if sampling.thin_km else how
    if sampling.thin_days:
        return f"{rows} less than {sampling.thin_days:g} days apart were thinned {how}."
    return f"{rows} were thinned {how}{' and period' * bool(_time(run) and not sampling.thin_km)}."


def _time(run: Dossier) -> str | None:
    return run.summary.map.time if run.summary.map else None


def _filter(one: Filter) -> str:
    tests = (
        one.one_of is not None and f"one of {', '.join(one.one_of)}",
        one.none_of is not None and f"none of {', '.join(one.none_of)}",
        one.at_least is not None and f"at least {one.at_least:g}",
        one.at_most is not None and f"at most {one.at_most:g}",
    )
    return f"“{one.column}” had to be {series(test for test in tests if test)}."


def _cleaning(run: Dossier) -> str:
    lost, asked = run.summary.records.left_out, run.spec.cleaning
    reasons = "; ".join(f"{reason} ({rows:,})" for reason, rows in lost.items())
    return joined(
        asked.date_from and f"Records had to date from {asked.date_from} or later.",
        asked.date_to and f"Records had to date from {asked.date_to} or earlier.",
        *map(_filter, asked.filters),
        f"Rows were left out for these reasons: {reasons}." if lost else "No row was left out.",
    )


def _doubts(run: Dossier) -> str:
    kept = [f"{one.label} ({one.kept:,})" for one in run.summary.records.checks if one.kept]
    return f"Records flagged by a check but kept: {'; '.join(kept)}." if kept else ""


def _absences(run: Dossier) -> str:
    summary = run.summary
    if summary.quantity and summary.quantity.response.event != "presence":
        return "No absence data were used."
    if summary.records.zeros and (summary.integration or run.spec.records.zeros == "absence"):
        return f"The {counted(summary.records.zeros, 'zero')} were taken as surveyed absences."
    return "No absence data were used."


def _background(run: Dossier) -> str:
    records, sampling = run.summary.records, run.spec.sampling
    if not (drawn := records.background_drawn):
        if run.summary.integration or run.spec.records.zeros == "absence" or not records.zeros:
            return "No background was used."
        return f"The {counted(records.zeros, 'zero')} among the records were taken as background."
    if sampling.method == "own":
        return f"The background was {drawn:,} points supplied by the authors, weighted equally."
    if run.summary.integration:
        return f"The integration points were {drawn:,} cells of the training area, by true area."
    cells = "cells of the training area without a presence"
    if sampling.method == "target_group":
        cells = "cells with records of a target group (Phillips et al. 2009)"
    limits = (
        sampling.min_km and f"at least {sampling.min_km:g} km",
        sampling.max_km and f"at most {sampling.max_km:g} km",
    )
    if any(limits):
        cells += f", {series(one for one in limits if one)} from the nearest one,"
    times = {
        "far": " times their distance from the nearest presence",
        "near": f" times a weight that halves with every {sampling.halving_km or HALVING_KM:g} km "
        "from the nearest presence",
        "bias": f" times the bias layer “{sampling.bias_layer}”",
    }.get(sampling.method, "")
    if run.spec.fieldwork.visits:
        times += ", counting any places that a later survey searched"
    elif _time(run):
        times += ", and shared among the periods as the presences were, as far as cells allowed"
    elif drawn < sampling.wanted(records.used):
        return (
            f"The background was all {drawn:,} {cells.rstrip(',')}, weighted by true area{times}."
        )
    return (
        f"The background was {drawn:,} {cells.rstrip(',')}, drawn in proportion to their true "
        f"area{times}."
    )


def _naturally(name: str) -> str:
    """So that bio2 comes before bio12."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(9), name.casefold())


def _predictors(run: Dossier) -> str:
    if run.summary.map and not run.has_layers:
        return "There were no environmental predictors."
    roles, described = run.spec.question.roles, []
    for one in sorted(run.summary.predictors, key=lambda one: _naturally(one.name)):
        notes = [
            *["categorical"] * (one.kind == "categorical"),
            *filter(None, [roles.get(one.name)]),
        ]
        described.append(f"{one.name} ({', '.join(notes)})" if notes else one.name)
    noun = "layer" if run.has_layers else "column"
    of = " of the records" * (not run.has_layers)
    return f"The model was given {counted(len(described), noun)}{of}: {series(described)}."


def _grid(run: Dossier) -> str:
    if (mapped := run.summary.map) is None:
        return ""
    merged, time = run.spec.layers.aggregate, run.spec.time
    size = f" of {cell_size(run)}" if mapped.crs else ", with no coordinate reference system"
    crs = f", in {mapped.crs}" if mapped.crs and len(mapped.crs) < 40 else ""
    matching = MATCHINGS[time.matching]
    return joined(
        f"The map has {mapped.width:,} × {mapped.height:,} cells{size}{crs}.",
        merged > 1
        and f"Each merges {merged} × {merged} original cells, by their mean or commonest class.",
        mapped.time
        and f"Records were matched to layers that change with time ({in_sentence(matching.label)}: "
        f"{in_sentence(matching.help).rstrip('.')}), and the map is for {mapped.time}.",
    )

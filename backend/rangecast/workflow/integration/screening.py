"""Placing the sources' records on the layers, and thinning each as its kind asks."""

from dataclasses import replace
from math import floor, log10
from typing import Any

import numpy as np
from affine import Affine

from rangecast.errors import InputError, counted
from rangecast.geo.crs import WGS84, lonlat_bounds, transform
from rangecast.geo.grid import Grid
from rangecast.geo.reading import blank_layer
from rangecast.geo.regions import enclosing, snapped
from rangecast.intake import locating
from rangecast.intake.names import matches
from rangecast.intake.records import Records
from rangecast.workflow.integration.kinds import SIGHTINGS
from rangecast.workflow.integration.sources import Sources
from rangecast.workflow.preparing.areas import Geography
from rangecast.workflow.preparing.on_layers import named_layer, on_layers
from rangecast.workflow.preparing.screening import thin
from rangecast.workflow.preparing.study import Inputs, Study
from rangecast.workflow.spec import Spec

_CELLS_ACROSS, _MARGIN = 250, 0.05


def placed(records: Records, sources: Sources, inputs: Inputs, spec: Spec, threads: int) -> Study:
    names = [name for one in sources.each for name in one.bias_layers or []]
    if not inputs.layers:
        if names or spec.predictors.use:
            raise InputError(
                "An integrated model takes its predictors and its bias from layers, and there are "
                "none. Add them (--layers), or leave those out to map the spatial field alone."
            )
        return replace(_on_own_grid(records, inputs, spec, threads), sources=sources)
    bias = [named_layer(name, inputs.layers, "the bias layer") for name in dict.fromkeys(names)]
    if both := [one.name for one in bias if matches(one.name, spec.predictors.use or [])]:
        raise InputError(
            f"“{both[0]}” cannot be both a predictor and a bias layer of an integrated model. "
            "Remove it from the predictors (--predictors)."
        )
    study = on_layers(records, inputs, spec, threads)
    grid = study.stacks[0].grid
    bias = [
        replace(one, categorical=False, grid=replace(one.grid, crs=one.grid.crs or grid.crs))
        for one in bias
    ]
    each = [
        one.model_copy(
            update={"bias_layers": [named_layer(n, bias, "").name for n in one.bias_layers or []]}
        )
        for one in sources.each
    ]
    # Bias is a covariate here, so background must not also be drawn by it.
    return replace(study, bias=None, sources=replace(sources, each=each, bias=bias))


def _on_own_grid(records: Records, inputs: Inputs, spec: Spec, threads: int) -> Study:
    """With one constant layer, so that cells, background and maps work as they do with any."""
    if not spec.integration.field:
        raise InputError(
            "Without layers or the spatial field there is nothing to learn from. Add layers "
            "(--layers), or keep the field (--field)."
        )
    if inputs.scenarios:
        raise InputError("Scenarios need a model that learns from layers. Add them (--layers).")
    if (crs := locating.place(records, spec.records.crs, None).crs) is None:
        raise InputError("A map without layers needs the records' CRS. Set it (--crs).")
    located = locating.without_impossible(records, crs)
    located.require_some()
    places = transform(located.x, located.y, crs, WGS84)
    around = Geography(inputs.find, inputs.provinces, crs, *places)
    training, mapped = (
        None if area.kind in ("auto", "training") else around.extent(area).bounds
        for area in (spec.area.training, spec.area.map)
    )
    box = enclosing(filter(None, [training or lonlat_bounds(*places), mapped]))
    span = max(box[2] - box[0], box[3] - box[1], 1e-3)
    step = float(f"{span / _CELLS_ACROSS:.1g}")
    # Round sides say little of where the outermost records lie.
    margin, unit = _MARGIN * span * (training is None), 10.0 ** floor(log10(span / 5))
    wide = box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
    west, south, east, north = snapped(wide, unit)
    shape = (int(side / step + 1e-6) for side in (east - west, north - south))
    layer = blank_layer(Grid(WGS84, Affine(step, 0, west, 0, -step, north), *shape))
    study = on_layers(records, replace(inputs, layers=[layer]), spec, threads)
    note = (
        f"There are no layers, so the map shows the spatial field alone, in cells of {step:g}°. It "
        "says little far from the records."
    )
    if training is None:
        note += " It knows no coast or border unless you give an area (--area)."
    if spec.area.map.kind == "auto" and training:
        spec = spec.changed({"area": {"map": {"kind": "training"}}})
    return replace(study, spec=spec, inputs=inputs, notes=[*study.notes, note])


def thin_each(study: Study, sources: Sources) -> Study:
    for at, source in enumerate(sources.each):
        alone = study.without(sources.of(study.records) != at, "")
        if not len(alone.records):
            continue
        zeros = None if source.kind == SIGHTINGS else "absence"
        spec = study.spec.changed({"records": {"zeros": zeros}})
        thinned = thin(replace(alone, spec=spec, flagged={}))
        for reason, lost in thinned.records.dropped[len(alone.records.dropped) :]:
            study = study.without(np.isin(study.records.rows, lost.rows), reason)
        flagged = {
            check: np.union1d(rows, study.flagged.get(check, rows))
            for check, rows in thinned.flagged.items()
        }
        study = replace(study, flagged=study.flagged | flagged)
    return study


def resolved(study: Study, sources: Sources) -> dict[str, dict[str, Any]]:
    """What was worked out, as changes to the spec."""
    # Left empty, so that a bias layer can be added to the resolved spec.
    unset = {} if study.spec.bias_layers else {"bias_layers": None}
    each = [one.model_dump() | unset for one in sources.each]
    changes: dict[str, dict[str, Any]] = {"integration": {"integrate": True, "sources": each}}
    if study.spec.validation.holdout == "auto":
        # Every source is then scored on every fold, however few its rows.
        changes["validation"] = {"holdout": "nested"}
    return changes if study.inputs.layers else changes | {"predictors": {}}


def require_every_source(study: Study, sources: Sources) -> None:
    records = study.records
    owner = sources.of(records)
    for at, label in enumerate(sources.labels):
        if not records.present[owner == at].any():
            lost = "; ".join(f"{why} ({n:,})" for why, n in sources.left_out(records, at).items())
            raise InputError(
                f"“{label}” has no presence among {counted((owner == at).sum(), 'usable row')}."
                f"{f' Left out: {lost}.' * bool(lost)} Correct the file, or leave it out. "
                "If it holds background points, give it as such (--background)."
            )


def refuse_unhonoured(spec: Spec, sources: Sources) -> None:
    usual, sampling = Spec(), spec.sampling
    asked = {
        "a learner or an ensemble (--learner, --preset)": spec.preset != "auto"
        or spec.ensemble != usual.ensemble,
        "another spatial term than its own field (--spatial)": spec.spatial.wanted,
        "a recipe (--recipe)": spec.recipe is not None,
        "variable selection (--select)": spec.selection != usual.selection,
        "tuning (--search, --rivals)": spec.tuning.asks_for_a_search or spec.tuning.rivals,
        "other species (--other-species)": spec.auto.other_species == "all",
        "null models (--null-models)": spec.validation.null_models,
        "leaving out one site at a time (--scheme)": spec.validation.scheme
        in ("leave_one_out", "nndm"),
        "background that is not spread evenly over the area (--background, --target-group)": (
            sampling.method not in ("random", "bias") or sampling.min_km or sampling.max_km
        ),
        "zeros as background (--zeros)": spec.records.zeros == "background",
        "that type of response (--response-type)": spec.records.response_type
        not in ("auto", "presence", "counts"),
        "a bias layer that no presence-only source takes (--bias)": sampling.bias_layer
        and not any(matches(sampling.bias_layer, one.bias_layers or []) for one in sources.each),
    }
    if setting := next((name for name, found in asked.items() if found), None):
        raise InputError(
            f"These records make an integrated model, which cannot use {setting}. Leave that out, "
            "or model one file at a time."
        )

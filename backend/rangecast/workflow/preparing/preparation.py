"""From inputs and a spec to a checked study. Bad input stops here, before any fitting."""

from dataclasses import replace
from typing import Any

import numpy as np

from rangecast.errors import InputError, counted, listing
from rangecast.geo.crs import WGS84, crs_text, transform
from rangecast.intake import ebird
from rangecast.intake.cleaning.settings import CHECKS
from rangecast.intake.combining import STRAY_ZERO_SHARE
from rangecast.intake.names import bind, matches
from rangecast.intake.options import NONE
from rangecast.intake.records import OTHER_SPECIES
from rangecast.workflow.integration import screening as integration
from rangecast.workflow.integration.sources import read_sources
from rangecast.workflow.preparing.areas import Extent, Geography
from rangecast.workflow.preparing.background import within_effort
from rangecast.workflow.preparing.on_layers import cell_km, on_layers
from rangecast.workflow.preparing.on_table import on_table
from rangecast.workflow.preparing.responses import settle_response
from rangecast.workflow.preparing.screening import SAME_CELL, THINNED, action_of, thin
from rangecast.workflow.preparing.study import MIN_PER_CLASS, Inputs, Study
from rangecast.workflow.projection.running import check_projection
from rangecast.workflow.settings.idle import refuse_idle_settings
from rangecast.workflow.spec import Spec

_EXPECTED_LOSSES = (SAME_CELL, THINNED, OTHER_SPECIES, CHECKS["duplicate"].label)


def prepare_study(inputs: Inputs, spec: Spec, *, threads: int = 1) -> Study:
    study = screened_study(inputs, spec, threads=threads)
    require_enough(study)
    return study


def screened_study(inputs: Inputs, spec: Spec, *, threads: int = 1) -> Study:
    """It may have too few records left to model, which a preview must still show."""
    if inputs.every_species is None:
        records, sources = read_sources(inputs.records, spec, inputs.find)
    else:
        records, sources = inputs.every_species, None
    species = records.choose_species(spec.records.species)
    records = records.of_species(species)
    records.require_some()
    if sources:
        integration.refuse_unhonoured(spec, sources)
        study = _with_areas(integration.placed(records, sources, inputs, spec, threads))
        study = integration.thin_each(study, sources)
    else:
        records, spec, modelled = settle_response(records, spec)
        study = (
            on_layers(records, inputs, spec, threads)
            if inputs.layers
            else on_table(records, inputs, spec)
        )
        study = _with_areas(within_effort(_settle_zeros(replace(study, modelled=modelled))))
        study = thin(study)

    axes, names = records.axes, [predictor.name for predictor in study.predictors]
    resolved: dict[str, dict[str, Any]] = {
        "records": {
            "species": species,
            # In a wide table the species names its column, and other species theirs.
            "species_column": None if records.species_columns else records.species_column or NONE,
            "response": None
            if records.species_columns
            else records.response or spec.records.response,
            "x_column": axes.x if axes else None,
            "y_column": axes.y if axes else None,
            "date_column": records.date_column,
            "crs": crs_text(study.crs) if study.crs else None,
        },
        "predictors": {
            "use": names or None,
            "categorical": [one.name for one in study.predictors if one.kind == "categorical"],
        },
    }
    if spec.selection.forced and names:
        forced = bind(spec.selection.forced, names, "predictor", "Correct the list (--force).")
        resolved["selection"] = {"forced": list(forced.values())}
    if study.sources:
        resolved |= integration.resolved(study, study.sources)
    if spec.records.also or sources:
        # What was worked out for the first file need not hold for the others.
        resolved["records"] = {"species": species}
    notes = [*study.notes, *records.notes, *_notes(study)]
    return replace(study, spec=study.spec.changed(resolved), notes=notes)


def _settle_zeros(study: Study) -> Study:
    present, meaning = study.records.present, study.spec.records.zeros
    zeros, drawn = int((~present).sum()), study.spec.sampling.method != "random"
    if meaning is None and study.records.table.about.format == ebird.FORMAT and not drawn:
        meaning = "absence"
        study.notes.append(
            "Complete checklists without the species were taken as absences, so the output is "
            "the chance of reporting it on a checklist."
        )
    if meaning is None and zeros and present.any():
        stray = drawn or (bool(study.stacks) and zeros < STRAY_ZERO_SHARE * present.sum())
        meaning = "ignore" if stray else "background"
        treatment = "left out, and background was drawn" if stray else "taken as background"
        study.notes.append(
            f"Nobody said what the {counted(zeros, 'zero')} mean, so they were {treatment}. The "
            "output is relative suitability. If they are surveyed absences, say so "
            "(--zeros absence) to get a probability of presence."
        )
    if meaning == "ignore":
        study = study.without(~present, "a zero, not used")
    elif zeros and drawn:
        raise InputError(
            "The records have zeros of their own, so no other background is used. Leave the zeros "
            "out (--zeros ignore), or leave the background's settings as they were."
        )
    return replace(study, spec=study.spec.changed({"records": {"zeros": meaning}}))


def _with_areas(study: Study) -> Study:
    areas, crs, stack = study.spec.area, study.crs, study.map_stack
    if crs is None or study.records.axes is None:
        if {areas.training.kind, areas.map.kind} - {"auto", "layers"}:
            raise InputError("An area needs records with coordinates and a CRS (--crs).")
        return study

    def geography(study: Study) -> Geography:
        records, inputs = study.records, study.inputs
        places = transform(records.x[records.present], records.y[records.present], crs, WGS84)
        size = cell_km(stack.grid) if stack else None
        return Geography(
            inputs.find, inputs.provinces, stack.grid.crs if stack else crs, *places, size or 0
        )

    if not study.records.present.any():
        return study
    own_zeros = not study.draws_background or study.spec.sampling.method == "own"
    if areas.training.kind == "auto" and (own_zeros or not stack):
        training = Extent(None, "wherever the records and their zeros lie")
    else:
        training = geography(study).extent(areas.training)
    if training.region and areas.training.kind != "auto":
        inside = training.region.contains(*transform(study.records.x, study.records.y, crs, WGS84))
        if stack and stack.grid.crs:
            # An outline is coarser than a coast, so a record's cell may speak for it.
            centres = transform(*stack.grid.centres(study.sites), stack.grid.crs, WGS84)
            inside |= training.region.contains(*centres)
        study = study.without(~inside, "outside the training area")
    if stack is None or not study.records.present.any():
        return replace(study, training=training)
    around = geography(study)
    if training.region is None:
        # A survey's map takes in its zeros too.
        everyone = transform(study.records.x, study.records.y, crs, WGS84)
        around = (
            replace(around, longitude=everyone[0], latitude=everyone[1])
            if areas.map.kind == "auto"
            else around
        )
    stack, name, cautions = around.mapped(areas, training, stack)
    notes = [*study.notes, *cautions]
    return replace(study, training=training, map_stack=stack, map_area=name, notes=notes)


def _notes(study: Study) -> list[str]:
    records, question, notes = study.records, study.spec.question, []
    if losses := records.losses(hide=_EXPECTED_LOSSES):
        notes.append(f"Of {counted(records.read, 'row')}, some were left out: {losses}.")
    undecided = [check for check in study.flagged if check not in study.spec.cleaning.checks]
    doubts = [
        f"{CHECKS[check].label} ({count:,})"
        for check in undecided
        if CHECKS[check].default == action_of(study, check) == "keep"
        and (count := int(np.isin(records.rows, study.flagged[check]).sum()))
    ]
    if doubts:
        notes.append(
            f"Some records are doubtful and were kept: {'; '.join(doubts)}. Look at them, and "
            "leave out those that are wrong (--drop)."
        )
    if study.modelled:
        notes += study.modelled.notes
    elif records.response_type in ("counts", "continuous") and not study.sources:
        notes.append(
            f"“{records.response}” holds amounts. Any above zero was taken as a presence. To model "
            "the amounts themselves, say what they are (--response-type)."
        )
    names = [predictor.name for predictor in study.predictors]
    indirect = [
        name for name, role in question.roles.items() if role == "indirect" and matches(name, names)
    ]
    if indirect and question.objective == "forecast":
        notes.append(
            f"Indirect predictors, here {listing(indirect)}, need not stand for the same "
            "conditions at another time or place. Consider leaving them out of a forecast."
        )
    return notes


def require_enough(study: Study) -> None:
    """Enough to fit a model, and to honour every setting."""
    if study.sources:
        integration.require_every_source(study, study.sources)
    _require_records(study)
    refuse_idle_settings(study)
    if (inputs := study.inputs).scenarios:
        seen = [one.seen_in(study.columns[one.name]) for one in study.predictors]
        check_projection(seen, study.map_stack, inputs.scenarios, inputs.projection)


def _require_records(study: Study) -> None:
    records = study.records
    label, zeros = records.table.label, int((~records.present).sum())
    presences = len(np.unique(study.sites[records.present]))
    losses = f" Left out: {records.losses()}." if records.left_out else ""
    if not study.predictors:
        raise InputError(
            f"There is nothing to learn from: no layers were given, and “{label}” has no predictor "
            "columns. Add environmental layers (--layers), or fetch published ones."
        )
    if not presences and zeros:
        raise InputError(
            f"“{label}” has only one class: every usable row is a zero.{losses} Add the presences, "
            "or name another response column (--response)."
        )
    if presences < MIN_PER_CLASS:
        raise InputError(
            f"“{label}” has {counted(presences, 'usable presence')} in separate places, and at "
            f"least {MIN_PER_CLASS} are needed.{losses} Add records from "
            "more places."
        )
    can_draw = study.stacks or study.spec.sampling.method == "own"
    if not zeros and (not can_draw or study.spec.records.zeros == "absence"):
        remedy = "add layers (--layers) or your own background points (--background)"
        remedy = "do not call its zeros absences" if can_draw else remedy
        raise InputError(
            f"“{label}” has only one class: every usable row is a presence.{losses} Add rows with "
            f"0 for absences, or {remedy}."
        )
    if (
        zeros
        and not study.draws_background
        and len(np.unique(study.sites[~records.present])) < MIN_PER_CLASS
    ):
        raise InputError(
            f"“{label}” has zeros in fewer than {MIN_PER_CLASS} separate places.{losses} Add more, "
            "or leave them out (--zeros ignore) so that background is drawn from layers."
        )

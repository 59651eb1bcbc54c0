"""Scoring a finished model on other records, or in another region."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from rangecast.arrays import Floats, Ints
from rangecast.errors import InputError, counted
from rangecast.geo.crs import WGS84
from rangecast.intake.combining import gather_records, has_counted_zeros
from rangecast.intake.names import bind, matches
from rangecast.intake.periods import variable_of
from rangecast.sdm.fitting.evaluation import judge
from rangecast.sdm.fitting.quantities import Quantity
from rangecast.sdm.folds.block_size import chosen_blocks
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.settings import Validation
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.samples.space import Space
from rangecast.sdm.scores.scoring import Part
from rangecast.sdm.seeds import derive_seed
from rangecast.workflow.fitting.assessment import Judgement, judgement_of
from rangecast.workflow.models.model_file import RELATIVE, PortableModel
from rangecast.workflow.models.placing import form_for_places
from rangecast.workflow.models.prediction import novelty_notes
from rangecast.workflow.models.units import refuse_other_units
from rangecast.workflow.preparing.folding import surveyed_landscape
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.sites import Sites, gather_sites
from rangecast.workflow.preparing.study import Inputs, Study
from rangecast.workflow.results.outputs import SITES, SPEC
from rangecast.workflow.results.quantity_summary import QuantitySummary, quantity_summary
from rangecast.workflow.spec import LayerSettings, Spec, read_spec


class IndependentTest(Judgement):
    presences: int
    zeros: int = Field(description="The records' own, or drawn background.")
    left_out: dict[str, int]
    quantity: QuantitySummary | None
    notes: list[str]


def score_independently(
    portable: PortableModel,
    inputs: Inputs,
    spec: Spec,
    result: Path,
    *,
    trust_units: bool = False,
    threads: int = 1,
) -> IndependentTest:
    """The records are prepared as for a run, and cut at the model's own threshold.

    `result` is the folder that the model lies in, with whatever is left of its run.
    """
    # A refitted run's spec holds visits that its model has seen.
    spec = spec.changed({"fieldwork": {"visits": []}})
    if inputs.layers and spec.layers == LayerSettings() and (result / SPEC.name).is_file():
        cells = read_spec(result / SPEC.name).layers
        spec = spec.changed({"layers": cells.model_dump(include={"aggregate", "mask"})})
    names = list(dict.fromkeys(variable_of(one.name) for one in inputs.layers))
    available, noun = (names, "layer") if names else (inputs.records.columns, "column")
    needed = portable.needed
    bound = bind(
        [one.name for one in needed],
        available,
        noun,
        f"The model needs a {noun} for each of its predictors.",
    )
    classes = [bound[one.name] for one in needed if one.kind == "categorical"]
    known = {bound[one.name]: one.model_copy(update={"name": bound[one.name]}) for one in needed}
    spec = spec.changed({"predictors": {"use": list(bound.values()), "categorical": classes}})
    if not spec.records.species and not spec.records.response and portable.species:
        # The model's own species, where the file has several.
        listed = gather_records(inputs.records, spec.records, inputs.find).species
        if len(listed) > 1 and matches(portable.species, listed):
            spec = spec.changed({"records": {"species": portable.species}})
    spec = _for_the_response(portable, spec, inputs)
    study = prepare_study(replace(inputs, predictors=known), spec, threads=threads)
    if study.map_stack and not trust_units:
        training = {bound[name]: values for name, values in portable.training.items()}
        refuse_other_units(list(known.values()), study.map_stack, training)

    sites = gather_sites(study, threads=threads)
    columns = {name: sites.sample.columns[found] for name, found in bound.items()}
    portable, form_notes = form_for_places(portable, sites.x, sites.y, sites.crs, columns)
    frame = portable.frame
    place = frame.place(sites.x, sites.y, sites.crs) if frame else {}
    sample = replace(sites.sample, columns=columns, place=place)
    if portable.quantity:
        sample = _as_the_model_sees(portable.quantity, study, sample)
    blocks = None
    if sites.plane:
        layout = Layout(sample.present, sites.site, space=sites.space)
        blocks = chosen_blocks(sites.plane, layout, Validation(), spec.seed)[0].of_points()
    framed = replace(sites, sample=replace(sites.sample, place=place), frame=frame)
    if landscape := surveyed_landscape(study, framed, threads):
        renamed = {name: landscape.columns[found] for name, found in bound.items()}
        landscape = replace(landscape, columns=landscape.columns | renamed)
    model = portable.model
    part = Part(judge(model, sample, np.arange(len(sample)), blocks, landscape), model.threshold)
    judgement = judgement_of(
        [part], [sites.site if blocks is None else blocks], derive_seed(spec.seed, "intervals")
    )

    quantity = None
    if portable.quantity and sample.amount is not None:
        predicted, units = (
            portable.quantity.predict(portable.others, sample.inputs),
            sites.site if blocks is None else blocks,
        )
        quantity = quantity_summary(portable.quantity, sample, predicted, units, spec.seed)
    novel = {one.name: one.count_novel(columns[one.name]) for one in needed}
    notes = [*study.notes, *form_notes, *novelty_notes(portable, novel, len(sample), "row")]
    notes += [
        f"“{name}” is empty throughout, and was imputed."
        for name, values in columns.items()
        if np.isnan(values).all()
    ]
    theirs = study.modelled and study.modelled.effort_column
    ours = portable.quantity and portable.quantity.effort_column
    if ours and theirs and not matches(ours, [theirs]):
        notes.append(f"“{theirs}” was taken to be in the unit of the model's effort, “{ours}”.")
    if (portable.output == RELATIVE) != sample.background:
        notes.append(
            "The model and these records differ in whether zeros are surveyed absences, so log "
            "loss, the Brier score and calibration mean little. Scores that rank still hold."
        )
    if seen := _already_seen(sites, study.records.rows, part.scored.score, result / SITES.name):
        notes.append(
            f"{counted(seen, 'presence')} repeat a row or a cell that the model was fitted to, "
            "which is no independent test."
        )
    return IndependentTest(
        **dict(judgement),
        presences=sample.presences,
        zeros=len(sample) - sample.presences,
        left_out=study.records.left_out,
        quantity=quantity,
        notes=notes,
    )


def _for_the_response(portable: PortableModel, spec: Spec, inputs: Inputs) -> Spec:
    """A model of counts can also be tested on presences, but no other can change its response."""
    quantity, records, columns = portable.quantity, spec.records, inputs.records.columns
    if quantity is None:
        return spec.changed({"records": {"response_type": "presence"}})
    own = {"response": quantity.column, "effort_column": quantity.effort_column}
    for role, name in own.items():
        # Columns named as the model's own play the same parts, unless the user says otherwise.
        if name and matches(name, columns) and not (getattr(records, role) or records.species):
            spec = spec.changed({"records": {role: name}})
    if records.response_type != "auto":
        return spec
    if quantity.event == "presence":
        found = gather_records(inputs.records, spec.records, inputs.find)
        # Sightings may have a column of the same name, and are still no survey.
        sighted = found.response and not (records.response or has_counted_zeros(found))
        return spec.changed({"records": {"response_type": "presence"}}) if sighted else spec
    asked = {"response_type": quantity.kind, "response": records.response or quantity.column}
    return spec.changed({"records": asked})


def _as_the_model_sees(quantity: Quantity, study: Study, sample: Sample) -> Sample:
    if study.modelled is None and quantity.event == "presence":
        return sample
    if study.modelled is None or bool(quantity.classes) != bool(study.records.classes):
        raise InputError(f"The model predicts the {quantity.label}, which these records lack.")
    if not quantity.classes:
        if bool(study.modelled.effort_column) != bool(quantity.effort_column):
            raise InputError(
                "Only one of the model and these records has a column of effort, so their counts "
                "cannot be compared. Name it, or `none`, in the spec (--spec)."
            )
        present = sample.amounts / sample.efforts > (quantity.above or 0)
    else:
        names = bind(study.records.classes, quantity.classes, "class", "The model knows no other.")
        codes = np.array([quantity.classes.index(name) for name in names.values()], float)
        sample = replace(sample, amount=codes[sample.amounts.astype(int)])
        present = sample.amounts == quantity.rarest
    if present.all() or not present.any():
        raise InputError(f"These records need rows both with and without {quantity.event}.")
    return replace(sample, present=present)


def _already_seen(sites: Sites, rows: Ints, prediction: Floats, fitted_sites: Path) -> int:
    """Presences with the very prediction of a fitted one, in its cell or else its row."""
    if not fitted_sites.is_file():
        return 0
    fitted = pd.read_csv(fitted_sites).query("presence == 1")
    known, present = fitted["prediction"].to_numpy(np.float32), sites.sample.present
    places = fitted[["longitude", "latitude"]].to_numpy(float)
    if not (sites.crs and sites.space and sites.plane) or np.isnan(places).any():
        own = zip(rows[present[: len(rows)]], prediction[present], strict=True)
        return len(set(own) & set(zip(fitted["row"], known, strict=True)))
    earlier = Space.of(places[:, 0], places[:, 1], WGS84)
    neighbours = [sites.space[present].nearest(earlier, rank) for rank in (1, 2, 3)]
    cell_km = max(1.5 * sites.plane.cell_size, 10) / 1000
    same = [(km <= cell_km) & (known[index] == prediction[present]) for km, index in neighbours]
    return int(np.any(same, axis=0).sum())

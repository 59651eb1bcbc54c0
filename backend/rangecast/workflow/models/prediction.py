"""Applying a finished model to other layers or to a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError, counted
from rangecast.geo.reading import BLANK, Layer, blank_layer
from rangecast.geo.stack import Stack
from rangecast.intake.export import write_table
from rangecast.intake.layers import align
from rangecast.intake.names import bind, matches
from rangecast.intake.periods import Time, Timeline
from rangecast.intake.predictors import Predictor, read_columns
from rangecast.intake.tables import Table
from rangecast.progress import SILENT, Progress
from rangecast.sdm.fitting.quantities import Quantity
from rangecast.workflow.maps.mapping import map_windows, write_maps
from rangecast.workflow.maps.quantity_maps import quantities_of, styles_of, write_quantities
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.models.placing import form_for_layers, form_for_table
from rangecast.workflow.models.units import refuse_other_units, refuse_other_values
from rangecast.workflow.preparing.landscape import sample_cells

# A few values beyond the training range are usual: background is a sample.
_NOTABLE_NOVELTY = 0.05
_SAMPLED_CELLS = 20_000
# WorldClim and CHELSA name one variable differently in their present and their future files.
_BIOCLIM = re.compile(
    r"(?:wc\d\S*_)?bio[ _]?(\d\d?)|wc\d\S*_bioc_\S+_(\d\d?)|chelsa_bio(\d\d?)_\d{4}-\S+", re.I
)


@dataclass(frozen=True)
class Predicted:
    threshold: float
    """Of the form that was used."""
    notes: list[str]
    more: dict[str, Floats] = field(default_factory=dict)
    """Further columns, for amounts and classes."""


def predict_layers(
    portable: PortableModel,
    layers: Sequence[Layer],
    out: Path,
    *,
    time: str | None = None,
    trust_units: bool = False,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Predicted:
    stack, notes = stack_for(portable, layers, time=time, trust_units=True)
    # One sample serves both checks, as reading it takes seconds on a large stack.
    if portable.frame or not trust_units:
        cells = sample_cells(stack, _SAMPLED_CELLS, threads, enough=_SAMPLED_CELLS // 4)
        if not trust_units:
            refuse_other_values(
                portable.needed, cells.columns, portable.experience.columns, "Layer"
            )
        portable, form_notes = form_for_layers(portable, stack, cells, threads)
        notes += form_notes
    with threadpool_limits(1), TemporaryDirectory(dir=out.parent, prefix=".predicting-") as scratch:
        # Novelty is counted as presence is mapped, whether or not that is the map asked for.
        windows = map_windows(portable, stack, progress, threads=threads, judged=False)
        made = Path(scratch, "presence.tif")
        totals = write_maps(portable, stack, windows, made, threads=threads)
        if quantity := portable.quantity:
            main = next(iter(styles_of(quantity)))
            write_quantities(portable, quantity, stack, made.parent, threads, SILENT, [main])
            made = made.with_name(f"{main}.tif")
        made.replace(out)
    novelty = novelty_notes(portable, totals.novel_cells, totals.cells, "cell")
    return Predicted(portable.model.threshold, notes + novelty)


def stack_for(
    portable: PortableModel,
    layers: Sequence[Layer],
    *,
    time: str | None = None,
    trust_units: bool = False,
) -> tuple[Stack, list[str]]:
    """The layers that the model needs, under its predictors' names and on one grid."""
    refuse_worded_classes(portable.needed)
    if portable.field_alone:
        layers = [blank_layer(align(layers)[0].grid)]
    if (timeline := Timeline.of(layers, Time())).series:
        if time is None:
            raise InputError(
                f"The layers have several times, {timeline.times()}. Choose one (--time)."
            )
        layers = timeline.layers_in(timeline.period_at(time))
    bound, notes = bound_layers(_wanted(portable, [layer.name for layer in layers]), layers)
    stack, grid_notes = align(bound)
    if not trust_units:
        refuse_other_units(portable.needed, stack, portable.experience.columns)
    return stack, notes + grid_notes


def refuse_worded_classes(predictors: Sequence[Predictor]) -> None:
    if worded := [one.name for one in predictors if one.labels is not None]:
        raise InputError(
            f"The classes of “{worded[0]}” are words, which no layer can hold. Predict on a table "
            "(--table), or fit the model without that predictor (--predictors)."
        )


def bound_layers(
    predictors: Sequence[Predictor], layers: Sequence[Layer]
) -> tuple[list[Layer], list[str]]:
    """Each predictor's layers, with its name and kind."""
    bound, notes = _bind(predictors, sorted({layer.name for layer in layers}), "layer")
    return [
        replace(layer, name=predictor.name, categorical=predictor.kind == "categorical")
        for predictor in predictors
        for layer in layers
        if layer.name == bound[predictor.name]
    ], notes


def predict_table(
    portable: PortableModel, table: Table, out: Path, *, trust_units: bool = False
) -> Predicted:
    """Write the table's rows with a `prediction` column."""
    if "prediction" in table.columns:
        raise InputError(f"“{table.label}” already has a column “prediction”. Rename or remove it.")
    prediction, predicted = predict_rows(portable, table, trust_units=trust_units)
    added: dict[str, Any] = {"prediction": prediction} | predicted.more
    if portable.quantity and (classes := portable.quantity.classes):
        added["prediction"] = np.array(["", *classes])[np.nan_to_num(prediction).astype(int)]
    named = {f"predicted {name}" if name in table.columns else name: v for name, v in added.items()}
    write_table(table.frame().assign(**named), out)
    return predicted


def columns_for(
    portable: PortableModel, table: Table, *, trust_units: bool = False
) -> tuple[Columns, list[str]]:
    """The columns that the model needs, under its predictors' names."""
    if portable.field_alone:
        table = table.extended({BLANK: partial(pa.repeat, "0", len(table))})
    bound, notes = _bind(_wanted(portable, table.columns), table.columns, "column")
    columns = read_columns(table, {bound[one.name]: one for one in portable.needed})
    if not trust_units:
        refuse_other_values(portable.needed, columns, portable.experience.columns, "Column")
    return columns, notes


def predict_rows(
    portable: PortableModel, table: Table, *, trust_units: bool = False
) -> tuple[Floats, Predicted]:
    """As float64, so that the text is the very number in the map, on the same side of the cut."""
    columns, notes = columns_for(portable, table, trust_units=trust_units)
    missing = np.isnan(list(columns.values()))
    empty = missing.all(axis=0)
    portable, inputs, form_notes = form_for_table(portable, table, columns)
    prediction = np.where(empty, np.nan, portable.model.predict(inputs)).astype(float)
    for name, gaps in zip(columns, (missing & ~empty).sum(axis=1), strict=True):
        if gaps:
            notes.append(f"“{name}” is missing in {counted(gaps, 'row')}, and was imputed there.")
    if empty.any():
        notes.append(f"No prediction for {counted(empty.sum(), 'row')} without predictor values.")
    novel = {one.name: one.count_novel(columns[one.name]) for one in portable.needed}
    notes += form_notes + novelty_notes(portable, novel, len(table), "row")
    if (quantity := portable.quantity) is None:
        return prediction, Predicted(portable.model.threshold, notes)
    effort, about_effort = _effort(quantity, table)
    (_, main), *others = (
        (name, np.where(empty, np.nan, values * effort))
        for name, values in quantities_of(portable, quantity, inputs).items()
    )
    names = {
        form: f"probability of {name}"
        for form, name in zip(quantity.forms, quantity.classes, strict=False)
    }
    more = {names.get(name, name): values for name, values in others}
    more |= {} if names else {portable.output: prediction}
    return main, Predicted(portable.model.threshold, notes + about_effort, more)


def _effort(quantity: Quantity, table: Table) -> tuple[Floats, list[str]]:
    if not (name := quantity.effort_column):
        return np.ones(len(table)), []
    if not (found := matches(name, table.columns)):
        return np.ones(len(table)), [f"Without a column “{name}”, counts are per unit of it."]
    effort = table.numbers(found[0])[0]
    return np.where(effort >= 0, effort, np.nan), [f"Counts are for each row's own “{name}”."]


def _wanted(portable: PortableModel, names: list[str]) -> list[Predictor]:
    # A dropped predictor is optional. Given, its gaps leave the same cells unmapped as in the run.
    needed = portable.needed
    return [one for one in portable.predictors if one in needed or spellings(one.name, names)]


def spellings(name: str, names: Sequence[str]) -> list[str]:
    """The names that can stand for a predictor."""

    def number(text: str) -> int | None:
        found = _BIOCLIM.fullmatch(text)
        return int("".join(found.groups(""))) if found else None

    return matches(name, names) or [one for one in names if (number(one) or -1) == number(name)]


def _bind(
    predictors: Sequence[Predictor], names: list[str], noun: str
) -> tuple[dict[str, str], list[str]]:
    wanted = {}
    for one in predictors:
        candidates = spellings(one.name, names)
        wanted[one.name] = candidates[0] if len(candidates) == 1 else one.name
    remedy = f"The model needs a {noun} for each of its predictors."
    if len(set(wanted.values())) < len(wanted):
        wanted = {name: name for name in wanted}
    spelt = bind(wanted.values(), names, noun, remedy)
    bound = {name: spelt[spelling] for name, spelling in wanted.items()}
    respelt = [f"“{found}” as “{name}”" for name, found in bound.items() if found != name]
    return bound, [f"Read {', '.join(respelt)}."] if respelt else []


def novelty_notes(
    portable: PortableModel, novel: Mapping[str, int], total: int, noun: str
) -> list[str]:
    notes, beyond = [], []
    for predictor in portable.needed:
        count = novel[predictor.name]
        if count and predictor.kind == "categorical":
            notes.append(
                f"“{predictor.name}” has a class that training never saw in "
                f"{counted(count, noun)}. It is predicted as being none of the known classes."
            )
        elif count / total >= _NOTABLE_NOVELTY:
            beyond.append(f"“{predictor.name}” ({count / total:.0%})")
    if beyond:
        notes.append(
            f"Some {noun}s lie outside the range that training saw, so their predictions are "
            f"extrapolations: {', '.join(beyond)}."
        )
    return notes

"""Giving records the values of the layers at their place and time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pyproj import CRS

from rangecast.arrays import Bools, Columns, Ints
from rangecast.errors import InputError, listing
from rangecast.geo.areas import typical_cell_area
from rangecast.geo.crs import crs_label
from rangecast.geo.formulas import Formula
from rangecast.geo.grid import OUTSIDE, Grid
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Rule, Stack
from rangecast.intake import locating
from rangecast.intake.cleaning.filters import filtered
from rangecast.intake.dates import Dates
from rangecast.intake.layers import align, require_classes
from rangecast.intake.names import bind, matches
from rangecast.intake.periods import Timeline, variable_of
from rangecast.intake.predictors import Predictor
from rangecast.intake.records import Records
from rangecast.workflow.fieldwork.adding import with_visits
from rangecast.workflow.preparing.screening import screen_records
from rangecast.workflow.preparing.study import Inputs, Study
from rangecast.workflow.spec import Spec


@dataclass(frozen=True)
class Environment:
    """The layers that a spec uses, on its grid."""

    timeline: Timeline
    grid: Grid
    rule: Rule | None
    bias: Layer | None
    truth: Layer | None
    notes: list[str]

    def stack(self, period: Ints) -> Stack:
        return Stack(self.timeline.layers_in(period), self.grid, rule=self.rule)


def named_layer(name: str, layers: Sequence[Layer], purpose: str) -> Layer:
    by_name = {layer.name: layer for layer in layers}
    return by_name[bind([name], by_name, "layer", f"Correct {purpose}.")[name]]


def environment(layers: Sequence[Layer], spec: Spec, crs: CRS | None = None) -> Environment:
    """`crs` is for layers that have none."""
    names = list(dict.fromkeys(variable_of(layer.name) for layer in layers))
    bias_name, formula = spec.sampling.bias_layer, Formula(spec.layers.mask or "")
    bias = named_layer(bias_name, layers, "the bias layer (--bias)") if bias_name else None
    truth_name = spec.records.truth_layer
    truth = named_layer(truth_name, layers, "the true map (--truth)") if truth_name else None
    default = [name for name in names if name not in (one.name for one in (bias, truth) if one)]
    default = [name for name in default if not matches(name, spec.integration.bias_layers)]
    use, categorical = spec.chosen_predictors(default, names, "layer")
    if not use:
        raise InputError("There is no layer to learn from. Add environmental layers (--layers).")
    if truth and truth.name in use:
        raise InputError(
            f"“{truth.name}” is the truth, so it cannot be a predictor (--predictors)."
        )
    used = [layer for layer in layers if variable_of(layer.name) in use]
    if categorical is not None:
        for layer in used:
            if variable_of(layer.name) in categorical and not layer.categorical:
                require_classes(layer)
        used = [replace(one, categorical=variable_of(one.name) in categorical) for one in used]
    stack, notes = align(used, spec.layers.grid)
    if stack.grid.crs is None and crs is not None:
        stack = locating.with_crs(stack, crs)

    def beside(layer: Layer) -> Layer:
        """With the others' CRS if it has none."""
        return (
            align([replace(layer, name="\n"), *stack.layers[:1]])[0].layers[0]
            if layer.grid.crs is None
            else layer
        )

    rule = None
    if formula.text:
        ruled = [
            replace(beside(named_layer(name, layers, "the mask (--mask)")), name=name)
            for name in formula.names
        ]
        rule = Rule(formula, ruled)
    bias = bias and replace(beside(bias), name=bias.name, categorical=False)
    grid = stack.grid.coarsened(spec.layers.aggregate)
    return Environment(Timeline.of(stack.layers, spec.time), grid, rule, bias, truth, notes)


def cell_km(grid: Grid) -> float | None:
    return typical_cell_area(grid) ** 0.5 if grid.crs else None


def on_layers(records: Records, inputs: Inputs, spec: Spec, threads: int) -> Study:
    if records.axes is None:
        raise InputError(
            f"“{records.table.label}” has no coordinate columns, so it cannot be placed on the "
            f"layers. Its columns are {listing(records.table.columns)}. Call them longitude and "
            "latitude, name them (--x-column, --y-column), or run without layers to fit on the "
            "table's own columns."
        )
    layers = environment(inputs.layers, spec)
    placement = locating.place(records, spec.records.crs, layers.grid)
    crs, notes = placement.crs, [*layers.notes, *filter(None, [placement.note])]
    if layers.grid.crs is None and crs is not None:
        layers = environment(inputs.layers, spec, crs)
        notes.append(f"The layers have no CRS, so the records' CRS, {crs_label(crs)}, was taken.")
    elif crs is None:
        notes.append("Neither records nor layers have a CRS, so areas cannot be given in km².")
    records = with_visits(records, crs, spec)
    records = filtered(locating.without_impossible(records, crs), crs, spec.cleaning)
    records, periods, period = _in_time(records, layers.timeline)
    records.require_some()

    stacks = [layers.stack(one) for one in periods]
    cells = locating.cells_of(records.x, records.y, crs, layers.grid)
    unmasked = [replace(stack, rule=None) for stack in stacks]
    columns = values_in_time(unmasked, cells, period, threads)
    missing = np.isnan(list(columns.values()))
    has_data = ~np.logical_and.reduce(missing)
    if spec.layers.aggregate > 1 and not has_data.any():
        # Raises if the records miss the layers as they are, too.
        on_layers(records, inputs, spec.changed({"layers": {"aggregate": 1}}), threads)
        raise InputError(
            "No record lies in a coarse cell that has data over most of its area. Use a smaller "
            "factor (--aggregate)."
        )
    locating.refuse_if_misplaced(records, crs, unmasked[0], has_data)
    lost = dict(zip(columns, (missing & has_data).sum(axis=1).tolist(), strict=True))
    gappy = listing(sorted((name for name in lost if lost[name]), key=lambda name: -lost[name]), 3)

    timeline = layers.timeline
    commonest = periods[np.bincount(period[records.present], minlength=1).argmax()]
    mapped = (
        timeline.period_at(spec.time.mapped) if spec.time.mapped and timeline.series else commonest
    )
    study = Study(
        spec,
        inputs,
        records,
        crs,
        [
            Predictor(name=name, kind="categorical" if first.categorical else "continuous")
            for name, (first, *_) in stacks[0].by_name.items()
        ],
        columns,
        cells,
        period,
        stacks,
        layers.bias,
        layers.truth,
        map_stack=layers.stack(mapped),
        mapped_time=timeline.describe(mapped) if timeline.series else None,
        mapped_period=mapped.tolist(),
        records_lost=lost,
        notes=notes,
    )
    return screen_records(
        study,
        cell_km(layers.grid),
        [
            ("outside the layers", cells == OUTSIDE),
            ("where the layers have no data", ~has_data),
            (f"no data in {gappy}", np.logical_or.reduce(missing)),
            ("masked out", _masked(layers, cells)),
        ],
    )


def _in_time(records: Records, timeline: Timeline) -> tuple[Records, Ints, Ints]:
    """The records that a period fits, the distinct periods, and each record's place among them."""
    if not timeline.needs_dates:
        return records, np.zeros((1, len(timeline.series)), int), np.zeros(len(records), int)
    if records.date_column is None:
        raise InputError(
            f"The layers change with time, and “{records.table.label}” has no date column. Name it "
            "(--date-column), or use the mean over all times (--matching climatological)."
        )
    dates: Dates = records.dates("Matching records to the layers' times")
    keys, undated = timeline.periods(dates), np.isnan(dates.start)
    unmatched = keys.min(axis=1) < 0
    if unmatched.all():
        raise InputError(
            f"No record's date fits the layers' times, {timeline.times()}. Check the date column "
            "(--date-column), or use the mean over all times (--matching climatological)."
        )
    records = records.without(undated, "no date")
    records = records.without(unmatched[~undated], "no layers for its date, or too vague a date")
    return records, *np.unique(keys[~unmatched], axis=0, return_inverse=True)


def values_in_time(stacks: Sequence[Stack], cells: Ints, period: Ints, threads: int) -> Columns:
    columns: Columns = {name: np.full(len(cells), np.nan, np.float32) for name in stacks[0].by_name}
    for index in np.unique(period).tolist():
        rows = np.flatnonzero(period == index)
        for name, values in stacks[index].values_at(cells[rows], threads=threads).items():
            columns[name][rows] = values
    return columns


def _masked(layers: Environment, cells: Ints) -> Bools:
    if layers.rule is None:
        return np.zeros(len(cells), dtype=bool)
    values = Stack(layers.rule.layers, layers.grid).values_at(cells)
    return np.asarray(np.nan_to_num(layers.rule.formula.evaluate(values)) == 0)

"""A study's background: drawn from its training area in the presences' periods, or the user's."""

from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Bools, Columns, Floats, Ints, take
from rangecast.errors import InputError, counted
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.distances import Places, cells_in_space, in_space
from rangecast.geo.grid import OUTSIDE, Grid
from rangecast.geo.stack import Patch, Stack
from rangecast.intake import locating
from rangecast.intake.combining import gather_records
from rangecast.intake.names import bind, matches
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.predictors import read_columns
from rangecast.intake.records import OTHER_SPECIES, Records
from rangecast.progress import Progress
from rangecast.sdm.samples.background import Preference, draw_background
from rangecast.sdm.seeds import derive_seed
from rangecast.workflow.fieldwork.adding import searched_in
from rangecast.workflow.preparing.on_layers import values_in_time
from rangecast.workflow.preparing.study import MIN_PER_CLASS, Study

HALVING_KM = 50
_BIAS = "\nbias"


@dataclass(frozen=True)
class Drawn:
    x: Floats
    y: Floats
    """In the layers' CRS where there are any, otherwise in the records'."""
    cells: Ints | None
    columns: Columns
    period: Ints
    weight: Floats
    km2: float | None
    """Of the training area."""
    notes: list[str]


def within_effort(study: Study) -> Study:
    """Presences where no background can be drawn would make those places look ideal."""
    if study.bias is None or not len(study.records):
        return study
    effort = Stack([study.bias], study.stacks[0].grid).values_at(study.sites)[study.bias.name]
    unsearched = np.nan_to_num(effort) == 0
    if unsearched.all():
        raise InputError(
            f"The bias layer “{study.bias.name}” is 0 or has no data at every record. Give one "
            "that covers them (--bias)."
        )
    return study.without(unsearched, "where the bias layer is 0 or has no data")


def background_of(study: Study, threads: int, progress: Progress) -> Drawn:
    own = study.spec.sampling.method == "own"
    drawn = _own(study, threads) if own else _drawn(study, threads, progress)
    if len(drawn.x) < MIN_PER_CLASS:
        raise InputError(
            f"There {'is' if len(drawn.x) == 1 else 'are'} only {counted(len(drawn.x), 'place')} "
            f"for background in {study.training.name}. Use a wider area (--area), finer layers, or "
            "other settings for the background."
        )
    return _with_searched(drawn, study)


def _with_searched(drawn: Drawn, study: Study) -> Drawn:
    if drawn.cells is None or (searched := searched_in(study)) is None:
        return drawn
    x, y = study.stacks[0].grid.centres(searched.cells)
    return replace(
        drawn,
        x=np.append(drawn.x, x),
        y=np.append(drawn.y, y),
        cells=np.append(drawn.cells, searched.cells),
        columns={n: np.append(own, searched.columns[n]) for n, own in drawn.columns.items()},
        period=np.append(drawn.period, np.zeros(len(x), int)),
        weight=np.append(drawn.weight, searched.share * drawn.weight.sum()),
    )


def _file_points(study: Study, source: str) -> Records:
    """Every row, whatever its species or response."""
    table, records = study.inputs.find(source), study.records
    axes = records.axes
    alike = axes is not None and all(matches(name, table.columns) for name in (axes.x, axes.y))
    options = RecordOptions(
        response=NONE,
        species_column=NONE,
        x_column=axes.x if axes and alike else None,
        y_column=axes.y if axes and alike else None,
    )
    points = gather_records(table, options, study.inputs.find)
    if points.axes is None:
        if records.axes:
            raise InputError(f"“{table.label}” has no coordinate columns, and the records do.")
        return points
    # Metres are the records' own; degrees are degrees.
    crs = locating.place(points, None, None).crs or study.crs
    points = locating.without_impossible(points, crs)
    x, y = (
        transform(points.x, points.y, crs, study.crs) if crs and study.crs else (points.x, points.y)
    )
    return replace(points, x=x, y=y)


def _in_training_area(study: Study, points: Records) -> Bools:
    region, crs = study.training.region, study.crs
    if region is None or crs is None:
        return np.ones(len(points), dtype=bool)
    return region.contains(*transform(points.x, points.y, crs, WGS84))


def _own(study: Study, threads: int) -> Drawn:
    points = _file_points(study, study.spec.sampling.source or "")
    x, y, cells = points.x, points.y, None
    # They have no dates of their own, so they take the presences' in turn.
    random = np.random.default_rng(derive_seed(study.spec.seed, "background"))
    period = random.permutation(np.resize(study.period, len(points)))
    if study.stacks:
        grid = study.stacks[0].grid
        cells = locating.cells_of(x, y, study.crs, grid)
        columns = values_in_time(study.stacks, cells, period, threads)
        x, y = transform(x, y, study.crs, grid.crs) if study.crs and grid.crs else (x, y)
    else:
        names, table = [one.name for one in study.predictors], points.table
        bound = bind(names, table.columns, "column", f"“{table.label}” needs every predictor.")
        columns = read_columns(table, {bound[one.name]: one for one in study.predictors})
    usable = ~np.isnan(list(columns.values())).any(axis=0) & _in_training_area(study, points)
    notes = []
    if lost := points.read - int(usable.sum()):
        notes.append(
            f"Of {counted(points.read, 'background point')}, {lost:,} lack a predictor or a place "
            "in the training area, and were left out."
        )
    kept = None if cells is None else cells[usable]
    return Drawn(
        x[usable],
        y[usable],
        kept,
        take(columns, usable),
        period[usable],
        np.ones(usable.sum()),
        None,
        notes,
    )


def _drawn(study: Study, threads: int, progress: Progress) -> Drawn:
    sampling, grid = study.spec.sampling, study.stacks[0].grid
    wanted = sampling.wanted(len(study.records))
    group = _target_group(study, grid, threads) if sampling.method == "target_group" else None
    periods, presences = np.unique(study.period, return_counts=True)
    shares = np.diff(np.round(np.cumsum(presences) / presences.sum() * wanted), prepend=0)
    cells, weights, values, km2 = [], [], [], 0.0
    for index, (own_period, count) in enumerate(
        zip(periods.tolist(), shares.astype(int), strict=True)
    ):
        stack = study.stacks[own_period].within(study.training.region, study.training.bounds)
        if stack is None:
            raise InputError(
                f"The layers do not reach {study.training.name}. Choose another (--area)."
            )
        own = study.sites[study.period == own_period]
        if study.bias:
            stack = replace(stack, layers=[*stack.layers, replace(study.bias, name=_BIAS)])
        drawn = draw_background(
            stack,
            max(1, count),
            # The species is one of its group, so its own cells were searched too. An integral
            # covers them as well.
            _renumbered(own if group is None and not study.sources else own[:0], grid, stack.grid),
            derive_seed(study.spec.seed, "background", *[own_period] * bool(own_period)),
            preference=_preference(study, stack, own, group),
            threads=threads,
            progress=progress.part(index / len(periods), (index + 1) / len(periods)),
        )
        cells.append(_renumbered(drawn.cells, stack.grid, grid))
        weights.append(drawn.weight * presences[index] / max(1, len(drawn.cells)))
        values.append(drawn.columns)
        km2 = max(km2, drawn.km2)

    found, weight = np.concatenate(cells), np.concatenate(weights)
    columns = {name: np.concatenate([one[name] for one in values]) for name in study.columns}
    period = periods.repeat(list(map(len, cells)))
    notes = []
    if len(found) < wanted:
        free = "cells with records of the target group" if group is not None else "free cells"
        notes.append(
            f"The training area has only {len(found):,} {free}, so all of them were used as "
            f"background, not {wanted:,}."
        )
    weight *= len(weight) / (weight.sum() or 1)
    return Drawn(
        *grid.centres(found), found, columns, period, weight, km2 if grid.crs else None, notes
    )


def _renumbered(cells: Ints, grid: Grid, other: Grid) -> Ints:
    return other.cell_at(*grid.centres(cells))


def _target_group(study: Study, grid: Grid, threads: int) -> Ints:
    if source := study.spec.sampling.source:
        others = [_file_points(study, source)]
    else:
        others = [rows for reason, rows in study.records.dropped if reason == OTHER_SPECIES]
    if not others:
        raise InputError(
            f"“{study.records.table.label}” holds no other species. Give the target group's "
            "records (--target-group)."
        )
    cells = np.concatenate([locating.cells_of(one.x, one.y, study.crs, grid) for one in others])
    cells = np.setdiff1d(cells[cells != OUTSIDE], study.sites)
    if (usable := _usable_cells(study, cells, threads)) < MIN_PER_CLASS:
        raise InputError(
            f"Besides the species' own cells, the target group has {counted(usable, 'cell')} with "
            f"data in {study.training.name}, and at least {MIN_PER_CLASS} are needed. Check its "
            "coordinates (--target-group), or use a wider area (--area)."
        )
    return np.union1d(cells, study.sites)


def _usable_cells(study: Study, cells: Ints, threads: int) -> int:
    """How many lie in the training area and have data, in any period, counting until enough do."""
    usable = np.zeros(len(cells), dtype=bool)
    for whole in study.stacks:
        stack = whole.within(study.training.region, study.training.bounds)
        if stack and usable.sum() < MIN_PER_CLASS:
            values = stack.values_at(_renumbered(cells, whole.grid, stack.grid), threads=threads)
            usable |= ~np.isnan(list(values.values())).any(axis=0)
    return int(usable.sum())


def _preference(study: Study, stack: Stack, own: Ints, group: Ints | None) -> Preference | None:
    sampling, grid, whole = study.spec.sampling, stack.grid, study.stacks[0].grid
    by_distance = sampling.method in ("far", "near") or sampling.min_km or sampling.max_km
    if not by_distance and sampling.method == "random":
        return None
    places = None
    if by_distance:
        if study.crs is None or grid.crs is None:
            raise InputError("Background by distance needs a CRS (--crs).")
        rows = np.isin(study.sites, own)
        places = Places(in_space(study.records.x[rows], study.records.y[rows], study.crs))
    searched = None if group is None else _renumbered(group, whole, grid)

    def preference(patch: Patch, cells: Ints) -> Floats:
        wanted: Floats = np.ones(len(cells))
        if searched is not None:
            wanted *= np.isin(cells, searched)
        if study.bias:
            if ((effort := patch.values[_BIAS][patch.complete()]) < 0).any():
                raise InputError(
                    f"The bias layer “{study.bias.name}” has negative values. It must be in "
                    "proportion to effort, from 0 up: rescale it with a formula."
                )
            wanted *= effort
        if places:
            km = places.km_from(cells_in_space(grid, *np.divmod(cells.astype(float), grid.width)))
            wanted *= (km >= (sampling.min_km or 0)) & (km <= (sampling.max_km or 1e9))
            if sampling.method == "far":
                wanted *= np.minimum(km, 1e9)
            elif sampling.method == "near":
                wanted *= 0.5 ** (km / (sampling.halving_km or HALVING_KM))
        return wanted

    return preference

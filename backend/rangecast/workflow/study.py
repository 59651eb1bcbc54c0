"""Records joined to their predictors and checked. Bad input stops here, before any fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pyproj import CRS

from rangecast.arrays import Bools, Columns, Ints, take
from rangecast.errors import InputError, counted, listing
from rangecast.geo.crs import crs_label, crs_text
from rangecast.geo.grid import OUTSIDE
from rangecast.geo.stack import Layer, Stack
from rangecast.intake import locating
from rangecast.intake.layers import align, require_classes
from rangecast.intake.names import bind
from rangecast.intake.predictors import Predictor, candidate_columns, describe_column, read_columns
from rangecast.intake.records import Records
from rangecast.intake.roles import NONE, site_column
from rangecast.sdm.sampling import repeats_in_cell
from rangecast.workflow.spec import Predictors, Spec

MIN_PER_CLASS = 5
# Unexplained zeros this scarce are stray reports of absence, not a picture of the landscape.
STRAY_ZERO_SHARE = 0.2
# With fewer distinct rows than this, equal rows are kinds of place and not repeat visits.
_FEWEST_SITES = 25
SAME_CELL = "another presence in the same cell"
_EXPECTED_LOSSES = (SAME_CELL, "another species")


@dataclass(frozen=True)
class Study:
    spec: Spec
    records: Records
    crs: CRS | None
    """Of the records."""
    stack: Stack | None
    predictors: list[Predictor]
    columns: Columns
    sites: Ints
    """Equal for records at one place: the cell, where there are layers."""
    records_lost: dict[str, int]
    """For each layer, the records that it lacks although another layer has them."""
    notes: list[str]

    def without(self, rows: Bools, reason: str) -> "Study":
        return replace(
            self,
            records=self.records.without(rows, reason),
            columns=take(self.columns, ~rows),
            sites=self.sites[~rows],
        )


def prepare_study(
    records: Records, layers: Sequence[Layer], spec: Spec, *, threads: int = 1
) -> Study:
    species = records.choose_species(spec.records.species)
    records = records.of_species(species)
    if not len(records):
        raise InputError(
            f"No row of “{records.table.label}” can be used ({_losses(records)}). Correct the file."
        )
    study = _from_layers(records, layers, spec, threads) if layers else _from_table(records, spec)
    study = _settle_zeros(study)
    if study.stack and study.spec.records.zeros != "absence":
        # Surveys keep their repeats: thinning only the presences would bias the probabilities.
        study = study.without(repeats_in_cell(study.sites, study.records.present), SAME_CELL)
    _require_enough(study)
    if losses := _losses(study.records, hide=_EXPECTED_LOSSES):
        study.notes.append(f"Of {counted(records.read, 'row')}, some were left out: {losses}.")

    axes = records.axes
    resolved = {
        "records": {
            "species": species,
            "species_column": records.species_column or NONE,
            "response": records.response or NONE,
            "x_column": axes.x if axes else None,
            "y_column": axes.y if axes else None,
            "crs": crs_text(study.crs) if study.crs else None,
        },
        "predictors": {
            "use": [predictor.name for predictor in study.predictors],
            "categorical": [one.name for one in study.predictors if one.kind == "categorical"],
        },
    }
    return replace(study, spec=study.spec.changed(resolved))


def _chosen(
    settings: Predictors, default: list[str], available: list[str], noun: str
) -> tuple[list[str], set[str] | None]:
    """The names to use, and the categorical ones if the user has listed them."""
    use = bind(settings.use or default, available, noun, "Correct the predictors (--predictors).")
    if settings.categorical is None:
        return list(use.values()), None
    classes = bind(settings.categorical, available, noun, "Correct the list (--categorical).")
    return list(use.values()), set(classes.values())


def _from_layers(records: Records, layers: Sequence[Layer], spec: Spec, threads: int) -> Study:
    if records.axes is None:
        raise InputError(
            f"“{records.table.label}” has no coordinate columns, so it cannot be placed on the "
            f"layers. Its columns are {listing(records.table.columns)}. Call them longitude and "
            "latitude, name them (--x-column, --y-column), or run without layers to fit on the "
            "table's own columns."
        )
    names = list(dict.fromkeys(layer.name for layer in layers))
    use, categorical = _chosen(spec.predictors, names, names, "layer")
    layers = [layer for layer in layers if layer.name in use]
    if categorical is not None:
        for layer in layers:
            if layer.name in categorical and not layer.categorical:
                require_classes(layer)
        layers = [replace(layer, categorical=layer.name in categorical) for layer in layers]
    stack, notes = align(layers)

    placement = locating.place(records, spec.records.crs, stack.grid)
    crs = placement.crs
    notes += [placement.note] if placement.note else []
    records = locating.without_impossible(records, crs)
    if stack.grid.crs is None and crs is not None:
        stack = locating.with_crs(stack, crs)
        notes.append(f"The layers have no CRS, so the records' CRS, {crs_label(crs)}, was taken.")
    elif crs is None:
        notes.append("Neither records nor layers have a CRS, so areas cannot be given in km².")

    cells = locating.cells_of(records.x, records.y, crs, stack.grid)
    columns = stack.values_at(cells, threads=threads)
    missing = np.isnan(list(columns.values()))
    on_layers = ~np.logical_and.reduce(missing)
    locating.refuse_if_misplaced(records, crs, stack, on_layers)
    lost = dict(zip(columns, (missing & on_layers).sum(axis=1).tolist(), strict=True))
    predictors = [
        Predictor(name=layer.name, kind="categorical" if layer.categorical else "continuous")
        for layer in stack.layers
    ]
    study = Study(spec, records, crs, stack, predictors, columns, cells, lost, notes)
    study = study.without(cells == OUTSIDE, "outside the layers")
    study = study.without(~on_layers[cells != OUTSIDE], "where the layers have no data")
    gappy = listing(sorted((name for name in lost if lost[name]), key=lambda name: -lost[name]), 3)
    return study.without(np.logical_or.reduce(missing)[on_layers], f"no data in {gappy}")


def _from_table(records: Records, spec: Spec) -> Study:
    crs = locating.place(records, spec.records.crs, None).crs if records.axes else None
    records = locating.without_impossible(records, crs)
    table = records.table
    default = [] if spec.predictors.use else candidate_columns(table, records.role_columns)
    use, categorical = _chosen(spec.predictors, default, table.columns, "column")
    if not use:
        raise InputError(
            f"There is nothing to learn from: no layers were given, and “{table.label}” has no "
            "predictor columns. Add environmental layers (--layers)."
        )
    if records.response in use:
        raise InputError(
            f"“{records.response}” is the response. Remove it from the predictors (--predictors)."
        )
    described = {
        name: describe_column(
            table, name, categorical=None if categorical is None else name in categorical
        )
        for name in sorted(use)
    }
    columns = read_columns(table, described)
    notes = []
    if default:
        if records.axes and all(np.isin(values, (0, 1)).all() for values in columns.values()):
            raise InputError(
                f"No layers were given, and the other columns of “{table.label}” hold only 0 and "
                "1, as other species would. Add layers (--layers), or name the predictors "
                "(--predictors)."
            )
        notes.append(f"Without layers, the predictors are the columns {listing(described, 20)}.")
    sites = _table_sites(records, columns)
    study = Study(spec, records, crs, None, list(described.values()), columns, sites, {}, notes)
    return study.without(
        np.logical_and.reduce(np.isnan(list(columns.values()))), "no predictor values"
    )


def _table_sites(records: Records, columns: Columns) -> Ints:
    """Repeat visits must stay together, or a model is tested on sites that it has seen."""
    if records.axes:
        return np.unique(records.x + 1j * records.y, return_inverse=True)[1]
    rows, values = np.arange(len(records)), np.nan_to_num(list(columns.values()), nan=np.inf)
    alike = [np.unique(values.T, axis=0, return_inverse=True)[1]]
    if named := site_column(records.table):
        names = records.table.text(named).to_numpy()
        labels = np.where(names == "", rows.astype(str), "site " + names)
        alike.append(np.unique(labels, return_inverse=True)[1])
    usable = [sites for sites in alike if sites.max() + 1 >= _FEWEST_SITES]
    return min(usable, key=np.max, default=rows)


def _settle_zeros(study: Study) -> Study:
    present, meaning = study.records.present, study.spec.records.zeros
    zeros = int((~present).sum())
    if meaning is None and zeros and present.any():
        stray = study.stack is not None and zeros < STRAY_ZERO_SHARE * present.sum()
        meaning = "ignore" if stray else "background"
        treatment = "left out, and background was drawn" if stray else "taken as background"
        study.notes.append(
            f"Nobody said what the {counted(zeros, 'zero')} mean, so they were {treatment}. The "
            "output is relative suitability. If they are surveyed absences, say so "
            "(--zeros absence) to get a probability of presence."
        )
    if meaning == "ignore":
        study = study.without(~present, "a zero, not used")
    return replace(study, spec=study.spec.changed({"records": {"zeros": meaning}}))


def _require_enough(study: Study) -> None:
    records = study.records
    label, zeros = records.table.label, int((~records.present).sum())
    presences = len(np.unique(study.sites[records.present]))
    losses = f" Left out: {_losses(records)}." if records.left_out else ""
    if not presences and zeros:
        raise InputError(
            f"“{label}” has only one class: every usable row is a zero.{losses} Add the presences, "
            "or name another response column (--response)."
        )
    if presences < MIN_PER_CLASS:
        raise InputError(
            f"“{label}” has {counted(presences, 'usable presence')} in separate places, and at "
            f"least {MIN_PER_CLASS} are needed to fit and test a model.{losses} Add records from "
            "more places."
        )
    if not zeros and (study.stack is None or study.spec.records.zeros == "absence"):
        remedy = "do not call its zeros absences" if study.stack else "add layers (--layers)"
        raise InputError(
            f"“{label}” has only one class: every usable row is a presence.{losses} Add rows with "
            f"0 for absences, or {remedy} so that background can be drawn."
        )
    if zeros and len(np.unique(study.sites[~records.present])) < MIN_PER_CLASS:
        raise InputError(
            f"“{label}” has zeros in fewer than {MIN_PER_CLASS} separate places.{losses} Add more, "
            "or leave them out (--zeros ignore) so that background is drawn from layers."
        )


def _losses(records: Records, hide: Sequence[str] = ()) -> str:
    shown = {reason: count for reason, count in records.left_out.items() if reason not in hide}
    return "; ".join(f"{reason} ({count:,})" for reason, count in shown.items())

"""Taking the predictors from the records' own columns."""

import numpy as np

from rangecast.arrays import Columns, Ints
from rangecast.errors import InputError, listing
from rangecast.intake import locating
from rangecast.intake.cleaning.filters import filtered
from rangecast.intake.names import matches
from rangecast.intake.predictors import describe_column, read_columns
from rangecast.intake.records import Records
from rangecast.intake.roles import SITE, column_named
from rangecast.workflow.preparing.screening import screen_records
from rangecast.workflow.preparing.study import Inputs, Study
from rangecast.workflow.spec import Spec

# With fewer distinct rows than this, equal rows are kinds of place and not repeat visits.
_FEWEST_SITES = 25


def on_table(records: Records, inputs: Inputs, spec: Spec) -> Study:
    crs = locating.place(records, spec.records.crs, None).crs if records.axes else None
    records = filtered(locating.without_impossible(records, crs), crs, spec.cleaning)
    records.require_some()
    table = records.table
    default = [] if spec.predictors.use else records.predictor_columns()
    default = [name for name in default if not matches(spec.validation.group_column or "", [name])]
    # Columns of only 0 and 1 beside coordinates are other species.
    if records.axes and all(np.isin(table.numbers(column)[0], (0, 1)).all() for column in default):
        default = []
    use, categorical = spec.chosen_predictors(default, table.columns, "column")
    if records.response in use:
        raise InputError(
            f"“{records.response}” is the response. Remove it from the predictors (--predictors)."
        )
    described = {
        name: inputs.predictors.get(name)
        or describe_column(
            table, name, categorical=None if categorical is None else name in categorical
        )
        for name in sorted(use)
    }
    columns = read_columns(table, described)
    notes = []
    if default:
        notes.append(
            f"Without layers, the predictors are the columns {listing(described, 20)}. Leave out "
            "any that are no part of the environment (--predictors), and name those whose numbers "
            "are classes (--categorical)."
        )
    sites, period = table_sites(records, columns), np.zeros(len(records), dtype=int)
    predictors = list(described.values())
    study = Study(spec, inputs, records, crs, predictors, columns, sites, period, notes=notes)
    empty = np.full(len(records), bool(columns))
    for values in columns.values():
        empty &= np.isnan(values)
    return screen_records(study, None, [("no predictor values", empty)])


def table_sites(records: Records, columns: Columns) -> Ints:
    """Repeat visits must stay together, or a model is tested on sites that it has seen."""
    if records.axes:
        return np.unique(records.x + 1j * records.y, return_inverse=True)[1]
    if not columns:
        return np.arange(len(records))
    rows, values = np.arange(len(records)), np.nan_to_num(list(columns.values()), nan=np.inf)
    alike = [np.unique(values.T, axis=0, return_inverse=True)[1]]
    if named := column_named(records.table, SITE):
        names = records.table.text(named).to_numpy()
        labels = np.where(names == "", rows.astype(str), "site " + names)
        alike.append(np.unique(labels, return_inverse=True)[1])
    usable = [sites for sites in alike if sites.max() + 1 >= _FEWEST_SITES]
    return min(usable, key=np.max, default=rows)

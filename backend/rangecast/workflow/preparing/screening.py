"""Applying the cleaning checks, and thinning."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rangecast.arrays import Bools, Columns
from rangecast.errors import InputError
from rangecast.geo.distances import chord, in_space
from rangecast.intake.cleaning.checks import flag_records, repeats, unusual
from rangecast.intake.cleaning.settings import CHECKS, Action
from rangecast.intake.dates import DAYS_PER_YEAR
from rangecast.sdm.samples.thinning import too_close
from rangecast.sdm.seeds import derive_seed, uniform_by_key
from rangecast.workflow.preparing.study import Study

SAME_CELL = "another presence in the same cell"
THINNED = "thinned"


def action_of(study: Study, check: str) -> Action:
    surveyed = study.spec.records.zeros == "absence"
    # Leaving out only a survey's repeated presences would bias its probabilities.
    exempt = {"fossil": study.mapped_time is not None, "duplicate": surveyed or not study.stacks}
    default = "keep" if exempt.get(check) else CHECKS[check].default
    return study.spec.cleaning.checks.get(check, default)


def _flagging(
    study: Study, flags: dict[str, Bools], also: Sequence[tuple[str, Bools]] = ()
) -> Study:
    rows = study.records.rows
    spared = np.isin(rows, study.spec.cleaning.keep_rows)
    reasons = [
        (CHECKS[check].label, flagged & ~spared)
        for check, flagged in flags.items()
        if action_of(study, check) == "drop"
    ]
    found = {check: rows[flagged] for check, flagged in flags.items() if flagged.any()}
    return replace(study, flagged=study.flagged | found).without_each([*reasons, *also])


def screen_records(
    study: Study, cell_km: float | None, unusable: Sequence[tuple[str, Bools]]
) -> Study:
    """A check's reason comes first, as it says why a record is off the layers."""
    return _flagging(study, flag_records(study.records, study.crs, cell_km), unusable)


def thin(study: Study) -> Study:
    if study.spec.validation.scheme in ("time", "forward"):
        study = study.without(np.isnan(study.records.dates("Folds by time").start), "no date")
    if asked := study.spec.validation.group_column:
        table = study.records.table
        column = table.find(asked, "Name the column of groups (--group-column).")
        study = study.without(table.where(column, lambda cell: not cell), "no group")
    records, sampling = study.records, study.spec.sampling
    if records.axes:
        place: Columns = {"x": records.x, "y": records.y, "period": study.period.astype(float)}
        if sampling.thin_days:
            place["time"] = records.dates("Thinning by time").middle
        study = _flagging(study, {"duplicate": repeats(place, records.present)})
    study = _thinned(study)
    continuous = {p.name: study.columns[p.name] for p in study.predictors if p.kind == "continuous"}
    return _flagging(study, {"unusual": unusual(continuous, study.records.present)})


def _thinned(study: Study) -> Study:
    sampling, surveyed = study.spec.sampling, study.spec.records.zeros == "absence"
    unasked = sampling.thin == "auto" and not sampling.thin_days
    if sampling.thin == "none" or (unasked and (surveyed or not study.stacks)):
        return study
    days = None
    if sampling.thin_days:
        days = study.records.dates("Thinning by time").middle * DAYS_PER_YEAR
        study, days = study.without(np.isnan(days), "no date"), days[~np.isnan(days)]
    records = study.records
    # A survey's visits are thinned whatever they found.
    among = records.present | surveyed
    if not among.any():
        return study
    if sampling.thin_km:
        if study.crs is None or records.axes is None:
            raise InputError("Thinning by distance needs coordinates with a CRS (--crs).")
        points, distance = in_space(records.x, records.y, study.crs), chord(sampling.thin_km)
    elif days is None and not surveyed:
        keys: Columns = {"site": study.sites.astype(float), "period": study.period.astype(float)}
        return study.without(repeats(keys, among), SAME_CELL if study.stacks else THINNED)
    else:
        points, distance = study.sites[:, None].astype(float), 0.5
    luck = uniform_by_key(records.rows, derive_seed(study.spec.seed, "thinning"))
    marked = np.zeros(len(records), dtype=bool)
    for period in np.unique(study.period[among]):
        rows = among & (study.period == period)
        # Years of 365 and 366 days make a day's length differ a little.
        when = (days[rows], 0.997 * (sampling.thin_days or 0)) if days is not None else ()
        marked[rows] = too_close(points[rows], distance, luck[rows], *when)
    return study.without(marked, THINNED)

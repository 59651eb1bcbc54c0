"""How the visits in a spec enter a run. Sightings and a survey are never pooled as one kind."""

from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from rangecast.arrays import Columns, Floats, Ints, take
from rangecast.errors import InputError, counted
from rangecast.geo.crs import WGS84
from rangecast.intake import locating
from rangecast.intake.records import Records
from rangecast.intake.visits import VISIT, amounts_of, appended, places_of, visit_numbers
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.spec import Spec

SEARCHED = "a visit that found nothing, which counts as background"


def with_visits(records: Records, crs: CRS | None, spec: Spec) -> Records:
    """An integrated model has them already, as a source."""
    if not spec.fieldwork.visits:
        return records
    spec.fieldwork.require_about(records.choose_species(spec.records.species))
    if VISIT in records.table.columns:
        return records
    above = 0.0
    if spec.records.response_type != "presence":
        # Where zeros are few, the range is drawn above some amount.
        above = (records.amounts / records.efforts(records.offset_column))[~records.present].max()
    sightings = records.present.all() or spec.records.zeros == "ignore"
    records = appended(records, spec.fieldwork.visits, crs, above, spec.validation.group_column)
    return records.without(sightings & ~records.present & (visit_numbers(records) > 0), SEARCHED)


@dataclass(frozen=True)
class Searched:
    """Visits as background, which stands for effort: the finds are judged against them too."""

    cells: Ints
    columns: Columns
    share: Floats
    """Each one's weight, against 1 for all the other background."""
    missed: int


def searched_in(study: Study) -> Searched | None:
    visits, numbers = study.spec.fieldwork.visits, visit_numbers(study.records)
    if not visits or study.sources or not study.draws_background or len(study.stacks) != 1:
        return None
    stack, found = study.stacks[0], amounts_of(visits) > 0
    cells = locating.cells_of(*places_of(visits), WGS84, stack.grid)
    columns, worth = stack.values_at(cells), np.array([one.worth for one in visits])
    # Without its find, which thinning may have taken, a visit would pass for a failure.
    usable = ~found | np.isin(np.arange(len(visits)) + 1, numbers)
    usable &= (worth > 0) & ~np.isnan(list(columns.values())).any(axis=0)
    share = worth[usable] / max(1, (numbers == 0).sum())
    return Searched(cells[usable], take(columns, usable), share, int((usable & ~found).sum()))


def visit_notes(study: Study) -> list[str]:
    """What became of every visit."""
    if not (total := len(study.spec.fieldwork.visits)):
        return []
    if not study.stacks:
        raise InputError("Survey visits take their predictors from layers. Add them (--layers).")
    records = study.records
    own = visit_numbers(records) > 0
    finds, zeros = int((own & records.present).sum()), int((own & ~records.present).sum())
    lost: dict[str, int] = {}
    for reason, rows in records.dropped:
        lost[reason] = lost.get(reason, 0) + int((visit_numbers(rows) > 0).sum())
    if study.sources:
        how = "They are a source of their own in the integrated model."
    elif study.draws_background:
        zeros = searched.missed if (searched := searched_in(study)) else 0
        lost["no use as background"] = lost.pop(SEARCHED, 0) - zeros
        how = (
            "The other records are sightings, so absences cannot join them as such: each find is "
            "one more sighting, and each site one more place where people looked. The map stays "
            "relative suitability."
        )
    elif study.spec.records.zeros == "absence":
        how = "They join the earlier survey, and are taken to be as thorough."
    else:
        how = "The records' zeros are background, so visits that found nothing are background too."
    used = f"{finds + zeros:,} of {counted(total, 'survey visit')}"
    notes = [f"The model uses {used}: {counted(finds, 'find')} and {zeros:,} without. {how}"]
    if reasons := "; ".join(f"{why} ({count:,})" for why, count in lost.items() if count):
        notes.append(f"Survey visits that were left out: {reasons}.")
    return notes

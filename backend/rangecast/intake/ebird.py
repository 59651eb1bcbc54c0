"""eBird's non-detections: the complete checklists that do not report a species."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from rangecast.arrays import Bools
from rangecast.errors import InputError, counted
from rangecast.intake.responses import UnclearResponse
from rangecast.intake.roles import column_named
from rangecast.intake.tables import Table, looked_up

FORMAT = "eBird checklists"
_CHECKLIST, _COMPLETE, _SPECIES = "samplingeventidentifier", "allspeciesreported", "scientificname"


def is_ebird(table: Table) -> bool:
    return all(column_named(table, name) for name in (_CHECKLIST, _COMPLETE))


def with_non_detections(table: Table) -> tuple[Table, dict[str, Bools]]:
    """Where the sampling file's rows are among the observations, a row per checklist with a
    column per species, and the reasons to leave checklists out. Other tables stay as they are."""
    checklist, complete = column_named(table, _CHECKLIST), column_named(table, _COMPLETE)
    if not (checklist and complete):
        return table, {}
    name, count = column_named(table, _SPECIES), column_named(table, "observationcount")
    if not (name and count):
        raise UnclearResponse(
            f"“{table.label}” is eBird's sampling file, which names no species. Use it together "
            "with its file of observations, to get the non-detections."
        )
    if (observed := table.where(name, bool)).all():
        return table, {}
    sightings, lists = table.take(observed), table.take(~observed)
    owner = np.asarray(looked_up(sightings, checklist, lists, checklist).fill_null(-1))
    if (orphans := int((owner < 0).sum())) > 0:
        raise InputError(
            f"The sampling file lacks the checklists of {counted(orphans, 'observation')}. "
            "Download both files together, for the same region and dates."
        )

    # Birders who went out together each hold a copy of the list.
    original = own = np.arange(len(lists))
    if group := column_named(lists, "groupidentifier"):
        first = np.asarray(looked_up(lists, group, lists, group).fill_null(-1))
        original = np.where(first < 0, own, first)
    species, names = sightings.coded(name)
    # An X says that it was seen but not counted.
    birds = np.nan_to_num(sightings.numbers(count)[0], nan=1)

    def counts_of(index: int) -> pa.Array:
        mine, most = species == index, np.zeros(len(lists), dtype=int)
        np.maximum.at(most, original, np.bincount(owner[mine], birds[mine], len(lists)).astype(int))
        return pa.array(most[original])

    about = lists.about.model_copy(update={"format": FORMAT, "species_columns": names})
    shared = [column for column in lists.columns if lists.head(1000).where(column, bool).any()]
    wide = replace(lists, columns=shared, about=about).extended(
        {one: partial(counts_of, index) for index, one in enumerate(names)}
    )
    return wide, {
        "an incomplete checklist": ~lists.where(complete, lambda word: word in ("1", "true")),
        "a copy of a shared checklist": original != own,
    }

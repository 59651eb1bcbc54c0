"""The file's other species, as evidence of where people looked."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rangecast.arrays import Bools, Columns, Floats, Ints, take
from rangecast.errors import counted
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.grid import OUTSIDE
from rangecast.intake import locating
from rangecast.intake.cleaning.checks import flag_records
from rangecast.intake.cleaning.filters import filtered
from rangecast.intake.predictors import read_columns
from rangecast.intake.records import OTHER_SPECIES, Records
from rangecast.intake.taxa import kin_of
from rangecast.sdm.auto import has_enough_other_sites
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.samples.group import Group
from rangecast.sdm.samples.space import Space, some_rows
from rangecast.workflow.preparing.on_layers import cell_km
from rangecast.workflow.preparing.screening import action_of
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.preparing.study import Study

MOST_RECORDS, MOST_SPECIES = 200_000, 200
# The sites of one or two relatives show their own habitat, more than where people looked.
_FEWEST_RELATIVES, _LARGEST_SHARE = 3, 2 / 3


def other_species(
    study: Study, sites: Sites, plan: Plan, threads: int
) -> tuple[Group | None, list[str]]:
    """The group if it may be used, and what the user should be told."""
    others = next((rows for why, rows in study.records.dropped if why == OTHER_SPECIES), None)
    asked = study.spec.auto.other_species == "all"
    if others is None or not others.present.any():
        return None, ["No other species were used, as the file has no rows of any."] * asked
    if not sites.sample.background:
        return None, ["The other species were not used, as absences show the effort."] * asked
    if why := _ruled_out(study):
        return None, [f"The other species were not used, as {why}."]
    others, shared, declared = others.take(others.present), "all those in the file", True
    if not asked:
        kin, shared, declared = kin_of(study.records, others)
        if not kin.any():
            return None, [
                "The other species were not used, as nothing says that they share this one's "
                "survey: no group, class or genus. If they do, say so (--other-species all)."
            ]
        others = others.take(kin)
    group = _group(study, sites, plan, _cleaned(study, others), threads)
    added = 0 if group is None else len(group.space) - _own_sites(group, sites).sum()
    if group is None or not has_enough_other_sites(replace(sites.sample, group=group)):
        return None, [
            f"The other species were not used, as they add only {counted(added, 'site')}."
        ]
    found = group.species.sum(axis=0)
    if not declared and (
        len(found) < _FEWEST_RELATIVES or found.max() > _LARGEST_SHARE * found.sum()
    ):
        return None, [
            f"The other species ({shared}) were not used: their records are mostly of one or two "
            "species, so they may show habitat more than effort. If they come from the same "
            "survey, say so (--other-species all)."
        ]
    return group, [
        f"It learned from {len(found)} other species ({shared}), at {added:,} more sites. To do "
        "without them, switch them off (--other-species none). The scores still compare the "
        "records with background, so they do not show what correcting for effort gains."
    ]


def _ruled_out(study: Study) -> str | None:
    if study.spec.auto.other_species == "none":
        return "they were switched off"
    if study.records.axes is None:
        return "the records have no coordinates"
    if study.mapped_time:
        return "the layers change with time"
    if study.spec.sampling.method not in ("random", "own"):
        return "the background was chosen in another way"
    return None


def _own_sites(group: Group, sites: Sites) -> Bools:
    return group.same_site & sites.sample.present[group.companion]


def _cleaned(study: Study, others: Records) -> Records:
    crs, region = study.crs, study.training.region
    others = filtered(locating.without_impossible(others, crs), crs, study.spec.cleaning)
    if region and crs and len(others):
        others = others.take(region.contains(*transform(others.x, others.y, crs, WGS84)))
    others = others.take(some_rows(len(others), MOST_RECORDS))
    size = cell_km(study.stacks[0].grid) if study.stacks else None
    kept = np.ones(len(others), dtype=bool)
    for check, flagged in flag_records(others, crs, size, one_species=False).items():
        kept &= ~flagged | (action_of(study, check) != "drop")
    return others.take(kept)


def _group(study: Study, sites: Sites, plan: Plan, others: Records, threads: int) -> Group | None:
    if not (len(others) and sites.frame and sites.space and plan.blocks):
        return None
    site_of, x, y, columns, usable = _located(study, others, threads)
    if not usable.any():
        return None
    species = others.names[0]
    commonest = np.argsort(-np.bincount(species[usable[site_of]]), kind="stable")[:MOST_SPECIES]
    column = pd.Index(commonest).get_indexer(pd.Index(species))
    found = np.zeros((len(x), len(commonest)), dtype=bool)
    found[site_of[column >= 0], column[column >= 0]] = True
    x, y, found = x[usable], y[usable], found[usable]

    space = Space.of(x, y, sites.crs)
    # A block's number is one more axis, so long that a row of the same block is always nearer.
    tiles = np.append(plan.blocks.of_points(), plan.blocks.at(*sites.frame.on_plane(x, y, None)))
    far = np.unique(tiles, return_inverse=True)[1] * 2 * (sites.space.diagonal + space.diagonal)
    points = np.column_stack([np.concatenate([sites.space.points, space.points]), far])
    rows, own = Space(points[: len(sites.space)]), Space(points[len(sites.space) :])
    presences = np.flatnonzero(sites.sample.present)
    to_presence, presence = space.nearest(sites.space[presences])
    same_site = to_presence < 1e-9
    return Group(
        take(columns, usable),
        sites.frame.place(x, y, None),
        found[:, found.any(axis=0)],
        space,
        sites.space,
        np.where(same_site, presences[presence], own.nearest(rows)[1]),
        same_site,
        plan.settings.buffer_km,
    )


def _located(
    study: Study, others: Records, threads: int
) -> tuple[Ints, Floats, Floats, Columns, Bools]:
    """Each record's site, and the sites' places, predictors and whether they have enough."""
    if study.stacks:
        stack = study.stacks[0]
        cells = locating.cells_of(others.x, others.y, study.crs, stack.grid)
        cells, site_of = np.unique(cells, return_inverse=True)
        columns = stack.values_at(cells, threads=threads)
        usable: Bools = ~np.isnan(list(columns.values())).any(axis=0) & (cells != OUTSIDE)
        return site_of, *stack.grid.centres(cells), columns, usable
    _, first, site_of = np.unique(others.x + 1j * others.y, return_index=True, return_inverse=True)
    columns = read_columns(others.table, {one.name: one for one in study.predictors})
    columns = take(columns, first)
    usable = np.asarray(~np.isnan(list(columns.values())).all(axis=0))
    return site_of, others.x[first], others.y[first], columns, usable

"""A study's folds, and what they look like before any fit."""

import hashlib
from dataclasses import replace

import numpy as np
import shapely
from pydantic import BaseModel, Field

from rangecast.arrays import Floats, Ints, take
from rangecast.errors import InputError
from rangecast.geo.crs import lonlat_bounds
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.matching import mismatch
from rangecast.sdm.folds.plan import Plan, plan_validation
from rangecast.sdm.folds.resampling import Resample
from rangecast.sdm.samples.sample import Landscape
from rangecast.sdm.samples.space import Space, some_rows
from rangecast.sdm.seeds import derive_seed
from rangecast.workflow.preparing import fold_wording
from rangecast.workflow.preparing.landscape import sample_cells
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.preparing.study import Study

_TARGETS, _LANDSCAPE, _MEASURED = 1_000, 5_000, 2_000


def plan_folds(study: Study, sites: Sites, threads: int = 1) -> Plan:
    sample, settings = sites.sample, study.spec.validation
    continuous = [
        values for name, values in sample.columns.items() if name not in sample.categorical
    ]
    if settings.scheme == "environment" and not continuous:
        raise InputError(
            "Environmental clusters need a continuous predictor. Choose another scheme (--scheme)."
        )
    layout = Layout(
        sample.present,
        sites.site,
        sample.background,
        sites.space,
        environment=np.column_stack(continuous) if continuous else None,
        targets=_targets(study, sites, threads),
    )
    random = np.random.default_rng(derive_seed(study.spec.seed, "borrowed"))
    if settings.group_column:
        table = study.records.table
        names = table.text(
            table.find(settings.group_column, "Name the column of groups (--group-column).")
        )
        groups = np.unique(names.str.casefold().to_numpy(str), return_inverse=True)[1]
        layout = replace(layout, groups=groups[_lenders(study, sites, random, nearest=True)])
    if settings.scheme in ("time", "forward"):
        times = study.records.dates("Folds by time").middle
        layout = replace(layout, times=times[_lenders(study, sites, random, nearest=False)])
    # A region could hold all of one source, or none of the zeros that keep away from presences.
    regional = not study.sources and study.spec.sampling.method not in ("ring", "far")
    if settings.assignment == "auto" and not regional:
        settings = settings.model_copy(update={"assignment": "even"})
    return plan_validation(layout, sites.plane, settings, study.spec.seed, tuned=study.spec.tunes)


def _lenders(study: Study, sites: Sites, random: np.random.Generator, *, nearest: bool) -> Ints:
    """Each row's record: itself or, for drawn background, one to take a group or a date from."""
    own = len(study.records)
    lender = np.append(np.arange(own), np.zeros(sites.drawn, int))
    if nearest and sites.space and sites.drawn:
        lender[own:] = sites.space[own:].nearest(sites.space[:own])[1]
        return lender
    for period in np.unique(sites.period[own:]):
        rows = own + np.flatnonzero(sites.period[own:] == period)
        lender[rows] = random.permutation(
            np.resize(np.flatnonzero(study.period == period), len(rows))
        )
    return lender


def _targets(study: Study, sites: Sites, threads: int) -> Space | None:
    """Where the map will predict; without one, the background or the records' hull."""
    if sites.space is None:
        return None
    if (cells := study.map_sample(threads)) is not None:
        if not len(cells):
            raise InputError(
                f"No cell of {study.map_area} has data in every layer, so there is nothing to map. "
                "Choose another area (--map-area)."
            )
        some = some_rows(len(cells), _TARGETS)
        return Space.of(cells.x[some], cells.y[some], sites.crs)
    if sites.sample.background:
        zeros = np.flatnonzero(~sites.sample.present)
        return sites.space[zeros[some_rows(len(zeros), _TARGETS)]]
    plane = sites.plane
    if plane is None:
        return None
    rows = some_rows(len(plane.x), _MEASURED)
    hull = shapely.multipoints(np.column_stack([plane.x[rows], plane.y[rows]])).convex_hull
    x, y = (
        axis.ravel() for axis in np.meshgrid(*np.linspace(hull.bounds[:2], hull.bounds[2:], 40).T)
    )
    inside = shapely.intersects_xy(hull.buffer(plane.span / 40), x, y)
    return Space.of(x[inside], y[inside], plane.crs) if inside.any() else None


def surveyed_landscape(study: Study, sites: Sites, threads: int = 1) -> Landscape | None:
    """For the Boyce index of a survey: the land among its sites, or else the sites themselves."""
    sample = sites.sample
    if sample.background:
        return None
    if sites.space and len(study.stacks) == 1:
        box = lonlat_bounds(*sites.in_degrees()) if sites.crs else None
        if stack := study.stacks[0].within(None, box):
            cells = sample_cells(stack, _LANDSCAPE, threads)
            distance, nearest = Space.of(cells.x, cells.y, sites.crs).nearest(sites.space)
            if (near := distance <= sites.space.diagonal / 20).sum() >= _LANDSCAPE / 20:
                place = sites.frame.place(cells.x, cells.y, sites.crs) if sites.frame else {}
                return Landscape(take(cells.columns | place, near), nearest[near])
    return Landscape(sample.inputs, np.arange(len(sample)))


class FoldCounts(BaseModel):
    fold: int
    presences: int
    zeros: int
    excluded: int = Field(description="Rows that neither test it nor train for it.")


class Distances(BaseModel):
    """Percentiles 0 to 100 of the distance to the nearest training record."""

    unit: str
    test: list[float]
    prediction: list[float]
    between_records: list[float]
    mismatch: float = Field(description="The area between the first two distributions.")


class FoldsView(BaseModel):
    holdout: str
    scheme: str
    assignment: str | None = Field(description="How blocks went to folds.")
    block_km: float | None
    description: str
    block_reason: str | None
    tests: list[FoldCounts] = Field(description="The held-out parts.")
    folds: list[FoldCounts] = Field(description="The folds that tune the mapped model.")
    distances: Distances | None
    distance_remark: str | None
    fingerprint: str = Field(
        description="Equal for runs that were trained and tested on the same rows."
    )


def view_of(plan: Plan, sites: Sites) -> FoldsView:
    present, settings = plan.layout.present, plan.settings

    def distinct(*rows: Ints) -> int:
        return int(np.count_nonzero(np.bincount(np.concatenate(rows))))

    def counts(number: int, test: Ints, training: Ints, among: int) -> FoldCounts:
        found = int(present[test].sum())
        idle = among - distinct(test, training)
        return FoldCounts(fold=number, presences=found, zeros=len(test) - found, excluded=idle)

    rows, digest = plan.final.training, hashlib.sha256()
    digest.update(repr(settings.buffer_km).encode())
    for split in plan.tests:
        digest.update(split.training.tobytes())
        for values in (
            sites.x,
            sites.y,
            present,
            sites.site if plan.block_of is None else plan.block_of,
        ):
            digest.update(values[split.test].tobytes())
    distances = _distances(plan)
    tiled = settings.scheme == "blocks" or settings.holdout == "blocks"
    return FoldsView(
        holdout=settings.holdout,
        scheme=settings.scheme,
        assignment=settings.assignment if settings.scheme == "blocks" else None,
        block_km=settings.block_km if tiled else None,
        description=fold_wording.validation(plan),
        block_reason=plan.block_reason if tiled else None,
        tests=[
            counts(n, one.test, one.training, len(present)) for n, one in enumerate(plan.tests, 1)
        ],
        folds=[
            counts(n, rows[one.test], rows[one.training(len(rows))], distinct(rows))
            for n, one in enumerate(plan.final.folds, 1)
        ],
        distances=distances,
        distance_remark=distances
        and fold_wording.distances(distances.test[50], distances.prediction[50], distances.unit),
        fingerprint=digest.hexdigest()[:16],
    )


def _distances(plan: Plan) -> Distances | None:
    layout = plan.layout
    if layout.space is None or layout.targets is None:
        return None
    space, anchors, count = layout.space, layout.anchors, len(layout)
    is_anchor = np.isin(np.arange(count), anchors)

    def measured(test: Ints, training: Ints) -> Floats:
        test, training = test[is_anchor[test]], training[is_anchor[training]]
        if not len(training):
            return np.empty(0)
        return space[test[some_rows(len(test), _MEASURED)]].nearest(space[training])[0]

    folds = [
        fold
        for split in plan.tests
        for fold in split.refits or [Resample(split.test, drawn=split.training)]
    ]
    test = np.concatenate([measured(fold.test, fold.training(count)) for fold in folds])
    prediction = layout.targets.nearest(space[anchors])[0]
    between = space[anchors[some_rows(len(anchors), _MEASURED)]].nearest(space[anchors], 2)[0]
    if not len(test):
        return None

    def percentiles(values: Floats) -> list[float]:
        return [float(f"{value:.3g}") for value in np.percentile(values, range(101))]

    return Distances(
        unit="km" if space.on_earth else "map units",
        test=percentiles(test),
        prediction=percentiles(prediction),
        between_records=percentiles(between),
        mismatch=mismatch(test, prediction),
    )

"""A study's records and its background, as one sample with positions."""

from dataclasses import dataclass, replace

import numpy as np
from pyproj import CRS

from rangecast.arrays import Floats, Ints
from rangecast.geo.areas import typical_cell_area
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.progress import SILENT, Progress
from rangecast.sdm.folds.blocks import Plane
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.samples.space import Space
from rangecast.workflow.fieldwork.adding import visit_notes
from rangecast.workflow.models.frame import Frame
from rangecast.workflow.preparing.background import background_of
from rangecast.workflow.preparing.study import Study

# Presences within this share of the background's extent are told from it by geography alone.
_NARROW_SHARE = 0.04


@dataclass(frozen=True)
class Sites:
    """The records come first, then the background."""

    sample: Sample
    site: Ints
    x: Floats
    y: Floats
    crs: CRS | None
    """The layers' where there are any, otherwise the records'."""
    plane: Plane | None
    space: Space | None
    frame: Frame | None
    period: Ints
    drawn: int
    training_km2: float | None
    notes: list[str]

    def in_degrees(self) -> tuple[Floats, Floats]:
        if self.crs is None:
            return np.full(len(self.x), np.nan), np.full(len(self.x), np.nan)
        longitude, latitude = transform(self.x, self.y, self.crs, WGS84)
        return wrap_longitude(longitude), latitude


def gather_sites(study: Study, *, threads: int = 1, progress: Progress = SILENT) -> Sites:
    records, grid = study.records, study.stacks[0].grid if study.stacks else None
    columns, present, site = study.columns, records.present, study.sites
    x, y, crs, weight = records.x, records.y, study.crs, np.ones(len(records))
    if grid and grid.crs and crs:
        (x, y), crs = transform(x, y, crs, grid.crs), grid.crs

    km2, notes, period = None, list[str](), study.period
    if study.draws_background:
        drawn = background_of(study, threads, progress)
        columns = {name: np.append(columns[name], drawn.columns[name]) for name in columns}
        present = np.append(present, np.zeros(len(drawn.x), dtype=bool))
        x, y, weight = np.append(x, drawn.x), np.append(y, drawn.y), np.append(weight, drawn.weight)
        if drawn.cells is not None:
            site = np.append(site, drawn.cells)
        elif records.axes:
            site = np.unique(x + 1j * y, return_inverse=True)[1]
        else:
            site = np.append(site, site.max() + 1 + np.arange(len(drawn.x)))
        km2, notes, period = drawn.km2, list(drawn.notes), np.append(period, drawn.period)

    plane = space = frame = None
    if records.axes:
        # Records in one cell have the same predictors, so they must share a block.
        places = grid.centres(site) if grid else (x, y)
        cell_size = typical_cell_area(grid) ** 0.5 * (1000 if grid.crs else 1) if grid else 0
        plane, space = Plane.of(*places, crs, cell_size), Space.of(*places, crs)
        axes = records.axes.x, records.axes.y
        frame = Frame.of(places, columns, plane, crs, grid, axes, study.crs)
    narrow = plane and plane.core(present).span ** 2 < _NARROW_SHARE * plane.span**2
    if study.draws_background and narrow:
        notes.append(
            "The presences lie in a small part of the training area. That makes scores high and "
            "the map coarse. Choose the area that the species could reach (--area)."
        )
    categorical = frozenset(one.name for one in study.predictors if one.kind == "categorical")
    sample = Sample(
        columns,
        categorical,
        present,
        weight,
        study.draws_background if study.sources else study.spec.records.zeros != "absence",
        frame.place(*places, None) if frame else {},
        words={one.name: one.labels for one in study.predictors if one.labels},
    )
    if study.modelled:
        effort = records.efforts(study.modelled.effort_column)
        sample = replace(sample, amount=records.amounts, effort=effort)
    return Sites(
        sample,
        site,
        x,
        y,
        crs,
        plane,
        space,
        frame,
        period,
        len(present) - len(records),
        km2,
        [*notes, *visit_notes(study)],
    )

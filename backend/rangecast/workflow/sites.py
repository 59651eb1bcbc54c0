"""A study's records and its drawn background, as one sample with positions."""

from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from rangecast.arrays import Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.areas import typical_cell_area
from rangecast.geo.crs import transform
from rangecast.progress import SILENT, Progress
from rangecast.sdm.folds.blocks import Plane
from rangecast.sdm.sample import Sample
from rangecast.sdm.sampling import draw_background
from rangecast.sdm.seeds import derive_seed
from rangecast.workflow.study import MIN_PER_CLASS, Study

# Presences within this share of the background's extent are told from it by geography alone.
_NARROW_SHARE = 0.04


@dataclass(frozen=True)
class Sites:
    """The records come first, then the drawn background."""

    sample: Sample
    site: Ints
    x: Floats
    y: Floats
    crs: CRS | None
    """The layers' where there are any, otherwise the records'."""
    plane: Plane | None
    drawn: int

    def cautions(self, wanted: int) -> list[str]:
        notes = []
        if 0 < self.drawn < wanted:
            notes.append(
                f"The layers have only {self.drawn:,} free cells, so all of them were used as "
                f"background, not {wanted:,}."
            )
        if self.drawn and self.plane:
            occupied = self.plane.core(self.sample.present)
            if occupied.span**2 < _NARROW_SHARE * self.plane.span**2:
                notes.append(
                    "The presences lie in a small part of the layers, and background came from all "
                    "of it. That makes scores high and the map coarse. Crop the layers to the "
                    "area that the species could reach."
                )
        return notes


def gather_sites(study: Study, *, threads: int = 1, progress: Progress = SILENT) -> Sites:
    records, stack, spec = study.records, study.stack, study.spec
    columns, present, site = study.columns, records.present, study.sites
    x, y, crs, weight = records.x, records.y, study.crs, np.ones(len(records))
    if stack and stack.grid.crs and crs:
        (x, y), crs = transform(x, y, crs, stack.grid.crs), stack.grid.crs

    if stack and present.all():
        drawn = draw_background(
            stack,
            spec.sampling.background,
            site,
            derive_seed(spec.seed, "background"),
            threads=threads,
            progress=progress,
        )
        if len(drawn.cells) < MIN_PER_CLASS:
            raise InputError(
                "Presences fill nearly every cell of the layers, which leaves no background. "
                "Use layers that cover a wider area, or finer ones."
            )
        values = stack.values_at(drawn.cells, threads=threads)
        columns = {name: np.append(columns[name], values[name]) for name in columns}
        present = np.append(present, np.zeros(len(drawn.cells), dtype=bool))
        site, weight = np.append(site, drawn.cells), np.append(weight, drawn.weight)
        x, y = np.append([x, y], stack.grid.centres(drawn.cells), axis=1)

    plane = Plane.of(x, y, crs) if records.axes and not stack else None
    if stack:
        # Records in one cell have the same predictors, so they must share a block.
        cell_size = typical_cell_area(stack.grid) ** 0.5 * (1000 if stack.grid.crs else 1)
        plane = Plane.of(*stack.grid.centres(site), crs, cell_size)
    categorical = frozenset(one.name for one in study.predictors if one.kind == "categorical")
    sample = Sample(columns, categorical, present, weight, spec.records.zeros != "absence")
    return Sites(sample, site, x, y, crs, plane, len(present) - len(records))

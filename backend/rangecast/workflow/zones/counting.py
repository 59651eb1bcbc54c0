"""Adding up the km² of sets of cells in each zone."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from rangecast.arrays import Bools, Columns, Floats
from rangecast.geo.areas import cell_areas
from rangecast.geo.coverage import Coverage
from rangecast.geo.grid import Grid
from rangecast.geo.largest_patches import Found, Patches
from rangecast.geo.stack import Patch, Stack
from rangecast.intake.zones import Zones
from rangecast.progress import Progress
from rangecast.workflow.results.recutting import classify
from rangecast.workflow.results.views import GRADE_CLASSES
from rangecast.workflow.zones.futures import Futures, refugia
from rangecast.workflow.zones.territories import Territories

# The rows that follow the zones' own.
ANY_ZONE, WHOLE_MAP = -2, -1
MOST_PATCHES = 10
# Small reserves can touch every coarse cell too, but cover less of the map than this.
_FILLED = 0.75
GRADES = [one.label.lower() for one in GRADE_CLASSES]


class Counter:
    """Sums have a row for each zone, then one for all zones as one, and one for the whole map."""

    def __init__(self, zones: Zones, grid: Grid) -> None:
        self.grid, self.rows = grid, len(zones) + 2
        self._each = Coverage(zones.shapes, grid)
        on_map = [zones.shapes[index] for index in self._each.on_grid]
        self._any = Coverage([shapely.union_all(on_map)], grid)

    def inside(self, window: Window) -> Floats:
        """The share of each cell that is in any zone."""
        return self._any.total(window)

    def count(self, window: Window, sets: Bools, km2: Floats, inside: Floats) -> Floats:
        sums = np.zeros((self.rows, len(sets)))
        for covered in self._each.areas(window, km2):
            sums[covered.shapes] = np.transpose([covered.of(cells) for cells in sets])
        sums[ANY_ZONE] = np.einsum("sij,ij->s", sets, km2 * inside)
        sums[WHOLE_MAP] = np.einsum("sij,ij->s", sets, km2)
        return sums


@dataclass(frozen=True)
class Census:
    """`stack` has `suitability`, `applicability`, any `classes`, and the futures' files."""

    stack: Stack
    zones: Zones
    threshold: float
    cuts: tuple[float, float]
    classes: Mapping[str, str]
    """Of a class response, in order: each one's name by its name in columns."""
    futures: Futures

    @cached_property
    def counter(self) -> Counter:
        return Counter(self.zones, self.stack.grid)

    @property
    def protects(self) -> bool:
        """Whether the zones may be protected areas."""
        return not isinstance(self.zones, Territories)

    def unprotected(self, values: Columns, inside: Floats) -> Bools:
        return (values["suitability"] >= self.threshold) & (inside <= 0.5)

    def sets(self, values: Columns) -> dict[str, Bools]:
        suitability, beyond = values["suitability"], values["applicability"] == 0
        suitable, grade = suitability >= self.threshold, classify(suitability, self.cuts)
        sets = {"area": ~np.isnan(suitability), "area beyond": beyond}
        sets |= {"suitable": suitable, "suitable beyond": suitable & beyond}
        sets |= {name: grade == code for code, name in enumerate(GRADES)}
        sets |= {name: values["classes"] == code for code, name in enumerate(self.classes, 1)}
        fates = [self.futures.fates(values, one) for one in self.futures.scenarios]
        for one, own in zip(self.futures.scenarios, fates, strict=True):
            sets[f"lost {one.folder}"], sets[f"stable {one.folder}"] = own.lost, own.stable
            sets[f"gained {one.folder}"] = own.gained
            sets[f"beyond {one.folder}"] = (own.stable | own.gained) & own.extrapolated
        if fates:
            kept, lost, novel = refugia(suitable, fates)
            sets |= {"refugia": kept, "refugia beyond": kept & (novel | beyond)}
            sets["fate unknown"] = suitable & ~kept & ~lost
        return sets

    def take(self, threads: int, progress: Progress) -> tuple[pd.DataFrame, list[Found], bool]:
        """The km² of each set, the largest patches outside the zones, and if zones fill the map.

        Where the zones are the mapped area, only the rims of its edge cells lie outside them.
        """
        counter, patches = self.counter, Patches(self.stack.grid, MOST_PATCHES)

        def work(patch: Patch) -> tuple[pd.DataFrame, Bools, Floats, bool]:
            window, sets = patch.window, self.sets(patch.values)
            km2, inside = cell_areas(counter.grid, window) * sets["area"], counter.inside(window)
            sums = counter.count(window, np.array([*sets.values()]), km2, inside)
            parts = [
                sets[name] for name in ("suitable", "suitable beyond", "refugia") if name in sets
            ]
            return (
                pd.DataFrame(sums, columns=list(sets)),
                self.unprotected(patch.values, inside),
                np.array(parts) * km2 * (1 - inside),
                bool((sets["area"] & (inside == 0)).any()),
            )

        total, land_outside = None, False
        with closing(self.stack.scan(work, threads=threads, progress=progress)) as found:
            for window, (sums, cells, amounts, outside) in zip(
                self.stack.windows(), found, strict=True
            ):
                land_outside |= outside
                total = sums if total is None else total + sums
                patches.add(window, cells, amounts)
        assert total is not None
        covered, whole = total["area"].iloc[[ANY_ZONE, WHOLE_MAP]]
        filled = not land_outside and covered >= _FILLED * whole
        return total, [] if filled else patches.largest(), filled

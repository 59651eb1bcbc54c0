"""One scenario's maps, compared with the present's as they are written."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Bools, Columns, Floats
from rangecast.errors import InputError
from rangecast.geo.areas import cell_areas
from rangecast.geo.cog import BYTE_NO_DATA, cog_writer
from rangecast.geo.crs import WGS84, transform
from rangecast.geo.grid import Grid
from rangecast.geo.stack import Stack
from rangecast.progress import Progress
from rangecast.workflow.maps.mapping import MappedWindow, MapTotals, map_windows, write_maps
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.projection.change import Tally
from rangecast.workflow.results.outputs import APPLICABILITY, RANGE, SUITABILITY

CHANGE = "change.tif"
NEVER, LOST, STABLE, GAINED = range(4)


def write_alone(
    portable: PortableModel, stack: Stack, folder: Path, threads: int, progress: Progress
) -> MapTotals:
    """The present, or another region."""
    windows = map_windows(portable, stack, progress, threads=threads)
    paths = [folder / file.name for file in (SUITABILITY, RANGE, APPLICABILITY)]
    return write_maps(portable, stack, windows, *paths, threads=threads)


@dataclass
class Comparison:
    """`baseline` has the present's `range` and, with a dispersal distance, `reach`."""

    portable: PortableModel
    stack: Stack
    baseline: Stack
    dispersal: str
    tally: Tally = field(default_factory=Tally)

    def write(self, folder: Path, threads: int, progress: Progress) -> MapTotals:
        return write_maps(
            self.portable,
            self.stack,
            self._compared(folder, threads, progress),
            folder / SUITABILITY.name,
            applicability_path=folder / APPLICABILITY.name,
            threads=threads,
        )

    def _compared(
        self, folder: Path, threads: int, progress: Progress
    ) -> Generator[MappedWindow, None, None]:
        with ExitStack() as files:
            write_range, write_change = (
                files.enter_context(
                    cog_writer(path, self.stack, path.stem, dtype="uint8", threads=threads)
                )
                for path in (folder / RANGE.name, folder / CHANGE)
            )
            future = map_windows(self.portable, self.stack, progress, threads=threads)
            present = self.baseline.scan(lambda patch: patch.values, windows=self.stack.windows())
            files.enter_context(closing(future))
            files.enter_context(closing(present))
            compared = False
            for mapped, now in zip(future, present, strict=True):
                both, before, after = self._compare(mapped, now)
                compared |= bool(both.any())
                change = np.select([before & after, before, after], [STABLE, LOST, GAINED], NEVER)
                for write, classes in ((write_range, after), (write_change, change)):
                    write(mapped.window, np.where(both, classes, BYTE_NO_DATA).astype(np.uint8))
                # A cell without a present could be neither gained nor stable.
                mapped.suitability[~both] = np.nan
                mapped.applicability[~both] = BYTE_NO_DATA
                yield mapped
            if not compared:
                raise InputError("A scenario shares no cell with the present. Check its layers.")

    def _compare(self, mapped: MappedWindow, now: Columns) -> tuple[Bools, Bools, Bools]:
        """The cells that both have, and among them the present range and the future one."""
        known_now, known_then = ~np.isnan(now["range"]), ~np.isnan(mapped.suitability)
        both, in_range = known_now & known_then, now["range"] == 1
        before = both & in_range
        suitable = both & (mapped.suitability >= self.portable.model.threshold)
        gains = {"none": np.zeros_like(both), "unlimited": suitable & ~before}
        if "reach" in now:
            gains["limited"] = gains["unlimited"] & (now["reach"] == 1)
        stable, gain = before & suitable, gains[self.dispersal]
        grid, after = self.stack.grid, stable | gain
        if grid.crs and (known_now | known_then).any():
            areas = cell_areas(grid, mapped.window)
            self.tally.add(
                areas,
                mapped.applicability == 0,
                gain=gain,
                stable=stable,
                loss=before & ~suitable,
                present_only=known_now & ~both,
                present_only_range=in_range & ~both,
                scenario_only=known_then & ~both,
                **gains,
            )
            for name, cells in (("before", before), ("after", after)):
                x, y = _centres(grid, mapped.window, cells)
                self.tally.locate(name, *transform(x, y, grid.crs, WGS84), areas[cells])
        return both, before, after


def _centres(grid: Grid, window: Window, cells: Bools) -> tuple[Floats, Floats]:
    return grid.centres(grid.cells_in(window)[cells])

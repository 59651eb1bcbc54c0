"""The cells within a distance of the present range."""

from pathlib import Path

import numpy as np
from rasterio.windows import Window

from rangecast.arrays import Bools, Floats
from rangecast.geo.cog import cog_writer
from rangecast.geo.distances import Places, cells_in_space, chord
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import Progress
from rangecast.workflow.results.overlap import stack_of


def write_reach(
    range_path: Path, km: float, out: Path, *, threads: int, progress: Progress
) -> None:
    """1 where a cell's centre is within `km` of a range cell's. `out` is in a scratch folder.

    Only the range's rim can be nearest. It waits on disk by window, so memory stays bounded.
    """
    stack: Stack = stack_of({"range": range_path})

    def in_space(window: Window, cells: Bools) -> Floats:
        rows, columns = np.nonzero(cells)
        points = cells_in_space(
            stack.grid, rows + float(window.row_off), columns + float(window.col_off)
        )
        return np.asarray(points[np.isfinite(points).all(axis=1)])

    def save_rim(patch: Patch) -> tuple[Path, Floats, Floats] | None:
        wide = patch.values["range"] == 1
        inner = wide[:-2, 1:-1] & wide[2:, 1:-1] & wide[1:-1, :-2] & wide[1:-1, 2:]
        if not len(points := in_space(patch.window, wide[1:-1, 1:-1] & ~inner)):
            return None
        path = out.with_name(f"rim-{patch.window.row_off}-{patch.window.col_off}.npy")
        np.save(path, points)
        return path, points.min(axis=0), points.max(axis=0)

    saved = stack.scan(save_rim, threads=threads, margin=1, progress=progress.part(0, 0.3))
    rims = list(filter(None, saved))

    def reach(patch: Patch) -> tuple[Window, Bools]:
        within, open_cells = patch.values["range"] == 1, patch.values["range"] == 0
        if len(points := in_space(patch.window, open_cells)):
            first, last = points.min(axis=0), points.max(axis=0)
            for path, low, high in rims:
                gap = np.linalg.norm(np.maximum(low - last, first - high).clip(min=0))
                if gap <= chord(km) and (open_cells & ~within).any():
                    within |= Places(np.load(path)).reach(km, stack.grid, patch.window)
        return patch.window, within

    with cog_writer(out, stack, "within reach", dtype="uint8", threads=threads) as write:
        for window, within in stack.scan(reach, threads=threads, progress=progress.part(0.3, 1)):
            write(window, within.astype(np.uint8))

"""A rough picture of a large map while it is being made. No figure is ever worked out from it."""

from collections.abc import Generator
from contextlib import closing
from math import ceil, log2
from pathlib import Path
from time import monotonic

import numpy as np

from rangecast.arrays import Floats
from rangecast.geo.cog import cog_writer
from rangecast.geo.stack import Stack
from rangecast.workflow.analyses.products import MapFile
from rangecast.workflow.maps.mapping import MappedWindow, map_windows
from rangecast.workflow.models.model_file import PortableModel

PREVIEW_PREFIX = "preview-"
_LATEST = "preview.json"
_TITLE = "Preview, not the finished map"
# The first picture has at most so many cells, and the last so many more along each side.
_FIRST_CELLS, _SHARPER = 150_000, 4
_MOST_PICTURES, _SECONDS_APART = 10, 1.5


def latest_preview(folder: Path) -> MapFile | None:
    try:
        return MapFile.model_validate_json((folder / _LATEST).read_bytes())
    except FileNotFoundError:
        return None


def previewed(
    portable: PortableModel,
    stack: Stack,
    windows: Generator[MappedWindow, None, None],
    folder: Path,
) -> Generator[MappedWindow, None, None]:
    """Pass the windows on, after a first picture from the layers' overviews, which they sharpen.

    Each picture is a file of its own that never changes, so that its tiles can be cached.
    """
    cells = stack.grid.width * stack.grid.height
    factor = 2 ** max(0, ceil(log2(cells / _FIRST_CELLS) / 2))
    step = max(1, factor // _SHARPER)
    canvas = Stack([], stack.grid.coarsened(step))

    def show(number: int) -> float:
        name = f"{PREVIEW_PREFIX}{number}"
        with cog_writer(folder / f"{name}.tif", canvas, _TITLE) as write:
            for window in canvas.windows():
                write(window, picture[window.toslices()])
        bounds = stack.grid.lonlat_bounds
        # Colours that no result has.
        shown = MapFile(name=name, title=_TITLE, file=f"{name}.tif", bounds=bounds, palette="rdpu")
        (draft := folder / f".{_LATEST}").write_text(shown.model_dump_json(), "utf-8")
        draft.replace(folder / _LATEST)
        return monotonic()

    with closing(windows):
        rough = _whole(portable, stack.overview(factor))
        picture = rough.repeat(factor // step, 0).repeat(factor // step, 1)
        done, number, shown_at = 0, 0, show(0)
        for mapped in windows:
            top, left = mapped.window.row_off, mapped.window.col_off
            part = mapped.suitability[-top % step :: step, -left % step :: step]
            row, column = ceil(top / step), ceil(left / step)
            picture[row : row + part.shape[0], column : column + part.shape[1]] = part
            done += mapped.suitability.size
            due = done * _MOST_PICTURES // cells
            if done == cells or (due > number and monotonic() - shown_at > _SECONDS_APART):
                number, shown_at = due, show(due)
            yield mapped


def _whole(portable: PortableModel, stack: Stack) -> Floats:
    values = np.empty((stack.grid.height, stack.grid.width), np.float32)
    for mapped in map_windows(portable, stack, judged=False):
        values[mapped.window.toslices()] = mapped.suitability
    return values

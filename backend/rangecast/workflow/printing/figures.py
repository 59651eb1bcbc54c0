"""Print maps: one or several panels, with legends, a scale bar, a graticule and outlines."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import shapely

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.workflow.analyses.products import MapFile

FigureFormat = Literal["png", "svg", "pdf"]
MEDIA_TYPES: dict[FigureFormat, str] = {
    "png": "image/png",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}
MOST_PANELS = 12
# Without dates, equal figures are equal files.
_METADATA = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Matplotlib's settings and fonts are shared by all threads.
_drawing = threading.Lock()


@dataclass(frozen=True, eq=False)
class Points:
    """In longitude and latitude, or in the map's own units if it has no CRS."""

    label: str
    x: Floats
    y: Floats
    colour: str = "#e8590c"
    marker: str = "o"


@dataclass(frozen=True)
class Panel:
    folder: Path
    """That the map's files are named from."""
    map: MapFile
    title: str = ""
    """In place of the map's own."""
    points: Sequence[Points] = ()


@dataclass(frozen=True)
class Sheet:
    """All of a figure but its panels."""

    title: str = ""
    caption: str = ""
    width_mm: float = 170
    most_height_mm: float = 200
    dpi: int = 300
    columns: int | None = None
    """By default, as many as make the maps largest."""
    hatching: bool = True
    points: Sequence[Points] = ()
    zones: Sequence[shapely.Geometry] = ()
    """Polygons in longitude and latitude."""
    zones_label: str = "Zones"


def draw_figure(
    panels: Sequence[Panel], sheet: Sheet | None = None, form: FigureFormat = "png"
) -> bytes:
    return draw_figures(panels, sheet or Sheet(), [form])[form]


def draw_figures(
    panels: Sequence[Panel], sheet: Sheet, forms: Sequence[FigureFormat]
) -> dict[FigureFormat, bytes]:
    """The same figure in several formats."""
    from rangecast.workflow.printing.drawing import Drawing
    from rangecast.workflow.printing.page import house_style

    if not 1 <= len(panels) <= MOST_PANELS:
        raise InputError(f"A figure holds 1 to {MOST_PANELS} maps. Choose that many.")
    drawn = {}
    with _drawing, house_style():
        figure = Drawing(panels, sheet).figure()
        for form in forms:
            figure.savefig(content := io.BytesIO(), format=form, metadata=_METADATA[form])
            drawn[form] = content.getvalue()
    return drawn

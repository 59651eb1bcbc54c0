"""Legends and the scale bar. Each function returns where on the page it ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from rangecast.geo.page_view import EVEN_SCALE, PageView
from rangecast.workflow.analyses.products import MapFile
from rangecast.workflow.printing.page import GREY, INK, SMALL, Page, width_of, wrapped
from rangecast.workflow.results.map_colours import is_open_ended, painted

_ROW, _LINE, _SWATCH, _LONGEST_RAMP = 4.0, 3.0, 4.0, 70.0


@dataclass(frozen=True)
class Key:
    label: str
    style: dict[str, Any]
    """Of a marker if it names one, otherwise of a rectangle."""


def draw_keys(page: Page, keys: Sequence[Key], left: float, top: float, width: float) -> float:
    x = left
    for key in keys:
        lines = wrapped(key.label, width - _SWATCH - 1.5, SMALL, most=2) or [""]
        needed = _SWATCH + 1.5 + width_of(lines[0], SMALL) if len(lines) == 1 else width
        if x > left and x + needed > left + width:
            x, top = left, top + _ROW
        if "marker" in key.style:
            page.add(Line2D([x + _SWATCH / 2], [top + 1.4], **key.style))
        else:
            edged: dict[str, Any] = {"edgecolor": GREY, "linewidth": 0.3, **key.style}
            page.add(Rectangle((x, top), _SWATCH, 2.8, **edged))
        for number, line in enumerate(lines):
            page.label(x + _SWATCH + 1.5, top + 1.5 + _LINE * number, line)
        x, top = x + needed + 4, top + _LINE * (len(lines) - 1)
    return top + _ROW * bool(keys)


def draw_legend(page: Page, map: MapFile, left: float, top: float, width: float) -> float:
    if map.classes:
        keys = [Key(one.label, {"facecolor": one.colour}) for one in map.classes]
        return draw_keys(page, keys, left, top, width)
    length, height = min(width - 3, _LONGEST_RAMP), 6 if map.fade else 2.8
    low, high = map.low, map.high if map.high > map.low else map.low + 1
    values, doubt = np.meshgrid(np.linspace(low, high, 256), np.linspace(0, 1, 16))
    ramp = painted(map, values, doubt if map.fade else None)
    page.axes(left, top, length, height).imshow(ramp, aspect="auto", interpolation="none")
    page.add(Rectangle((left, top), length, height, fill=False, edgecolor=GREY, linewidth=0.3))
    bottom = top + height

    def mark(value: float, start: float, linewidth: float) -> float:
        x = left + length * (value - low) / (high - low)
        page.add(Line2D([x, x], [start, bottom + 0.8], color=INK, linewidth=linewidth))
        return x

    for tick in MaxNLocator(max(2, int(length / 12)), steps=[1, 2, 5, 10]).tick_values(low, high):
        if -1e-9 <= (tick - low) / (high - low) <= 1 + 1e-9:
            label = f"{round(tick, 12) + 0:,.8g}".replace("-", "\N{MINUS SIGN}")
            page.label(mark(tick, bottom, 0.4), bottom + 2.4, label, ha="center")
    notes = []
    if map.threshold is not None and low <= map.threshold <= high:
        mark(map.threshold, top - 0.8, 1.2)
        notes.append(f"Suitable from {map.threshold:.2g}, at the mark.")
    if is_open_ended(map):
        notes.append(f"The last colour is {high:,.4g} or more.")
    if map.fade:
        notes.append(
            f"The greyer, the less sure. {map.fade.label}: all grey from {map.fade.full_at:.2g}."
        )
    return page.write(left, bottom + 4, width, " ".join(notes), SMALL, 4, color=GREY)


def draw_scale_bar(page: Page, view: PageView, right: float, top: float, map_width: float) -> float:
    """Beside the map, where it hides nothing. Its length is measured at the map's centre."""
    km, length = view.scale_bar(min(0.4, 35 / map_width))
    mm = length / view.size[0] * map_width
    for half, colour in enumerate((INK, "white")):
        corner = right - mm + half * mm / 2, top + 0.8
        style: dict[str, Any] = {"facecolor": colour, "edgecolor": INK, "linewidth": 0.4}
        page.add(Rectangle(corner, mm / 2, 1.2, gid=f"scale-bar-{half}", **style))
    label = f"{km:,.0f} km" if km >= 1 else f"{km * 1000:g} m"
    page.label(right - mm - 1.2, top + 1.5, label, ha="right")
    return top + _ROW


def projection_note(view: PageView) -> str:
    if view.crs is None:
        return "The map has no CRS, so it has no scale. The axes are in its own units."
    if view.scale_varies < EVEN_SCALE:
        scale = f"Scale true to within {max(view.scale_varies + 0.005, 0.01):.0%}"
    else:
        scale = f"Scale true {'east to west ' * bool(view.world)}at the centre"
    return f"{view.projection[:1].upper()}{view.projection[1:]}. {scale}. Outlines: Natural Earth."

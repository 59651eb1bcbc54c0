"""Laying out panels, legends and the footer on one page."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from numpy.typing import NDArray

from rangecast.errors import InputError
from rangecast.geo.crs import transform_pairs
from rangecast.geo.page_view import PageView, view_of
from rangecast.workflow.printing import ground, keys
from rangecast.workflow.printing.keys import Key
from rangecast.workflow.printing.page import BODY, GREY, INK, MM_PER_INCH, SMALL, Page
from rangecast.workflow.printing.rasters import Sampled, sample
from rangecast.workflow.projection.scenarios import describe
from rangecast.workflow.results.map_colours import painted

if TYPE_CHECKING:
    from rangecast.workflow.printing.figures import Panel, Points, Sheet

_MARGIN, _RIGHT, _UNDER_MAP, _HATCH_MM = 2.0, 3.5, 6.0, 1.2
# About what a panel's title, labels and legend take, and the footer.
_AROUND_PANEL, _FOOTER = 21.0, 22.0
# A legend beside a map: its width, the gap before it, and what titles and labels then take.
_SIDE, _SIDE_GAP, _AROUND_TALL = 48.0, 6.0, 15.0
_ZONES: dict[str, Any] = {"fill": False, "edgecolor": "#e7298a", "linewidth": 0.7}
_HATCHED = Key(
    "Extrapolated: outside the area of applicability",
    {"facecolor": "white", "hatch": "//////", "edgecolor": INK},
)
_STYLE = {"palette", "low", "high", "classes", "threshold", "fade"}
# More would be a blot, and would make a vector file huge.
_MOST_VECTOR_POINTS = 3000


class Drawing:
    def __init__(self, panels: Sequence["Panel"], sheet: "Sheet") -> None:
        self.panels, self.sheet = panels, sheet
        self.page = Page(sheet.width_mm, sheet.dpi)
        self.hatched = False
        most = max(sheet.width_mm, sheet.most_height_mm) / np.sqrt(len(panels))
        self.most_pixels = int(most / MM_PER_INCH * sheet.dpi)
        self.maps = [sample(one.folder / one.map.file, self.most_pixels) for one in panels]
        self.view = _common_view(self.maps)
        self.gutter = _MARGIN + (10 if self.view.crs else 13)
        options = [sheet.columns] if sheet.columns else range(len(panels), 0, -1)
        self.columns = min(len(panels), max(options, key=self._map_width))
        self.width = self._map_width(self.columns)
        self.legend_beside = len(panels) == 1 and self._width_beside_legend() > self.width
        if self.legend_beside:
            self.width = self._width_beside_legend()
        self.height = self.width * self.view.size[1] / self.view.size[0]
        across, down = (side / MM_PER_INCH * sheet.dpi for side in (self.width, self.height))
        self.pixels = self.view.pixels(max(1, round(across)), max(1, round(down)))
        self.land, self.borders = ground.land_in(self.view, self.pixels.width)
        self.zones = ground.paths_of(sheet.zones, self.view, self.pixels.width)[1]

    def _map_width(self, columns: int) -> float:
        rows = -(-len(self.panels) // columns)
        tallest = max(20, (self.sheet.most_height_mm - _FOOTER) / rows - _AROUND_PANEL)
        widest = max(10, (self.sheet.width_mm - _RIGHT) / columns - self.gutter)
        return min(widest, tallest * self.view.size[0] / self.view.size[1])

    def _width_beside_legend(self) -> float:
        sheet = self.sheet
        tallest = sheet.most_height_mm - _AROUND_TALL - 10 * bool(sheet.title)
        widest = sheet.width_mm - _RIGHT - self.gutter - _SIDE_GAP - _SIDE
        return min(widest, tallest * self.view.size[0] / self.view.size[1])

    def figure(self) -> Figure:
        return self._with_legend_beside() if self.legend_beside else self._with_legends_below()

    def _with_legend_beside(self) -> Figure:
        """For one tall map, which can then take the page's whole height."""
        page, sheet, span = self.page, self.sheet, self.width + _SIDE_GAP + _SIDE
        left = (sheet.width_mm - _RIGHT - span + self.gutter) / 2
        top = page.write(left, _MARGIN, span, sheet.title, 10, weight="bold") + bool(sheet.title)
        top = page.write(left, top, span, self._title(0), BODY + 0.5) + 1
        self._draw_map(page.axes(left, top, self.width, self.height), 0)
        x, bottom = left + span - _SIDE, top + self.height + _UNDER_MAP - 1
        top = keys.draw_legend(page, self.panels[0].map, x, top + 1, _SIDE) + 2
        top = keys.draw_keys(page, self._overlay_keys(), x, top, _SIDE) + 2
        if self.view.crs:
            top = keys.draw_scale_bar(page, self.view, x + _SIDE, top, self.width) + 1
        top = page.write(x, top, _SIDE, sheet.caption, SMALL, 24)
        top = page.write(x, top + 0.5, _SIDE, keys.projection_note(self.view), 5.5, 6, color=GREY)
        return page.finish(max(top, bottom) + _MARGIN)

    def _with_legends_below(self) -> Figure:
        page, sheet = self.page, self.sheet
        pitch = self.width + self.gutter
        # Narrow maps keep to the middle, but their text needs room.
        used = min(max(pitch, 62) * self.columns, sheet.width_mm - _RIGHT)
        used = max(used, min(105, sheet.width_mm - _RIGHT))
        pitch, left = used / self.columns, (sheet.width_mm - _RIGHT - used) / 2 + self.gutter
        span, own = used - self.gutter, pitch - self.gutter
        top = page.write(left, _MARGIN, span, sheet.title, 10, weight="bold") + bool(sheet.title)
        styles = {one.map.model_dump_json(include=_STYLE) for one in self.panels}
        for first in range(0, len(self.panels), self.columns):
            row = range(first, min(first + self.columns, len(self.panels)))
            placed = [(index, left + pitch * (index - first)) for index in row]
            top = max(page.write(x, top, own, self._title(i), BODY + 0.5) for i, x in placed) + 1
            for index, x in placed:
                self._draw_map(page.axes(x, top, self.width, self.height), index)
            top += self.height + _UNDER_MAP
            if len(styles) > 1:
                maps = [(self.panels[index].map, x) for index, x in placed]
                top = max(keys.draw_legend(page, map, x, top, own) for map, x in maps) + 2.5
        room, bar_end = span, top
        if self.view.crs:
            beside = len(styles) == 1 and span > 90
            bar_end = keys.draw_scale_bar(page, self.view, left + span, top, self.width)
            room, top = (span - 52, top) if beside or span > 120 else (span, bar_end + 1)
        if len(styles) == 1:
            top = keys.draw_legend(page, self.panels[0].map, left, top, room) + 1.5
            room, top = span, max(top, bar_end)
        top = max(keys.draw_keys(page, self._overlay_keys(), left, top, room), bar_end)
        top = page.write(left, top, span, sheet.caption, SMALL, 8)
        top = page.write(left, top + 0.5, span, keys.projection_note(self.view), 5.5, 5, color=GREY)
        return page.finish(top + _MARGIN)

    def _title(self, index: int) -> str:
        panel = self.panels[index]
        # A scenario is often named after its file, which says more than a reader needs.
        if (group := panel.map.group) and " " not in group:
            group = describe(group).label
        title = panel.title or ": ".join(filter(None, (group, panel.map.title)))
        return f"({ascii_lowercase[index]}) {title}" if len(self.panels) > 1 else title

    def _draw_map(self, axes: Axes, index: int) -> None:
        left, bottom, right, top = self.view.bounds
        image = axes.imshow(
            self._image(index),
            extent=(left, right, bottom, top),
            aspect="auto",
            interpolation="none",
            zorder=2,
        )
        frame = ground.draw_frame(axes, self.view)
        line: dict[str, Any] = {"fill": False, "joinstyle": "round"}
        for patch in (
            PathPatch(self.land, facecolor=ground.LAND, linewidth=0, zorder=1),
            # A light edge, so that they show on dark colours too.
            PathPatch(self.borders, edgecolor="#ffffff55", linewidth=0.8, zorder=3, **line),
            PathPatch(self.borders, edgecolor="#333a44", linewidth=0.25, zorder=3, **line),
            PathPatch(self.zones, zorder=5, joinstyle="round", **_ZONES),
        ):
            axes.add_artist(patch)
        if self.view.world:
            image.set_clip_path(frame)
        ground.draw_graticule(axes, self.view, self.width, self.height)
        for points in self._points(self.panels[index]):
            places = self.view.place(np.column_stack([points.x, points.y]).astype(float))
            many = len(places) > _MOST_VECTOR_POINTS
            axes.plot(*places.T, zorder=6, rasterized=many, **self._marker(points))

    def _image(self, index: int) -> NDArray[np.uint8]:
        panel, doubt = self.panels[index], None
        if fade := panel.map.fade:
            spread = sample(panel.folder / fade.file, self.most_pixels)
            doubt = spread.on(self.pixels) / fade.full_at
        image = painted(panel.map, self.maps[index].on(self.pixels), doubt)
        if self.sheet.hatching and panel.map.applicability:
            inside = sample(panel.folder / panel.map.applicability, self.most_pixels)
            outside = (inside.on(self.pixels) < 0.5) & (image[..., 3] > 0)
            self.hatched |= bool(outside.any())
            period = max(6, round(_HATCH_MM / MM_PER_INCH * self.sheet.dpi))
            rows, columns = (np.arange(side, dtype=np.int16) for side in outside.shape)
            # Dark lines with a light edge, which show on any colour.
            stripe = np.add.outer(rows, columns) % period // max(1, round(period / 7))
            image[outside & (stripe == 0)] = (*bytes.fromhex(INK[1:]), 255)
            image[outside & (stripe == 1)] = 255
        return image

    def _points(self, panel: "Panel") -> Sequence["Points"]:
        return [one for one in (*self.sheet.points, *panel.points) if len(one.x)]

    def _marker(self, points: "Points") -> dict[str, Any]:
        size = np.clip(self.width / np.sqrt(len(points.x)) / 2, 1.8, 3.4)
        return {
            "marker": points.marker,
            "linestyle": "none",
            "markersize": size,
            "markerfacecolor": points.colour,
            "markeredgecolor": "black" if points.colour == "#ffffff" else "white",
            "markeredgewidth": size / 8,
        }

    def _overlay_keys(self) -> list[Key]:
        sets = {one.label: one for panel in self.panels for one in self._points(panel)}
        found = [Key(name, self._marker(one) | {"markersize": 3.5}) for name, one in sets.items()]
        zones = [Key(self.sheet.zones_label, _ZONES)] if len(self.zones) else []
        return [_HATCHED] * self.hatched + found + zones


def _common_view(maps: Sequence[Sampled]) -> PageView:
    """One view for all panels, so that one scale bar serves and places can be compared."""
    crs = maps[0].grid.crs
    if any((one.grid.crs is None) != (crs is None) for one in maps):
        raise InputError("Maps with and without a CRS cannot share a figure. Draw them apart.")
    extents = [
        transform_pairs(one.extent(), one.grid.crs, crs) if crs and one.grid.crs else one.extent()
        for one in maps
    ]
    points = np.vstack(extents)
    return view_of(points[np.isfinite(points).all(axis=1)], crs)

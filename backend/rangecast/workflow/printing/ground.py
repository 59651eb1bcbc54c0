"""What lies under and over a map's colours: land, outlines, the graticule and the frame."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from rangecast.arrays import Floats
from rangecast.geo.page_view import GraticuleLine, PageView
from rangecast.intake.places import countries
from rangecast.workflow.printing.page import GREY, INK, SMALL, width_of

LAND = "#f4f4f2"
_MM_BETWEEN_LINES = 11


@cache
def _country_parts() -> NDArray[np.object_]:
    return np.asarray(shapely.get_parts(shapely.from_wkb(countries().wkb)))


def land_in(view: PageView, pixels: int) -> tuple[Path, Path]:
    if view.crs is None:
        return paths_of([], view, pixels)
    west, south, east, north = view.degrees
    parts = _country_parts()
    left, bottom, right, top = shapely.bounds(parts).T
    near = (bottom <= north) & (top >= south)
    near &= np.any([(left + t <= east) & (right + t >= west) for t in (-360, 0, 360)], axis=0)
    return paths_of(list(parts[near]), view, pixels)


def paths_of(shapes: Sequence[shapely.Geometry], view: PageView, pixels: int) -> tuple[Path, Path]:
    """Polygons in degrees, to fill and to outline. The outline leaves out cuts, as at 180°."""
    if not shapes or view.crs is None:
        return Path(np.empty((0, 2))), Path(np.empty((0, 2)))
    west, south, east, north = view.degrees
    detail = min(east - west, north - south) / pixels
    simple = shapely.simplify(view.clipped(list(shapes)), detail / 2, preserve_topology=False)
    polygons = shapely.orient_polygons(shapely.get_parts(shapely.get_parts(simple)))
    rings = shapely.segmentize(shapely.get_rings(polygons), max(detail * 20, 1e-4))
    degrees, ring = shapely.get_coordinates(rings, return_index=True)
    starts = np.diff(ring, prepend=-1) != 0
    lon, lat = degrees.T
    cut = (np.abs(lon % 360 - 180) < 0.005) | (np.abs(lat) > 89.9)
    cut |= (lon <= west) | (lon >= east) | (lat <= south) | (lat >= north)
    points = view.place(degrees)
    fill, outline = (
        Path(points, np.where(lifted, Path.MOVETO, Path.LINETO))
        for lifted in (starts, starts | (cut & np.roll(cut, 1)))
    )
    return fill, outline


def draw_frame(axes: Axes, view: PageView) -> PathPatch:
    left, bottom, right, top = view.bounds
    axes.set(xlim=(left, right), ylim=(bottom, top))
    edge = Path(shapely.get_coordinates(view.frame), closed=True)
    frame = PathPatch(edge, fill=False, edgecolor=INK, linewidth=0.6, zorder=9, clip_on=False)
    axes.add_artist(frame)
    return frame


def draw_graticule(axes: Axes, view: PageView, width: float, height: float) -> None:
    """Lines are labelled where they meet the bottom or the left side. Sizes are in mm."""
    mm = view.size[0] / width
    # On a map of the world, meridians draw together towards their labels.
    across = width / _MM_BETWEEN_LINES / (2 if view.world else 1)
    counts = max(3, across), max(3, height / _MM_BETWEEN_LINES)
    lines = view.graticule(*counts) if view.crs else _own_units(view, *counts)
    taken: list[shapely.Geometry] = []
    for line in lines:
        points = line.points[np.isfinite(line.points).all(axis=1)]
        if len(points) < 2:
            continue
        axes.plot(*points.T, color=GREY, alpha=0.4, linewidth=0.3, zorder=4)
        if (end := _labelled_end(points, line.meridian, view)) is None:
            continue
        half = width_of(line.label, SMALL) / 2
        x, y = end + mm * np.array([0, -2.2] if line.meridian else [-half - 1.2, 0])
        if view.world and not line.meridian:
            # The frame slants there.
            x -= 2.5 * mm * abs(y) / max(abs(view.bounds[1]), abs(view.bounds[3]))
        box = shapely.box(x - (half + 0.7) * mm, y - 1.3 * mm, x + (half + 0.7) * mm, y + 1.3 * mm)
        if not shapely.intersects(box, taken).any() and box.bounds[2] < view.bounds[2] + 3 * mm:
            taken.append(box)
            label = axes.text(x, y, line.label, size=SMALL, color=GREY, ha="center", va="center")
            if shapely.contains_xy(view.frame, x, y):
                label.set(zorder=7, bbox={"facecolor": "#ffffffcc", "linewidth": 0, "pad": 1})


def _labelled_end(points: Floats, meridian: bool, view: PageView) -> Floats | None:
    if view.world:
        return np.asarray(points[0])
    left, bottom, right, top = view.bounds
    side = shapely.LineString([(left, bottom), (right, bottom) if meridian else (left, top)])
    met = shapely.get_coordinates(shapely.LineString(points).intersection(side))
    if len(met):
        return np.asarray(met[0])
    # Around a pole, a parallel is a ring that meets no side.
    ring = not meridian and np.allclose(points[0], points[-1])
    lowest = points[np.argmin(points[:, 1])]
    return lowest if ring and shapely.contains_xy(view.frame, *lowest) else None


def _own_units(view: PageView, across: float, down: float) -> list[GraticuleLine]:
    left, bottom, right, top = view.bounds
    xs = MaxNLocator(int(across), steps=[1, 2, 5, 10]).tick_values(left, right)
    ys = MaxNLocator(int(down), steps=[1, 2, 5, 10]).tick_values(bottom, top)
    return [
        *(GraticuleLine(True, f"{x:.8g}", np.array([[x, bottom], [x, top]])) for x in xs),
        *(GraticuleLine(False, f"{y:.8g}", np.array([[left, y], [right, y]])) for y in ys),
    ]

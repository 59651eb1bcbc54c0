"""A sheet on which things are placed in millimetres from the top left, and its text."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

MM_PER_INCH = 25.4
MM_PER_POINT = MM_PER_INCH / 72
INK, GREY = "#1f2937", "#59616d"
SMALL, BODY = 6.5, 7.5
_LEADING = 1.3
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def width_of(text: str, size: float, bold: bool = False) -> float:
    font = get_font(findfont(FontProperties(weight="bold" if bold else "normal")))
    font.set_size(100, 72)
    font.set_text(text)
    return float(font.get_width_height()[0] / 6400 * size * MM_PER_POINT)


def wrapped(text: str, width: float, size: float, bold: bool = False, most: int = 3) -> list[str]:
    """Lines that fit. What would need more than `most` of them is cut short."""
    rest, lines = " ".join(_UNPRINTABLE.sub(" ", text[:2000]).split()), list[str]()
    while rest and len(lines) < most:
        line = rest[:250]
        while len(line) > 1 and (needed := width_of(line, size, bold)) > width:
            end = max(1, min(len(line) - 1, int(len(line) * width / needed) + 2))
            line = line[:space] if (space := line.rfind(" ", 0, end + 1)) > 0 else line[:end]
        lines.append(line)
        rest = rest[len(line) :].lstrip()
    return [*lines[:-1], lines[-1][:-1] + "…"] if rest else lines


class Page:
    """Its height is known only once all is on it."""

    def __init__(self, width: float, dpi: int) -> None:
        self.width = width
        self.figure = Figure(dpi=dpi, facecolor="white")
        self._from_top = Affine2D()
        self.mm = self._from_top + self.figure.dpi_scale_trans
        self._boxes: list[tuple[Axes, float, float, float, float]] = []

    def add(self, artist: Artist) -> None:
        artist.set_transform(self.mm)
        self.figure.add_artist(artist)

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        self._boxes.append((axes, left, top, width, height))
        return axes

    def label(self, x: float, y: float, text: str, size: float = SMALL, **style: Any) -> None:
        style = {"color": INK, "va": "center", **style}
        self.add(Text(x, y, text, fontsize=size, **style))

    def write(
        self,
        x: float,
        top: float,
        width: float,
        text: str,
        size: float,
        most: int = 3,
        **style: Any,
    ) -> float:
        """Returns where the text ends."""
        for line in wrapped(text, width, size, style.get("weight") == "bold", most):
            self.label(x, top + size * MM_PER_POINT, line, size, va="baseline", **style)
            top += size * MM_PER_POINT * _LEADING
        return top

    def finish(self, height: float) -> Figure:
        self.figure.set_size_inches(self.width / MM_PER_INCH, height / MM_PER_INCH)
        self._from_top.clear().scale(1, -1).translate(0, height).scale(1 / MM_PER_INCH)
        for axes, left, top, across, down in self._boxes:
            bottom = 1 - (top + down) / height
            axes.set_position((left / self.width, bottom, across / self.width, down / height))
        return self.figure


@contextmanager
def house_style() -> Iterator[None]:
    """Whatever the user's matplotlibrc says. Text stays text, and is never read as a formula."""
    ours = {
        "text.parse_math": False,
        "text.hinting": "none",
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "rangecast",
        "hatch.linewidth": 0.5,
    }
    warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from font")
    with matplotlib.style.context(["default", ours]):
        yield

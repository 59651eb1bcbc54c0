"""The report as one HTML page: what it is made of, and its template."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from rangecast.sdm.listing import Listing, Row

if TYPE_CHECKING:
    from jinja2 import Template

MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 40, 9, 400
_COORDINATES = ("longitude", "latitude", "x", "y")
_SHARES = ("Share of the map", "Share extrapolated")


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    content: bytes | None
    """None if it could not be drawn."""
    media_type: str = "image/png"

    @property
    def address(self) -> str:
        """An image, unlike inline SVG, can neither run a script nor fetch anything."""
        return f"data:{self.media_type};base64,{b64encode(self.content or b'').decode()}"


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]


@dataclass(frozen=True)
class Part:
    """Its pieces are shown in this order."""

    title: str
    lead: str = ""
    maps: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    charts: Sequence[Picture] = ()
    notes: Sequence[str] = ()
    columns: int = 2


@dataclass(frozen=True)
class KeyFigure:
    value: str
    label: str
    remark: str = ""


@dataclass(frozen=True)
class Front:
    """The one-page summary."""

    headline: str
    figures: list[KeyFigure]
    picture: Picture | None
    zones: Table | None = None
    findings: dict[str, str] = field(default_factory=dict)
    """The analyses' headlines, by their titles."""
    reviewed: dict[str, str] = field(default_factory=dict)
    """What experts say, by use."""


def cell(value: str | float | None, heading: str = "") -> str:
    if value is None:
        return "–"
    if isinstance(value, str):
        return value if len(value) <= _MOST_LETTERS else f"{value[:_MOST_LETTERS]}…"
    if heading.lower() in _COORDINATES:
        return f"{value:.5f}"
    if isinstance(value, int) and heading in ("Row", "Year"):
        return str(value)
    if heading in _SHARES:
        return "under 0.1%" if 0 < value < 0.001 else f"{value:.1%}"
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}"


def _column(values: Sequence[str | float | None], heading: str) -> list[str]:
    """Scores all get three decimals, so that their points line up."""
    scores = all(isinstance(one, float) and 0.01 <= one < 1 for one in values)
    if scores and heading not in _SHARES and heading.lower() not in _COORDINATES:
        return [f"{one:.3f}" for one in values]
    return [cell(one, heading) for one in values]


def table_of(title: str, caption: str, rows: Sequence[Row], headings: Sequence[str] = ()) -> Table:
    headings = list(headings or rows[0])
    numeric = [any(isinstance(row.get(name), int | float) for row in rows) for name in headings]
    columns = [_column([row.get(name) for row in rows], name) for name in headings]
    cells = [list(row) for row in zip(*columns, strict=True)]
    return Table(title, caption, headings, numeric, cells)


def tables_of(listings: Sequence[Listing]) -> list[Table]:
    """A long one is cut short, and a wide one split, with its first column in every part."""
    tables = []
    for one in (one for one in listings if one.rows):
        rows, caption = one.rows[:MOST_ROWS], one.caption
        if len(one.rows) > MOST_ROWS:
            caption += f" These are the first {MOST_ROWS} of {len(one.rows):,} rows."
        first, *rest = rows[0]
        rest = [name for name in rest if any(row.get(name) is not None for row in rows)]
        for at in range(0, len(rest) or 1, _MOST_COLUMNS - 1):
            named = (f"{one.title}, continued", "") if at else (one.title, caption)
            tables.append(table_of(*named, rows, [first, *rest[at : at + _MOST_COLUMNS - 1]]))
    return tables


def render(**content: Any) -> str:
    return _template().render(content)


@cache
def _template() -> "Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rangecast.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja")

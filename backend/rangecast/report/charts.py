"""A chart as Vega-Lite. Its data is also its table."""

from typing import Any

from pydantic import BaseModel

from rangecast.sdm.listing import Row

MAIN, MUTED, CHOSEN = "#0f766e", "#9ca3af", "#c2410c"


class Chart(BaseModel):
    id: str
    title: str
    caption: str
    rows: list[Row]
    vega_lite: dict[str, Any]
    """Without `data`: draw it with `rows` as the values."""

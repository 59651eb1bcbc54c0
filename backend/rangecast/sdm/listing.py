"""What a fit has to show besides its predictions."""

from pydantic import BaseModel

Row = dict[str, str | int | float | None]


class Listing(BaseModel):
    """A table, such as a GLM's coefficients. Its rows share their keys, which are its headings."""

    id: str
    title: str
    caption: str
    rows: list[Row]

"""The cleaning part of the spec."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from rangecast.intake.options import Name
from rangecast.intake.shapes import DrawnPolygon
from rangecast.sdm.options import OneOf, Option, Settings

Action = Literal["drop", "keep"]
Period = Annotated[
    str, StringConstraints(pattern=r"^(-?[0-9]{1,9}(-[0-9]{2}){0,2}|[0-9]{1,9} ?(BP|bp))$")
]
Rows = Annotated[list[Annotated[int, Field(ge=1, le=10**9)]], Field(max_length=50_000)]
Cell = Annotated[str, StringConstraints(max_length=300, pattern=r"^[^\x00]*$")]


@dataclass(frozen=True)
class Check(Option):
    """`label` completes “left out: …”."""

    default: Action


CHECKS = {
    "zero": Check(
        "zero coordinates", "At 0°, 0°, or far from the rest with one coordinate exactly 0.", "drop"
    ),
    "swapped": Check(
        "a likely swap or sign error",
        "Far from the rest, but among them with x and y exchanged or a sign changed.",
        "drop",
    ),
    "fossil": Check("a fossil", "Kept by default only where the layers change with time.", "drop"),
    "captive": Check("captive or cultivated", "In a zoo, a garden or a collection.", "drop"),
    "uncertain": Check(
        "uncertainty larger than a cell", "Its stated uncertainty exceeds the cell's side.", "drop"
    ),
    "duplicate": Check(
        "duplicate coordinates",
        "A presence at the very place of an earlier one. Surveys and tables keep theirs by "
        "default.",
        "drop",
    ),
    "centroid": Check(
        "at a country's centre", "Records with only a country's name are often put there.", "keep"
    ),
    "wrong_country": Check(
        "in another country", "Over 10 km from the country that the record names.", "keep"
    ),
    "far": Check("far from the other records", "An error, a vagrant, or a real outpost.", "keep"),
    "unusual": Check(
        "in an unusual environment", "Far beyond the other presences in its predictors.", "keep"
    ),
}


class Filter(Settings):
    """Keeps the rows whose cell passes every test that is given."""

    column: Name
    one_of: list[Cell] | None = Field(None, max_length=1000)
    none_of: list[Cell] | None = Field(None, max_length=1000)
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if all(test is None for test in (self.one_of, self.none_of, self.at_least, self.at_most)):
            raise ValueError("a filter needs one_of, none_of, at_least or at_most")
        return self


class Cleaning(Settings):
    """Which records are left out. None is deleted, and each is listed with its reason."""

    checks: dict[Annotated[str, OneOf(CHECKS)], Action] = Field(
        {}, title="Checks", description="`drop` or `keep` for a check, against its default."
    )
    filters: list[Filter] = Field(
        [],
        max_length=50,
        title="Filters",
        description="Each has a `column`, and `one_of`, `none_of`, `at_least` or `at_most`.",
    )
    date_from: Period | None = Field(
        None, title="From", description="Such as 1990, 1990-06, 1990-06-30 or 12000BP."
    )
    date_to: Period | None = Field(None, title="To", description="To the end of this period.")
    inside: DrawnPolygon | None = Field(None, title="Keep within", description="A GeoJSON polygon.")
    outside: list[DrawnPolygon] = Field(
        [], max_length=50, title="Leave out within", description="GeoJSON polygons."
    )
    exclude_rows: Rows = Field([], title="Rows to leave out", description="By their numbers.")
    keep_rows: Rows = Field([], title="Rows to keep", description="Although a check flags them.")

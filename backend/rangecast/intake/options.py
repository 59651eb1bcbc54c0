"""The part of the spec that says how records are read."""

from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from rangecast.sdm.options import OneOf, Option, Settings

NONE = "none"
_PRINTABLE = r"^[^\x00]*$"
Name = Annotated[str, StringConstraints(min_length=1, max_length=300, pattern=_PRINTABLE)]
# Another file: its path on the command line, and its data set's id on a server.
Source = Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=_PRINTABLE)]

ZEROS = {
    "absence": Option("Surveyed absences", "The site was searched and the species was not found."),
    "background": Option("Background", "Points that describe the landscape, or pseudo-absences."),
    "ignore": Option("Leave them out", "Use the presences only, and draw background."),
}
RESPONSE_TYPES = {
    "auto": Option("Automatic", "Whatever the response holds. A survey's counts stay counts."),
    "presence": Option("Presence", "Any amount above zero is a presence."),
    "counts": Option("Counts", "Negative binomial, with any effort as an offset."),
    "poisson": Option("Counts, as Poisson", "For counts that scatter no more than chance."),
    "continuous": Option("Continuous values", "Such as biomass or cover, with normal errors."),
    "delta": Option("Amounts with many zeros", "Presence, times the amount where present."),
    "classes": Option("Classes", "Such as kinds of vegetation: up to 12."),
}


class RecordOptions(Settings):
    """How the records are read. What is left empty is worked out from the file."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"zeros": "absence"}]})
    species: Name | None = Field(
        None, title="Species", description="The one to model: a name in the file, or a column."
    )
    species_column: Name | None = Field(
        None, title="Species column", description="`none` takes all rows as one species."
    )
    response: Name | None = Field(
        None,
        title="Response column",
        description="Holds 0 where the species was not found. `none` takes every row as a "
        "presence.",
    )
    response_type: Annotated[str, OneOf(RESPONSE_TYPES)] = Field("auto", title="Model it as")
    presence_class: Name | None = Field(
        None, title="Presence class", description="For a response of classes, the one to model."
    )
    x_column: Name | None = Field(None, title="Longitude or x column")
    y_column: Name | None = Field(None, title="Latitude or y column")
    crs: Annotated[str, StringConstraints(max_length=10_000, pattern=r"^[^\x00]+$")] | None = Field(
        None, title="CRS", description="Of the coordinates, such as EPSG:4326."
    )
    date_column: Name | None = Field(None, title="Date column")
    effort_column: Name | None = Field(None, title="Effort column")
    zeros: Annotated[str, OneOf(ZEROS)] | None = Field(
        None,
        title="Zeros",
        description="What zeros mean. Only surveyed absences give a probability of presence.",
    )
    truth_layer: Name | None = Field(
        None,
        title="True map",
        description="Of a simulated species. A run reports how well it is recovered.",
    )
    sheet: Name | None = Field(
        None, title="Sheet", description="The sheet, layer or zipped file, where there are several."
    )
    also: list[Source] | None = Field(
        None,
        max_length=50,
        title="More records",
        description="Files of the same kind to merge in, files of other kinds to integrate, or "
        "eBird's sampling file.",
    )
    join: Source | None = Field(
        None,
        title="Site table",
        description="A table with a row per site, whose columns are added.",
    )
    join_column: Name | None = Field(
        None, title="Join column", description="In both tables. By default the one that they share."
    )

    @property
    def sources(self) -> list[str]:
        return [*(self.also or []), *([self.join] if self.join else [])]

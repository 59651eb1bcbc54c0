"""The part of the spec that integrates several sources of records."""

from typing import Annotated

from pydantic import Field

from rangecast.intake.options import Name
from rangecast.sdm.integrated.settings import Integration
from rangecast.sdm.options import OneOf, Option, Settings

KINDS = {
    "presence_only": Option("Presence-only", "Sightings, with no account of where people looked."),
    "presence_absence": Option("Presence/absence", "A survey that says where it found nothing."),
    "counts": Option("Counts", "A survey's tallies. Without zeros, they are taken as truncated."),
}


class SourceSettings(Settings):
    """One file of records. What is left empty is worked out from the file."""

    label: Name | None = Field(None, title="Label", description="By default the file's name.")
    kind: Annotated[str, OneOf(KINDS)] | None = Field(None, title="Kind")
    response: Name | None = Field(
        None, title="Response column", description="`none` takes every row as a presence."
    )
    exposure_column: Name | None = Field(
        None,
        title="Area or effort column",
        description="Of a survey's sites. `none` takes them all as equal.",
    )
    weight: float = Field(
        1, ge=1e-6, le=1000, title="Weight", description="Multiplies its log-likelihood."
    )
    bias_layers: list[Name] | None = Field(
        None,
        max_length=50,
        title="Bias layers",
        description="For sightings: layers that explain where people look, such as access. Maps "
        "leave their effects out. By default the sampling's bias layer.",
    )
    bias_field: bool | None = Field(
        None,
        title="Bias field",
        description="For sightings: a second spatial field, which maps leave out. By default it "
        "is on if a survey is among the sources.",
    )


class IntegrationSettings(Integration):
    """Sources share the predictors' effects and a spatial field, and keep their own intercepts."""

    integrate: bool | None = Field(
        None,
        title="Integrate",
        description="By default, files of different kinds are integrated, and files of one kind "
        "are merged.",
    )
    sources: list[SourceSettings] = Field(
        [],
        max_length=51,
        title="Sources",
        description="In the order of the files: the records, and then `records.also`.",
    )

    @property
    def bias_layers(self) -> list[str]:
        return [name for source in self.sources for name in source.bias_layers or []]

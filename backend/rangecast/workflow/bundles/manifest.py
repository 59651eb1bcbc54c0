"""`bundle.json`, which lists a bundle's files and says what each is to the run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from rangecast.intake.formats.vectors import SHAPEFILE_COMPANIONS
from rangecast.workflow.projection.scenarios import MOST_SCENARIOS
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.results.outputs import SPEC, SUMMARY

MANIFEST, README = "bundle.json", "README.txt"
ORIGINAL_SUMMARY = f"original/{SUMMARY.name}"
MAX_BYTES = 20 * 10**9
MAX_FILES = 20_000
TERMS = (
    "The records and layers in a bundle keep their own terms. Some, such as WorldClim's, do not "
    "allow redistribution without permission. Check them before you pass it on."
)
TABLE_SUFFIXES = (
    ".csv", ".tsv", ".txt", ".tab", ".gz", ".zip", ".xlsx", ".xls", ".ods", ".parquet", ".gpkg",
    ".geojson", ".json", ".dat", ".shp", *SHAPEFILE_COMPANIONS,
)  # fmt: skip
_STEM = r"[A-Za-z0-9_-]{1,100}"
# No name can leave the folder, or be a side file through which GDAL would open another.
_TABLE = rf"tables/{_STEM}({'|'.join(end.replace('.', '[.]') for end in TABLE_SUFFIXES)})"
_RASTER = rf"(layers|original)/{_STEM}\.tif"
_FIXED = rf"{SPEC.name}|{README}|{ORIGINAL_SUMMARY}|original/sites.csv".replace(".", "[.]")
Member = Annotated[str, StringConstraints(pattern=rf"^({_TABLE}|{_RASTER}|{_FIXED})$")]
TableMember = Annotated[str, StringConstraints(pattern=rf"^{_TABLE}$")]
RasterMember = Annotated[str, StringConstraints(pattern=rf"^{_RASTER}$")]
Label = Annotated[str, StringConstraints(min_length=1, max_length=500)]
Version = Annotated[str, StringConstraints(pattern=r"^[ -~]{1,100}$")]
ResultPath = Annotated[
    str, StringConstraints(pattern=r"^(scenarios/[A-Za-z0-9_][A-Za-z0-9_.-]*/)?[a-z]+\.(tif|csv)$")
]


class BundledTable(BaseModel):
    file: TableMember
    label: Label
    sheet: Label | None = None


class BundledLayer(BaseModel):
    file: RasterMember
    name: Label
    band: int = Field(ge=1)
    categorical: bool
    tiled: bool


class BundledScenario(BaseModel):
    name: Label
    layers: list[BundledLayer] = Field(min_length=1)


class Manifest(BaseModel):
    format: Literal["rangecast bundle"]
    version: Literal[1]
    sha256: dict[Member, str] = Field(max_length=MAX_FILES)
    versions: dict[str, Version] = Field(description="Of the software that made the result.")
    records: BundledTable
    sources: list[BundledTable] = Field(description="The spec names them by `file`.")
    provinces: BundledTable | None
    layers: list[BundledLayer]
    scenarios: list[BundledScenario] = Field(max_length=MOST_SCENARIOS)
    projection: Projection
    projected_afterwards: bool = Field(description="Whether the scenarios were no part of the run.")
    originals: dict[ResultPath, Member] = Field(
        min_length=1, description="Copies of the result's files, to compare with."
    )

    def _named(self) -> Iterator[str]:
        yield from (SPEC.name, ORIGINAL_SUMMARY, *self.originals.values())
        yield from (one.file for one in (self.records, *self.sources, self.provinces) if one)
        yield from (one.file for one in self.layers)
        yield from (one.file for scenario in self.scenarios for one in scenario.layers)

    @model_validator(mode="after")
    def _lists_every_file_once(self) -> Self:
        distinct = {name.casefold() for name in self.sha256}
        if len(distinct) < len(self.sha256) or set(self._named()) - set(self.sha256):
            raise ValueError("every file needs one checksum")
        if any(Path(of).suffix != Path(copy).suffix for of, copy in self.originals.items()):
            raise ValueError("a copy is of another kind than its original")
        return self

"""What GBIF and OBIS have in common: a name's match, and records saved with their citations."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import shapely
from pydantic import BaseModel, Field

from rangecast.geo.crs import Bounds
from rangecast.geo.regions import on_world
from rangecast.intake.export import as_text

CITATIONS = "citations.txt"


class NameMatch(BaseModel):
    asked: str
    key: str = Field(description="The taxon's id in the service.")
    name: str = Field(description="The accepted name.")
    rank: str
    classification: list[str]
    remark: str | None = Field(description="How it differs from what was asked.")


def boxes(bounds: Bounds | None) -> list[Bounds]:
    """Within ±180°, so two for a box across that meridian."""
    whole = on_world(shapely.box(*bounds or (-180, -90, 180, 90)))
    return [part.bounds for part in shapely.get_parts(whole)]


def anticlockwise(box: Bounds) -> str:
    return str(shapely.box(*box, ccw=True).wkt)


def save_records(
    records: Iterable[Mapping[str, Any]], fields: Sequence[str], dataset_field: str, target: Path
) -> Counter[str]:
    """Write a zip that reads like any upload, and count the records of each data set."""
    datasets: Counter[str] = Counter()
    with (
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive,
        io.TextIOWrapper(
            archive.open("occurrences.csv", "w", force_zip64=True), "utf-8", newline=""
        ) as file,
    ):
        writer = csv.writer(file)
        writer.writerow(fields)
        for record in records:
            datasets[str(record.get(dataset_field, ""))] += 1
            writer.writerow(_cell(record.get(field, "")) for field in fields)
    return datasets


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return ";".join(map(str, value))
    # Publishers write these, and people open the file in a spreadsheet.
    return as_text(value) if isinstance(value, str) else value


def add_citations(target: Path, lines: Iterable[str]) -> None:
    with zipfile.ZipFile(target, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(CITATIONS, "\n".join(lines) + "\n")

"""A species' records by its name, from either service."""

from pathlib import Path

from pydantic import BaseModel

from rangecast.errors import InputError
from rangecast.geo.crs import Bounds
from rangecast.intake.services import gbif, obis
from rangecast.intake.services.client import connect
from rangecast.intake.services.occurrences import NameMatch
from rangecast.intake.services.settings import ServiceSettings
from rangecast.progress import Progress
from rangecast.sdm.options import Option

SOURCES = {
    "gbif": Option("GBIF", "Life on land and at sea."),
    "obis": Option("OBIS", "Life at sea."),
}
_CLIENTS = {"gbif": gbif, "obis": obis}


class Found(BaseModel):
    match: NameMatch
    records: int


def look_up(source: str, name: str, bounds: Bounds | None, settings: ServiceSettings) -> Found:
    with connect(SOURCES[source].label, settings, patient=False) as service:
        match = _CLIENTS[source].match_name(service, name)
        return Found(
            match=match, records=_CLIENTS[source].count_records(service, match.key, bounds)
        )


def fetch_records(
    source: str,
    name: str,
    bounds: Bounds | None,
    settings: ServiceSettings,
    target: Path,
    progress: Progress,
) -> Found:
    """Write them all to a zip with their citations, or fail: a part would be no fair sample."""
    client, label = _CLIENTS[source], SOURCES[source].label
    with connect(label, settings, progress.part(0, 1, f"Getting records from {label}")) as service:
        match = client.match_name(service, name)
        if not (total := client.count_records(service, match.key, bounds)):
            there = " in that area" * bool(bounds)
            raise InputError(f"{label} has no records of “{match.name}” with coordinates{there}.")
        client.fetch_records(service, match, bounds, total, target)
    return Found(match=match, records=total)

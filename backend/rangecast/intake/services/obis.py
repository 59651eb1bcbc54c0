"""OBIS: matching a name, and its records page by page."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rangecast.errors import InputError, counted, listing
from rangecast.geo.crs import Bounds
from rangecast.intake.services.client import Service, ServiceError
from rangecast.intake.services.occurrences import (
    NameMatch,
    add_citations,
    anticlockwise,
    boxes,
    save_records,
)

PAGE = 5_000
MOST_RECORDS = 5_000_000
_RANKS = ("kingdom", "phylum", "class", "order", "family", "genus")
_FIELDS = (
    "id", "dataset_id", "occurrenceID", "aphiaID", "species", "scientificName", "decimalLongitude",
    "decimalLatitude", "coordinateUncertaintyInMeters", "eventDate", "date_year", "depth",
    "basisOfRecord", "occurrenceStatus", "individualCount", "license", "flags",
)  # fmt: skip


def match_name(obis: Service, name: str) -> NameMatch:
    # A path of dots would climb out of the address.
    spelt = quote(name, safe="").replace(".", "%2E")
    found = obis.json(f"{obis.settings.obis_url}/taxon/complete/{spelt}")
    exact = [taxon for taxon in found if taxon["scientificName"].casefold() == name.casefold()]
    if not exact:
        others = f" It has {listing(one['scientificName'] for one in found)}." if found else ""
        raise InputError(
            f"OBIS knows no “{name}”.{others} Check the spelling of its scientific name."
        )
    taxon = exact[0]
    key, rank = str(taxon.get("acceptedNameUsageID") or taxon["id"]), taxon["rank"].lower()
    accepted = taxon.get("species") if rank == "species" else None
    remarks = ["It is a synonym, so the accepted taxon is used."] * (key != str(taxon["id"]))
    remarks += [f"It is a {rank}, not a species."] * (rank in _RANKS)
    remarks += [f"{len(exact)} taxa have this name; check the classification."] * (len(exact) > 1)
    return NameMatch(
        asked=name,
        key=key,
        name=accepted or taxon["scientificName"],
        rank=rank,
        classification=[taxon[level] for level in _RANKS if level in taxon],
        remark=" ".join(remarks) or None,
    )


def _queries(key: str, bounds: Bounds | None) -> list[dict[str, Any]]:
    within = [{"geometry": anticlockwise(box)} for box in boxes(bounds)] if bounds else [{}]
    return [{"taxonid": key, **place} for place in within]


def count_records(obis: Service, key: str, bounds: Bounds | None) -> int:
    url = f"{obis.settings.obis_url}/occurrence"
    return sum(int(obis.json(url, one | {"size": 1})["total"]) for one in _queries(key, bounds))


def fetch_records(
    obis: Service, match: NameMatch, bounds: Bounds | None, total: int, target: Path
) -> None:
    if total > MOST_RECORDS:
        raise InputError(
            f"OBIS has {total:,} records of “{match.name}”, over the limit of {MOST_RECORDS:,}. "
            "Choose an area (--area)."
        )

    def records() -> Iterator[dict[str, Any]]:
        done = 0
        for query in _queries(match.key, bounds):
            paging = {"size": PAGE, "fields": ",".join(_FIELDS), "after": "-1"}
            while page := obis.json(f"{obis.settings.obis_url}/occurrence", query | paging)[
                "results"
            ]:
                if (done := done + len(page)) > 2 * total + PAGE or page[-1]["id"] == paging[
                    "after"
                ]:
                    raise ServiceError("OBIS keeps sending the same records. Try again later.")
                yield from page
                paging["after"] = page[-1]["id"]
                obis.progress(min(1, done / total))

    datasets = save_records(records(), _FIELDS, "dataset_id", target)
    if datasets.total() < 0.99 * total:
        raise ServiceError(
            f"OBIS announced {total:,} records but sent {datasets.total():,}. Try again."
        )
    add_citations(
        target,
        [
            f"OBIS ({datetime.now(UTC):%Y-%m-%d}) Ocean Biodiversity Information System, "
            f"https://obis.org: records of {match.name} (AphiaID {match.key}), from these data "
            "sets.",
            *(
                f"https://obis.org/dataset/{key} ({counted(n, 'record')})"
                for key, n in datasets.most_common()
            ),
        ],
    )

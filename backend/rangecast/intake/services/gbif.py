"""GBIF: matching a name, and its records by search or by download."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rangecast.errors import InputError, counted
from rangecast.geo.crs import Bounds
from rangecast.intake.services.client import Service, ServiceError
from rangecast.intake.services.occurrences import (
    NameMatch,
    add_citations,
    anticlockwise,
    boxes,
    save_records,
)

# The backbone taxonomy. A key means something only beside its checklist.
CHECKLIST = "d7dddbf4-2cf0-4f39-9b2a-bb099caae36c"
PAGE = 300
# GBIF restricts deeper pages, so a larger search is cut into boxes.
DEEPEST_OFFSET = 10_000
MOST_SEARCHED = 100_000
MOST_DOWNLOAD_SECONDS = 6 * 3600
_SPECIFIC = ("SPECIES", "SUBSPECIES", "VARIETY", "FORM", "INFRASPECIFIC_NAME")
_FIELDS = (
    "gbifID", "datasetKey", "occurrenceID", "kingdom", "class", "order", "family", "species",
    "scientificName", "taxonKey", "decimalLongitude", "decimalLatitude",
    "coordinateUncertaintyInMeters", "countryCode", "eventDate", "year", "basisOfRecord",
    "occurrenceStatus", "individualCount", "establishmentMeans", "degreeOfEstablishment", "depth",
    "license", "issues",
)  # fmt: skip


def match_name(gbif: Service, name: str) -> NameMatch:
    found = gbif.json(
        f"{gbif.settings.gbif_url}/v2/species/match",
        {"scientificName": name, "checklistKey": CHECKLIST},
    )
    kind = found["diagnostics"]["matchType"]
    if kind == "NONE":
        raise InputError(f"GBIF knows no “{name}”. Check the spelling of its scientific name.")
    usage = found.get("acceptedUsage") or found["usage"]
    if kind == "HIGHERRANK":
        raise InputError(
            f"GBIF knows no “{name}”, only the {usage['rank'].lower()} “{usage['name']}”, whose "
            "records would be those of other taxa too. Check the spelling, or ask for that name."
        )
    remarks = [f"Matched “{found['usage']['canonicalName']}” despite the spelling."] * (
        kind != "EXACT"
    )
    remarks += [f"It is a synonym of “{usage['canonicalName']}”."] * bool(found.get("synonym"))
    remarks += [f"It is a {usage['rank'].lower()}, not a species."] * (
        usage["rank"] not in _SPECIFIC
    )
    return NameMatch(
        asked=name,
        key=str(usage["key"]),
        name=usage["canonicalName"],
        rank=usage["rank"].lower(),
        classification=[taxon["name"] for taxon in found.get("classification", [])],
        remark=" ".join(remarks) or None,
    )


def _page(gbif: Service, key: str, box: Bounds | None, offset: int, limit: int) -> Any:
    query = {
        "taxonKey": key,
        "checklistKey": CHECKLIST,
        "hasCoordinate": "true",
        "hasGeospatialIssue": "false",
        "occurrenceStatus": "PRESENT",
        "offset": offset,
        "limit": limit,
    }
    within = {"geometry": anticlockwise(box)} if box else {}
    return gbif.json(f"{gbif.settings.gbif_url}/v1/occurrence/search", query | within)


def _parts(bounds: Bounds | None) -> list[Bounds | None]:
    return [*boxes(bounds)] if bounds else [None]


def count_records(gbif: Service, key: str, bounds: Bounds | None) -> int:
    return sum(int(_page(gbif, key, box, 0, 0)["count"]) for box in _parts(bounds))


def fetch_records(
    gbif: Service, match: NameMatch, bounds: Bounds | None, total: int, target: Path
) -> None:
    settings, today = gbif.settings, f"{datetime.now(UTC):%d %B %Y}"
    if total > DEEPEST_OFFSET and settings.gbif_username and settings.gbif_password:
        account = settings.gbif_username, settings.gbif_password.get_secret_value()
        doi = _download(gbif, match.key, bounds, account, target)
        add_citations(
            target, [f"GBIF.org ({today}) GBIF Occurrence Download https://doi.org/{doi}"]
        )
        return
    if total > MOST_SEARCHED:
        raise InputError(
            f"GBIF has {total:,} records of “{match.name}”, and a search gives at most "
            f"{MOST_SEARCHED:,}; the first of them would be no fair sample. Choose an area "
            "(--area), upload a download from gbif.org, or ask the administrator to set a GBIF "
            "account."
        )
    seen: set[object] = set()

    def unseen() -> Iterator[dict[str, Any]]:
        # Boxes share their sides, and pages shift while GBIF's index changes.
        for record in (one for box in _parts(bounds) for one in _search(gbif, match.key, box)):
            if record["key"] not in seen:
                seen.add(record["key"])
                gbif.progress(min(1, len(seen) / total))
                yield record

    datasets = save_records(unseen(), _FIELDS, "datasetKey", target)
    if len(seen) < 0.99 * total:
        raise ServiceError(f"GBIF announced {total:,} records but sent {len(seen):,}. Try again.")
    add_citations(
        target,
        [
            f"GBIF.org ({today}) occurrence search for {match.name} (taxon {match.key} of "
            f"checklist {CHECKLIST}). A search has no DOI: to cite it, register these data sets as "
            "a derived dataset at https://www.gbif.org/derived-dataset",
            *(
                f"https://www.gbif.org/dataset/{key} ({counted(n, 'record')})"
                for key, n in datasets.most_common()
            ),
        ],
    )


def _search(gbif: Service, key: str, box: Bounds | None) -> Iterator[dict[str, Any]]:
    page, offset = _page(gbif, key, box, 0, PAGE), 0
    if page["count"] > DEEPEST_OFFSET:
        west, south, east, north = box or (-180, -90, 180, 90)
        if max(east - west, north - south) < 1e-3:
            raise InputError(
                f"Over {DEEPEST_OFFSET:,} of the records are at one spot, which a search cannot "
                "page through. Upload a download from gbif.org."
            )
        x, y = (west + east) / 2, (south + north) / 2
        wide = east - west >= north - south
        yield from _search(gbif, key, (west, south, x, north) if wide else (west, south, east, y))
        yield from _search(gbif, key, (x, south, east, north) if wide else (west, y, east, north))
        return
    yield from page["results"]
    while (
        page["results"]
        and not page["endOfRecords"]
        and (offset := offset + len(page["results"])) < DEEPEST_OFFSET
    ):
        page = _page(gbif, key, box, offset, PAGE)
        yield from page["results"]


def _download(
    gbif: Service, key: str, bounds: Bounds | None, account: tuple[str, str], target: Path
) -> str:
    """Returns the DOI."""
    facts = {
        "TAXON_KEY": key,
        "HAS_COORDINATE": "true",
        "HAS_GEOSPATIAL_ISSUE": "false",
        "OCCURRENCE_STATUS": "PRESENT",
    }
    tests: list[dict[str, Any]] = [
        {"type": "equals", "key": k, "value": v} for k, v in facts.items()
    ]
    if bounds:
        within = [{"type": "within", "geometry": anticlockwise(box)} for box in boxes(bounds)]
        tests.append({"type": "or", "predicates": within})
    order = {
        "format": "SIMPLE_CSV",
        "checklistKey": CHECKLIST,
        "predicate": {"type": "and", "predicates": tests},
    }
    root = f"{gbif.settings.gbif_url}/v1/occurrence/download"
    try:
        ticket = gbif.post(f"{root}/request", order, account).strip()
    except ServiceError as error:
        reasons: dict[int | None, str] = {
            401: "GBIF did not accept the account. Ask the administrator to check it.",
            420: "The GBIF account has as many downloads running as it may. Try again later.",
        }
        raise ServiceError(reasons.get(error.status, str(error))) from None
    if not re.fullmatch(r"[\w-]{1,100}", ticket):
        raise ServiceError("GBIF gave no key for the download. Try again.")
    waited = 0.0
    while (state := gbif.json(f"{root}/{ticket}"))["status"] != "SUCCEEDED":
        if (
            state["status"] not in ("PREPARING", "RUNNING", "SUSPENDED")
            or waited > MOST_DOWNLOAD_SECONDS
        ):
            raise ServiceError(f"GBIF's download {ticket} is {state['status'].lower()}. Try again.")
        gbif.pause(pause := min(60, max(gbif.settings.service_wait_seconds, waited / 4, 0.01)))
        waited += pause
    # Not the reply's own link: addresses are the administrator's to set.
    gbif.download(f"{root}/request/{ticket}", target, gbif.progress)
    return str(state["doi"])

"""Local stand-ins for the outside services, which replay recorded replies and keep their rules."""

import base64
import gzip
import io
import json
import re
import threading
import zipfile
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import shapely

HOSTS = ("gbif", "obis", "worldclim", "chelsa", "earthenv", "bio_oracle", "natural_earth")
DOWNLOAD_KEY = "0009886-250127130748423"
_MATCHES = {"Calopteryx splendens": "wrong_kingdom", "Helianthus annuus": "exact"}


class MockServices:
    def __init__(self, data):
        self.data = data
        self.reset()
        handler = type("Handler", (_Handler,), {"mock": self})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        root = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {f"{host}_url": f"{root}/{host}" for host in HOSTS}
        self.settings |= {"offline": False, "service_wait_seconds": 0}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def reset(self):
        self.requests, self.files, self.polls = [], {}, 0
        # Statuses to answer with first; a fraction cuts the reply off there.
        self.faults = []
        self.gbif_records = self.announced = None

    def recorded(self, name):
        content = (self.data / "files/api" / name).read_bytes()
        return json.loads(gzip.decompress(content) if name.endswith(".gz") else content)

    @cached_property
    def encelia(self):
        pages = (self.recorded(f"gbif_occurrence_page{n}.json.gz") for n in (1, 2, 3))
        return [
            record for page in pages for record in page["results"] if "decimalLatitude" in record
        ]

    @cached_property
    def _worldclim(self):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for file in (self.data / "worldclim").iterdir():
                archive.write(file, file.name)
        return content.getvalue()

    def answer(self, path, query, request):
        """A status, a document, or a file's bytes."""
        if path in self.files:
            return self.files[path]
        if not self.data.is_dir():
            return 404
        if path == "/worldclim/climate/worldclim/2_1/base/wc2.1_10m_bio.zip":
            return self._worldclim
        if path.startswith("/gbif/"):
            return self._gbif(path.removeprefix("/gbif"), query, request)
        if path.startswith("/obis/taxon/complete/"):
            return self.recorded("obis_taxon_complete.json") if "Mola" in path else []
        if path == "/obis/occurrence":
            records = sorted(
                self.recorded("obis_occurrence_100.json")["results"], key=lambda r: r["id"]
            )
            later = [record for record in records if record["id"] > query.get("after", "-1")]
            # A server may give fewer than were asked for.
            return {
                "total": self.announced or len(records),
                "results": later[: min(30, int(query["size"]))],
            }
        return 404

    def _gbif(self, path, query, request):
        if path == "/v2/species/match":
            if (name := query["scientificName"]).startswith("Encelia"):
                found = self.recorded("gbif_v2_match_exact.json")
                found["usage"] |= {"key": "3118771", "canonicalName": "Encelia californica"}
                found["classification"][-2:] = [
                    {"name": "Encelia"},
                    {"name": "Encelia californica"},
                ]
                found["diagnostics"]["matchType"] = "EXACT" if name.endswith("ica") else "VARIANT"
                return found
            return self.recorded(f"gbif_v2_match_{_MATCHES.get(name, 'none')}.json")
        if path == "/v1/occurrence/search":
            return self._search(query)
        if path == "/v1/occurrence/download/request":
            account = base64.b64decode(request["headers"]["Authorization"].split()[1])
            return DOWNLOAD_KEY.encode() if account == b"lab:secret" else 401
        if path == f"/v1/occurrence/download/{DOWNLOAD_KEY}":
            self.polls += 1
            return {
                "status": "SUCCEEDED" if self.polls > 2 else "RUNNING",
                "doi": "10.15468/dl.mock",
            }
        if path == f"/v1/occurrence/download/request/{DOWNLOAD_KEY}":
            return (self.data / f"files/gbif_simple/{DOWNLOAD_KEY}.zip").read_bytes()
        return 404

    def _search(self, query):
        offset, limit = int(query["offset"]), int(query["limit"])
        records = (self.gbif_records or self.encelia) if query["taxonKey"] == "3118771" else []
        if limit > 300 or offset >= 10_000 or query.get("occurrenceStatus") != "PRESENT":
            return 400
        if "geometry" in query:
            if not (box := shapely.from_wkt(query["geometry"])).exterior.is_ccw:
                return 400
            west, south, east, north = box.bounds
            records = [
                one
                for one in records
                if west <= one["decimalLongitude"] <= east
                and south <= one["decimalLatitude"] <= north
            ]
        count = len(records) if limit else self.announced or len(records)
        ended = offset + limit >= len(records)
        return {"count": count, "endOfRecords": ended, "results": records[offset : offset + limit]}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        mock, address = self.mock, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(address.query))
        request = {
            "path": address.path,
            "raw": address.query,
            "query": query,
            "headers": self.headers,
            "body": body,
        }
        mock.requests.append(request)
        fault = mock.faults.pop(0) if mock.faults else None
        answer = (
            fault if isinstance(fault, int) else mock.answer(unquote(address.path), query, request)
        )
        status, content = (answer, b"") if isinstance(answer, int) else (200, answer)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        headers, size = {"ETag": f'"{len(content)}"'}, len(content)
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        if asked and status == 200 and self.headers.get("If-Range") == headers["ETag"]:
            status, content = 206, content[int(asked[1]) :]
            headers["Content-Range"] = f"bytes {asked[1]}-{size - 1}/{size}"
        if status == 429:
            headers["Retry-After"] = "1"
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(
            content[: int(fault * len(content))] if isinstance(fault, float) else content
        )

    do_POST = do_GET

"""Everything that a user waits for, through the CLI and REST, on a small and a large study.

`python -m benchmarks.waits WORD...` times only the steps whose names have one of the words.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks import wait_cases
from benchmarks.common import heading, measure, row
from benchmarks.wait_cases import FOREIGN_LAYER, ZONES, Case
from devtools.client import Client
from devtools.deployment import RANGECAST, Deployment
from rangecast.sdm.folds.resampling import SITE_BY_SITE
from rangecast.sdm.folds.settings import SCHEMES
from rangecast.sdm.learners import LEARNERS

COLUMNS = ("small", "CLI"), ("small", "REST"), ("large", "CLI"), ("large", "REST")
DEFAULT_RUN, IMPORT = "Default run", "Importing records and layers"


@dataclass(frozen=True)
class Step:
    name: str
    command: Sequence[object]
    request: Callable[[], object]


class Remote:
    """A case on a server. Each method returns once a user would have the answer."""

    def __init__(self, client: Client, case: Case) -> None:
        self.client, self.case = client, case
        self.project = self.run = ""
        self.ids: dict[str, Any] = {}

    def upload(self) -> None:
        self.project = self.client.project(self.case.records, self.case.layers())
        layers = self.client.ok("GET", f"{self.project}/layers")["items"]
        (dataset,) = self.client.ok("GET", f"{self.project}/datasets")["items"]
        self.ids = {"dataset_id": dataset["id"], "layer_ids": [one["id"] for one in layers]}

    def job(self, path: str, **body: object) -> str:
        reply = self.client.post(path, json=body)
        if not reply.is_success:
            raise RuntimeError(reply.text)
        location = reply.headers["Location"].removeprefix("/api/v1")
        if (ended := self.client.wait(location, seconds=900))["status"] != "succeeded":
            raise RuntimeError(ended["error"])
        return location

    def fit(self, spec: dict[str, Any]) -> None:
        run = self.job(f"{self.project}/runs", spec=spec, **self.ids)
        self.run = self.run or run

    def preview(self, spec: dict[str, Any], *, foreign: bool = False) -> None:
        if foreign:
            self.client.upload(f"{self.project}/layers", FOREIGN_LAYER).raise_for_status()
        ids = {"dataset_id": self.ids["dataset_id"]} if foreign else self.ids
        self.client.ok("POST", f"{self.project}/previews", json={"spec": spec, **ids})

    def get(self, path: str, **query: Any) -> None:
        self.client.get(f"{self.run}/{path}", params=query).raise_for_status()

    def project_future(self) -> None:
        for layer in self.case.layers("future"):
            self.client.upload(f"{self.project}/layers", layer, scenario="warm").raise_for_status()
        self.job(f"{self.run}/analyses", kind="projection")

    def zones(self) -> None:
        reply = self.client.upload(f"{self.project}/datasets", ZONES).raise_for_status()
        self.job(f"{self.run}/zones", dataset_id=reply.json()["id"])


def steps(case: Case, remote: Remote) -> Iterator[Step]:
    folder, (lon, lat) = case.folder, case.place
    result, other, layers = folder / "result", folder / "other", ("--layers", folder / "present")
    model, run = result / "model.zip", ("run", case.records, *layers, "--out")

    def variant(name: str, spec: dict[str, Any]) -> Step:
        (file := folder / f"{name}.json").write_text(json.dumps(spec))
        return Step(name, (*run, other, "--spec", file), lambda: remote.fit(spec))

    def queued(name: str, command: Sequence[object], path: str, **body: object) -> Step:
        return Step(name, command, lambda: remote.job(f"{remote.run}/{path}", **body))

    def read(name: str, command: Sequence[object], path: str, **query: object) -> Step:
        return Step(name, command, lambda: remote.get(path, **query))

    dry, thinned = (*run, other, "--dry-run"), {"sampling": {"thin": "distance", "thin_km": 50}}
    yield Step(IMPORT, ("inspect", folder / "present"), remote.upload)
    yield Step(DEFAULT_RUN, (*run, result), lambda: remote.fit({}))
    yield Step("Preview with thinning", (*dry, "--thin-km", 50), lambda: remote.preview(thinned))
    yield Step(
        "Preview with a layer to align",
        (*dry, "--layers", FOREIGN_LAYER),
        lambda: remote.preview({}, foreign=True),
    )
    yield Step(
        "Exploring the layers",
        ("explore", folder / "present"),
        lambda: remote.client.ok("POST", f"{remote.project}/explorations", json=remote.ids),
    )
    yield read("Importance and curves", ("explain", result), "explanation")
    pair = ("explain", result, "--pair", "bio1,bio12")
    yield read("Surface of two predictors", pair, "surface", first="bio1", second="bio12")
    yield read("Why here", ("why", result, f"--at={lon},{lat}"), "why", lon=lon, lat=lat)
    recut = ("threshold", result, 0.4, "--out", folder / "range.tif")
    yield read("Range at another threshold", recut, "cut/range.tif", threshold=0.4)
    yield queued("Report", ("report", result), "reports")
    yield read("Figure", ("figure", result, "--out", folder / "map.png"), "figure", format="png")
    yield queued("Polygons", ("polygons", result), "polygons")
    yield queued("Survey sites", ("survey-sites", result), "survey-sites")
    for kind in ("uncertainty", "shapley", "novelty"):
        yield queued(f"{kind.capitalize()} maps", (kind, result), "analyses", kind=kind)
    yield Step("Zones", ("zones", result, ZONES), remote.zones)
    future = ("--scenario", f"warm={folder / 'future'}", "--out", folder / "projected")
    yield Step("Projection", ("project", model, *layers, *future), remote.project_future)
    for name in (learner.model_fields["name"].default for learner in LEARNERS):
        if name != "lightgbm" or find_spec(name):
            yield variant(f"Run of `{name}`", {"learner": name})
    for scheme in SCHEMES:
        validation = {"scheme": scheme} | ({"group_column": "team"} if scheme == "group" else {})
        spec: dict[str, Any] = {"learner": "glm", "validation": validation}
        # These fit once for each record, so all of them would take most of the benchmark's time.
        spec |= {"sampling": {"thin": "distance", "thin_km": 200}} if scheme in SITE_BY_SITE else {}
        yield variant(f"GLM on `{scheme}` folds", spec)


def _seconds(step: Step, way: str) -> float:
    """Infinite for a step that fails, which then heads the table and does not cost the others."""
    started = time.perf_counter()
    try:
        measure(*RANGECAST, *step.command) if way == "CLI" else step.request()
    except (SystemExit, RuntimeError, httpx.HTTPError) as error:
        print(error, file=sys.stderr)
        return inf
    return time.perf_counter() - started


def _cell(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return "**failed**" if seconds == inf else f"{seconds:.{1 + (seconds < 1)}f} s"


def main(*words: str) -> None:
    waits: dict[str, dict[tuple[str, str], float]] = {}
    with TemporaryDirectory() as scratch:
        site = Deployment(Path(scratch, "server")).start()
        try:
            client = Client(site.url, site.token())
            for size, make in (("small", wait_cases.small), ("large", wait_cases.large)):
                case = make(Path(scratch, size))
                for step in steps(case, Remote(client, case)):
                    # Later steps need the first two.
                    if words and not any(w in step.name for w in (*words, IMPORT, DEFAULT_RUN)):
                        continue
                    for column in COLUMNS:
                        if column[0] == size:
                            seconds = _seconds(step, column[1])
                            waits.setdefault(step.name, {})[column] = seconds
                            print(step.name, *column, f"{seconds:.2f} s", file=sys.stderr)
        finally:
            site.stop()
    heading("Wait, longest first", *(f"{size.capitalize()}, {way}" for size, way in COLUMNS))
    for name, own in sorted(waits.items(), key=lambda item: -max(item[1].values())):
        row(name, *(_cell(own.get(column)) for column in COLUMNS))


if __name__ == "__main__":
    main(*sys.argv[1:])

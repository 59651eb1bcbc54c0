"""Every REST list with ten items and with a thousand, on the embedded server."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.common import CASES, heading, inputs, row
from devtools.client import Client
from devtools.crowding import LISTS, crowd
from devtools.deployment import Deployment

SIZES, REQUESTS = (10, 1000), 15


def _milliseconds(client: Client, path: str, **query: int) -> float:
    def timings() -> Iterator[float]:
        for _ in range(REQUESTS):
            started = time.perf_counter()
            client.get(path, params=query).raise_for_status()
            yield time.perf_counter() - started

    return 1000 * median(timings())


def main() -> None:
    records, layers = inputs(CASES[0])
    found: dict[str, list[float]] = {path: [] for path in LISTS}
    with TemporaryDirectory() as scratch:
        site = Deployment(Path(scratch)).start()
        try:
            client = Client(site.url, site.token())
            project = client.project(records, layers.iterdir())
            client.wait(run := client.submit(project, {"learner": "glm"}))
            for before, size in zip((0, *SIZES), SIZES, strict=False):
                crowd(site, run, size - before)
                for path, own in found.items():
                    own.append(
                        _milliseconds(client, path.format(project=project, run=run), limit=10)
                    )
            for path, own in found.items():
                own.append(_milliseconds(client, path.format(project=project, run=run)))
        finally:
            site.stop()
    heading("List, slowest first", "10 of 10", "10 of 1,000", "100 of 1,000")
    for path, own in sorted(found.items(), key=lambda item: -item[1][-1]):
        name = path.format(project="/projects/ID", run="/runs/ID")
        row(f"`{name}`", *(f"{one:.1f} ms" for one in own))

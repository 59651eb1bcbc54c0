"""Fifty people pan a result on a lab server, first while it is idle and then while it fits.

Each browser has its own session and up to six connections. Every 2 to 4 seconds it drags the map
by one tile, which asks for a column or row of four tiles. No browser caches anything. Zoomed
out, they overlap and the server has most tiles in memory; zoomed in, nearly every tile is new.
"""

import asyncio
import random
import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from benchmarks.common import heading, inputs, row
from devtools.client import Client
from devtools.deployment import Deployment
from devtools.services import Postgis, Redis

BROWSERS, SECONDS = 50, 30
# The zoom, and the columns and rows that lie on Australia.
View = tuple[int, tuple[int, int], tuple[int, int]]
VIEWS: dict[str, View] = {
    "Zoomed out": (7, (105, 114), (70, 74)),
    "Zoomed in": (12, (3420, 3700), (2290, 2410)),
}
LONG_FIT = {"preset": "brt", "tuning": {"search": "space_filling", "candidates": 200}}
_seeds = count()
PASSWORD = "a benchmark's password"


async def _pan(
    browser: httpx.AsyncClient, view: View, timings: list[float], errors: list[str]
) -> None:
    async def fetch(x: int, y: int) -> None:
        started = time.perf_counter()
        try:
            (await browser.get(f"{zoom}/{x}/{y}.png")).raise_for_status()
            timings.append(time.perf_counter() - started)
        except httpx.HTTPError as error:
            errors.append(repr(error))

    zoom, columns, rows = view
    chance, until = random.Random(next(_seeds)), time.monotonic() + SECONDS
    await asyncio.sleep(chance.uniform(0, 3))
    while time.monotonic() < until:
        x, y, sideways = chance.randint(*columns), chance.randint(*rows), chance.random() < 0.5
        tiles = [(x, y + step) if sideways else (x + step, y) for step in range(4)]
        await asyncio.gather(asyncio.sleep(chance.uniform(2, 4)), *(fetch(*tile) for tile in tiles))


async def _load(state: str, view: str, url: str, sessions: list[httpx.Cookies]) -> None:
    timings: list[float] = []
    errors: list[str] = []
    limits = httpx.Limits(max_connections=6)
    browsers = [
        httpx.AsyncClient(base_url=url, cookies=c, limits=limits, timeout=30) for c in sessions
    ]
    await asyncio.gather(*(_pan(one, VIEWS[view], timings, errors) for one in browsers))
    await asyncio.gather(*(browser.aclose() for browser in browsers))
    median, p95 = 1000 * np.percentile(timings, [50, 95])
    row(view, state, f"{len(timings):,}", len(errors), f"{median:.0f} ms", f"{p95:.0f} ms")


def main() -> None:
    database, broker = Postgis().start(), Redis().start()
    with TemporaryDirectory() as scratch:
        site = Deployment(
            Path(scratch),
            database_url=database.new_database(),
            broker_url=broker.url(),
            log_format="json",
        )
        try:
            site.start().run("users", "add-admin", "benchmark", stdin=PASSWORD)
            client, (records, layers) = (
                Client(site.url, site.token()),
                inputs("australia/species_pb"),
            )
            project = client.project(records, layers.iterdir())
            client.wait(run := client.submit(project, {"validation": {"holdout": "blocks"}}))
            account = {"username": "benchmark", "password": PASSWORD}
            sessions = [
                httpx.post(f"{site.url}/api/v1/session", json=account).cookies
                for _ in range(BROWSERS)
            ]
            tiles = f"{site.url}/api/v1{run}/maps/suitability/tiles/"

            heading("View", "Server", "Tiles", "Errors", "Median", "p95")
            for view in VIEWS:
                asyncio.run(_load("Idle", view, tiles, sessions))
                fit = client.submit(project, LONG_FIT)
                client.wait(fit, "running")
                asyncio.run(_load("Fitting", view, tiles, sessions))
                if client.ok("GET", fit)["status"] != "running":
                    raise RuntimeError("The fit ended before the browsers did.")
                client.ok("DELETE", fit)
        finally:
            site.stop()
            database.remove()
            broker.remove()

"""The wait in a real browser, from pressing Run to the map with its scores."""

import re
import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.common import inputs
from devtools.client import Client
from devtools.deployment import RANGECAST, Deployment
from devtools.services import wait_until

_MAP_TILE = re.compile(r"/runs/.*suitability.*\.png")


def _wait(page: Page, address: str) -> float:
    tiles: list[str] = []
    page.on("response", lambda reply: tiles.extend([reply.url] * reply.ok))
    page.goto(address)
    run = page.get_by_role("button", name="Run", exact=True).last
    run.click(trial=True)

    def shown() -> bool:
        return (
            all(page.get_by_text(words).first.is_visible() for words in ("km² is suitable", "AUC"))
            and any(map(_MAP_TILE.search, tiles))
            and page.locator(".maplibregl-map").get_attribute("aria-busy") == "false"
        )

    started = time.perf_counter()
    run.click()
    wait_until(shown, "the map with its scores", 300, every=0.1)
    return time.perf_counter() - started


def waits_in_browser(case: str, folder: Path) -> tuple[float, float]:
    """For a server that has only just started and compiled nothing yet, and for its next run."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        sys.exit("Chromium is not on PATH: apt-get install chromium.")
    site, (records, layers), waits = Deployment(folder, job_threads=1), inputs(case), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program,
            args=["--disable-background-networking", "--enable-unsafe-swiftshader"],
        )
        try:
            token = site.token()
            site.start_api("env", f"NUMBA_CACHE_DIR={folder / 'kernels'}", *RANGECAST, "serve")
            profile = browser.new_context()
            profile.set_default_timeout(120_000)
            with profile.new_page() as page:
                page.goto(site.sign_in_link)
                page.wait_for_url(lambda url: "sign-in" not in url)
            with Client(site.url, token) as client:
                # In a project each, so that the second run cannot reuse the first.
                for _ in range(2):
                    with profile.new_page() as page:
                        project = client.project(records, layers.iterdir())
                        waits.append(_wait(page, f"{site.url}{project}/data"))
        finally:
            site.stop()
    return waits[0], waits[1]

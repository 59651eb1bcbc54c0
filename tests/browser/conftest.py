import io
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from devtools.deployment import Deployment
from devtools.services import wait_until
from tests.browser.accessibility import barriers

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
expect.set_options(timeout=40_000)


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not on PATH: apt-get install chromium.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=[*QUIET, "--enable-unsafe-swiftshader"]
        )


@pytest.fixture(scope="session")
def site(browser, tmp_path_factory, services):
    running = Deployment(tmp_path_factory.mktemp("app"), **services.settings)
    try:
        yield running.start()
    finally:
        running.stop()


class App:
    """One person's browser, driven in the product's own words."""

    def __init__(self, page, url):
        self.page, self.faults = page, []
        page.set_default_timeout(40_000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_error)
        local = (url, "blob:", "data:")
        page.on("request", lambda sent: sent.url.startswith(local) or self.faults.append(sent.url))

    def _note_error(self, message):
        # Chromium reports every refusal, such as the 401 that leads to the sign-in form.
        refusal = "status of 4" in message.text and "/assets/" not in message.location["url"]
        if message.type == "error" and not refusal:
            self.faults.append(message.text)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def go(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def fill(self, label, text):
        self.page.get_by_label(label).first.fill(text)

    def choose(self, label, option, exact=False):
        self.page.get_by_role("combobox", name=label, exact=exact).click()
        self.page.get_by_role("option", name=option).click()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def start_project(self, name, files):
        self.fill("New project", name)
        self.press("Start")
        self.page.get_by_label("Add records and layers").set_input_files(files)

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def choose_quick_model(self):
        """A GLM with one hold-out, for journeys in which the model does not matter."""
        self.go("Model")
        self.choose("Model", re.compile("^GLM"), exact=True)
        self.press("Validation")
        self.choose("Held-out data", "A share in whole blocks")
        self.page.get_by_role("button", name="Validation Changed").click()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=re.compile(f"^{name}")).click()
        return started.value.path()

    def settle(self):
        self.page.wait_for_timeout(400)
        for canvas in self.page.locator(".maplibregl-map").all():
            expect(canvas).to_have_attribute("aria-busy", "false")

    def spot_of(self, rgb):
        """A place on the map that has this very colour, once there is one."""

        def spots():
            self.settle()
            picture = Image.open(io.BytesIO(self.page.locator(".maplibregl-canvas").screenshot()))
            return np.argwhere((np.asarray(picture)[:600, :, :3] == rgb).all(axis=2)).tolist()

        row, column = wait_until(spots, f"the map to show {rgb}")[0]
        return {"x": column, "y": row}

    def shoot(self, name):
        """Check the screen, and keep pictures of it if RANGECAST_SCREENSHOTS names a folder."""
        if folder := os.environ.get("RANGECAST_SCREENSHOTS"):
            self.page.wait_for_timeout(1200)
            for scheme, suffix in (("dark", "-dark"), ("light", "")):
                self.page.emulate_media(color_scheme=scheme)
                self.settle()
                self.page.screenshot(path=Path(folder, f"{name}{suffix}.png"))
        self.check(name)

    def check(self, name):
        self.faults += [f"{name}: {barrier}" for barrier in barriers(self.page)]


@pytest.fixture
def visit(browser, site):
    """Open an address in a new browser profile.

    No page may log an error, call another host or have a serious barrier to access.
    """
    apps = []

    def open_page(address, **options):
        # A list that is opened while its section still unfolds closes again.
        usual = {"viewport": {"width": 1360, "height": 850}, "reduced_motion": "reduce"}
        page = browser.new_context(**usual | options).new_page()
        apps.append(App(page, site.url))
        page.goto(address)
        return apps[-1]

    yield open_page
    for app in apps:
        app.page.context.close()
    faults = [fault for app in apps for fault in app.faults]
    assert not faults, "\n".join(faults)


@pytest.fixture
def owner(visit, site):
    app = visit(site.sign_in_link)
    # Leaving the page any earlier could cut the sign-in short.
    app.sees("Where can a species live?")
    return app

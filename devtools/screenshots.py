"""Remakes the README's pictures from a run of the example. It needs Chromium and a built app."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, ViewportSize, expect, sync_playwright

from devtools.deployment import Deployment

DOCS = Path(__file__).parents[1] / "docs"
WINDOW = ViewportSize(width=1440, height=860)
MOST_BYTES = 400_000


def keep(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(3000)
    expect(page.locator(".maplibregl-map")).to_have_attribute("aria-busy", "false")
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.save(DOCS / name, optimize=True)
    if (DOCS / name).stat().st_size > MOST_BYTES:
        picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(DOCS / name, optimize=True)


def tour(page: Page) -> None:
    page.get_by_role("button", name="Run the example").click()
    page.get_by_text("km² is suitable").first.wait_for()
    keep(page, "screenshot.png")

    page.emulate_media(color_scheme="dark")
    canvas = page.locator(".maplibregl-canvas")
    canvas.click(position={"x": 500, "y": 440})
    page.locator(".place-card .vega-embed svg").wait_for()
    keep(page, "screenshot-why.png")

    page.emulate_media(color_scheme="light")
    page.get_by_role("link", name="Assess", exact=True).click()
    page.get_by_text("Scores on held-out records").wait_for()
    page.get_by_role("button", name="Zoom to the data").click()
    keep(page, "screenshot-assess.png")


def main() -> None:
    expect.set_options(timeout=120_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = Deployment(Path(folder))
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
            )
            page = browser.new_page(viewport=WINDOW, reduced_motion="reduce")
            page.set_default_timeout(300_000)
            page.goto(site.start().sign_in_link)
            tour(page)
        finally:
            site.stop()


if __name__ == "__main__":
    main()

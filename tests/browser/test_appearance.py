"""Themes, keyboards, tablets and what is loaded when; and that the checks on every page work."""

import gzip
import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from devtools.client import Client
from tests.support.specs import QUICK

pytestmark = pytest.mark.xdist_group("browser")

LAPTOP = {"width": 1280, "height": 720}
TABLETS = {"upright": {"width": 768, "height": 1024}, "sideways": {"width": 1024, "height": 768}}


@pytest.fixture(scope="module")
def result(site, example):
    """The address of a finished run, and of its shared page."""
    with Client(site.url, site.token()) as client:
        project = client.project(*example)
        run = client.submit(project, QUICK)
        client.wait(run)
        return f"{site.url}{project}", client.ok("POST", f"{run}/shares", json={"name": "x"})["url"]


def open_result(visit, site, result, **options):
    app = visit(site.sign_in_link, **options)
    app.sees("Your projects")
    app.page.goto(f"{result[0]}/predict")
    app.sees("km² is suitable")
    app.settle()
    return app


def picture_of(target):
    return Image.open(io.BytesIO(target.screenshot())).convert("RGB")


def is_dark(page):
    return max(picture_of(page).getpixel((5, 600))) < 80


def tab_to(page, target):
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("node => node === document.activeElement"):
            return
    pytest.fail(f"Tab never reached {target}.")


def test_a_barrier_in_either_theme_or_an_error_is_a_fault(visit, site):
    app = visit(f"{site.url}/nowhere")
    expect(app.page).to_have_title("No such page · Rangecast")
    app.shoot("not-found")
    assert app.faults == []

    spoil = """main => {
        main.insertAdjacentHTML("afterbegin", '<p style="color: #444">Dim</p><input>');
        console.error("logged");
        setTimeout(() => { throw new Error("thrown"); });
    }"""
    app.page.get_by_role("main").evaluate(spoil)
    app.check("spoilt")
    found = sorted(fault.partition(": <")[0] for fault in app.faults)
    app.faults.clear()
    assert found == ["logged", "spoilt: color-contrast (dark)", "spoilt: label (light)", "thrown"]


def test_the_theme_follows_the_system_until_it_is_switched(visit, site):
    app = visit(f"{site.url}/nowhere", color_scheme="dark")
    page = app.page
    app.sees("No such page")
    assert is_dark(page)
    app.press("Switch to the light theme")
    page.reload()
    app.sees("No such page")
    assert not is_dark(page)

    app.press("Switch to the dark theme")
    page.emulate_media(color_scheme="light")
    app.press("Switch to the dark theme")
    # Without the app's own script, what shows is what a slow connection sees first.
    page.route("**/assets/index-*.js", lambda route: route.fulfill(content_type="text/javascript"))
    page.reload()
    expect(page.locator("#root")).to_be_empty()
    assert is_dark(page)


@pytest.mark.slow
def test_an_opened_route_of_the_api_documentation_is_readable(visit, site):
    for scheme in ("light", "dark"):
        app = visit(f"{site.url}/docs", color_scheme=scheme)
        app.page.locator(".opblock-summary-control").first.click()
        app.sees("Try it out")
        assert is_dark(app.page) == (scheme == "dark")
        app.check(f"api-{scheme}")


def test_heavy_code_is_fetched_only_when_it_is_needed(visit, site, result):
    def fetched():
        addresses = page.evaluate("performance.getEntriesByType('resource').map(one => one.name)")
        return [address for address in addresses if re.search(r"/assets/.*\.(js|css)$", address)]

    def heavy():
        return set(re.findall(r"/(MapCanvas|Workspace|embed|docs|AdminPage)-", str(fetched())))

    page = visit(site.url).page
    expect(page).to_have_title("Sign in · Rangecast")
    assert heavy() == set()
    assert sum(len(gzip.compress(page.request.get(one).body())) for one in fetched()) < 300_000

    app = visit(site.sign_in_link)
    page = app.page
    expect(page.locator(".maplibregl-canvas")).to_be_visible()
    assert heavy() == {"MapCanvas"}
    page.goto(f"{result[0]}/predict")
    app.sees("km² is suitable")
    expect(page.locator(".maplibregl-canvas")).to_be_visible()
    assert heavy() == {"MapCanvas", "Workspace"}
    page.evaluate("performance.clearResourceTimings()")
    app.go("Assess")
    expect(page.locator(".vega-embed svg").first).to_be_visible()
    assert heavy() == {"embed"}


@pytest.mark.slow
def test_a_result_is_explored_by_keyboard_and_keeps_its_colours(visit, site, result):
    app = open_result(visit, site, result, viewport=LAPTOP)
    page, keys = app.page, app.page.keyboard
    canvas = page.locator(".maplibregl-canvas")
    light = picture_of(canvas)
    page.emulate_media(color_scheme="dark")
    app.settle()
    dark = picture_of(canvas)
    inland = [(light.width // 2 - 30 + step, light.height // 2 + 60) for step in range(20)]
    assert sum(light.getpixel(at) == dark.getpixel(at) for at in inland) >= 10
    assert light.getpixel((5, 200)) != dark.getpixel((5, 200))

    tab_to(page, page.get_by_role("button", name="Skip to the map"))
    keys.press("Enter")
    expect(page.get_by_text("Enter asks about this place")).to_be_visible()
    keys.press("Enter")
    card = page.get_by_label("Value at the marker")
    expect(card).to_contain_text("mainly because")
    app.shoot("laptop")
    keys.press("Escape")
    expect(card).to_have_count(0)

    scale = page.locator(".maplibregl-ctrl-scale")
    whole = scale.inner_text()
    keys.press("Shift+Equal")
    expect(scale).not_to_have_text(whole)
    tab_to(page, page.get_by_role("button", name="Zoom to the data"))
    keys.press("Enter")
    expect(scale).to_have_text(whole)

    tab_to(page, page.get_by_role("link", name="Data", exact=True))
    keys.press("Enter")
    # Listening takes a moment to start, and a key press does not wait for it.
    page.on("filechooser", lambda _: None)
    upload = page.locator(".upload").first
    tab_to(page, upload)
    expect(upload).to_have_css("outline-style", "solid")
    with page.expect_file_chooser():
        keys.press("Enter")


@pytest.mark.slow
def test_a_double_click_zooms_even_on_the_pin_and_asks_nothing(visit, site, result):
    page = open_result(visit, site, result, viewport=LAPTOP).page
    canvas, card = page.locator(".maplibregl-canvas"), page.locator(".place-card")
    scale = page.locator(".maplibregl-ctrl-scale")
    whole = scale.inner_text()
    # In one task, so that a slow machine cannot come between the clicks.
    canvas.evaluate(
        """canvas => ["click", "click", "dblclick"].forEach((name) => canvas.dispatchEvent(
            new MouseEvent(name, { bubbles: true, clientX: 900, clientY: 400 })))"""
    )
    expect(scale).not_to_have_text(whole)
    page.evaluate("new Promise((done) => setTimeout(done, 500))")
    expect(card).to_have_count(0)

    page.get_by_role("button", name="Zoom to the data").click()
    expect(scale).to_have_text(whole)
    page.mouse.click(900, 400)
    expect(page.locator(".maplibregl-marker")).to_be_visible()
    page.mouse.dblclick(900, 400)
    expect(scale).not_to_have_text(whole)


@pytest.mark.slow
@pytest.mark.parametrize("held", TABLETS)
def test_on_a_tablet_the_reasons_leave_the_map_in_view(visit, site, result, held):
    tablet = {"viewport": TABLETS[held], "has_touch": True}
    app = open_result(visit, site, result, **tablet)
    canvas, card = app.page.locator(".maplibregl-canvas"), app.page.locator(".place-card")
    app.shoot(f"tablet-{held}")
    canvas.tap()
    expect(card).to_contain_text("mainly because")
    app.shoot(f"tablet-{held}-why")
    whole, part = canvas.bounding_box(), card.bounding_box()
    assert min(whole["width"], whole["height"]) > 400
    beside = part["x"] + part["width"] <= whole["x"] + 1
    assert beside or part["y"] >= whole["y"] + whole["height"] - 1

    outsider = visit(result[1], **tablet)
    outsider.sees("km² is suitable")
    outsider.shoot(f"tablet-{held}-shared")
    for page in (app.page, outsider.page):
        assert page.evaluate("document.documentElement.scrollWidth") == TABLETS[held]["width"]

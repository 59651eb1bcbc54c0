"""A manager's first ten minutes: from a name or a file to km² per zone and a report."""

import re

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from playwright.sync_api import expect
from pyproj import Geod

from tests.support.zones import write_zones

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]

MOST_CLICKS = 8
PATIENT = {"timeout": 400_000}
# Their edges cut through cells.
UNITS = {"North": (-124, 33.06, -115, 40), "South": (-118, 28, -112, 33.06)}
CALIFORNIA = (-125, 32.6, -114, 42)


@pytest.fixture
def stand_ins(services, shared):
    """So small an area gets finer cells than the recorded ones, which then stand in for them."""
    climate = "/worldclim/climate/worldclim/2_1/base/wc2.1_{}_bio.zip"
    services.files[climate.format("2.5m")] = services.answer(climate.format("10m"), {}, None)
    province = {
        "type": "Feature",
        "properties": {"name": "California", "admin": "United States of America"},
        "geometry": shapely.box(*CALIFORNIA).__geo_interface__,
    }
    services.files["/natural_earth/ne_10m_admin_1_states_provinces.geojson"] = {
        "type": "FeatureCollection",
        "features": [province],
    }
    yield services
    services.reset()


class Clicks:
    """Counts what the page itself receives, through reloads."""

    def __init__(self, page):
        self.count = 0
        page.set_viewport_size({"width": 1280, "height": 800})
        page.expose_function("clicked", self._add)
        page.add_init_script("addEventListener('pointerdown', () => clicked(), true)")
        expect(page.get_by_label("Name a species")).to_be_visible()
        page.reload()

    def _add(self):
        self.count += 1


def suitable_km2(range_file, box):
    """The geodesic area of each suitable cell's part within the box."""
    earth, total = Geod(ellps="WGS84"), 0
    with rasterio.open(range_file) as file:
        for row, column in np.argwhere(file.read(1) == 1):
            cell = shapely.box(
                *file.xy(row, column, offset="ll"), *file.xy(row, column, offset="ur")
            )
            if (part := cell & shapely.box(*box)).area:
                total += abs(earth.geometry_area_perimeter(part)[0]) / 1e6
    return total


def read_the_answer(app, clicks, zones):
    """The verdicts, the km² and the report, which must agree with the map that is downloaded."""
    page = app.page
    report = page.get_by_role("link", name="Open the report")
    failure = page.get_by_role("button", name=re.compile("^(Try|Run it) again"))
    expect(report.or_(failure)).to_be_visible(**PATIENT)
    expect(page.get_by_role("region", name="Fit for use")).to_contain_text("Forecasting")
    app.sees("km² is suitable")
    with page.context.expect_page() as opened:
        report.click()
    for name in zones:
        expect(opened.value.locator("body")).to_contain_text(name)
    opened.value.close()
    assert 0 < clicks.count <= MOST_CLICKS

    table = page.get_by_role("region", name="km² per zone").last
    mapped = app.download("range.tif")
    for name, box in zones.items():
        shown = table.get_by_role("row", name=name).locator("> *").nth(1).inner_text()
        expected = suitable_km2(mapped, box)
        assert expected > 0
        assert float(shown.replace(",", "")) == pytest.approx(expected, rel=0.01)


def scrolls_sideways(page):
    return page.evaluate(
        """[...document.querySelectorAll('.panel table')].some((table) =>
            table.getBoundingClientRect().right >
            table.closest('.panel').getBoundingClientRect().right)"""
    )


def test_from_a_name_to_a_report_whatever_is_reloaded(owner, stand_ins):
    app, page = owner, owner.page
    clicks = Clicks(page)
    app.shoot("first-home")
    page.get_by_label("Name a species").click()
    page.keyboard.type("Encelia californica")
    app.press("Find")
    app.sees(re.compile(r"has \d+ records"))
    page.get_by_role("combobox", name="Area to map").click()
    page.keyboard.type("California")
    page.get_by_role("option", name="California").click()
    page.reload()
    expect(page.get_by_role("combobox", name="Area to map")).to_have_value("California")
    app.sees("You get a verdict")
    app.shoot("first-question")
    app.press("Make the map")
    app.sees("You can close this page")
    question = page.url
    page.goto("about:blank")
    page.goto(question.removesuffix("/question"))
    expect(page.get_by_label("Which run").or_(page.get_by_role("alert")).first).to_be_visible(
        **PATIENT
    )
    expect(page).to_have_url(re.compile("/predict"))
    page.reload()
    read_the_answer(app, clicks, {"California": CALIFORNIA})
    page.reload()
    app.sees("Open the report")
    app.shoot("first-answer")

    term = page.get_by_role("button", name="AUC", exact=True).first
    term.press("Enter")
    app.sees("no better than tossing a coin")
    page.keyboard.press("Escape")
    expect(term).to_be_focused()

    app.press("See all zones on the map")
    app.sees("Suitable area in each zone")
    expect(page.get_by_role("tab", name="Zones")).to_be_in_viewport()
    app.shoot("first-zones")
    assert not scrolls_sideways(page)
    page.go_back()
    app.sees("Open the report")
    page.go_forward()
    app.sees("Suitable area in each zone")


def test_a_file_that_is_unclear_asks_in_plain_words(owner, shared):
    owner.page.get_by_label("Or drop your own files").set_input_files(
        shared / "data/irish_sea_rays/samples.csv"
    )
    owner.sees("Answer the question about your records first")
    expect(owner.page.locator(".panel")).not_to_contain_text(re.compile("--|`"))
    owner.shoot("first-unclear")
    owner.choose("What was found", "Thornback", exact=True)
    owner.sees("You get a verdict")
    owner.shoot("first-clear")


def test_zones_outside_the_chosen_area_are_set_aside(owner, tmp_path):
    park = write_zones(tmp_path / "park.geojson", {"Park": shapely.box(-76, -12, -74, -10)})
    owner.page.get_by_label("Or drop your own files").set_input_files(park)
    zones = owner.page.get_by_role("combobox", name="Zones to count the km² in")
    for country, chosen in (("Albania", "Countries or provinces"), ("Peru", "park.geojson")):
        owner.page.get_by_role("combobox", name="Area to map").click()
        owner.page.keyboard.type(country)
        owner.page.get_by_role("option", name=country).click()
        expect(zones).to_have_value(re.compile(chosen))
        owner.shoot(f"first-zones-{country}")


def test_from_records_and_units_to_a_report(owner, stand_ins, tmp_path):
    app, page = owner, owner.page
    columns = ["decimalLongitude", "decimalLatitude"]
    pd.DataFrame(stand_ins.encelia)[columns].to_csv(records := tmp_path / "sage.csv", index=False)
    shapes = {name: shapely.box(*box) for name, box in UNITS.items()}
    clicks = Clicks(page)
    with page.expect_file_chooser() as chooser:
        page.locator(".upload", has_text="Or drop your own files").click()
    chooser.value.set_files([write_zones(tmp_path / "units.geojson", shapes), records])
    app.sees("You get a verdict")
    expect(page).to_have_title(re.compile(r"\bsage ·"))
    app.choose("Area to map", "Within units.geojson")
    app.sees("Non-commercial")
    app.shoot("first-files")
    app.press("Make the map")
    read_the_answer(app, clicks, UNITS)
    page.go_back()
    expect(page.get_by_role("button", name="Make the map")).to_be_visible()


def test_each_loss_of_contact_says_what_to_do(owner, services, shared):
    app, page = owner, owner.page
    services.faults = [503] * 50
    try:
        app.fill("Name a species", "Encelia californica")
        app.press("Find")
        expect(page.get_by_role("alert")).to_contain_text(re.compile("GBIF.*[Tt]ry"))
        app.shoot("first-no-gbif")
        services.faults = []
        app.press("Find")
        app.sees("You get a verdict")
        services.faults = [503] * 50
        app.press("Make the map")
        app.sees("GBIF is busy")
        page.reload()
        expect(page.locator(".panel-footer")).to_contain_text("Try again later")
        expect(page.get_by_role("button", name="Try again")).to_be_enabled()
        expect(page.get_by_text("Asking GBIF")).to_have_count(0)
        expect(page.get_by_text("GBIF is busy")).to_have_count(1)
        app.shoot("first-failed")
    finally:
        services.faults = []

    page.route("**/api/v1/**", lambda route: route.abort())
    app.go("Projects")
    app.sees("No connection to the server")
    app.shoot("first-no-server")
    page.unroute("**/api/v1/**")
    expect(page.get_by_text("No connection to the server")).to_have_count(0)
    app.faults[:] = [one for one in app.faults if not re.search("ERR_FAILED|status of 50", one)]

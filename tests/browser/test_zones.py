import pandas as pd
import pytest
import shapely
from playwright.sync_api import expect

from tests.support.zones import write_zones

pytestmark = [pytest.mark.xdist_group("decisions"), pytest.mark.slow]


def test_zones_are_uploaded_sorted_found_on_the_map_and_drawn(owner, example, tmp_path):
    app, page = owner, owner.page
    app.start_project("Reserves", [example[0], *example[1]])
    app.sees("presences and 5 predictors")
    app.choose_quick_model()
    app.press("Run")
    app.sees("km² is suitable")
    app.open_tab("Zones")
    app.shoot("zones-form")
    parks = {
        "<b>x</b>": shapely.box(42, -21, 50, -16),
        "Northern forest": shapely.Point(49, -14.4).buffer(0.7),
        "Dry south": shapely.box(44.3, -24.5, 45.6, -23),
        "Abroad": shapely.box(30, -5, 31, -4),
    }
    page.get_by_label("Upload zones").set_input_files(write_zones(tmp_path / "parks.json", parks))
    app.sees("lies in 3 zones")
    table = page.get_by_role("region", name="Suitable area in each zone")
    table.get_by_role("button", name="Zone", exact=True).click()
    expect(table.locator("tbody tr > :first-child")).to_have_text(sorted(parks))

    app.settle()
    page.locator(".maplibregl-canvas").press("Enter")
    expect(table.locator("tr[data-chosen]")).to_contain_text("<b>x</b>")
    table.get_by_role("button", name="Northern forest").click()
    app.spot_of((232, 89, 12))
    app.shoot("zones-table")
    assert list(pd.read_csv(app.download("zones.csv")).zone) == list(parks)
    app.shoot("zones-end")

    app.press("Other zones or settings")
    app.press("Draw a zone")
    app.sees("Click the map at each corner")
    for x, y in ((380, 300), (560, 300), (520, 560), (360, 520)):
        page.locator(".maplibregl-canvas").click(position={"x": x, "y": y})
    app.press("Finish")
    app.fill("Name of drawn zone 1", "My reserve")
    app.shoot("zones-drawn")
    app.press("Count in these zones")
    expect(table).to_contain_text("My reserve")
    app.press("Add 95% intervals")
    expect(table).to_contain_text("95% from", timeout=120_000)
    app.shoot("zones-intervals")

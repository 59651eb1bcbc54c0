import zipfile
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.xdist_group("decisions"), pytest.mark.slow]


def test_a_manager_takes_away_a_figure_polygons_and_a_bundle(owner, example):
    app, page = owner, owner.page
    app.start_project("Exported", [example[0], *example[1]])
    app.sees("presences and 5 predictors")
    app.choose_quick_model()
    app.press("Run")
    app.sees("km² is suitable")
    app.go("Report")

    app.choose("Maps", "Range", exact=True)
    page.keyboard.press("Escape")
    page.get_by_label("Title", exact=True).fill("<b>x</b> & $x^$")
    page.get_by_label("Show the records").check()
    expect(page.get_by_role("img", name="The print map")).to_be_visible()
    texts = set(ElementTree.parse(app.download("SVG")).getroot().itertext())
    assert {"<b>x</b> & $x^$", "(b) Range", "Presences"} <= texts
    app.shoot("print-map")

    assert "range.qml" in zipfile.ZipFile(app.download("maps.zip")).namelist()
    app.fill("Threshold of the range", "0.6")
    app.press("Make polygons")
    app.sees("At a threshold of 0.6")
    assert app.download("range.gpkg").read_bytes().startswith(b"SQLite")
    app.press("Make a bundle")
    app.sees("keep their own terms")
    assert "bundle.json" in zipfile.ZipFile(app.download("bundle.zip")).namelist()
    page.get_by_text("rangecast reproduce").last.scroll_into_view_if_needed()
    app.shoot("bundle")

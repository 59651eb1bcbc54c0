import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from devtools.small_files import write_csv

pytestmark = pytest.mark.xdist_group("browser")


def test_from_a_name_to_a_prepared_study(owner, shared):
    app, page = owner, owner.page
    app.start_project("Brittlebush", [])
    app.fill("Scientific name", "Encelia californicum")
    app.press("Find")
    app.sees("despite the spelling")
    app.shoot("search")
    page.get_by_role("button", name=re.compile(r"^Get \d+ records")).click()
    app.sees("Non-commercial use only")
    app.shoot("offer")
    app.press("Published layers…")
    app.choose("Cell size", "19 km")
    for name in ("(bio1)", "(bio5)", "(bio12)"):
        page.get_by_role("combobox", name="Variables").fill(name)
        page.get_by_role("option", name=name).click()
    page.keyboard.press("Tab")
    app.sees("3 layers of")
    app.shoot("published")
    app.press("Get these layers")
    app.sees("and 3 predictors")

    app.press("Make a layer…")
    app.fill("Formula", "bio5 - bio1")
    app.fill("Name of the new layer", "summer excess")
    app.shoot("derive")
    app.press("Make it")
    app.sees("and 4 predictors")

    page.get_by_role("tab", name="Area & sampling").click()
    app.sees(re.compile("Now the area within .* of a presence"))
    app.shoot("area")
    app.choose("Mapped area", "Country or province")
    app.fill("Mapped area: name", "Mexico")
    page.keyboard.press("Enter")
    app.sees("Now the part of Mexico that the layers cover.")
    page.get_by_role("tab", name="Explore").click()
    expect(page.locator(".vega-embed svg")).to_have_count(4)
    app.shoot("explore")
    page.get_by_text("Spearman", exact=True).click()
    expect(page.locator(".vega-embed svg").first).to_contain_text("summer excess")
    app.shoot("explore-matrix")
    app.go("Question")
    app.press("Name and purpose (optional)")
    page.get_by_role("radio", name="Forecast").check()
    app.press("Each predictor's role (optional)")
    app.shoot("question")


@pytest.mark.slow
def test_cleaning_by_check_by_click_and_by_polygon(owner, shared, tmp_path):
    app, page, data = owner, owner.page, shared / "data"
    app.start_project("Potato", [data / "acaule/acaule.csv", *(data / "files/grd").glob("bi*")])
    app.sees("and 2 predictors")
    page.get_by_role("tab", name="Cleaning").click()
    app.sees("A likely swap or sign error (9)")
    app.shoot("cleaning")
    page.get_by_label("far from the other records").get_by_text("Leave out").click()
    app.sees("Left out: far from the other records")

    app.press("Draw what to leave out")
    canvas = page.locator(".maplibregl-canvas")
    app.settle()
    for x, y in ((300, 250), (700, 250), (700, 420), (300, 420)):
        canvas.click(position={"x": x, "y": y})
    app.shoot("drawing")
    app.press("Finish")
    app.sees("Left out: inside a drawn polygon")
    app.press("Undo: Not within 1 polygon")
    expect(page.get_by_text("Left out: inside a drawn polygon")).to_have_count(0)

    canvas.click(position=app.spot_of((232, 89, 12)))
    row = int(re.sub(r"\D", "", page.get_by_text(re.compile(r"^Row \d")).inner_text()))
    app.shoot("picked")
    app.press("Leave it out")
    app.sees("Left out: excluded by hand")
    with page.expect_download() as started:
        app.press("The rows left out, with their reasons")
    assert pd.read_csv(started.value.path(), index_col="row").reason[row] == "excluded by hand"

    ring = [[-80, -30], [-60, -30], [-60, 0], [-80, 0], [-80, -30]]
    (andes := tmp_path / "andes.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": [ring]})
    )
    group = write_csv(tmp_path / "group.csv", lon=[-70.1, -69.2], lat=[-15.1, -16.2])
    page.get_by_role("tab", name="Files").click()
    page.get_by_label("Add records and layers").set_input_files([group, andes])
    app.press("Use as the area")
    expect(page.get_by_role("combobox", name="File of records")).to_have_value("acaule.csv")
    app.choose("File of records", "group.csv")
    app.choose("File of records", "acaule.csv")
    app.sees("and 2 predictors")
    app.press("Delete andes.geojson")
    app.press("Delete")
    page.get_by_role("tab", name="Area & sampling").click()
    app.sees(re.compile("Now the area within .* of a presence"))
    page.get_by_role("tab", name="Cleaning").click()
    app.sees("Left out: excluded by hand")

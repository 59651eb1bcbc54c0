import re

import pandas as pd
import pytest
import shapely
from playwright.sync_api import expect

from tests.support.fieldwork import write_shape

pytestmark = [pytest.mark.xdist_group("decisions"), pytest.mark.slow]


def test_from_proposed_sites_to_a_refitted_model(owner, example, tmp_path):
    app, page = owner, owner.page
    app.start_project("Field season", [example[0], *example[1]])
    app.sees("presences and 5 predictors")
    app.choose_quick_model()
    app.press("Run")
    app.sees("km² is suitable")
    app.open_tab("Surveys")
    app.shoot("surveys-start")
    road = write_shape(tmp_path / "road.geojson", shapely.LineString([(46.8, -24), (48.6, -17)]))
    app.press("Where a crew can go")
    page.get_by_label("Add land or roads").set_input_files(road)
    app.fill("Within (km)", "25")
    app.shoot("surveys-access")
    app.press("Propose sites")
    app.sees("within 25 km of “road.geojson”")
    app.press("S03")
    app.shoot("surveys-sites")

    sheet = pd.read_csv(app.download("Field sheet"))
    sheet["found"] = ["yes", "yes", "no"] * 6 + ["", ""]
    sheet.to_excel(tmp_path / "crew.xlsx", index=False)
    app.press("Add what the crew found")
    page.get_by_label("Add the filled-in field sheet").set_input_files(tmp_path / "crew.xlsx")
    app.sees("on 12 of 18 visits")
    expect(page.get_by_role("region", name="Before and after")).to_contain_text("Held-out AUC")
    app.shoot("surveys-results")
    page.get_by_role("region", name="The old model at these sites").scroll_into_view_if_needed()
    app.shoot("surveys-test")
    app.press("Open the refitted model")
    expect(page.get_by_role("combobox", name="Which run")).to_have_value(
        re.compile(r"\+ 18 visits")
    )
    app.sees("km² is suitable")

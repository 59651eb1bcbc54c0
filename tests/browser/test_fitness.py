import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.rasters import read_raster

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("decisions")]


def test_a_manager_reads_the_verdicts_reviews_them_and_grades_the_map(owner, visit, example):
    records, layers = example
    app, page = owner, owner.page
    app.start_project("Fit for use", [records, *layers])
    app.choose_quick_model()
    app.press("Run")
    verdicts = page.get_by_role("region", name="Fit for use")
    expect(verdicts).to_be_visible(timeout=180_000)
    expect(page.get_by_text(re.compile(r"^[\d,]+ km²$"))).to_be_in_viewport()
    app.shoot("fitness")

    forecasting = verdicts.get_by_role("button", name=re.compile("^Forecasting"))
    forecasting.click()
    app.sees("To improve: Validate forward in time")
    app.shoot("fitness-reasons")
    forecasting.click()

    app.press("Expert reviews")
    verdicts.get_by_role("combobox", name="Forecasting").select_option("unsuitable")
    app.fill("Comment", "Fire is missing, as at <b>Ankarafa</b>.")
    app.press("Record my review")
    expect(forecasting).to_contain_text(re.compile("Use with caution.*review: not suitable"))
    app.sees("<b>Ankarafa</b>")
    app.shoot("fitness-review")
    app.press("Expert reviews")

    page.get_by_text("High, medium, low").click()
    table = page.get_by_role("table", name="High / medium / low")
    expect(table).to_be_visible()
    page.get_by_label("High from").fill("0.9")
    page.get_by_label("Medium from").fill("0.25")
    expect(table).to_contain_text(re.compile(r"High0\.900.*Medium0\.250"))
    with page.expect_response(re.compile("grades-250-900/tiles")) as tile:
        page.reload()
    assert tile.value.ok
    expect(table).to_contain_text(re.compile(r"High0\.900.*Medium0\.250"))
    classes = read_raster(app.download("Download these classes"))
    app.shoot("fitness-grades")
    suitability = read_raster(app.download("suitability.tif"))
    np.testing.assert_array_equal(classes == 1, (suitability >= 0.25) & (suitability < 0.9))

    page.get_by_text("Protect or not").click()
    expect(page.get_by_role("table", name="Protect / don't protect")).to_be_visible()
    app.shoot("fitness-protect")

    app.fill("Whom it is for", "The park")
    app.press("Make link")
    outsider = visit(page.get_by_label("The link, shown only now").input_value())
    outsider.sees("Expert review: not suitable")
    with outsider.page.expect_response(re.compile("grades/tiles")) as tile:
        outsider.page.get_by_text("High, medium, low").click()
    assert tile.value.ok
    expect(outsider.page.get_by_text("Ankarafa")).to_have_count(0)
    outsider.shoot("fitness-shared")

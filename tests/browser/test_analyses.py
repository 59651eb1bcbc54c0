import re

import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.slow
def test_a_glm_from_its_formula_to_its_reasons_and_intervals(owner, example):
    app, page = owner, owner.page
    app.start_project("Taught", [example[0], *example[1]])
    app.sees("presences and 5 predictors")
    app.choose_quick_model()
    app.press("Settings of GLM")
    app.fill("Formula", "temperature + I(temperature^2) + rainfall")
    app.choose("Link", "Probit")
    app.shoot("glm-settings")
    app.press("Recipe")
    app.choose("Add a step", "Centre")
    app.press("Variable selection")
    app.choose("Method", "Variance inflation")
    app.shoot("glm-recipe")
    app.press("Run")
    app.sees("km² is suitable")

    app.go("Assess")
    app.open_tab("Model")
    expect(page.get_by_role("region", name="Coefficients")).to_contain_text("I(temperature^2)")
    app.shoot("glm-tables")
    app.open_tab("Explain")
    page.get_by_text("Shapley", exact=True).click()
    expect(page.locator(".vega-embed svg").first).to_contain_text("Shapley")
    app.shoot("explain")
    page.get_by_text("Local effects", exact=True).click()
    app.sees("Accumulated local effects")
    app.choose("Across", "rainfall")
    app.shoot("explain-surface")
    app.go("Clone")
    page.get_by_role("button", name="Settings of GLM From the run").click()
    expect(page.get_by_role("combobox", name="Link")).to_have_value("Probit")
    expect(page.get_by_role("button", name="Threshold", exact=True)).to_be_visible()
    expect(page.get_by_text("Changed", exact=True)).to_have_count(0)
    app.shoot("glm-adopted")

    app.go("Predict & decide")
    app.settle()
    page.locator(".maplibregl-canvas").press("Enter")
    card = page.get_by_label("Value at the marker")
    expect(card).to_contain_text("mainly because")
    expect(card).not_to_contain_text("interval")
    app.go("Measure it")
    app.shoot("how-sure")
    page.get_by_role("button", name="Settings").first.click()
    app.fill("Refits", "10")
    app.press("Measure the uncertainty")
    app.sees("Sure and unsure areas")
    app.shoot("uncertainty")
    app.open_tab("Result")
    expect(card).to_contain_text("95% interval")

    page.get_by_role("switch", name="Leave extrapolated cells out").check()
    with rasterio.open(app.download("suitability.tif, masked")) as file:
        assert np.isfinite(file.read(1)).any()


@pytest.mark.slow
def test_myrcia_under_eight_futures_and_as_an_imported_model(owner, shared, tmp_path):
    app, page, folder = owner, owner.page, shared / "data/myrcia"
    futures = sorted((folder / "future").iterdir())
    app.start_project("Myrcia", [folder / "occurrences.csv", folder / "current.tif"])
    app.sees(re.compile(r"presences and \d+ predictors"))
    app.choose_quick_model()
    app.press("Run")
    model = tmp_path / "model.zip"
    model.write_bytes(app.download("model.zip").read_bytes())

    app.open_tab("Futures")
    page.get_by_label("Add scenarios").set_input_files(futures)
    app.press("Project to 8 scenarios")
    app.sees("It has no layer for “SoilType”")
    app.shoot("futures-refused")
    app.press("Hold them constant, and project")
    app.sees("The range over time")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("Gained")
    app.shoot("futures")

    scenario = page.get_by_role("combobox", name="Group of maps")
    page.get_by_role("slider", name="Time").press("ArrowRight")
    expect(scenario).to_have_value("ACCESS-CM2, SSP1-2.6, 2081–2100")
    page.get_by_role("switch", name="Swipe against the present").click()
    page.reload()
    swipe = page.get_by_role("slider", name="Swipe between Present and ACCESS-CM2")
    swipe.press("ArrowRight")
    expect(swipe).to_have_attribute("aria-valuenow", "52")
    app.shoot("swipe")
    page.get_by_role("slider", name="Time").press("Home")
    expect(scenario).to_have_value("Present")

    app.go("Projects")
    app.start_project("Borrowed", [folder / "current.tif"])
    app.sees("SoilType")
    app.go("Predict & decide")
    page.get_by_label("Import a model").set_input_files(model)
    page.get_by_label("Add scenarios").set_input_files(futures[0])
    app.press("Project to 1 scenario")
    app.press("Hold them constant, and project")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("Gained")
    app.shoot("imported")

"""Counts, amounts and integrated sources, on real data."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("decisions")]
TWO_PARTS = {"holdout": "nested", "test_folds": 2, "folds": 2}


def begin(app, folder, first, others=(), spec=None):
    """A project with these files, whose next run has this spec."""
    app.start_project(folder.name, [folder / first])
    app.sees("rows read")
    # Quick settings go straight into the draft, since the Model step is not the subject.
    app.page.evaluate(
        """(spec) => {
            const key = `draft ${location.pathname.split("/")[2]}`;
            localStorage[key] = JSON.stringify({ ...JSON.parse(localStorage[key]), spec });
        }""",
        spec or {},
    )
    app.page.reload()
    if others:
        files = [folder / name for name in others]
        app.page.get_by_label("Add records and layers").set_input_files(files)


def combine(app, *names):
    app.page.get_by_role("combobox", name="Use together with").click()
    for name in names:
        app.page.get_by_role("option", name=name).click()
    app.page.keyboard.press("Escape")


def table(app, name):
    return app.page.get_by_role("region", name=f"Table: {name}")


def test_tinamou_is_integrated_and_mapped_three_times_side_by_side(owner, shared):
    app, page = owner, owner.page
    # An integrated model refuses a learner, so one that was chosen earlier must not be sent.
    spec = {"learner": {"name": "glm"}, "validation": TWO_PARTS}
    spec["integration"] = {"resolution_km": 200}
    others = ["gbif.csv", "parks.csv", "covariates.tif"]
    begin(app, shared / "data/tinamou", "ebird.csv", others, spec)
    app.sees("Altitude")
    combine(app, "gbif.csv", "parks.csv")
    app.sees("These 3 files are of different kinds, so they will be integrated, not pooled")
    page.get_by_role("button", name="parks Presence/absence").click()
    expect(page.get_by_role("combobox", name="Area or effort column")).to_have_value("area")
    label = page.get_by_role("textbox", name="Label")
    label.fill("<b>Parks</b>")
    label.press("Enter")
    app.sees("<b>Parks</b>")
    app.shoot("sources")
    app.go("Model")
    app.sees("Rows in part")
    expect(page.get_by_role("button", name=re.compile("^(Recipe|Spatial term)"))).to_have_count(0)
    app.shoot("integrated-model")
    app.press("Run")

    page.get_by_role("switch", name="side by side").click()
    maps = page.locator(".maplibregl-canvas")
    expect(maps).to_have_count(3)
    expect(page.get_by_role("group", name="Legend")).to_have_count(1)
    app.settle()
    maps.last.click()
    expect(page.get_by_label("Value at the marker")).to_contain_text("High (97.5%)")
    scale = page.locator(".maplibregl-ctrl-scale")
    before = scale.inner_text()
    maps.nth(1).dblclick()
    expect(scale).not_to_have_text(before)
    app.shoot("side-by-side")

    app.go("Assess")
    expect(table(app, "Scores by source")).to_contain_text("<b>Parks</b>")
    expect(page.locator(".vega-embed svg").first).to_contain_text("Pooled")


def test_setophaga_is_mapped_by_the_field_alone(owner, shared):
    spec = {"validation": TWO_PARTS, "integration": {"resolution_km": 30}}
    begin(owner, shared / "data/setophaga", "bba.csv", ["bbs.csv"], spec)
    combine(owner, "bbs.csv")
    owner.sees("no layers: the spatial field alone")
    owner.shoot("field-alone")
    owner.press("Run")
    owner.choose("What the map shows", "Expected count, mean")
    expect(owner.page.get_by_role("group", name="Legend")).to_contain_text("Expected count")
    owner.shoot("field-alone-counts")


def quick_table_spec(*predictors):
    validation = {"holdout": "blocks", "folds": 2}
    return {"learner": {"name": "glm"}, "validation": validation, "predictors": {"use": predictors}}


def test_rays_are_modelled_as_amounts_with_many_zeros(owner, shared):
    spec = quick_table_spec("Depth", "Temperature", "Salinity")
    begin(owner, shared / "data/irish_sea_rays", "samples.csv", spec=spec)
    owner.choose("What was found", "Thornback")
    owner.sees("“Thornback” was recognised as amounts")
    owner.choose("Model it as", "Amounts with many zeros")
    owner.sees("Presence, times the amount where present")
    owner.shoot("response-type")
    owner.press("Run")
    owner.sees("average error at a site")
    owner.shoot("amounts")
    owner.go("Assess")
    expect(table(owner, "Scores of the expected amount")).to_contain_text("Rank correlation")
    owner.shoot("amount-scores")


def test_bird_counts_are_run_again_with_a_spatial_term(owner, shared):
    spec = quick_table_spec("temp", "precip")
    begin(owner, shared / "data/french_birds", "counts.csv", spec=spec)
    owner.choose("Species", "Alauda.arvensis")
    owner.sees("was recognised as counts")
    owner.shoot("counts-data")
    owner.press("Run")
    owner.sees("average error at a site")
    owner.go("Assess")
    owner.open_tab("Checks")
    owner.page.get_by_role("note").scroll_into_view_if_needed()
    owner.shoot("spatial-offer")
    owner.press("Run again with a residual autocovariate")
    owner.sees("With and without the residual autocovariate")
    owner.shoot("with-and-without")

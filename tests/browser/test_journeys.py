import io
import re

import numpy as np
import pandas as pd
import pytest
import rasterio
from playwright.sync_api import expect

from devtools.small_files import write_csv
from tests.support.people import PASSWORD

pytestmark = pytest.mark.xdist_group("browser")


def wait_for_colour(app, rgb, least):
    """Until the map itself, and not just its legend, has this many pixels near a colour."""
    for _ in range(30):
        app.settle()
        with rasterio.open(
            io.BytesIO(app.page.locator(".maplibregl-canvas").screenshot())
        ) as image:
            pixels = image.read()[:3].reshape(3, -1).T.astype(int)
        if (np.abs(pixels - rgb).max(axis=1) < 28).sum() >= least:
            return
    pytest.fail(f"The map never showed {rgb}.")


@pytest.mark.slow
def test_bradypus_from_files_to_a_map(visit, site, shared):
    folder = shared / "data/bradypus"
    app = visit(site.sign_in_link)
    page = app.page
    app.sees("Where can a species live?")
    app.shoot("home")
    app.start_project(
        "Sloths", [folder / "occurrences.csv", *sorted((folder / "layers").iterdir())]
    )
    app.sees("94 presences and 9 predictors")
    expect(page.get_by_label("Kind of biome")).to_have_value("categorical")
    wait_for_colour(app, (232, 89, 12), 500)
    app.shoot("data")
    app.press("Show biome")
    wait_for_colour(app, (40, 131, 70), 5000)
    app.shoot("data-classes")

    app.press("Run")
    page.wait_for_url("**/predict?*")
    page.reload()
    app.sees(re.compile(r"km² is suitable for Bradypus variegatus"))
    wait_for_colour(app, (92, 200, 104), 400)
    with page.expect_response(re.compile("/why")) as reply:
        page.locator(".maplibregl-canvas").click(position={"x": 560, "y": 420})
    lon, lat = map(float, re.findall(r"=(-?[\d.]+)", reply.value.url))
    with rasterio.open(app.download("suitability.tif")) as file:
        ((value,),) = file.sample([(lon, lat)])
    expect(page.get_by_label("Value at the marker")).to_contain_text(f"{value:.3f}")
    app.sees("mainly because")
    app.shoot("result")
    page.get_by_text("Range", exact=True).click()
    wait_for_colour(app, (35, 124, 95), 5000)
    app.shoot("range")
    with page.expect_response(re.compile(r"png.*threshold=1$")):
        page.get_by_role("slider", name="Threshold").press("End")
    expect(page.get_by_label("At this threshold")).to_contain_text("0 km² from 1.000")
    app.choose("Go to a rule's threshold", "10th-percentile presence")
    wait_for_colour(app, (35, 124, 95), 5000)
    app.shoot("threshold")
    with rasterio.open(app.download("Download this range map")) as file:
        assert (file.read(1) == 1).any()

    app.go("Assess")
    app.sees("Scores on held-out records")
    expect(page.locator(".vega-embed svg").first).to_contain_text("False positive rate")
    wait_for_colour(app, (189, 182, 209), 2000)
    app.shoot("assess")
    page.get_by_text("Beside chance").click()
    app.press("Show all 23 scores")
    app.sees("Block log-likelihood")
    app.shoot("assess-chance")
    page.get_by_text("Boyce curve").evaluate("node => node.scrollIntoView({block: 'center'})")
    app.shoot("assess-curves")
    app.open_tab("Checks")
    page.get_by_text("Residuals", exact=True).click()
    app.sees("Would random folds flatter?")
    wait_for_colour(app, (195, 74, 88), 50)
    app.shoot("assess-checks")
    app.open_tab("Model")
    app.shoot("assess-model")
    app.open_tab("Explain")
    expect(page.locator(".vega-embed svg").first).to_contain_text("bio12")
    app.shoot("assess-explain")
    page.go_back()
    expect(page.get_by_role("tab", name="Model", exact=True)).to_have_attribute(
        "aria-selected", "true"
    )
    app.go("Predict & decide")
    app.sees("Downloads")
    page.set_viewport_size({"width": 420, "height": 850})
    app.shoot("narrow")
    app.go("Assess")
    app.go("Clone")
    page.get_by_role("button", name="Validation").click()
    expect(page.get_by_role("combobox", name="Held-out data")).to_have_value("Nested folds")


@pytest.mark.slow
def test_a_simulated_species_from_its_folds_to_a_comparison(owner, example):
    app, page = owner, owner.page
    app.start_project("Rehearsal", [example[0], *example[1]])
    app.sees("presences and 5 predictors")
    app.press("Simulate a species…")
    app.choose("It responds to", "temperature")
    page.get_by_text("Make up a species").click()
    app.fill("Centre", "21")
    app.shoot("simulate")
    app.press("Simulate")
    app.sees("Truth of Simulated species")
    app.choose_quick_model()
    app.press("Validation Changed")
    app.choose("Tiles", "Hexagons, point up", exact=True)
    app.fill("Tuning folds", "3")
    page.get_by_role("switch", name="Balance").check()
    page.get_by_role("radiogroup").get_by_text("Tuning folds").click()
    wait_for_colour(app, (189, 182, 209), 2000)
    app.shoot("folds-settings")
    page.get_by_text("Does the test resemble").evaluate("node => node.scrollIntoView()")
    app.shoot("folds-preview")
    app.press("Run")
    app.sees("km² is suitable for Simulated species")
    app.go("Model")
    app.press("Threshold")
    app.choose("Rule", "Minimum presence")
    app.press("Run")
    app.sees("km² is suitable for Simulated species")
    app.go("Assess")
    app.sees("Against the truth")
    app.shoot("recovery")
    app.open_tab("Compare")
    app.sees("0.000 to 0.000")
    expect(page.get_by_role("cell", name="1.000", exact=True)).to_have_count(2)
    app.choose("Records to test on", example[0].name)
    app.press("Score the model")
    app.sees(re.compile(r"On \d+ presences"))
    app.shoot("compare")


def test_the_example_is_one_click_away_and_can_be_shared(visit, site):
    app = visit(site.sign_in_link)
    app.press("Run the example")
    app.sees("km² is suitable for Simulated forest frog")
    app.shoot("example")
    app.fill("Whom it is for", "Park service")
    app.press("Make link")
    link = app.page.get_by_label("The link, shown only now").input_value()
    app.page.get_by_role("button", name="Revoke").scroll_into_view_if_needed()
    app.shoot("sharing")

    outsider = visit(link)
    outsider.sees("km² is suitable")
    wait_for_colour(outsider, (86, 26, 100), 5000)
    expect(outsider.page.get_by_label("Hatch extrapolation")).to_be_checked()
    outsider.shoot("shared")
    app.press("Revoke")
    expect(app.page.get_by_role("button", name="Revoke")).to_have_count(0)
    outsider.page.reload()
    outsider.sees("expired or been revoked")


@pytest.mark.slow
def test_bad_input_is_explained_and_a_run_can_be_cancelled(visit, site, example, tmp_path):
    records = pd.read_csv(example[0])
    swapped = write_csv(
        tmp_path / "<b>frogs.csv", lon=records["latitude"], lat=records["longitude"]
    )
    (tmp_path / "notes.tif").write_text("no raster")
    app = visit(site.sign_in_link)
    app.start_project("Trouble", [swapped, tmp_path / "notes.tif", *example[1][:2]])
    for text in ("“notes.tif” is not a raster", "seem to be swapped", "<b>frogs.csv"):
        app.sees(text)
    expect(app.page.get_by_role("button", name="Run", exact=True)).to_be_disabled()
    app.press("Columns and CRS")
    app.shoot("trouble")
    app.choose("Longitude or x", "lat")
    app.sees("presences and 2 predictors")

    app.go("Question")
    app.shoot("question")
    app.go("Model")
    app.choose("Model", re.compile("^Boosted trees$"), exact=True)
    app.press("Tuning")
    app.choose("Search", "Full grid")
    app.press("Settings of Boosted trees")
    app.sees(re.compile(r"About \d+ min"))
    app.shoot("model")
    app.press("Run")
    app.page.wait_for_url("**/predict?*")
    # Only a run this long is sure to be seen at work, before and after a reload.
    app.sees(re.compile("Tuning|Testing"))
    app.shoot("progress")
    app.page.reload()
    app.sees(re.compile("Tuning|Testing"))
    app.press("Cancel")
    app.sees("This run was cancelled")


@pytest.mark.slow
def test_a_survey_table_asks_what_its_zeros_mean(visit, site, tmp_path):
    random = np.random.default_rng(0)
    depth, dam = random.normal(size=200), random.integers(0, 2, 200)
    eel = (depth + random.normal(size=200) > 0).astype(int)
    table = write_csv(tmp_path / "rivers.csv", eel=eel, depth=depth, dam=dam)
    app = visit(site.sign_in_link)
    app.start_project("Eels", [table])
    app.choose("What was found", "eel")
    app.page.get_by_role("radio", name="Surveyed absences").click()
    expect(app.page.get_by_role("radio", name="Surveyed absences")).to_be_checked()
    app.shoot("table")
    app.press("Run")
    app.sees("folds are random")
    app.sees("This run had no layers")
    with app.page.expect_download() as started:
        app.page.get_by_label("Predict for a table").set_input_files(table)
    predicted = pd.read_csv(started.value.path())
    assert predicted["prediction"].mean() == pytest.approx(eel.mean(), abs=0.05)
    app.shoot("table-result")


@pytest.mark.slow
def test_an_invited_viewer_of_a_sensitive_project(visit, site, example):
    admin = visit(site.sign_in_link)
    admin.go("Library")
    admin.page.get_by_label("Add layers to the library").set_input_files(example[1][:2])
    admin.sees("temperature")
    admin.shoot("library")
    admin.go("Administration")
    admin.fill("Whom it is for", "A ranger")
    admin.press("Make invitation")
    ranger = visit(admin.page.get_by_label("The invitation, shown only now").input_value())
    ranger.fill("User name", "ranger")
    ranger.fill("New password", PASSWORD)
    ranger.shoot("join")
    ranger.press("Make account")
    ranger.press("ranger")
    ranger.page.get_by_role("menuitem", name="Account and tokens").click()
    ranger.fill("What it is for", "QGIS")
    ranger.press("Make token")
    expect(ranger.page.get_by_label("Your new token")).to_have_value(re.compile("^rc_"))
    ranger.shoot("account")

    admin.go("Projects")
    admin.press("Run the example")
    admin.sees("km² is suitable")
    admin.go("People")
    admin.page.get_by_role("switch", name="Sensitive locations").click()
    admin.choose("Add someone", "ranger")
    admin.press("Add")
    admin.sees("ranger: viewer")
    admin.shoot("people")

    ranger.press("ranger")
    ranger.page.get_by_role("menuitem", name="Sign out").click()
    ranger.fill("User name", "ranger")
    ranger.fill("Password", "not my password")
    ranger.press("Sign in")
    ranger.sees("The name or the password is wrong")
    ranger.shoot("sign-in")
    ranger.fill("Password", PASSWORD)
    ranger.press("Sign in")
    ranger.page.get_by_role("link", name="Example").click()
    ranger.sees("stay with the editors")
    ranger.sees("This map is withheld")
    # The example's model uses coordinates, so even its coarse maps are withheld.
    expect(
        ranger.page.get_by_role("link", name=re.compile(r"\.(tif|zip|csv|json|geojson)"))
    ).to_have_count(2)
    expect(ranger.page.get_by_text("Show records")).to_have_count(0)
    ranger.shoot("viewer")
    ranger.go("Data")
    ranger.sees("hidden from viewers")

    admin.press("Delete this project")
    admin.press("Delete")
    admin.sees("Deleted projects")
    admin.shoot("projects")
    admin.press("Restore")
    admin.go("Administration")
    admin.press("Manage ranger")
    admin.shoot("admin-users")
    admin.page.get_by_role("menuitem", name="Disable").click()
    admin.press("Disable")
    admin.sees("Disabled")
    ranger.page.reload()
    ranger.sees("Sign in to Rangecast")
    for tab, text in (("Queue and disk", "free of"), ("Audit log", "disabled = True")):
        admin.page.get_by_role("tab", name=tab).click()
        admin.sees(text)
        admin.shoot(tab.split()[0].lower())


def test_the_api_documentation_needs_no_other_host(visit, site):
    app = visit(f"{site.url}/docs")
    app.sees("List Projects")
    app.shoot("api")
    # So long a list is drawn only as it comes into view.
    last = app.page.get_by_text("Get Status")
    for _ in range(400):
        if last.count():
            break
        app.page.mouse.wheel(0, 400)
        app.page.wait_for_timeout(50)
    app.sees("Get Status")

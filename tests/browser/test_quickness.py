"""What the app leaves undone: it refits nothing, and fetches old runs only when they are wanted."""

import re

import pytest
import shapely
from playwright.sync_api import expect

from devtools.client import Client
from devtools.crowding import crowd
from devtools.deployment import Deployment
from devtools.services import wait_until
from tests.support.commands import token_of
from tests.support.fits import count_fits
from tests.support.specs import QUICK
from tests.support.zones import write_zones

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]


@pytest.fixture
def fits(tmp_path, monkeypatch):
    return count_fits(tmp_path, monkeypatch)


@pytest.fixture
def site(browser, fits, tmp_path):
    running = Deployment(tmp_path / "site")
    try:
        yield running.start()
    finally:
        running.stop()


def test_the_oldest_of_many_runs_is_found_and_used_without_a_refit(
    owner, site, fits, example, tmp_path
):
    app, page, limits = owner, owner.page, []
    with Client(site.url, token_of(site)) as client:
        project = client.project(*example)
        client.wait(run := client.submit(project, QUICK, name="The oldest"))
    assert fits()
    crowd(site, run, 1005, only_runs=True)
    page.on("request", lambda sent: limits.extend(re.findall(r"/runs\?limit=(\d+)", sent.url)))
    page.goto(f"{site.url}{project}/assess")
    runs = page.get_by_role("combobox", name="Which run")
    expect(runs).to_have_value(re.compile("AUC"))
    assert set(limits) == {"10"}
    runs.click()
    runs.fill("oldest")
    expect(page.get_by_role("option")).to_have_count(1)
    app.shoot("oldest-run")
    page.get_by_role("option", name="The oldest").click()
    expect(page).to_have_url(re.compile(run.removeprefix("/runs/")))

    app.go("Predict & decide")
    page.get_by_text("Range", exact=True).click()
    with page.expect_response(re.compile(r"png.*threshold=1$")):
        page.get_by_role("slider", name="Threshold").press("End")
    app.open_tab("Zones")
    park = write_zones(tmp_path / "park.json", {"Park": shapely.Point(47, -18.8).buffer(1)})
    page.get_by_label("Upload zones").set_input_files(park)
    expect(page.get_by_role("region", name="Suitable area in each zone")).to_contain_text("Park")
    app.open_tab("Futures")
    page.get_by_label("Add scenarios").set_input_files(example[1])
    app.fill("Name of the scenario", "The same")
    app.press("Add the scenario")
    with Client(site.url, token_of(site)) as client:
        both = 2 * len(example[1])
        wait_until(lambda: client.ok("GET", f"{project}/layers")["total"] == both, "the uploads")
    app.press("Project to 1 scenario")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("Gained")
    assert not fits()

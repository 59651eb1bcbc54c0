import pytest
from playwright.sync_api import expect

from devtools.client import Client
from tests.support.large_map import LINGERING, write_large_map

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]


def test_a_large_map_is_previewed_until_its_run_ends(owner, site, tmp_path):
    app, page = owner, owner.page
    with Client(site.url, site.token()) as client:
        project = client.project(*write_large_map(tmp_path))
        run = client.submit(project, LINGERING)
        try:
            with page.expect_response(lambda got: "/preview-" in got.url and got.ok, timeout=3e5):
                page.goto(f"{site.url}{project}/predict")
            app.sees("Rough preview")
            app.sees("Preview, not the finished map")
            app.shoot("map-preview")
        finally:
            client.post(f"{run}/cancel")
    app.sees("This run was cancelled")
    expect(page.get_by_text("Rough preview")).to_be_hidden()

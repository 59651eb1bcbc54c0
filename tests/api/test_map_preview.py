"""The rough picture of a large map, while its run is going."""

import pytest

from devtools.services import wait_until
from tests.support.large_map import LINGERING, write_large_map
from tests.support.people import add_member, invite


@pytest.mark.slow
def test_a_preview_shows_the_range_but_is_no_result_and_respects_sensitivity(admin, user, tmp_path):
    project = user.project(*write_large_map(tmp_path))
    viewer = add_member(user, project, invite(admin), "viewer")
    run = user.submit(project, LINGERING)
    try:
        preview = wait_until(lambda: viewer.ok("GET", run)["map_preview"], "a preview", 300)
        url = preview["url"].removeprefix("/api/v1")
        assert "not the finished map" in preview["title"]
        assert preview["legend"]["threshold"] is None
        west, east = (viewer.ok("GET", f"{url}/value?lon={x}&lat=40")["value"] for x in (15, 29))
        assert west < 0.1 < 0.5 < east
        parts = [
            url + part for part in ("/tiles/3/4/3.png", "/tilejson.json", "/value?lon=29&lat=40")
        ]
        assert [viewer.get(part).status_code for part in parts] == [200] * 3
        state = user.ok("GET", run)
        assert (state["maps"], state["files"], state["range_km2"]) == ([], [], None)
        assert user.get(f"{run}/maps/preview-99/tilejson.json").status_code == 404

        user.ok("PATCH", project, json={"sensitive": True})
        assert viewer.ok("GET", run)["map_preview"] is None
        assert [viewer.get(part).status_code for part in parts] == [403] * 3
        assert [user.get(part).status_code for part in parts] == [200] * 3
    finally:
        user.ok("POST", f"{run}/cancel")
    assert user.wait(run)["map_preview"] is None
    assert [user.get(part).status_code for part in parts] == [404] * 3

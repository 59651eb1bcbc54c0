import io

import numpy as np
import pytest
import rasterio

from tests.support.people import add_member, invite
from tests.support.species import place_of
from tests.support.specs import QUICK

OPINION = {"verdicts": {"sites": "unsuitable"}, "comment": "It nests only at <b>Loch Ard</b>."}


def raster(reply):
    with rasterio.open(io.BytesIO(reply.content)) as file:
        return file.read(1)


def test_a_views_table_file_and_map_agree(surveyed):
    owner, _, run = surveyed
    suitability = raster(owner.get(f"{run}/files/suitability.tif"))
    expected = 0 + (suitability >= 0.2) + (suitability >= 0.7)
    file = raster(owner.get(f"{run}/views/grades/classes.tif?cuts=0.2,0.7"))
    np.testing.assert_array_equal(file, expected)
    view = owner.ok("GET", f"{run}/views/grades?cuts=0.2,0.7")
    url = view["map"]["url"].removeprefix("/api/v1")
    for code, one in enumerate(view["classes"]):
        assert one["share"] == pytest.approx((expected == code).mean(), abs=0.01)
        lon, lat = place_of(np.flatnonzero(expected == code)[0])
        assert owner.ok("GET", f"{url}/value?lon={lon}&lat={lat}")["value"] == code
    assert owner.get(f"{url}--hatching/tiles/5/17/11.png").status_code == 200
    for bad in ("views/grades?cuts=0.7,0.2", "views/protect?cuts=x", "maps/grades-9/tilejson.json"):
        assert owner.get(f"{run}/{bad}").status_code == 422


def test_reviews_are_signed_and_leave_the_verdict_alone(admin, surveyed):
    owner, project, run = surveyed
    expert, other = (add_member(owner, project, invite(admin), "editor") for _ in range(2))
    before = owner.ok("GET", run)["summary"]["fitness"]
    review = expert.ok("POST", f"{run}/reviews", json=OPINION)
    assert (review["reviewer"], review["comment"]) == (expert.name, OPINION["comment"])
    assert owner.ok("GET", run)["summary"]["fitness"] == before
    assert other.ok("GET", f"{run}/reviews")["items"][-1] == review | {"can_delete": False}
    assert other.delete(f"{run}/reviews/{review['id']}").status_code == 403
    assert expert.delete(f"{run}/reviews/{review['id']}").status_code == 204
    for verdicts in ({}, {"sites": "fine"}, {"mining": "suitable"}):
        assert expert.post(f"{run}/reviews", json={"verdicts": verdicts}).status_code == 422


def test_a_sensitive_project_shows_verdicts_but_no_comment_or_finer_map(admin, user, example):
    project = user.project(*example)
    user.wait(run := user.submit(project, QUICK))
    viewer = add_member(user, project, invite(admin), "viewer")
    user.ok("POST", f"{run}/reviews", json=OPINION)
    address = user.ok("POST", f"{run}/shares", json={"name": "Park"})["url"]
    link = address[address.index("/shared/") :]
    user.ok("PATCH", project, json={"sensitive": True})

    assert viewer.post(f"{run}/reviews", json=OPINION).status_code == 403
    shared = viewer.ok("GET", link)
    assert shared["fitness"]["uses"] == viewer.ok("GET", run)["summary"]["fitness"]["uses"]
    for (review,) in (viewer.ok("GET", f"{run}/reviews")["items"], shared["reviews"]):
        assert (review["verdicts"], review["comment"]) == (OPINION["verdicts"], None)
    assert user.name not in str(shared)

    coarse = raster(viewer.get(f"{run}/files/coarse_suitability.tif"))
    for path in (f"{run}/views/protect/classes.tif?cuts=0.5", f"{link}/maps/protect-500/file"):
        np.testing.assert_array_equal(raster(viewer.get(path)) == 1, coarse >= 0.5)
    assert viewer.ok("GET", f"{run}/views/grades")["map"]["file"] == "coarse_suitability.tif"
    assert viewer.get(f"{run}/views/grades/classes.tif?masked=true").status_code == 403
    assert user.delete(run).status_code == 204

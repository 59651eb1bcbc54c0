import io

import shapely

from tests.support.fieldwork import cells_of, filled_in, write_shape
from tests.support.people import add_member, invite
from tests.support.rasters import fetch_raster
from tests.support.species import LAYERS, SURVEYED, write_survey
from tests.support.specs import QUICK


def test_the_field_loop_in_a_sensitive_project(admin, user, tmp_path):
    project = user.project(*write_survey(tmp_path, 150))
    user.ok("PATCH", project, json={"sensitive": True})
    before = user.wait(run := user.submit(project, QUICK | SURVEYED))
    road = write_shape(tmp_path / "road.geojson", shapely.LineString([(10, 45), (20, 45)]))
    asked = {
        "goal": "improve",
        "access": user.upload(f"{project}/datasets", road).json()["id"],
        "count": 12,
    }
    assert "Say how far" in user.post(f"{run}/survey-sites", json=asked).json()["detail"]
    assert user.post(f"{run}/survey-sites", json={"access_rule": "roads"}).status_code == 422

    asked |= {"access_km": 50, "access_rule": "slope < 0"}
    sites = f"/analyses/{user.ok('POST', f'{run}/survey-sites', json=asked)['id']}"
    assert user.wait(sites)["error"] is None
    blank = user.get(f"{sites}/file", params={"name": "survey_sites.csv"}).content
    (sheet := tmp_path / "sheet.csv").write_bytes(blank)
    assert "is empty" in user.upload(f"{run}/survey-results", sheet).json()["detail"]
    rows = filled_in(io.BytesIO(blank), sheet, blank=2)
    assert rows["latitude"].between(44.55, 45.45).all()
    assert (LAYERS["slope"].ravel()[cells_of(rows)] < 0).all()

    results = f"/analyses/{user.upload(f'{run}/survey-results', sheet).json()['id']}"
    done = user.wait(results)
    assert done["error"] is None
    refit = f"/runs/{done['request']['refit_id']}"
    after = user.ok("GET", refit)
    assert (after["status"], after["summary"]["records"]["used"]) == ("succeeded", 160)
    assert after["name"].endswith(" + 10 visits")
    assert user.ok("GET", run)["summary"] == before["summary"]
    assert set(fetch_raster(user, f"{results}/file?name=change.tif").ravel()) >= {0, 2}
    scored = user.upload(f"{run}/survey-results", sheet, refit="false").json()
    assert [one["id"] for one in user.wait(f"/analyses/{scored['id']}")["result"]["tables"]] == [
        "test",
        "visits",
    ]
    assert len(user.ok("GET", f"{project}/runs")["items"]) == 2

    viewer = add_member(user, project, invite(admin), "viewer")
    for path in (
        sites,
        f"{sites}/file?name=survey_sites.gpx",
        results,
        f"{results}/file?name=visits.csv",
    ):
        assert viewer.get(path).status_code == 403
    assert viewer.post(f"{run}/survey-sites", json={}).status_code == 403
    assert viewer.upload(f"{run}/survey-results", sheet).status_code == 403
    # A time's seconds can look like a longitude.
    told = {k: v for k, v in viewer.ok("GET", refit).items() if not k.endswith("_at")}
    assert str(rows["longitude"][0]) not in str(told)

    user.ok("DELETE", run)
    assert (
        user.wait(f"/analyses/{user.ok('POST', f'{refit}/survey-sites', json={})['id']}")["error"]
        is None
    )

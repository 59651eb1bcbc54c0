"""Zones over REST."""

import io

import pandas as pd
import pytest
import shapely

from devtools.small_files import write_raster
from tests.support.people import add_member, invite
from tests.support.rasters import fetch_raster
from tests.support.species import LAYERS, SURVEYED, km2_of, write_survey
from tests.support.specs import QUICK
from tests.support.zones import HALVES, write_zones


def test_zones_are_counted_under_the_latest_projection_and_kept_from_viewers(admin, user, tmp_path):
    project = user.project(*write_survey(tmp_path, 300))
    run = user.submit(project, QUICK | SURVEYED)
    cold = write_raster(tmp_path / "cold/bio6.tif", LAYERS["bio6"] - 0.5)
    user.upload(f"{project}/layers", cold, scenario="cold").raise_for_status()
    state = user.wait(run)
    projection = user.wait(user.analyse(run, kind="projection", hold_missing=True))["result"]
    change = projection["scenarios"][0]["change"]

    def upload(shapes):
        file = write_zones(tmp_path / "zones.geojson", shapes)
        return {"dataset_id": user.upload(f"{project}/datasets", file).json()["id"]}

    halves, road = upload(HALVES), upload({"Road": shapely.LineString([(10, 40), (20, 50)])})
    for body in (road, halves | {"column": "unit"}, halves | {"cuts": [0.6, 0.2]}):
        assert user.post(f"{run}/zones", json=body).status_code == 422
    assert user.ok("GET", f"{project}/analyses")["total"] == 1

    analysis = f"/analyses/{user.ok('POST', f'{run}/zones', json=halves | {'refits': 10})['id']}"
    found = user.wait(analysis)["result"]
    assert all(user.get(user.server + one["url"]).is_success for one in found["files"])
    rows = pd.read_csv(io.BytesIO(user.get(f"{analysis}/file?name=zones.csv").content))
    assert rows.suitable_km2.sum() == pytest.approx(state["range_km2"])
    assert (rows.suitable_km2_lower < rows.suitable_km2_upper).all()
    assert rows.lost_km2_cold.sum() == pytest.approx(change["loss"]["km2"])
    refugia = fetch_raster(user, f"{analysis}/file?name=refugia/refugia.tif") == 2
    assert km2_of(refugia) == pytest.approx(change["stable"]["km2"], rel=1e-4)
    for shown in found["maps"]:
        for url in (shown["url"], shown["hatching_url"]):
            assert user.get(f"{user.server}{url}/tiles/3/4/2.png").status_code == 200

    viewer = add_member(user, project, invite(admin), "viewer")
    assert viewer.get(analysis).is_success
    assert viewer.post(f"{run}/zones", json=halves).status_code == 403
    user.ok("PATCH", project, json={"sensitive": True})
    for path in (analysis, f"{analysis}/file?name=zones.csv"):
        assert viewer.get(path).status_code == 403

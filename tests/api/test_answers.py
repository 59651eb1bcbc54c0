"""One request from records to zones and a report."""

import io
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray

from devtools.small_files import write_csv
from rangecast.intake.places import NOWHERE, countries
from rangecast.intake.services.catalogue import COLLECTIONS, OCEAN
from tests.support.species import SURVEYED, write_survey
from tests.support.specs import QUICK
from tests.support.zones import HALVES, write_zones


def test_an_answer_runs_counts_and_reports_and_refuses_what_it_cannot_do(user, tmp_path):
    empty = user.ok("POST", "/projects", json={"name": "Empty"})
    assert user.post(f"/projects/{empty['id']}/answers", json={}).status_code == 422
    project = user.project(*write_survey(tmp_path, 300))
    halves = user.upload(f"{project}/datasets", write_zones(tmp_path / "z.geojson", HALVES)).json()
    both = {"species": {"name": "Mola mola"}, "dataset_id": halves["id"]}
    for body in (both, {"zones_id": str(uuid4())}):
        assert user.post(f"{project}/answers", json=body).status_code in (404, 422)

    body = {"spec": QUICK | SURVEYED, "zones_id": halves["id"]}
    prepared = user.wait(f"/imports/{user.ok('POST', f'{project}/answers', json=body)['id']}")
    run = user.wait(f"/runs/{prepared['run_id']}")

    def analyses():
        listed = user.ok("GET", f"{project}/analyses")["items"]
        return {one["kind"]: f"/analyses/{one['id']}" for one in listed}

    user.wait(zones := analyses()["zones"])
    rows = pd.read_csv(io.BytesIO(user.get(f"{zones}/file?name=zones.csv").content))
    assert rows.suitable_km2.sum() == pytest.approx(run["range_km2"])
    user.wait(report := analyses()["report"])
    assert "West" in user.get(f"{report}/report").text


def answer(user, project, **body):
    """The finished run, and its count of the zones."""
    prepared = user.wait(f"/imports/{user.ok('POST', f'{project}/answers', json=body)['id']}")
    assert prepared["error"] is None
    run = user.wait(f"/runs/{prepared['run_id']}")
    assert run["error"] is None
    listed = user.ok("GET", f"{project}/analyses")["items"]
    zones = next(one for one in listed if one["kind"] == "zones")
    return run, user.wait(f"/analyses/{zones['id']}")


def km2_in(user, zones):
    table = user.get(f"/analyses/{zones['id']}/file?name=zones.csv").content
    return pd.read_csv(io.BytesIO(table), index_col=0).suitable_km2


def scattered(path, west, south, east, north):
    random = np.random.default_rng(0)
    lon, lat = random.uniform((west, south), (east, north), (80, 2)).round(4).T
    return write_csv(path, longitude=lon, latitude=lat)


@pytest.fixture
def stand_ins(services):
    yield services
    services.reset()


def test_an_area_is_outlined_before_there_are_records_or_layers(user, tmp_path):
    project = f"/projects/{user.ok('POST', '/projects', json={'name': 'Empty'})['id']}"
    halves = user.upload(f"{project}/datasets", write_zones(tmp_path / "z.geojson", HALVES)).json()
    body = {"area": {"map": {"kind": "file", "source": halves["id"]}}}
    found = user.ok("POST", f"{project}/area-outlines", json=body)
    assert shapely.geometry.shape(found["outline"]).bounds == pytest.approx((10, 40, 20, 50))
    assert user.ok("POST", f"{project}/area-outlines", json={"area": {}})["outline"] is None
    listed = user.ok("GET", "/countries")
    assert "Peru" in listed
    assert [name for name in listed if countries().named(name) == NOWHERE] == []


def test_zones_that_miss_the_area_are_named_whatever_their_crs(user, tmp_path):
    project = f"/projects/{user.ok('POST', '/projects', json={'name': 'Zones'})['id']}"
    files = {
        "Peru": (shapely.box(-76, -12, -74, -10), None),
        "United Kingdom": (shapely.box(4e5, 3e5, 4.5e5, 3.5e5), "EPSG:27700"),
        "Fiji": (shapely.box(177, -19, 181, -16), None),
    }
    ids = {}
    for place, (box, crs) in files.items():
        file = write_zones(tmp_path / f"{place}.geojson", {"Park": box}, crs)
        ids[place] = user.upload(f"{project}/datasets", file).json()["id"]
    for place, own in ids.items():
        body = {"area": {"map": {"kind": "place", "place": place}}}
        found = user.ok("POST", f"{project}/area-outlines", json=body)
        assert set(found["zones_elsewhere"]) == set(ids.values()) - {own}


@pytest.mark.slow
def test_a_country_is_counted_by_province_and_another_gets_layers_anew(
    user, stand_ins, shared, tmp_path
):
    boxes = {"Norte": (-82, -9, -68, 1), "Sur": (-82, -19, -68, -9), "Beni": (-68, -16, -62, -10)}
    features = [
        {
            "type": "Feature",
            "properties": {"name": name, "admin": "Bolivia" if name == "Beni" else "Peru"},
            "geometry": shapely.box(*box).__geo_interface__,
        }
        for name, box in boxes.items()
    ]
    provinces = "/natural_earth/ne_10m_admin_1_states_provinces.geojson"
    stand_ins.files[provinces] = {"type": "FeatureCollection", "features": features}
    project = user.project(scattered(tmp_path / "r.csv", -76, -12, -73, -6))
    peru, bolivia = ({"kind": "place", "place": name} for name in ("Peru", "Bolivia"))
    order = {"collection": "worldclim", "variables": ["bio1", "bio12"], "resolution": "10m"}
    asked = {"order": order, "spec": {"area": {"map": peru}}}
    fetch = user.ok("POST", f"{project}/layer-imports", json=asked)
    ids = user.wait(f"/imports/{fetch['id']}")["layer_ids"]

    first, zones = answer(user, project, spec=QUICK | {"area": {"map": peru}})
    km2 = km2_in(user, zones)
    assert set(first["layer_ids"]) == set(ids)
    assert set(km2.index) == {"Norte", "Sur"}
    assert km2.sum() == pytest.approx(first["range_km2"], rel=1e-3)

    for area, again in ((peru, False), (bolivia, True)):
        body = {"area": {"map": area}, "layer_ids": ids}
        assert user.ok("POST", f"{project}/area-outlines", json=body)["fetch_again"] is again
    second, _ = answer(user, project, spec=QUICK | {"area": {"map": bolivia}}, layer_ids=ids)
    # Bolivia reaches 57.5° W and 22.9° S.
    _, south, east, _ = second["summary"]["map"]["lonlat_bounds"]
    assert (south, east) == pytest.approx((-22.9, -57.5), abs=0.3)
    layers = user.ok("GET", f"{project}/layers")["items"]
    assert {one["id"] for one in layers if one["scenario"] == "Earlier area 1"} == set(ids)
    assert {one["name"] for one in layers if one["id"] in second["layer_ids"]} == {"bio1", "bio12"}
    assert set(user.ok("GET", f"/runs/{first['id']}")["layer_ids"]) == set(ids)


@pytest.mark.slow
def test_a_species_of_the_sea_gets_its_layers_and_no_countries(user, stand_ins, tmp_path):
    latitude, longitude = 30.025 + 0.05 * np.arange(400), -49.975 + 0.05 * np.arange(400)
    axes = {"time": [1.262304e9], "latitude": latitude, "longitude": longitude}
    names = COLLECTIONS["bio-oracle"].default_variables
    for at, name in enumerate(names):
        values = np.sin(latitude / (at + 2))[:, None] + np.cos(longitude / (7 - at))
        reply = xarray.Dataset({name: (tuple(axes), values[None])}, axes).to_netcdf(engine="scipy")
        variable = name.partition("_")[0]
        file = f"{variable}_baseline_{OCEAN[variable][1]}_depthsurf.nc"
        stand_ins.files[f"/bio_oracle/griddap/{file}"] = bytes(reply)
    project = user.project(scattered(tmp_path / "r.csv", -41, 39, -39, 41))
    run, zones = answer(user, project, spec=QUICK)
    layers = user.ok("GET", f"{project}/layers")["items"]
    assert sorted(one["name"] for one in layers) == sorted(names)
    assert all(one["origin"].startswith("Bio-ORACLE") for one in layers)
    assert run["range_km2"] > 0
    assert "own zones" in zones["error"]
    listed = user.ok("GET", f"{project}/analyses")["items"]
    (report,) = (one for one in listed if one["kind"] == "report")
    assert user.wait(f"/analyses/{report['id']}")["status"] == "succeeded"

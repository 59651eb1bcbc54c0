"""Files of every kind, previews, fetching and deriving, over REST."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import rasterio

from devtools.small_files import write_csv, write_raster
from tests.intake.test_formats import FROGS, workbook
from tests.support.people import add_member, invite
from tests.support.specs import QUICK

SQUARE = {
    "type": "Polygon",
    "coordinates": [[[46, -22], [49, -22], [49, -16], [46, -16], [46, -22]]],
}


def new_project(user):
    return f"/projects/{user.ok('POST', '/projects', json={'name': 'Intake'})['id']}"


def done(user, path, body):
    reply = user.post(path, json=body)
    assert reply.status_code == 202, reply.text
    return user.wait(reply.headers["Location"].removeprefix("/api/v1"))


def test_a_file_is_taken_as_whatever_it_holds(user, tmp_path):
    project = new_project(user)
    workbook(book := tmp_path / "frogs.xlsx", Spring=FROGS, Autumn=FROGS.head(1))
    assert user.upload(f"{project}/files", book).json()["choices"] == ["About", "Spring", "Autumn"]
    dataset = user.upload(f"{project}/files", book, sheet="Spring").json()["dataset"]
    assert (dataset["info"]["presences"], dataset["info"]["date_column"]) == (2, "date")
    assert user.get(f"/datasets/{dataset['id']}/file").content == book.read_bytes()
    assert user.ok("GET", f"/datasets/{dataset['id']}/values?column=presence") == {"1": 2, "0": 1}
    assert user.get(f"/datasets/{dataset['id']}/tiles/0/0/0.mvt").content.count(b"presences") == 1

    raster = write_raster(tmp_path / "bio1.tif", np.random.default_rng(0).random((9, 9)))
    for scenario in ({}, {"scenario": "2070"}):
        (layer,) = user.upload(f"{project}/files", raster, **scenario).json()["layers"]
        assert (layer["name"], layer["scenario"]) == ("bio1", scenario.get("scenario"))


def test_a_preview_is_what_the_run_then_uses(admin, user, example, tmp_path):
    project = user.project(example[0], example[1][:3])
    (area := tmp_path / "park.geojson").write_text(json.dumps(SQUARE))
    park = user.upload(f"{project}/files", area).json()["dataset"]["id"]
    spec = QUICK | {
        "area": {"training": {"kind": "file", "source": park}, "map": {"kind": "training"}},
        "cleaning": {"exclude_rows": [2, 3]},
        "layers": {"mask": "elevation < 1400"},
        "sampling": {"background": 500, "thin": "distance", "thin_km": 5},
    }
    ids = [
        one["id"]
        for one in user.ok("GET", f"{project}/layers")["items"]
        if one["name"] != "elevation"
    ]
    body = {"spec": spec, "layer_ids": ids}
    preview = user.ok("POST", f"{project}/previews", json=body)
    statuses = [one["properties"]["status"] for one in preview["points"]["features"]]
    assert (statuses.count(3), len(statuses)) == (500, 1000)
    excluded = pd.read_csv(io.StringIO(user.post(f"{project}/excluded-rows", json=body).text))
    assert excluded.reason.value_counts().to_dict() == preview["left_out"]
    assert {"excluded by hand", "masked out", "outside the training area", "thinned"} <= set(
        excluded.reason
    )
    explored = user.ok("POST", f"{project}/explorations", json=body)
    assert explored["vif"][0] == pytest.approx(1 / (1 - explored["pearson"][0][1] ** 2))

    run = user.submit(project, spec, layer_ids=ids)
    summary = user.wait(run)["summary"]
    assert summary["records"]["left_out"] == preview["left_out"]
    assert summary["map"]["mapped_km2"] == pytest.approx(preview["training_km2"])
    assert [one["name"] for one in summary["predictors"]] in (
        ["rainfall", "temperature"],
        ["temperature", "rainfall"],
    )
    assert user.delete(f"/datasets/{park}").status_code == 409

    viewer = add_member(user, project, invite(admin), "viewer")
    user.ok("PATCH", project, json={"sensitive": True})
    assert viewer.ok("GET", run)["spec"] is None


def test_a_map_that_outlines_sensitive_records_is_withheld(admin, user, example):
    project = user.project(example[0], example[1][:2])
    spec = QUICK | {"area": {"map": {"kind": "buffer", "km": 15}}, "sampling": {"background": 300}}
    user.wait(run := user.submit(project, spec))
    link = "/shared/" + user.ok("POST", f"{run}/shares", json={"name": "all"})["url"].split("/")[-1]
    viewer = add_member(user, project, invite(admin), "viewer")
    assert len(viewer.ok("GET", run)["maps"]) == len(viewer.ok("GET", link)["maps"]) == 4

    user.ok("PATCH", project, json={"sensitive": True})
    seen = viewer.ok("GET", run)
    assert (seen["maps"], [one for one in seen["files"] if ".tif" in one["name"]]) == ([], [])
    assert "The maps are withheld" in seen["summary"]["warnings"][0]
    assert viewer.get(link).json()["detail"] == seen["summary"]["warnings"][0]
    for path in (f"{run}/files/coarse_range.tif", f"{link}/maps/range/tiles/0/0/0.png"):
        assert viewer.get(path).status_code == 404
    assert len(user.ok("GET", run)["maps"]) == 4


def test_a_spec_cannot_name_a_path_or_another_projects_file(admin, user, example):
    theirs = admin.ok("GET", f"{admin.project(example[0])}/datasets")["items"][0]["id"]
    project = user.project(example[0], example[1][:1])
    for source in (theirs, str(example[0])):
        for spec in (
            {"records": {"also": [source]}},
            {"sampling": {"method": "own", "source": source}},
        ):
            assert (
                "has no data set"
                in user.post(f"{project}/runs", json={"spec": spec}).json()["detail"]
            )


def test_merged_files_are_one_data_set(user, example, tmp_path):
    project = user.project(example[0])
    (first,) = user.ok("GET", f"{project}/datasets")["items"]
    more = user.upload(
        f"{project}/datasets", write_csv(tmp_path / "more.csv", x=[47.1], y=[-19.1])
    ).json()["id"]
    assert user.ok("PATCH", f"/datasets/{first['id']}", json={"also": [more]})["rows"] == 501
    assert user.ok("POST", f"{project}/previews", json={})["read"] == 501
    assert "Undo that first" in user.delete(f"/datasets/{more}").json()["detail"]


def test_a_derived_layer_joins_the_project(user, example):
    project = user.project(example[0], example[1][:2])
    how = {
        "operation": "formula",
        "formula": "temperature + elevation / 190",
        "name": "at sea level",
    }
    (made,) = done(user, f"{project}/derived-layers", how)["layer_ids"]
    with rasterio.open(example[1][0]) as height, rasterio.open(example[1][1]) as warmth:
        expected = warmth.read(1) + height.read(1) / 190
    with rasterio.open(io.BytesIO(user.get(f"/layers/{made}/file").content)) as file:
        np.testing.assert_array_equal(file.read(1), expected)
    assert user.post(f"{project}/derived-layers", json=how).status_code == 409
    failed = done(user, f"{project}/derived-layers", how | {"name": "x", "mask": "elevation < 0"})
    assert "would have no data" in failed["error"]


def test_from_a_name_to_records_and_layers(user, services, shared):
    project = new_project(user)
    asked = {"name": "Encelia californica"}
    assert user.ok("POST", f"{project}/species-matches", json=asked)["records"] == len(
        services.encelia
    )
    dataset = user.ok(
        "GET", f"/datasets/{done(user, f'{project}/record-imports', asked)['dataset_id']}"
    )
    assert (dataset["rows"], dataset["info"]["citations"][0][:8]) == (
        len(services.encelia),
        "GBIF.org",
    )

    offer = user.ok("POST", f"{project}/layer-offers", json={})
    assert (offer["label"], len(offer["order"]["variables"])) == ("WorldClim 2.1", 19)
    assert "Non-commercial" in offer["licence"]
    order = {"collection": "worldclim", "resolution": "10m", "variables": ["bio1", "bio12"]}
    assert len(done(user, f"{project}/layer-imports", {"order": order})["layer_ids"]) == 2
    assert user.ok("POST", f"{project}/run-checks", json={})["predictors"] == ["bio1", "bio12"]
    missing = done(user, f"{project}/layer-imports", {"order": {"collection": "earthenv"}})
    assert "does not offer" in missing["error"]

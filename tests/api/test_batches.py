import io
import json

import numpy as np
import pandas as pd
import pytest
import shapely

from devtools.services import wait_until
from devtools.small_files import write_csv, write_raster
from tests.support.atlas import MODELLED, RARE, SPEC, write_atlas
from tests.support.people import add_member, invite
from tests.support.rasters import fetch_raster


def submit(owner, project, **body):
    return f"/batches/{owner.ok('POST', f'{project}/batches', json={'spec': SPEC} | body)['id']}"


def analysed(owner, path, **body):
    done = owner.wait(f"/analyses/{owner.ok('POST', path, json=body)['id']}")
    assert done["error"] is None
    return f"/analyses/{done['id']}", done["result"]


@pytest.fixture(scope="module")
def batch(admin, tmp_path_factory):
    """Its data set has one species chosen, as after a single run."""
    owner = invite(admin, "atlas")
    project = owner.project(*write_atlas(tmp_path_factory.mktemp("atlas")))
    dataset = owner.ok("GET", f"{project}/datasets")["items"][0]["id"]
    owner.ok("PATCH", f"/datasets/{dataset}", json={"species": RARE})
    path = submit(owner, project)
    return owner, project, path, owner.wait(path)


def test_each_species_is_a_run_and_one_failure_stops_no_other(batch):
    owner, project, path, state = batch
    assert (state["status"], state["counts"]) == ("succeeded", {"succeeded": 3, "failed": 1})
    *modelled, rare = state["species"]
    assert [one["species"] for one in modelled] == MODELLED
    assert "2 usable presences" in rare["reason"]
    summary = owner.ok("GET", f"/runs/{modelled[1]['run_id']}")["summary"]
    assert (summary["species"], summary["range_km2"]) == (
        "=1+1",
        modelled[1]["figures"]["range_km2"],
    )
    verdicts = {one["use"]: one["verdict"] for one in summary["fitness"]["uses"]}
    assert modelled[1]["figures"]["verdicts"] == verdicts
    assert owner.ok("GET", f"{project}/runs")["total"] == 0
    assert owner.ok("GET", f"{project}/runs", params={"batch": state["id"]})["total"] == 4
    table = pd.read_csv(io.BytesIO(owner.get(f"{path}/status.csv").content))
    assert table.species.tolist() == ["<b>x</b>", "'=1+1", "Parus major", RARE]


def test_richness_watch_lists_and_priorities(batch, tmp_path):
    owner, project, path, state = batch
    park = {"type": "Feature", "properties": {"name": "Park"}}
    park["geometry"] = shapely.box(10, 48, 12, 50).__geo_interface__
    (file := tmp_path / "parks.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [park]})
    )
    parks = owner.upload(f"{project}/datasets", file).json()["id"]
    runs = [f"/runs/{one['run_id']}" for one in state["species"][:3]]
    ranges = [fetch_raster(owner, f"{run}/files/range.tif") for run in runs]
    analysis, found = analysed(owner, f"{path}/richness", zones_id=parks)
    assert (fetch_raster(owner, f"{analysis}/file?name=richness.tif") == sum(ranges)).all()
    assert {row["Species"] for row in found["tables"][1]["rows"]} == set(MODELLED)

    def layer(name, values):
        owner.upload(f"{project}/layers", write_raster(tmp_path / f"{name}.tif", values, cell=5))
        listed = owner.ok("GET", f"{project}/layers")["items"]
        return next(one["id"] for one in listed if one["name"] == name)

    dear_east = np.array([[1, 1000.5], [1, 1000.5]], "float32")
    asked = {"target": 0.15, "most_units": 100, "locked_in_id": parks}
    refused = owner.post(f"{path}/priorities", json={"cost_layer_id": layer("debt", -dear_east)})
    assert "negative" in refused.json()["detail"]
    analysis, _ = analysed(
        owner, f"{path}/priorities", cost_layer_id=layer("price", dear_east), **asked
    )
    classes = fetch_raster(owner, f"{analysis}/file?name=priorities.tif")
    assert (classes[:20, :20] == 2).all()
    assert (classes == 1).any()
    assert not classes[:, 50:].any()


def test_deleting_a_batch_removes_its_runs_analyses_and_files(batch, deployment):
    owner, project, *_ = batch
    ids = owner.ok("GET", f"/runs/{batch[3]['species'][0]['run_id']}")["layer_ids"]
    store = deployment.data_dir / "store"
    before = set(store.iterdir())
    path = submit(owner, project, species=MODELLED[:1], layer_ids=ids)
    run = f"/runs/{owner.wait(path)['species'][0]['run_id']}"
    owner.ok("POST", f"{run}/shares", json={"name": "A link"})
    analysis, _ = analysed(owner, f"{path}/richness")
    added = set(store.iterdir()) - before
    assert len(added) == 2
    owner.ok("DELETE", path)
    assert [owner.get(gone).status_code for gone in (path, run, analysis)] == [404] * 3
    wait_until(lambda: not added & set(store.iterdir()), "the files to go", 30)


def test_a_sensitive_projects_viewer_sees_the_status_but_no_reason_or_map(batch, admin):
    owner, project, path, _ = batch
    analysis, _ = analysed(owner, f"{path}/richness")
    owner.ok("PATCH", project, json={"sensitive": True})
    viewer = add_member(owner, project, invite(admin), "viewer")
    for seen in (path, f"{path}/status.csv"):
        assert RARE in viewer.get(seen).text
        assert "usable presences" not in viewer.get(seen).text
    for hidden in (analysis, f"{analysis}/file?name=richness.tif"):
        assert viewer.get(hidden).status_code == 403
    for change in ("richness", "priorities", "cancel"):
        assert viewer.post(f"{path}/{change}", json={}).status_code == 403


@pytest.mark.slow
def test_hundreds_of_species_are_queued_at_once_and_can_be_cancelled(admin, user, tmp_path):
    records, layers = write_atlas(tmp_path)
    sites = pd.read_csv(records).head(200)
    names = [f"sp{number}" for number in range(300)]
    wide = write_csv(
        tmp_path / "wide.csv", **sites[["lon", "lat"]], **dict.fromkeys(names, sites.presence)
    )
    project = user.project(wide, layers)

    wrong = user.post(f"{project}/batches", json={"spec": {"predictors": {"use": ["snow"]}}})
    assert (wrong.status_code, "snow" in wrong.text) == (422, True)
    admin.ok("PATCH", f"/admin/users/{user.id}", json={"quota_gb": 0.1})
    assert user.post(f"{project}/batches", json={"spec": SPEC}).status_code == 413
    admin.ok("PATCH", f"/admin/users/{user.id}", json={"quota_gb": 50})

    path = submit(user, project)
    assert user.post(f"{path}/richness", json={}).status_code == 409
    assert user.ok("POST", f"{path}/cancel")["counts"]["cancelled"] > 280
    assert user.wait(path)["status"] == "cancelled"

    assert len(user.ok("GET", submit(user, project, species=names[:2]))["species"]) == 2
    user.ok("DELETE", project)
    user.ok("POST", f"{project}/erase")

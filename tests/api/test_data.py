"""Uploads, the library, tiles, quotas and deletion."""

import io
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio
from morecantile import tms
from PIL import Image
from rio_tiler.colormap import cmap

from devtools.services import wait_until
from devtools.small_files import write_csv, write_raster
from tests.support.people import add_member, invite
from tests.support.rasters import sample_raster
from tests.support.specs import QUICK

WEB = tms.get("WebMercatorQuad")


@pytest.fixture
def project(user):
    return f"/projects/{user.ok('POST', '/projects', json={'name': 'Empty'})['id']}"


def colour_at(client, shown, lon, lat, zoom):
    tile = WEB.tile(lon, lat, zoom)
    png = client.get(f"{shown['url'].removeprefix('/api/v1')}/tiles/{zoom}/{tile.x}/{tile.y}.png")
    left, bottom, right, top = WEB.xy_bounds(tile)
    x, y = WEB.xy(lon, lat)
    pixel = int((x - left) / (right - left) * 256), int((top - y) / (top - bottom) * 256)
    *rgb, alpha = (
        Image.open(io.BytesIO(png.raise_for_status().content)).convert("RGBA").getpixel(pixel)
    )
    return "#" + bytes(rgb).hex() if alpha else None


@pytest.mark.parametrize(
    ("grid", "west_place", "east_place", "zoom"),
    [
        ({"west": 10, "north": 50, "cell": 0.1}, (10.5, 49), (11.5, 49), 7),
        ({"west": 170, "north": 0, "cell": 1}, (175, -10), (-175, -10), 3),
        ({"west": 0, "north": 90, "cell": 18}, (90, 10), (-90, 10), 1),
        ({"west": 4e5, "north": 5.6e6, "cell": 1e4, "crs": "EPSG:32632"}, (8.5, 50), (9.5, 50), 6),
        ({"west": 3.2e6, "north": -18e5, "cell": 15e3, "crs": 3832}, (179, -17), (-179, -17), 6),
    ],
)
def test_tiles_and_values_show_each_class_where_it_lies(
    user, project, tmp_path, grid, west_place, east_place, zoom
):
    classes = np.tile(np.repeat([3, 7], 10), (10 if grid["cell"] == 18 else 20, 1)).astype("uint8")
    path = write_raster(tmp_path / "land cover.tif", classes, **grid)
    (layer,) = user.upload(f"{project}/layers", path).json()
    assert layer["kind"] == "categorical"
    legend = {entry["value"]: entry["colour"] for entry in layer["map"]["legend"]["entries"]}
    for (lon, lat), code in ((west_place, 3), (east_place, 7)):
        assert colour_at(user, layer["map"], lon, lat, zoom) == legend[code]
        value = user.ok("GET", f"/layers/{layer['id']}/value", params={"lon": lon, "lat": lat})
        assert value == {"value": code}


def test_a_tiny_raster_has_tiles_at_every_zoom(user, project, tmp_path):
    values = np.random.default_rng(0).random((300, 300), dtype="float32")
    path = write_raster(tmp_path / "drone.tif", values, 5e5, 5.6e6, 0.5, "EPSG:32632")
    (layer,) = user.upload(f"{project}/layers", path).json()
    lon, lat = np.reshape(layer["map"]["bounds"], (2, 2)).mean(axis=0)
    assert colour_at(user, layer["map"], lon + 20, lat, 0) is None
    assert colour_at(user, layer["map"], lon, lat, 22) is not None


def test_a_result_has_the_same_value_as_number_data_tile_and_colour(finished):
    owner, _, run = finished
    shown, (lon, lat) = owner.ok("GET", run)["maps"][0], (47.815, -17.955)
    maps, tile = f"{run}/maps/suitability", WEB.tile(lon, lat, 9)
    value = owner.ok("GET", f"{maps}/value", params={"lon": lon, "lat": lat})["value"]
    data = io.BytesIO(owner.get(f"{maps}/tiles/9/{tile.x}/{tile.y}.tif").content)
    assert sample_raster(data, *np.reshape(WEB.xy(lon, lat), (2, 1))).tolist() == [value]
    viridis = cmap.get("viridis")[round(255 * value)][:3]
    drawn = bytes.fromhex(colour_at(owner, shown, lon, lat, 9)[1:])
    assert list(drawn) == pytest.approx(list(map(int, viridis)), abs=5)


def test_an_unchanged_tile_is_not_sent_again(finished, user):
    owner, _, run = finished
    path = f"{run}/maps/range/tiles/5/20/17.png"
    first = owner.get(path)
    assert "private" in first.headers["cache-control"]
    tag = first.headers["etag"]
    for offered in (tag, f'"other", W/{tag}'):
        assert owner.get(path, headers={"If-None-Match": offered}).status_code == 304
    assert owner.get(f"{path}?threshold=0.9", headers={"If-None-Match": tag}).status_code == 200
    assert user.get(path, headers={"If-None-Match": tag}).status_code == 404


def test_only_rasters_that_hold_their_own_cells_are_opened(user, project, tmp_path):
    target = write_raster(tmp_path / "private.tif", np.ones((4, 4), "float32"))
    pointer = tmp_path / "innocent.tif"
    pointer.write_text(
        '<VRTDataset rasterXSize="4" rasterYSize="4"><GeoTransform>10,1,0,50,0,-1</GeoTransform>'
        f'<VRTRasterBand dataType="Float32" band="1"><SimpleSource><SourceFilename>{target}'
        "</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with rasterio.open(pointer) as unguarded:
        assert unguarded.read().sum() == 16
    (tmp_path / "notes.tif").write_text("not a raster")
    for name in ("innocent.tif", "notes.tif"):
        response = user.upload(f"{project}/layers", tmp_path / name)
        assert response.status_code == 422
        assert f"“{name}” is not a raster" in response.json()["detail"]
        assert "is not a raster" in response.json()["detail"]


def test_names_stay_labels(deployment, user, project):
    content = b"lon,lat\n1,2\n"
    name = '../../<b>"x"é;=1+1.csv'
    dataset = user.ok("POST", f"{project}/datasets", files={"file": (name, content)})
    assert "/" not in dataset["name"]
    assert not list(deployment.folder.rglob("*1+1*"))
    download = user.get(f"/datasets/{dataset['id']}/file")
    assert download.content == content
    assert download.headers["content-disposition"].startswith(
        "attachment; filename*=utf-8''%3Cb%3E"
    )


def test_an_unclear_response_is_asked_about_and_can_be_settled(user, project, tmp_path):
    path = write_csv(tmp_path / "plots.csv", lon=range(8), lat=range(8), frog=[0, 1] * 4)
    dataset = user.upload(f"{project}/datasets", path).json()
    assert "“frog”" in dataset["info"]["question"]
    settled = user.ok("PATCH", f"/datasets/{dataset['id']}", json={"response": "frog"})["info"]
    assert (settled["question"], settled["presences"], settled["zeros"]) == (None, 4, 4)
    points = user.ok("GET", f"/datasets/{dataset['id']}/points")["features"]
    assert points[3]["geometry"]["coordinates"] == [3, 3]
    assert points[3]["properties"] == {"presence": 1, "row": 5}


def test_a_run_keeps_the_response_type_that_is_stored_with_the_records(user, project, tmp_path):
    rows = np.arange(60)
    path = write_csv(tmp_path / "plots.csv", count=rows % 5, rain=rows * 1.5)
    dataset = user.upload(f"{project}/datasets", path).json()
    user.ok("PATCH", f"/datasets/{dataset['id']}", json={"response_type": "poisson"})
    run = user.ok("GET", user.submit(project, {"learner": "glm", "validation": {"folds": 2}}))
    assert run["spec"]["records"]["response_type"] == "poisson"


def test_layers_are_found_by_footprint_and_paged(user, project, tmp_path):
    ramp = np.arange(400, dtype="float32").reshape(20, 20) / 7
    for name, west, north in (("alps", 5, 48), ("fiji", 179, -16), ("peru", -76, -10)):
        user.upload(f"{project}/layers", write_raster(tmp_path / f"{name}.tif", ramp, west, north))

    def names(**query):
        return [
            layer["name"] for layer in user.ok("GET", f"{project}/layers", params=query)["items"]
        ]

    assert names(bbox="0,40,10,50") == ["alps"]
    assert names(bbox="-180,-20,-179.5,0") == ["fiji"]
    assert names(bbox="170,-20,-70,0") == ["fiji", "peru"]
    assert names(bbox="20,40,30,50") == []
    assert names(limit=2, offset=1) == ["fiji", "peru"]


def test_a_library_layer_serves_every_project(deployment, admin, user, example, tmp_path):
    source = tmp_path / "lab rainfall.tif"
    source.write_bytes(next(path for path in example[1] if path.stem == "rainfall").read_bytes())
    added = deployment.run("layers", "add", source)
    layer_id = added.stdout.split()[0]
    source.unlink()
    assert layer_id in [layer["id"] for layer in user.ok("GET", "/library/layers")["items"]]

    run = user.submit(user.project(example[0]), QUICK, layer_ids=[layer_id], name="Secret frog")
    assert [one["name"] for one in user.wait(run)["summary"]["predictors"]] == ["lab rainfall"]
    refused = admin.delete(f"/layers/{layer_id}")
    assert refused.status_code == 409
    assert "1 in other projects" in refused.text
    assert "Secret frog" not in refused.text


def test_another_projects_layer_cannot_be_borrowed(user, finished, example):
    owner, _, run = finished
    body = {"layer_ids": owner.ok("GET", run)["layer_ids"]}
    response = user.post(f"{user.project(example[0])}/runs", json=body)
    assert response.status_code == 422
    assert "Neither this project nor the library" in response.text


def test_inputs_outlive_their_runs_and_then_free_their_space(deployment, user, example):
    before = set((deployment.data_dir / "store").iterdir())
    project = user.project(example[0], example[1][:2])
    run = user.wait(user.submit(project, QUICK))
    inputs = [f"/datasets/{run['dataset_id']}", *(f"/layers/{one}" for one in run["layer_ids"])]
    for path in inputs:
        refused = user.delete(path)
        assert refused.status_code == 409
        assert refused.json()["runs"] == [{"id": run["id"], "name": run["name"]}]
    for path in (f"/runs/{run['id']}", *inputs):
        user.ok("DELETE", path)
    assert user.ok("GET", "/session")["user"]["used_bytes"] == 0
    wait_until(lambda: set((deployment.data_dir / "store").iterdir()) <= before, "files to go")


def test_a_deleted_project_comes_back_whole(admin, user, example):
    project = user.project(example[0], example[1][:2])
    run = user.submit(project, QUICK)
    user.wait(run)
    result = user.get(f"{run}/files/suitability.tif").content
    link = user.ok("POST", f"{run}/shares", json={"name": "Ranger"})["url"].removeprefix(
        user.server
    )
    user.ok("DELETE", project)
    assert [user.get(path).status_code for path in (project, run, link)] == [404] * 3
    assert user.ok("GET", "/projects")["total"] == 0
    assert user.ok("GET", "/projects", params={"deleted": True})["items"][0]["restorable_until"]

    user.ok("POST", f"{project}/restore")
    assert user.get(f"{run}/files/suitability.tif").content == result
    assert user.post(f"{project}/erase").status_code == 409
    user.ok("DELETE", project)
    user.ok("POST", f"{project}/erase")
    assert user.post(f"{project}/restore").status_code == 404
    assert user.ok("GET", "/session")["user"]["used_bytes"] == 0


def test_a_quota_stops_uploads_and_runs(admin, example):
    user = invite(admin)
    project = user.project(example[0], example[1][:1])
    used = user.ok("GET", "/session")["user"]["used_bytes"]
    admin.ok("PATCH", f"/admin/users/{user.id}", json={"quota_gb": (used + 1000) / 1e9})
    # Without a declared length, only the check after the upload can stop it.
    request = user.build_request(
        "POST", f"{project}/datasets", files={"file": example[0].read_bytes()}
    )
    kind = {"content-type": request.headers["content-type"]}
    for response in (
        user.upload(f"{project}/datasets", example[0]),
        user.post(f"{project}/datasets", content=iter([request.read()]), headers=kind),
        user.post(f"{project}/runs", json={}),
    ):
        assert response.status_code == 413
        assert "ask an administrator" in response.json()["detail"]


def test_oversized_and_overnested_bodies_are_refused(user):
    kind = {"content-type": "application/json"}
    assert (
        user.post("/projects", content=iter([b" " * 2**20] * 17), headers=kind).status_code == 413
    )
    assert user.post("/projects", content=b"[" * 100_000, headers=kind).status_code in (400, 422)


def test_a_refused_layer_leaves_nothing_behind(deployment, admin, user, project, tmp_path):
    # Small as it comes, and far larger as float32 with overviews.
    values = np.random.default_rng(0).integers(0, 2, (1500, 1500), "uint8")
    path = write_raster(tmp_path / "mask.tif", values, cell=0.001, compress="deflate", nbits=1)
    admin.ok("PATCH", f"/admin/users/{user.id}", json={"quota_gb": 1.2 * path.stat().st_size / 1e9})
    before = set((deployment.data_dir / "store").iterdir())
    assert "ask an administrator" in user.upload(f"{project}/layers", path).text
    assert set((deployment.data_dir / "store").iterdir()) <= before


def test_an_upload_does_not_outlive_its_senders_access(admin, user, project):
    editor = add_member(user, project, invite(admin), "editor")
    editor.ok("POST", f"{project}/datasets", files={"file": b"lon,lat\n1,2\n"})
    request = editor.build_request("POST", f"{project}/datasets", files={"file": b"lon,lat\n3,4\n"})

    def interrupted():
        yield request.read()[:50]
        time.sleep(0.5)
        user.ok("DELETE", f"{project}/members/{editor.name}")
        yield request.read()[50:]

    kind = {"content-type": request.headers["content-type"]}
    assert (
        editor.post(f"{project}/datasets", content=interrupted(), headers=kind).status_code == 404
    )
    assert user.ok("GET", f"{project}/datasets")["total"] == 1
    used = [one.ok("GET", "/session")["user"]["used_bytes"] for one in (editor, user)]
    assert used[0] == 0 < used[1]


def test_changes_made_at_once_do_not_undo_each_other(user, example):
    with ThreadPoolExecutor(2) as pool:
        for _ in range(3):
            project = user.project(example[0])
            dataset = f"/datasets/{user.ok('GET', f'{project}/datasets')['items'][0]['id']}"
            changes = {"zeros": "absence"}, {"crs": "EPSG:4326"}
            list(pool.map(lambda change, at=dataset: user.ok("PATCH", at, json=change), changes))
            assert user.ok("GET", dataset)["options"].items() >= (changes[0] | changes[1]).items()

            user.ok("DELETE", project)
            restored, erased = pool.map(user.post, (f"{project}/restore", f"{project}/erase"))
            assert restored.is_success != erased.is_success
            assert user.get(project).is_success == restored.is_success

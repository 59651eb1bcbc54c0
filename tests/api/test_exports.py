"""Figures, styles, polygons and bundles over REST."""

import io
import json
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support.bundles import assert_reproduces, write_study
from tests.support.people import add_member, invite
from tests.support.rasters import fetch_raster, read_raster
from tests.support.sources import BRISK, CRS, write_world
from tests.support.specs import QUICK

SMALL = {"format": "svg", "dpi": 72}


def made(user, run, what, **body):
    analysis = f"/analyses/{user.ok('POST', f'{run}/{what}', json=body)['id']}"
    assert user.wait(analysis)["error"] is None
    return analysis


def fetch(user, path, **query):
    return user.get(path, params=query).raise_for_status().content


def texts(svg):
    return set(ElementTree.fromstring(svg).itertext())


def reproduce(user, run, tmp_path):
    bundle = tmp_path / "bundle.zip"
    bundle.write_bytes(fetch(user, f"{made(user, run, 'bundles')}/file", name="bundle.zip"))
    suitability = fetch_raster(user, f"{run}/files/suitability.tif")
    return assert_reproduces(bundle, tmp_path / "again", suitability, tmp_path.parent)


@pytest.fixture(scope="module")
def study(admin, tmp_path_factory):
    """A run with an area file, its own background and a renamed layer, and a projection of it."""
    files, owner = write_study(tmp_path_factory.mktemp("study")), invite(admin)
    project = owner.project(files["records"], sorted(files["layers"].iterdir()))
    (records,) = owner.ok("GET", f"{project}/datasets")["items"]
    area, background = (
        owner.upload(f"{project}/datasets", files[name]).json()["id"]
        for name in ("area", "background")
    )
    for layer in files["future"].iterdir():
        owner.upload(f"{project}/layers", layer, scenario="<b>x</b>").raise_for_status()
    for layer in owner.ok("GET", f"{project}/layers")["items"]:
        if layer["name"] == "rain":
            owner.ok("PATCH", f"/layers/{layer['id']}", json={"name": "=rain (mm/y)"})
    spec = QUICK | {
        "area": {"training": {"kind": "file", "source": area}},
        "sampling": {"method": "own", "source": background},
    }
    run = owner.submit(project, spec, dataset_id=records["id"])
    assert owner.wait(run)["error"] is None
    return owner, project, run, made(owner, run, "analyses", kind="projection"), area


@pytest.mark.slow
def test_a_plain_runs_bundle_is_reproduced_by_the_command(finished, tmp_path):
    reproduce(finished[0], finished[2], tmp_path)


def test_a_bundle_holds_the_area_the_background_and_the_scenarios(study, tmp_path):
    owner, _, run, projection, _ = study
    reproduce(owner, run, tmp_path)
    (scenario,) = owner.ok("GET", projection)["result"]["scenarios"]
    change = f"{scenario['folder']}/change.tif"
    np.testing.assert_array_equal(
        read_raster(tmp_path / "again/scenarios" / change),
        fetch_raster(owner, f"{projection}/file?name={change}"),
    )


@pytest.mark.slow
def test_an_integrated_runs_bundle_is_reproduced(user, tmp_path):
    _, files, layers = write_world(tmp_path)
    project = user.project(files["sightings"], layers, crs=CRS)
    (first,) = user.ok("GET", f"{project}/datasets")["items"]
    survey = user.upload(f"{project}/datasets", files["survey"], crs=CRS).json()["id"]
    integration = BRISK["integration"] | {"sources": [{"bias_layers": ["access"]}]}
    spec = BRISK | {"records": {"also": [survey]}, "integration": integration}
    run = user.submit(project, spec, dataset_id=first["id"])
    assert user.wait(run)["error"] is None
    reproduce(user, run, tmp_path)


def test_polygons_sum_to_the_range(study):
    owner, _, run, _, _ = study
    found = json.loads(fetch(owner, f"{made(owner, run, 'polygons')}/file", name="range.geojson"))
    properties = [one["properties"] for one in found["features"]]
    assert sum(one["km2"] for one in properties) == pytest.approx(owner.ok("GET", run)["range_km2"])
    assert properties[0]["species"] == "<b>x</b> $x^$"


def test_a_figure_shows_maps_of_the_run_and_its_analyses(study, finished):
    owner, _, run, projection, area = study
    name = next(
        m["name"] for m in owner.ok("GET", projection)["result"]["maps"] if "change" in m["name"]
    )
    other = f"{projection.rpartition('/')[2]}/{name}"
    asked = {"map": ["range", other], "records": True, "zones": area, "title": "$x^$"}
    shown = texts(fetch(owner, f"{run}/figure", **SMALL, **asked))
    assert {"$x^$", "(a) Range", "(b) <b>x</b>: Change in range", "Presences", "Zones"} <= shown
    assert fetch(owner, f"{projection}/figure", format="pdf", dpi=72, map=name)[:4] == b"%PDF"
    assert owner.get(f"{run}/figure", params={"map": "nothing"}).status_code == 422

    stranger, _, own_run = finished
    assert stranger.get(f"{own_run}/figure", params={"map": other}).status_code == 404
    assert stranger.get(f"{own_run}/figure", params={"zones": area}).status_code == 422


def test_maps_come_with_their_styles(study):
    owner, _, run, projection, _ = study
    for subject in (projection, run):
        archive = zipfile.ZipFile(io.BytesIO(fetch(owner, f"{subject}/styled-maps")))
        rasters = {name for name in archive.namelist() if name.endswith(".tif")}
        assert set(archive.namelist()) - rasters == {f"{name[:-3]}qml" for name in rasters}
    assert rasters == {f["name"] for f in owner.ok("GET", run)["files"] if f["name"][-4:] == ".tif"}
    assert archive.read("range.tif") == fetch(owner, f"{run}/files/range.tif")
    assert archive.read("range.qml") == fetch(owner, f"{run}/styled-maps", file="range.tif")


def test_a_sensitive_projects_viewer_gets_only_coarse_maps(study, user):
    owner, project, run, projection, area = study
    viewer, bundle = add_member(owner, project, user, "viewer"), made(owner, run, "bundles")
    owner.ok("PATCH", project, json={"sensitive": True})
    try:
        assert any("coarsened" in text for text in texts(fetch(viewer, f"{run}/figure", **SMALL)))
        names = zipfile.ZipFile(io.BytesIO(fetch(viewer, f"{run}/styled-maps"))).namelist()
        assert names
        assert all(name.startswith("coarse_") for name in names)
        assert viewer.get(f"{run}/figure?map=certainty").status_code == 422
        for path in (
            f"{run}/figure?records=true",
            f"{run}/figure?zones={area}",
            f"{run}/figure?map={projection.rpartition('/')[2]}/present-range",
            f"{projection}/figure",
            f"{projection}/styled-maps",
            f"{bundle}/file?name=bundle.zip",
        ):
            assert viewer.get(path).status_code == 403, path
        for what in ("bundles", "polygons"):
            assert viewer.post(f"{run}/{what}", json={}).status_code == 403
    finally:
        owner.ok("PATCH", project, json={"sensitive": False})

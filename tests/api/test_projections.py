"""Projections and imported models, and what analyses cost and leave behind."""

from pathlib import Path
from uuid import UUID

import numpy as np
import pytest
import sqlalchemy as sa

from devtools.services import wait_until
from devtools.small_files import write_raster
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.jobs.tables import Job
from rangecast.server.settings import ServerSettings
from rangecast.server.site import Site
from tests.support.people import add_member
from tests.support.rasters import fetch_raster
from tests.support.species import LAYERS, SURVEYED, km2_of, write_survey
from tests.support.specs import QUICK


@pytest.fixture
def add_scenario(tmp_path):
    def add(client, project, scenario, **layers):
        for name, values in layers.items():
            path = write_raster(tmp_path / f"{name}.tif", values)
            client.upload(f"{project}/layers", path, scenario=scenario).raise_for_status()

    return add


def import_model(client, project, content):
    return client.post(f"{project}/models", files={"file": ("model.zip", content)})


def test_myrcia_is_projected_to_its_futures(user, shared):
    folder = shared / "data/myrcia"
    project = user.project(folder / "occurrences.csv", [folder / "current.tif"])
    for path in sorted(folder.glob("future/*ssp585_2081*")):
        user.upload(f"{project}/layers", path, scenario=path.stem).raise_for_status()
    state = user.wait(run := user.submit(project, QUICK))
    refused = user.post(f"{run}/analyses", json={"kind": "projection"})
    assert (refused.status_code, "SoilType" in refused.text) == (422, True)
    assert user.ok("GET", f"{project}/analyses")["total"] == 0

    analysis = user.analyse(run, kind="projection", hold_missing=True)
    result = user.wait(analysis)["result"]
    assert [one["climate_model"] for one in result["scenarios"]] == ["ACCESS-CM2", "MIROC6"]
    for one in result["scenarios"]:
        gain, loss, stable = (one["change"][key]["km2"] for key in ("gain", "loss", "stable"))
        assert gain + stable == pytest.approx(one["range"]["km2"])
        unknown = one["change"]["present_only_range_km2"]
        assert loss + stable + unknown == pytest.approx(state["range_km2"])
    for shown in result["maps"]:
        for url in filter(None, (shown["url"], shown["hatching_url"])):
            assert user.get(f"{user.server}{url}/tiles/3/2/4.png").status_code == 200
    assert all(user.get(user.server + one["url"]).is_success for one in result["files"])


@pytest.mark.parametrize(
    ("scenario", "layers", "message"),
    [
        ("tenfold", {"bio6": LAYERS["bio6"] * 10, "bio12": LAYERS["bio12"]}, "multiplied by 10"),
        ("partial", {"bio6": LAYERS["bio6"]}, "“bio12”"),
        ("unknown", {}, "unknown"),
    ],
)
def test_a_bad_scenario_is_refused_before_any_job(
    surveyed, add_scenario, scenario, layers, message
):
    owner, project, run = surveyed
    add_scenario(owner, project, scenario, **layers)
    before = owner.ok("GET", f"{project}/analyses")["total"]
    refused = owner.post(f"{run}/analyses", json={"kind": "projection", "scenarios": [scenario]})
    assert (refused.status_code, message in refused.text) == (422, True), refused.text
    assert owner.ok("GET", f"{project}/analyses")["total"] == before


def test_an_imported_model_gives_the_runs_own_map(surveyed, user, add_scenario, tmp_path):
    owner, _, run = surveyed
    project, content = (
        user.project(*write_survey(tmp_path)),
        owner.get(f"{run}/files/model.zip").content,
    )
    assert "damaged" in import_model(user, project, content[:-99]).json()["detail"]
    model = import_model(user, project, content).raise_for_status().json()
    assert [one["name"] for one in user.ok("GET", f"{project}/models")["items"]] == [model["name"]]
    add_scenario(user, project, "warm", BIO_06=LAYERS["bio6"] + 0.5, BIO_12=LAYERS["bio12"])
    analysis = "/analyses/" + user.ok("POST", f"/models/{model['id']}/projections", json={})["id"]
    (scenario,) = user.wait(analysis)["result"]["scenarios"]
    now, then = (
        fetch_raster(user, f"{analysis}/file?name={n}/range.tif") for n in ("present", "warm")
    )
    np.testing.assert_array_equal(now, fetch_raster(owner, f"{run}/files/range.tif"))
    assert scenario["change"]["gain"]["km2"] == pytest.approx(km2_of(then > now), rel=1e-4)
    assert scenario["change"]["loss"]["km2"] == 0
    masked = fetch_raster(user, f"{analysis}/file?name=warm/suitability.tif&masked=true")
    outside = fetch_raster(user, f"{analysis}/file?name=warm/applicability.tif") == 0
    np.testing.assert_array_equal(np.isnan(masked), outside)


def test_an_imported_model_names_the_present_layers_that_it_lacks(surveyed, user, add_scenario):
    owner, _, run = surveyed
    project = "/projects/" + user.ok("POST", "/projects", json={"name": "Bare"})["id"]
    model = import_model(user, project, owner.get(f"{run}/files/model.zip").content).json()
    add_scenario(user, project, "warm", bio6=LAYERS["bio6"], bio12=LAYERS["bio12"])
    analysis = user.ok("POST", f"/models/{model['id']}/projections", json={})["id"]
    assert "no present layer" in user.wait(f"/analyses/{analysis}")["result"]["notes"][0]


@pytest.mark.parametrize("deleted", ["run", "model", "project"])
def test_deleting_takes_finished_and_waiting_analyses_along(
    deployment, user, add_scenario, tmp_path, deleted
):
    project = user.project(*write_survey(tmp_path, 200))
    user.wait(run := user.submit(project, QUICK | SURVEYED))
    add_scenario(user, project, "warm", bio6=LAYERS["bio6"] + 0.5)
    model = import_model(user, project, user.get(f"{run}/files/model.zip").content).json()
    paths = {"run": run, "model": f"/models/{model['id']}", "project": project}
    start = f"{paths['model']}/projections" if deleted == "model" else f"{run}/analyses"
    asked = {"kind": "projection", "hold_missing": True}
    done = user.wait(f"/analyses/{user.ok('POST', start, json=asked)['id']}")
    assert done["status"] == "succeeded"
    for _ in range(3):
        user.ok("POST", start, json=asked if deleted == "model" else {"kind": "uncertainty"})
    database = deployment.settings.get("database_url")
    site = Site(ServerSettings(data_dir=deployment.data_dir, database_url=database))

    def own(column):
        with site.transaction() as db:
            return db.scalars(sa.select(column).filter_by(created_by=UUID(user.id))).all()

    folders = own(StoredAnalysis.folder) + own(ImportedModel.folder) * (deleted != "run")
    folders = [site.storage.store / folder.hex for folder in folders if folder]
    assert all(folder.is_dir() for folder in folders)
    user.ok("DELETE", paths[deleted])
    if deleted == "project":
        user.ok("POST", f"{project}/erase")
    assert (own(StoredAnalysis.id), len(own(ImportedModel.id))) == ([], deleted == "run")
    with site.transaction() as db:
        assert not db.scalars(
            sa.select(Job).filter_by(user_id=UUID(user.id), kind="analysis")
        ).all()
    site.close()
    wait_until(
        lambda: not any(map(Path.exists, [*folders, *site.storage.scratch_root.glob("job-*")])),
        "the folders to go",
    )


def test_analyses_and_models_count_towards_the_quota(admin, surveyed, user):
    owner, project, run = surveyed
    add_member(owner, project, user, "editor")
    analysis = user.analyse(run, kind="shapley")
    files = user.wait(analysis)["result"]["files"]
    size = sum(len(user.get(user.server + one["url"]).content) for one in files)
    assert user.ok("GET", "/session")["user"]["used_bytes"] == size
    admin.ok("PATCH", f"/admin/users/{user.id}", json={"quota_gb": (size + 100) / 1e9})
    model = user.get(f"{run}/files/model.zip").content
    assert import_model(user, project, model).status_code == 413
    assert user.post(f"{run}/analyses", json={"kind": "novelty"}).status_code == 413
    user.ok("DELETE", analysis)
    assert user.ok("GET", "/session")["user"]["used_bytes"] == 0

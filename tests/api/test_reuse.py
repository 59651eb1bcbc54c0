import os

import pytest

from tests.support.pages import run_program
from tests.support.people import add_member, invite
from tests.support.rasters import fetch_raster, read_raster
from tests.support.specs import QUICK

AWKWARD = "Ö's \"frog\" $(touch ran) `touch ran` \\n 100% {x} '''"


def test_a_copied_call_makes_the_same_run_whatever_its_text(user, example, tmp_path):
    project, question = user.project(*example), {"hypotheses": f"{AWKWARD}\nEOF\n"}
    run = user.submit(project, QUICK | {"question": question}, name=AWKWARD)
    assert "suitability.tif" in user.ok("GET", f"{run}/api-calls")["r"]
    first = user.wait(run)
    token = user.ok("POST", "/account/tokens", json={"name": "copied"})["token"]
    calls = user.ok("GET", f"{run}/api-calls", headers={"Authorization": f"Bearer {token}"})
    assert token not in str(calls)

    wanted = fetch_raster(user, f"{run}/files/suitability.tif").tobytes()
    for language, text in (("sh", calls["curl"]), ("python", calls["python"])):
        run_program(language, text, tmp_path, os.environ | {"TOKEN": token})
        assert read_raster(tmp_path / "suitability.tif").tobytes() == wanted
        (tmp_path / "suitability.tif").unlink()
    assert not (tmp_path / "ran").exists()
    runs = [
        user.ok("GET", f"/runs/{one['id']}") for one in user.ok("GET", f"{project}/runs")["items"]
    ]
    assert [(one["name"], one["spec"]) for one in runs] == [(AWKWARD, first["spec"])] * 3

    with pytest.raises(AssertionError, match="401"):
        run_program("sh", calls["curl"], tmp_path, os.environ | {"TOKEN": "expired"})
    assert not (tmp_path / "suitability.tif").exists()


def test_a_sensitive_projects_viewer_gets_no_settings(admin, finished):
    owner, project, run = finished
    viewer = add_member(owner, project, invite(admin), "viewer")
    twice = {"run_id": [run.removeprefix("/runs/")] * 2}
    assert viewer.ok("GET", f"{project}/comparison", params=twice)[1]["differences"] == []
    owner.ok("PATCH", project, json={"sensitive": True})
    try:
        assert viewer.get(f"{run}/api-calls").status_code == 403
        assert viewer.ok("GET", f"{project}/comparison", params=twice)[1]["differences"] is None
    finally:
        owner.ok("PATCH", project, json={"sensitive": False})


def test_a_spec_file_is_put_in_the_projects_terms(finished, example):
    owner, project, run = finished
    spec = {
        "seed": 1,
        "predictors": {"use": ["Soil PH", "TEMPERATURE"]},
        "sampling": {"method": "target_group", "source": f"../data/{example[0].name}"},
    }
    assert owner.ok("POST", f"{project}/specs", json=spec) == {
        "predictors": {"use": ["soil_ph", "temperature"]},
        "sampling": {"method": "target_group", "source": owner.ok("GET", run)["dataset_id"]},
    }
    for wrong, named in (
        ({"records": {"also": ["gone.csv"]}}, "gone.csv"),
        ({"predictors": {"use": ["snow"]}}, "snow"),
        ({"predictors": {"categorical": ["rainfall"]}}, "rainfall"),
        ({"learner": "oracle"}, "maxent"),
    ):
        reply = owner.post(f"{project}/specs", json=wrong)
        assert (reply.status_code, named in reply.json()["detail"]) == (422, True), reply.text

"""The main job over REST."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from devtools.services import wait_until
from devtools.small_files import write_csv, write_raster
from tests.support.commands import rangecast
from tests.support.rasters import read_raster
from tests.support.specs import QUICK

SLOW = {"preset": "brt", "tuning": {"search": "space_filling", "candidates": 200}}


def test_a_run_over_rest_equals_the_same_run_from_the_cli(finished, example, tmp_path):
    owner, _, run = finished
    (tmp_path / "spec.json").write_bytes(owner.get(f"{run}/files/spec.json").content)
    records, layers = example
    options = ("--layers", layers[0].parent, "--spec", tmp_path / "spec.json")
    rangecast("run", records, *options, "--out", tmp_path / "o")
    for name in ("suitability.tif", "range.tif"):
        served = read_raster(io.BytesIO(owner.get(f"{run}/files/{name}").content))
        np.testing.assert_array_equal(served, read_raster(tmp_path / "o" / name))


@pytest.mark.parametrize(
    ("records", "least_auc", "presences"),
    [("bradypus/occurrences.csv", 0.62, 94), ("australia/species.csv", 0.8, 243)],
)
def test_real_data_run(user, shared, records, least_auc, presences):
    path = shared / "data" / records
    project = user.project(path, (path.parent / "layers").iterdir())
    result = user.wait(user.submit(project, {"preset": "brt", "tuning": {"candidates": 6}}))
    assert result["summary"]["records"]["presences"] == presences
    assert result["auc"] > least_auc
    assert 0 < result["range_km2"] < result["summary"]["map"]["mapped_km2"]
    assert [one["name"] for one in result["maps"]] == ["suitability", "range", "certainty", "faded"]


def test_a_table_without_coordinates_runs_and_predicts(user, shared):
    folder = shared / "data/anguilla"
    project = user.project(folder / "train.csv", response="Angaus", zeros="absence")
    run = user.submit(project, {"validation": {"holdout": "random"}})
    result = user.wait(run)
    assert (result["range_km2"], result["maps"]) == (None, [])
    assert "folds are random" in " ".join(result["summary"]["warnings"])

    table = pd.read_csv(
        io.BytesIO(user.upload(f"{run}/table-predictions", folder / "test.csv").content)
    )
    assert roc_auc_score(table["Angaus_obs"], table["prediction"]) >= 0.84
    rows = json.loads(table.drop(columns="prediction").head(20).to_json(orient="records"))
    answer = user.ok("POST", f"{run}/predictions", json={"rows": rows})
    assert answer["predictions"] == pytest.approx(table["prediction"].head(20).tolist(), abs=1e-12)
    assert answer["output"] == "probability of presence"


def test_points_are_predicted_as_the_model_predicted_them(finished):
    owner, _, run = finished
    sites = pd.read_csv(io.BytesIO(owner.get(f"{run}/files/sites.csv").content)).head(200)
    points = [*sites[["x", "y"]].to_numpy().tolist(), [0, 0]]
    *answers, at_sea = owner.ok("POST", f"{run}/predictions", json={"points": points})[
        "predictions"
    ]
    assert answers == pytest.approx(sites["prediction"].tolist(), abs=1e-12)
    assert at_sea is None


@pytest.mark.parametrize(
    ("columns", "cause", "remedy"),
    [
        ({"lon": np.linspace(0, 5, 30), "lat": 70}, "miss the layers", "Use layers"),
        ({"lon": np.linspace(-22, -16, 30), "lat": 47}, "swapped", "exchange"),
        ({"lon": 47, "lat": np.linspace(-22, -16, 30), "presence": 0}, "only one class", "Add"),
        ({"lon": 47, "lat": [-22, -20, -18]}, "3 usable presences", "Add records"),
    ],
)
def test_bad_records_are_refused_before_any_job(user, example, tmp_path, columns, cause, remedy):
    project = user.project(write_csv(tmp_path / "bad.csv", **columns), example[1][:1])
    response = user.post(f"{project}/runs", json={})
    assert response.status_code == 422
    assert response.headers["content-type"] == "application/problem+json"
    assert cause in response.json()["detail"]
    assert remedy in response.json()["detail"]
    assert user.ok("GET", f"{project}/runs")["total"] == 0


def test_a_misspelt_setting_is_named(finished):
    owner, project, _ = finished
    response = owner.post(f"{project}/runs", json={"spec": {"tuning": {"candidats": 3}}})
    assert response.status_code == 422
    assert "tuning.candidats" in response.json()["detail"]


def test_progress_streams_as_events(user, example):
    response = user.post(f"{user.project(*example)}/runs", json={"spec": {"seed": 2}})
    assert response.status_code == 202
    run = response.headers["location"].removeprefix("/api/v1")
    with user.stream("GET", f"{run}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        lines = list(stream.iter_lines())
    states = [json.loads(line[5:]) for line in lines if line.startswith("data:")]
    shares = [state["progress"] for state in states]
    assert shares == sorted(shares)
    assert any(0 < share < 1 for share in shares)
    assert [line for line in lines if line.startswith("event:")][-1] == "event: end"
    assert states[-1]["status"] == "succeeded"


def test_cancelling_frees_the_worker_and_leaves_no_files(deployment, user, example):
    project = user.project(*example)
    run = user.submit(project, SLOW)
    wait_until(lambda: user.ok("GET", run)["progress"] > 0, "the run to make progress")
    assert user.get(f"{run}/files/summary.json").status_code == 409
    assert user.ok("POST", f"{run}/cancel")["status"] == "cancelled"
    scratch = deployment.data_dir / "scratch"
    wait_until(lambda: not list(scratch.glob("job-*")), "its files to go")
    # The one slot for long jobs takes the next, so the first has really stopped.
    following = user.submit(project, SLOW)
    assert user.wait(following, "running")["status"] == "running"
    user.ok("DELETE", following)
    assert user.ok("GET", run)["files"] == []


def test_a_short_job_passes_long_ones(user, example):
    project = user.project(*example)
    long_runs = [user.submit(project, SLOW) for _ in range(5)]
    user.wait(long_runs[0], "running")
    assert user.wait(user.submit(project, QUICK))["status"] == "succeeded"
    assert user.ok("GET", long_runs[-1])["status"] == "queued"
    user.ok("DELETE", project)


def test_an_idempotency_key_gives_one_run(user, example):
    project = user.project(*example)

    def send(seed):
        body = {"spec": QUICK | {"seed": seed}}
        return user.post(f"{project}/runs", json=body, headers={"Idempotency-Key": "night-1"})

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(send, [1] * 4))
    assert {reply.status_code for reply in replies} == {202}
    assert len({reply.headers["location"] for reply in replies}) == 1
    assert user.ok("GET", f"{project}/runs")["total"] == 1
    assert "different request" in send(2).json()["detail"]


def test_the_estimate_grows_with_the_work(finished):
    owner, project, _ = finished
    before = owner.ok("GET", f"{project}/runs")["total"]
    quick, slow = (
        owner.ok("POST", f"{project}/run-checks", json={"spec": spec}) for spec in (QUICK, SLOW)
    )
    assert slow["estimate"]["seconds"] > 20 * quick["estimate"]["seconds"]
    assert quick["presences"] + sum(quick["left_out"].values()) == 500
    assert owner.ok("GET", f"{project}/runs")["total"] == before


def test_layers_without_a_crs_give_a_model_but_no_km2(user, tmp_path):
    gradient = np.tile(np.arange(60, dtype="float32"), (60, 1))
    layer = write_raster(tmp_path / "slope.tif", gradient, 0, 6000, 100, crs=None)
    x, y = np.random.default_rng(0).uniform([4000, 100], [5900, 5900], (60, 2)).T
    project = user.project(write_csv(tmp_path / "plots.csv", x=x, y=y), [layer])
    result = user.wait(user.submit(project, QUICK))
    assert (result["status"], result["range_km2"], result["maps"]) == ("succeeded", None, [])
    assert "suitability.tif" in [file["name"] for file in result["files"]]

"""Killing each part of a lab in the middle of a job, on real PostGIS and Redis."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import shapely
import sqlalchemy as sa

from devtools.client import Client
from devtools.deployment import Deployment
from devtools.services import Postgis, wait_until
from devtools.small_files import write_csv, write_raster
from tests.support.atlas import MODELLED, write_atlas
from tests.support.atlas import SPEC as ATLAS
from tests.support.commands import rangecast, token_of
from tests.support.specs import QUICK

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("faults")]
# Some seconds of work, so that there is a middle to strike in.
SPEC = {
    "preset": "brt",
    "tuning": {"candidates": 10},
    "validation": {"holdout": "nested", "test_folds": 2},
}
ENDLESS = {"preset": "brt", "tuning": {"search": "space_filling", "candidates": 200}}
SILENCE = 3


@pytest.fixture(scope="module")
def lab(postgis, new_redis, example, tmp_path_factory):
    # A database server of its own, since it gets crashed.
    database, broker = Postgis().start(), new_redis()
    site = Deployment(
        tmp_path_factory.mktemp("lab"),
        database_url=database.new_database(),
        broker_url=broker.url(),
        silence_seconds=SILENCE,
        map_part_cells=1,
        worker_slots=2,
        job_threads=1,
        log_format="json",
    )
    try:
        client = Client(site.start().url, token_of(site))
        project = client.project(*example)
        undisturbed = client.submit(project, SPEC)
        client.wait(undisturbed)
        expected = client.get(f"{undisturbed}/files/suitability.tif").raise_for_status().content
        yield SimpleNamespace(
            site=site,
            database=database,
            broker=broker,
            client=client,
            project=project,
            expected=expected,
        )
    finally:
        site.stop()
        database.remove()


def underway(lab, spec=SPEC):
    run = lab.client.submit(lab.project, spec)
    wait_until(lambda: lab.client.ok("GET", run)["progress"] > 0, "the job to be underway")
    assert lab.client.get(f"{run}/files/suitability.tif").status_code == 409
    return run


def pool_of(worker):
    found = subprocess.run(["pgrep", "-P", str(worker.pid)], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def events(lab, message):
    lines = [line for line in lab.site.log.splitlines() if line.startswith("{") and message in line]
    return [json.loads(line) for line in lines]


def assert_finishes_once(lab, run, attempts):
    """With the undisturbed map, and with no file left that no row owns."""

    def ended():
        with suppress(httpx.TransportError):
            state = lab.client.get(run).json()
            return state if state["status"] in ("succeeded", "failed") else None

    state = wait_until(ended, "the job to end", every=0.2)
    assert (state["status"], state["error"]) == ("succeeded", None)
    assert state["attempts"] in attempts
    assert lab.client.get(f"{run}/files/suitability.tif").content == lab.expected
    data = lab.site.data_dir
    wait_until(lambda: not list(data.glob("scratch/job-*")), "scratch folders to go")
    runs = [
        run
        for project in lab.client.ok("GET", "/projects")["items"]
        for run in lab.client.ok("GET", f"/projects/{project['id']}/runs")["items"]
    ]
    results = len(list(data.glob("store/*/summary.json")))
    assert results == sum(run["status"] == "succeeded" for run in runs)


def test_a_killed_worker(lab):
    run = underway(lab)
    lab.site.kill(lab.site.workers[-1])
    lab.site.start_worker()
    assert_finishes_once(lab, run, attempts=[2])


def test_a_worker_that_is_told_to_stop_hands_its_job_back(lab):
    run = underway(lab)
    lab.site.workers[-1].terminate()
    assert lab.site.workers[-1].wait(20) == 0
    assert lab.client.ok("GET", run)["status"] == "queued"
    lab.site.start_worker()
    assert_finishes_once(lab, run, attempts=[1])


def test_a_frozen_worker_that_wakes_up_cannot_publish(lab):
    run = underway(lab)
    frozen = lab.site.workers[-1]
    os.killpg(frozen.pid, signal.SIGSTOP)
    lab.site.start_worker()
    wait_until(lambda: lab.client.ok("GET", run)["attempts"] == 2, "another worker to take over")
    os.killpg(frozen.pid, signal.SIGCONT)
    assert_finishes_once(lab, run, attempts=[2])
    frozen.terminate()
    frozen.wait(20)


def test_a_killed_broker(lab):
    running = underway(lab)
    lab.broker.crash()
    assert httpx.get(f"{lab.site.url}/readyz").status_code == 503
    # No message can be sent for this one, and none is kept.
    unannounced = lab.client.submit(lab.project, SPEC)
    lab.broker.start()
    lab.client.wait(unannounced)
    for run in (running, unannounced):
        assert_finishes_once(lab, run, attempts=[1])


def test_a_crashed_database(lab):
    run = underway(lab)
    lab.database.crash()
    assert lab.client.get(run).status_code == 503
    # Longer than the silence that would otherwise cost the worker its job.
    time.sleep(SILENCE + 1)
    lab.database.start()
    assert_finishes_once(lab, run, attempts=[1])


def test_a_killed_api(lab):
    run = underway(lab)
    lab.site.kill(lab.site.api)
    lab.site.start_api()
    assert_finishes_once(lab, run, attempts=[1])


def test_a_job_that_keeps_killing_its_worker_stops_after_three_tries(lab):
    run = lab.client.submit(lab.project, ENDLESS)
    for attempt in (1, 2, 3):
        wait_until(lambda n=attempt: lab.client.ok("GET", run)["attempts"] == n, "an attempt")
        for process in pool_of(lab.site.workers[-1]):
            os.kill(process, signal.SIGKILL)
    state = lab.client.wait(run)
    assert (state["status"], state["attempts"]) == ("failed", 3)
    assert "stopped 3 times" in state["error"]
    assert lab.client.wait(lab.client.submit(lab.project, QUICK))["status"] == "succeeded"


def test_a_large_map_fans_out_and_survives_a_lost_helper(lab, tmp_path):
    random = np.random.default_rng(0)
    layers = [
        write_raster(
            tmp_path / f"{name}.tif",
            random.random((2000, 2500), "float32") + np.linspace(0, 3, 2500, dtype="float32"),
            cell=0.002,
        )
        for name in "ab"
    ]
    records = write_csv(
        tmp_path / "r.csv",
        lon=random.triangular(11, 15, 15, 300),
        lat=random.uniform(46.1, 50, 300),
    )
    # The helper sees the data folder under another path, as another host would.
    (tmp_path / "mount").symlink_to(lab.site.data_dir)
    lab.site.start_worker(data_dir=tmp_path / "mount", worker_slots=3)
    project = lab.client.project(records, layers)
    (tmp_path / "spec.json").write_text(json.dumps(QUICK))
    options = ("--layers", tmp_path, "--spec", tmp_path / "spec.json", "--out", tmp_path / "alone")
    rangecast("run", records, *options)

    run = lab.client.submit(project, QUICK)
    wait_until(
        lambda: any(e["kind"] == "map part" for e in events(lab, "job finished")),
        "help",
        every=0.01,
    )
    (main,) = [
        job["worker"]
        for job in lab.client.ok("GET", "/admin/jobs")["items"]
        if job["kind"] == "run"
    ] or [""]
    for worker in lab.site.workers[-2:]:
        if main and f":{worker.pid}:" not in main:
            lab.site.kill(worker)
    state = lab.client.wait(run)
    alone = json.loads((tmp_path / "alone/summary.json").read_text())
    assert (state["attempts"], state["range_km2"]) == (
        1,
        pytest.approx(alone["range_km2"], rel=1e-12),
    )
    for name in ("suitability.tif", "range.tif"):
        assert (
            lab.client.get(f"{run}/files/{name}").content
            == (tmp_path / "alone" / name).read_bytes()
        )


def test_reports_bundles_survey_sites_zones_and_batches_survive_a_killed_worker(lab, tmp_path):
    client, site = lab.client, lab.site
    atlas = client.project(*write_atlas(tmp_path))
    run = client.submit(lab.project, QUICK)
    client.wait(run)
    park = {"file": ("park.geojson", shapely.to_geojson(shapely.box(46, -20, 49, -16)))}
    zones = {"dataset_id": client.ok("POST", f"{lab.project}/datasets", files=park)["id"]}
    bodies = {"reports": {}, "bundles": {}, "survey-sites": {}, "polygons": {}, "zones": zones}

    def queue():
        queued = [client.ok("POST", f"{run}/{kind}", json=body) for kind, body in bodies.items()]
        batch = client.ok("POST", f"{atlas}/batches", json={"spec": ATLAS, "species": MODELLED})
        paths = [f"/analyses/{one['id']}" for one in queued]
        return paths + [f"/runs/{one['run_id']}" for one in batch["species"]]

    def outcome(path):
        state = client.wait(path)
        assert state["error"] is None
        found = state.get("result") or state["summary"]
        files = found.get("files") or state["files"]
        assert all(client.get(site.url + file["url"]).is_success for file in files)
        return found["headline"], found.get("tables"), [file["name"] for file in files]

    undisturbed = [outcome(path) for path in queue()]
    for worker in site.workers:
        site.kill(worker)
    paths = queue()
    # No job can store its folder while this table is locked, so each is struck in the middle.
    with sa.create_engine(site.settings["database_url"], poolclass=sa.NullPool).begin() as db:
        db.exec_driver_sql("LOCK TABLE trash IN EXCLUSIVE MODE")
        doomed = site.start_worker(worker_slots=len(paths) + 2)
        for path in paths:
            assert client.wait(path, "running")["status"] == "running"
        site.kill(doomed)
    site.start_worker()
    assert [outcome(path) for path in paths] == undisturbed
    assert client.ok("GET", paths[-1])["attempts"] == 2
    wait_until(lambda: not list(site.data_dir.glob("scratch/job-*")), "scratch folders to go")


def test_a_personal_server_that_is_killed_takes_its_worker_along_and_resumes(install, example):
    site = install().start()
    client = Client(site.url, token_of(site))
    run = client.submit(client.project(*example), SPEC)
    client.wait(run, "running")
    (worker,) = pool_of(site.api)
    site.api.kill()
    wait_until(lambda: not any("Z" not in state for state in _states(worker)), "the worker to end")
    site.start_api()
    assert client.wait(run)["status"] == "succeeded"


def _states(session):
    found = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True)
    return [
        line.split()[1] for line in found.stdout.splitlines() if int(line.split()[0]) == session
    ]

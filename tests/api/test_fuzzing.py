"""Schemathesis, seeded and bounded, on ids that exist as well as invented ones."""

import subprocess
import sys
from pathlib import Path

import pytest

from devtools.deployment import Deployment
from tests.support.atlas import SPEC, write_atlas
from tests.support.people import invite, owner_of
from tests.support.specs import QUICK

# The large groups start first, and this test is too long to come last.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("lab")]
# These would remove what the other requests need, or keep the worker busy for minutes.
REAL_IDS_EXCEPT = (
    "delete_project",
    "delete_run",
    "delete_layer",
    "delete_dataset",
    "delete_analysis",
    "delete_model",
    "create_run",
    "create_batch",
    "delete_batch",
    "add_survey_results",
    "analyse_run",
    "transfer",
)


def test_no_request_causes_a_server_error(postgis, example, tmp_path):
    # PostGIS refuses more values than SQLite does, such as a NUL in text.
    own = Deployment(tmp_path, quota_gb=0.03, database_url=postgis.new_database())
    try:
        admin = owner_of(own.start())
        run = admin.wait(admin.submit(admin.project(example[0], example[1][:2]), QUICK))
        link = admin.ok("POST", f"/runs/{run['id']}/shares", json={"name": "Fuzzing"})["url"]
        path = f"/runs/{run['id']}"
        model = {"file": admin.get(f"{path}/files/model.zip").content}
        atlas = admin.project(*write_atlas(tmp_path))
        batch = admin.ok("POST", f"{atlas}/batches", json={"spec": SPEC})
        ids = {
            "batch_id": admin.wait(f"/batches/{batch['id']}")["id"],
            "analysis_id": admin.wait(admin.analyse(path, kind="shapley", aggregate=4))["id"],
            "model_id": admin.ok("POST", f"/projects/{run['project_id']}/models", files=model)[
                "id"
            ],
            "project_id": run["project_id"],
            "dataset_id": run["dataset_id"],
            "layer_id": run["layer_ids"][0],
            "run_id": run["id"],
            "user_id": invite(admin).id,
            "secret": link.rpartition("/")[2],
        }
        parameters = ", ".join(f'"path.{name}" = "{value}"' for name, value in ids.items())
        (tmp_path / "schemathesis.toml").write_text(
            f"[[operations]]\nexclude-operation-id = {list(REAL_IDS_EXCEPT)}\n"
            f"parameters = {{ {parameters} }}\n"
        )
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{own.url}/openapi.json"),
            *("--checks", "not_a_server_error,response_schema_conformance"),
            *("--phases", "examples,fuzzing", "--max-examples", "5", "--seed", "1"),
            *("--generation-database", "none", "--suppress-health-check", "all", "--no-shrink"),
            *("--header", f"Authorization: {admin.with_token().headers['Authorization']}"),
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, (
            done.stdout.partition("= WARNINGS =")[0] + done.stderr + own.log[-4000:]
        )
        assert "Traceback" not in own.log, own.log[-4000:]
        # The requests got past the door, and reached real data.
        assert 'route="get_result_tile",status="' in admin.get(f"{own.url}/metrics").text
        assert admin.ok("GET", "/projects")["total"] > 1
    finally:
        own.stop()

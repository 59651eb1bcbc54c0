"""One request from records to zones and a report."""

import io
from uuid import uuid4

import pandas as pd
import pytest

from tests.support.files import QUICK
from tests.support.species import SURVEYED, write_survey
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

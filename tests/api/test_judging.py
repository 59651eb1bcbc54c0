import io

import numpy as np
import pandas as pd
import pytest
import rasterio
from PIL import Image

from tests.support.people import add_member, invite
from tests.support.specs import QUICK


def test_another_threshold_needs_no_job_and_agrees_with_the_files(finished):
    owner, _, run = finished
    with rasterio.open(io.BytesIO(owner.get(f"{run}/files/suitability.tif").content)) as file:
        suitability = file.read(1)
    with rasterio.open(io.BytesIO(owner.get(f"{run}/cut/range.tif?threshold=0.3").content)) as file:
        assert ((file.read(1) == 1) == (suitability >= np.float32(0.3))).all()
    sites = pd.read_csv(io.BytesIO(owner.get(f"{run}/files/sites.csv").content))
    found = sites.query("presence == 1")["held_out_prediction"].dropna() >= 0.3
    cut = owner.ok("GET", f"{run}/cut?threshold=0.3")
    assert cut["scores"]["sensitivity"] == pytest.approx(found.mean(), abs=1e-4)

    def painted(query):
        tile = owner.get(f"{run}/maps/range/tiles/5/20/17.png{query}").content
        return np.asarray(Image.open(io.BytesIO(tile)).convert("RGBA"))

    own = owner.ok("GET", f"{run}/assessment")["thresholds"]["chosen"]
    assert (painted("") == painted(f"?threshold={own}")).all()
    assert (painted("") != painted("?threshold=0.01")).any()
    assert "is no threshold" in owner.get(f"{run}/cut?threshold=2").json()["detail"]


def test_recutting_shows_a_sensitive_projects_viewer_nothing_finer(admin, finished):
    owner, project, run = finished
    viewer = add_member(owner, project, invite(admin), "viewer")
    owner.ok("PATCH", project, json={"sensitive": True})
    try:
        for path in ("tiles/5/20/17.png?", "value?lon=47.5&lat=-19&"):
            assert viewer.get(f"{run}/maps/range/{path}threshold=0.9").status_code == 403
    finally:
        owner.ok("PATCH", project, json={"sensitive": False})


def test_a_simulated_species_is_previewed_run_compared_and_tested_on_new_records(user, example):
    project = user.project(*example)
    datasets = []
    for name, seed in (("First", 1), ("Second", 2)):
        body = {"name": name, "seed": seed, "responses": [{"layer": "temperature"}]}
        started = user.ok("POST", f"{project}/simulations", json=body)
        datasets.append(user.wait(f"/imports/{started['id']}")["dataset_id"])

    spec = QUICK | {"predictors": {"use": ["temperature", "soil_ph"]}}
    body = {"dataset_id": datasets[0], "spec": spec}
    planned = user.ok("POST", f"{project}/previews", json=body)["validation"]
    good = user.wait(f"/runs/{user.ok('POST', f'{project}/runs', json=body)['id']}")
    summary = good["summary"]
    assert summary["validation"]["fingerprint"] == planned["fingerprint"]
    assert summary["recovery"]["pearson"] > 0.8

    spec = good["spec"] | {"predictors": {"use": ["soil_ph"]}}
    poor = user.ok("POST", f"{project}/runs", json=body | {"spec": spec})
    user.wait(f"/runs/{poor['id']}")
    _, second = user.ok("GET", f"{project}/comparison", params={"run_id": [good["id"], poor["id"]]})
    low, high = second["scores"]["auc"]["difference_interval"]
    assert low < second["scores"]["auc"]["difference"] < high < 0

    tested = user.ok("POST", f"/runs/{good['id']}/evaluations", json={"dataset_id": datasets[1]})
    assert tested["scores"][0]["test"] == pytest.approx(summary["recovery"]["true_auc"], abs=0.04)

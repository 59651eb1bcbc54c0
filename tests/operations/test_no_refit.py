"""Another threshold, scenario or file of zones uses the model that a run has fitted."""

from unittest.mock import patch

import pytest

from devtools.client import Client
from rangecast.sdm.fitting.components import Rows
from tests.support.commands import rangecast, token_of
from tests.support.fits import count_fits
from tests.support.species import SURVEYED, write_survey
from tests.support.specs import QUICK
from tests.support.zones import HALVES, write_zones

pytestmark = pytest.mark.slow


def test_from_the_command_line(tmp_path):
    records, layers = write_survey(tmp_path)
    result, zones = tmp_path / "result", write_zones(tmp_path / "halves.json", HALVES)
    present = [part for layer in layers for part in ("--layers", layer)]
    future = [part for layer in layers for part in ("--scenario", f"same={layer}")]
    with patch.object(Rows, "prepared", autospec=True, side_effect=Rows.prepared) as fits:
        rangecast("run", records, *present, "--out", result, "--holdout", "random")
        assert fits.called
        fits.reset_mock()
        rangecast("threshold", result, 0.3, "--out", tmp_path / "range.tif")
        rangecast("zones", result, zones, "--threshold", 0.3)
        rangecast("project", result / "model.zip", *present, *future, "--out", tmp_path / "future")
        assert not fits.called


def test_over_rest(install, tmp_path, monkeypatch):
    fits, (records, layers) = count_fits(tmp_path, monkeypatch), write_survey(tmp_path)
    site = install().start()
    with Client(site.url, token_of(site)) as client:

        def job(path, **body):
            queued = client.ok("POST", f"{run}/{path}", json=body)
            assert client.wait(f"/analyses/{queued['id']}")["status"] == "succeeded"

        project = client.project(records, layers)
        client.wait(run := client.submit(project, QUICK | SURVEYED))
        assert fits()
        for path in ("cut", "cut/range.tif", "maps/range/tiles/5/17/11.png"):
            client.get(f"{run}/{path}?threshold=0.3").raise_for_status()
        zones = client.upload(f"{project}/datasets", write_zones(tmp_path / "halves.json", HALVES))
        job("zones", dataset_id=zones.json()["id"], threshold=0.3)
        for layer in layers:
            client.upload(f"{project}/layers", layer, scenario="same").raise_for_status()
        job("analyses", kind="projection")
        assert not fits()
        job("analyses", kind="uncertainty", refits=10)
        assert fits() >= 10
